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

// arithmetics gives each operator on integers, where nil means "not whole", and on floats.
var arithmetics = map[string]struct {
	integers func(z, a, b *big.Int) *big.Int
	floats   func(a, b float64) float64
}{
	operators.Add:      {(*big.Int).Add, func(a, b float64) float64 { return a + b }},
	operators.Subtract: {(*big.Int).Sub, func(a, b float64) float64 { return a - b }},
	operators.Multiply: {(*big.Int).Mul, func(a, b float64) float64 { return a * b }},
	operators.Modulo:   {(*big.Int).Rem, math.Mod},
	operators.Divide:   {exactQuotient, func(a, b float64) float64 { return a / b }},
}

func exactQuotient(z, a, b *big.Int) *big.Int {
	if _, rest := z.QuoRem(a, b, new(big.Int)); rest.Sign() != 0 {
		return nil
	}
	return z
}

func symbol(operator string) string { return strings.Trim(operator, "_@") }

func integer(v ref.Val) *big.Int {
	switch n := v.(type) {
	case types.Int:
		return big.NewInt(int64(n))
	case types.Uint:
		return new(big.Int).SetUint64(uint64(n))
	}
	return nil
}

func number(v ref.Val) (float64, bool) {
	switch v.(type) {
	case types.Int, types.Uint, types.Double:
		return value.AsFloat(v.Value())
	}
	return 0, false
}

// arithmetic treats integers and floats as the one kind of number that JSON
// has. So 7 / 2 is 3.5: whether a price is 7 or 7.5 must not change what / means.
func arithmetic(operator string, a, b ref.Val) ref.Val {
	x, aIsNumber := number(a)
	y, bIsNumber := number(b)
	if !aIsNumber || !bIsNumber {
		return otherArithmetic(operator, a, b)
	}
	if y == 0 && (operator == operators.Divide || operator == operators.Modulo) {
		return types.NewErr("division by zero")
	}
	if i, j := integer(a), integer(b); i != nil && j != nil {
		switch z := arithmetics[operator].integers(i, i, j); {
		case z == nil:
		case z.IsInt64():
			return types.Int(z.Int64())
		case z.IsUint64():
			return types.Uint(z.Uint64())
		default:
			return types.NewErr("the result is past the range of 64-bit integers")
		}
	}
	return float(arithmetics[operator].floats(x, y))
}

func otherArithmetic(operator string, a, b ref.Val) ref.Val {
	first, aIsList := a.(traits.Lister)
	second, bIsList := b.(traits.Lister)
	adder, canAdd := a.(traits.Adder)
	subtractor, canSubtract := a.(traits.Subtractor)
	var result ref.Val
	switch {
	case operator == operators.Add && aIsList && bIsList:
		return types.NewRefValList(adapter, append(items(first), items(second)...))
	case operator == operators.Add && canAdd:
		result = adder.Add(b)
	case operator == operators.Subtract && canSubtract:
		result = subtractor.Subtract(b)
	}
	if result == nil || types.IsError(result) {
		return types.NewErr("can't compute %s %s %s", typeName(a), symbol(operator), typeName(b))
	}
	return result
}

// Add is + on two JSON numbers.
func Add(a, b any) (any, error) {
	total := arithmetic(operators.Add, adapter.NativeToValue(a), adapter.NativeToValue(b))
	if err, failed := total.(*types.Err); failed {
		return nil, err
	}
	return native(total)
}

// Compare orders two JSON numbers, or two strings.
func Compare(a, b any) (order int, ok bool) {
	comparer, ok := adapter.NativeToValue(a).(traits.Comparer)
	if !ok {
		return 0, false
	}
	result, ok := comparer.Compare(adapter.NativeToValue(b)).(types.Int)
	return int(result), ok
}

func rounding(round func(float64) float64) func(ref.Val) ref.Val {
	return func(v ref.Val) ref.Val {
		if integer(v) != nil {
			return v
		}
		if f, ok := number(v); ok {
			return float(round(f))
		}
		return types.NewErr("can't round %s", typeName(v))
	}
}
