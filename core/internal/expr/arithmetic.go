package expr

import (
	"math"
	"math/big"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/internal/value"
)

// arithmeticOperator computes one operator on numbers.
type arithmeticOperator struct {
	// integers puts the exact result in z and returns it, or returns nil if it is not whole.
	integers func(z, a, b *big.Int) *big.Int
	floats   func(a, b float64) float64
}

var arithmeticOperators = map[string]arithmeticOperator{
	operators.Add:      {integers: (*big.Int).Add, floats: func(a, b float64) float64 { return a + b }},
	operators.Subtract: {integers: (*big.Int).Sub, floats: func(a, b float64) float64 { return a - b }},
	operators.Multiply: {integers: (*big.Int).Mul, floats: func(a, b float64) float64 { return a * b }},
	operators.Modulo:   {integers: (*big.Int).Rem, floats: math.Mod},
	operators.Divide:   {integers: exactQuotient, floats: func(a, b float64) float64 { return a / b }},
}

func exactQuotient(z, a, b *big.Int) *big.Int {
	quotient, remainder := z.QuoRem(a, b, new(big.Int))
	if remainder.Sign() != 0 {
		return nil
	}
	return quotient
}

// symbol turns cel-go's name of an operator, such as "_+_", into what an author writes.
func symbol(operator string) string { return strings.Trim(operator, "_@") }

// asInteger returns a new big.Int, or nil if v is no integer.
func asInteger(v ref.Val) *big.Int {
	switch n := v.(type) {
	case types.Int:
		return big.NewInt(int64(n))
	case types.Uint:
		return new(big.Int).SetUint64(uint64(n))
	}
	return nil
}

// asFloat returns any kind of number as a float.
func asFloat(v ref.Val) (float64, bool) {
	switch v.(type) {
	case types.Int, types.Uint, types.Double:
		return value.AsFloat(v.Value())
	}
	return 0, false
}

// arithmetic treats integers and floats as the one kind of number that JSON
// has. So 7 / 2 is 3.5: whether a price is 7 or 7.5 must not change what / means.
func arithmetic(operator string, a, b ref.Val) ref.Val {
	x, aIsNumber := asFloat(a)
	y, bIsNumber := asFloat(b)
	if !aIsNumber || !bIsNumber {
		return nonNumericArithmetic(operator, a, b)
	}
	if y == 0 && (operator == operators.Divide || operator == operators.Modulo) {
		return types.NewErr("division by zero")
	}
	compute := arithmeticOperators[operator]
	i := asInteger(a)
	j := asInteger(b)
	if i != nil && j != nil {
		if exact := compute.integers(i, i, j); exact != nil {
			return fromInteger(exact)
		}
	}
	return fromFloat(compute.floats(x, y))
}

func fromInteger(n *big.Int) ref.Val {
	switch {
	case n.IsInt64():
		return types.Int(n.Int64())
	case n.IsUint64():
		return types.Uint(n.Uint64())
	}
	return types.NewErr("the result exceeds the range of 64-bit integers")
}

// nonNumericArithmetic is + and - on lists, strings, bytes, times and durations.
func nonNumericArithmetic(operator string, a, b ref.Val) ref.Val {
	first, aIsList := a.(traits.Lister)
	second, bIsList := b.(traits.Lister)
	if operator == operators.Add && aIsList && bIsList {
		return types.NewRefValList(adapter, append(items(first), items(second)...))
	}
	var result ref.Val
	if adder, ok := a.(traits.Adder); ok && operator == operators.Add {
		result = adder.Add(b)
	}
	if subtractor, ok := a.(traits.Subtractor); ok && operator == operators.Subtract {
		result = subtractor.Subtract(b)
	}
	if result == nil || types.IsError(result) {
		return types.NewErr("can't compute %s %s %s", typeName(a), symbol(operator), typeName(b))
	}
	return result
}

// Add is + on two JSON numbers, exactly as an expression computes it.
func Add(a, b any) (any, error) {
	total := arithmetic(operators.Add, adapter.NativeToValue(a), adapter.NativeToValue(b))
	if err, isError := total.(*types.Err); isError {
		return nil, err
	}
	return toJSON(total)
}

// Compare orders two JSON numbers, or two strings, as -1, 0 or 1. It reports
// false for values that can't be ordered against each other.
func Compare(a, b any) (order int, ok bool) {
	comparer, ok := adapter.NativeToValue(a).(traits.Comparer)
	if !ok {
		return 0, false
	}
	result, ok := comparer.Compare(adapter.NativeToValue(b)).(types.Int)
	return int(result), ok
}

// rounding returns a function that rounds a float, and leaves an integer with all of its digits.
func rounding(round func(float64) float64) func(ref.Val) ref.Val {
	return func(v ref.Val) ref.Val {
		if asInteger(v) != nil {
			return v
		}
		if f, ok := asFloat(v); ok {
			return fromFloat(round(f))
		}
		return types.NewErr("can't round %s", typeName(v))
	}
}
