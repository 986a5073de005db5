package expr

import (
	"math"
	"math/big"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/internal/decimal"
)

func numberFunctions() map[string][]cel.FunctionOpt {
	var round []cel.FunctionOpt
	// A number stays as it is, since a field that is text in one reply may be a number in the next.
	keep := cel.FunctionBinding(func(args ...ref.Val) ref.Val { return args[0] })
	number := []cel.FunctionOpt{
		cel.Overload("number_string", params{cel.StringType}, cel.DoubleType, cel.FunctionBinding(readNumber)),
		cel.Overload("number_string_mark", params{cel.StringType, cel.StringType}, cel.DoubleType, cel.FunctionBinding(readNumber)),
	}
	for _, t := range []*cel.Type{cel.DoubleType, cel.IntType, cel.UintType} {
		number = append(number,
			cel.Overload("number_"+t.String(), params{t}, t, keep),
			cel.Overload("number_"+t.String()+"_mark", params{t, cel.StringType}, t, keep),
		)
		round = append(round,
			cel.Overload("round_"+t.String()+"_places", params{t, cel.IntType}, t, cel.BinaryBinding(roundToPlaces)),
			cel.Overload("round_"+t.String(), params{t}, cel.IntType, cel.UnaryBinding(rounding(math.Round))),
		)
	}
	return map[string][]cel.FunctionOpt{"number": number, "round": round}
}

// readNumber is number(text, mark?).
func readNumber(args ...ref.Val) ref.Val {
	mark := "."
	if len(args) == 2 {
		mark = textOf(args[1])
	}
	number, err := decimal.Parse(textOf(args[0]), mark)
	if err != nil {
		return types.NewErr("in number(): %v", err)
	}
	return fromNumberText(number.String())
}

// maxPlaces bounds the places of round, in both directions, and so its work.
const maxPlaces = 30

// roundToPlaces rounds half away from zero. It rounds the decimal that JSON would show, and not
// the float: that of 2.675 is a little less, and would give 2.67. Negative places round to tens and so on.
func roundToPlaces(x, count ref.Val) ref.Val {
	places := int(count.(types.Int))
	if places < -maxPlaces || places > maxPlaces {
		return types.NewErr("round takes from %d to %d places, not %d", -maxPlaces, maxPlaces, places)
	}
	number, err := toJSON(x)
	if err != nil {
		return types.WrapErr(err)
	}
	// No text here can fail to parse, since each is a number.
	exact, _ := new(big.Rat).SetString(decimalOf(number, places))
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(places))
	scaled := exact.Mul(exact, scale)
	rounded, _ := new(big.Rat).SetString(scaled.FloatString(0))
	return fromNumberText(rounded.Quo(rounded, scale).FloatString(max(places, 0)))
}

// decimalOf writes a number for rounding. A float gets the 15 digits that it is sure of, as in a spreadsheet, unless the
// places reach beyond those. So 1234.5 * 1.19, which comes out as 1469.0549999999998, is rounded as 1469.055.
func decimalOf(number any, places int) string {
	const sureDigits = 15
	f, isFloat := number.(float64)
	if isFloat && math.Abs(f) < math.Pow10(sureDigits-1-places) {
		return strconv.FormatFloat(f, 'e', sureDigits-1, 64)
	}
	return value.Text(number)
}

// fromNumberText returns the number that a JSON text stands for.
func fromNumberText(text string) ref.Val {
	number, err := value.Decode([]byte(text))
	if err != nil {
		return types.WrapErr(err)
	}
	return adapter.NativeToValue(number)
}
