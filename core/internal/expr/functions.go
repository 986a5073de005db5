package expr

import (
	"maps"
	"math"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// No author can write a name with "@" in it.
const (
	ownPrefix     = "@wf:"
	pairFunction  = "@pair"
	groupFunction = "@group"
	sortByKeys    = "@sortByAssociatedKeys"
	indexesName   = "@indexes"
	mapInsert     = "cel.@mapInsert"
)

// ownFunctions declares what the rewriter calls: its helpers, and a function for
// each stock name that it replaces. A receiver is the first argument.
func ownFunctions(stock *cel.Env) []cel.EnvOption {
	unary := func(f func(ref.Val) ref.Val) functions.FunctionOp {
		return func(args ...ref.Val) ref.Val { return f(args[0]) }
	}
	binary := func(f func(a, b ref.Val) ref.Val) functions.FunctionOp {
		return func(args ...ref.Val) ref.Val { return f(args[0], args[1]) }
	}
	own := map[string]functions.FunctionOp{
		"get": binary(get), "try": binary(try), "has": binary(has), "ordered": unary(ordered), "merged": unary(merged),
		"held": unary(func(v ref.Val) ref.Val { return v }),
		"key":  unary(func(v ref.Val) ref.Val { return types.String(keyText(v)) }),

		operators.Equals:    binary(func(a, b ref.Val) ref.Val { return types.Equal(plain(a), plain(b)) }),
		operators.NotEquals: binary(func(a, b ref.Val) ref.Val { return types.Bool(types.Equal(plain(a), plain(b)) != types.True) }),
		operators.In:        in,

		"string": unary(asText(value.Text)), "json.encode": unary(asText(func(v any) string { return string(value.Encode(v)) })),
		"sum": unary(sum), "distinct": unary(distinct), sortByKeys: binary(sortBy), groupFunction: unary(group),
		"sort":       unary(func(list ref.Val) ref.Val { return sortBy(list, list) }),
		pairFunction: func(args ...ref.Val) ref.Val { return types.NewRefValList(adapter, slices.Clone(args)) },

		"math.ceil": unary(rounding(math.Ceil)), "math.floor": unary(rounding(math.Floor)),
		"math.round": unary(rounding(math.Round)), "math.trunc": unary(rounding(math.Trunc)),
	}
	for operator := range arithmetics {
		own[operator] = binary(func(a, b ref.Val) ref.Val { return arithmetic(operator, a, b) })
	}
	for _, name := range []string{"math.isNaN", "math.isInf", "math.isFinite"} {
		call := stockFunction(stock, name)
		own[name] = unary(func(v ref.Val) ref.Val { return call(v.ConvertToType(types.DoubleType)) })
	}
	for name, estimate := range explosive {
		own[name] = guarded(stockFunction(stock, name), estimate)
	}
	own["json.parse"] = unary(parseJSON)
	own["yaml.parse"] = guardedYAML(stockFunction(stock, "yaml.parse"))
	own["lists.range"] = unary(rangeOf)
	maps.Copy(own, portableTimeFunctions(stock))

	var options []cel.EnvOption
	for name, f := range own {
		options = append(options, cel.Function(ownPrefix+name,
			cel.Overload(ownPrefix+name+"/any", []*cel.Type{cel.DynType}, cel.DynType), cel.SingletonFunctionBinding(f)))
	}
	return options
}

func stockFunction(env *cel.Env, name string) functions.FunctionOp {
	bindings, _ := env.Functions()[name].Bindings()
	o := bindings[slices.IndexFunc(bindings, func(o *functions.Overload) bool { return o.Operator == name })]
	return func(args ...ref.Val) ref.Val {
		switch {
		case len(args) == 1 && o.Unary != nil:
			return o.Unary(args[0])
		case len(args) == 2 && o.Binary != nil:
			return o.Binary(args[0], args[1])
		}
		return o.Function(args...)
	}
}

func find(holder, key ref.Val) (ref.Val, bool) {
	switch holder := holder.(type) {
	case traits.Mapper:
		if _, isText := key.(types.String); !isText {
			key = types.String(keyText(key))
		}
		return holder.Find(key)
	case traits.Lister:
		if i, ok := number(key); ok && i == math.Trunc(i) && i >= 0 && int(i) < size(holder) {
			return holder.Get(types.Int(i)), true
		}
	}
	return nil, false
}

func get(holder, key ref.Val) ref.Val {
	if _, optional := holder.(*types.Optional); optional {
		return try(holder, key)
	}
	if v, found := find(holder, key); found {
		return v
	}
	name := value.Preview([]byte(keyText(key)), 80)
	switch holder := holder.(type) {
	case traits.Mapper:
		var names []string
		if size(holder) <= 100 {
			for _, key := range sortedKeys(holder) {
				names = append(names, keyText(key))
			}
		}
		return types.NewErr("there is no field %q%s", name, diag.Hint(name, names))
	case traits.Lister:
		return types.NewErr("there is no item %s in a list of %d", name, size(holder))
	}
	return types.NewErr("can't read %q of %s", name, typeName(holder))
}

// try takes null for absent, as JSON's users do.
func try(holder, key ref.Val) ref.Val {
	if v, found := find(plain(holder), key); found && plain(v) != types.NullValue {
		return types.OptionalOf(plain(v))
	}
	return types.OptionalNone
}

func has(holder, key ref.Val) ref.Val {
	_, found := find(plain(holder), key)
	return types.Bool(found)
}

func asText(write func(any) string) func(ref.Val) ref.Val {
	return func(v ref.Val) ref.Val {
		converted, err := native(v)
		if err != nil {
			return types.WrapErr(err)
		}
		return types.String(write(converted))
	}
}

func parseJSON(text ref.Val) ref.Val {
	s, ok := text.(types.String)
	if !ok {
		return types.NewErr("json.parse takes a string, not %s", typeName(text))
	}
	v, err := value.Decode([]byte(s))
	if err != nil || v == nil {
		return types.OptionalNone
	}
	return types.OptionalOf(adapter.NativeToValue(v))
}

// rangeOf stands in for the stock function, whose own limit is not one that wf's users know or can set.
func rangeOf(count ref.Val) ref.Val {
	n, ok := count.(types.Int)
	if !ok || n < 0 {
		return types.NewErr("lists.range takes an integer from zero, not %s", value.Preview([]byte(keyText(count)), 40))
	}
	if n > maxWork/bytesPerUnit {
		return types.WrapErr(errTooCostly)
	}
	list := make([]any, n)
	for i := range list {
		list[i] = int64(i)
	}
	return adapter.NativeToValue(list)
}
