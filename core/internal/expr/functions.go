package expr

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// No author can write a name with "@" in it, so these names hide none of theirs.
const (
	// ownPrefix stands before the name of each of the ownFunctions in the environment.
	ownPrefix = "@wf:"
	// The macro groupBy expands to these two.
	pairFunction  = "@pair"
	groupFunction = "@group"
	// The macro sortByDesc expands to this one.
	sortByDescFunction = "@sortByDesc"
	// cel-go's macros sortBy and transformMap expand to these two.
	sortByFunction    = "@sortByAssociatedKeys"
	mapInsertFunction = "cel.@mapInsert"
	// indexesVariable holds the indexes of one evaluation.
	indexesVariable = "@indexes"
)

// The rewriter puts calls of these helpers into a plan.
const (
	getFunction     = "get"
	tryFunction     = "try"
	hasFunction     = "has"
	keyFunction     = "key"
	orderedFunction = "ordered"
	mergeFunction   = "merged"
	// chargeFunction returns its argument. It is only there to be priced by the argument's size.
	chargeFunction = "held"
)

// declareOwnFunctions returns the options that add the ownFunctions to an environment.
func declareOwnFunctions(stock *cel.Env) []cel.EnvOption {
	var options []cel.EnvOption
	for name, binding := range ownFunctions(stock) {
		// cel-go wants an overload, but its types don't matter: a singleton binding takes every call.
		overload := cel.Overload(ownPrefix+name+"/any", []*cel.Type{cel.DynType}, cel.DynType)
		options = append(options, cel.Function(ownPrefix+name, overload, cel.SingletonFunctionBinding(binding)))
	}
	for name := range workEstimates {
		options = append(options, declareLateFunction(ownPrefix+name))
	}
	return options
}

// maxArguments is the most that a function with a work estimate takes, with its receiver.
const maxArguments = 4

// declareLateFunction adds a function that each evaluation binds for itself, in activation.ResolveFunction.
func declareLateFunction(name string) cel.EnvOption {
	var overloads []cel.FunctionOpt
	for count := 1; count <= maxArguments; count++ {
		anything := slices.Repeat([]*cel.Type{cel.DynType}, count)
		overloads = append(overloads, cel.Overload(name+"/"+strconv.Itoa(count), anything, cel.DynType, cel.LateFunctionBinding()))
	}
	return cel.Function(name, overloads...)
}

// ownFunctions returns what the rewriter calls: its helpers, and a function for
// each stock name that it replaces. A receiver is the first argument.
func ownFunctions(stock *cel.Env) map[string]functions.FunctionOp {
	own := map[string]functions.FunctionOp{
		getFunction:     binary(get),
		tryFunction:     binary(try),
		hasFunction:     binary(has),
		keyFunction:     unary(func(v ref.Val) ref.Val { return types.String(keyText(v)) }),
		orderedFunction: unary(ordered),
		mergeFunction:   unary(mergeEntries),
		chargeFunction:  unary(func(v ref.Val) ref.Val { return v }),

		operators.Equals:    binary(equal),
		operators.NotEquals: binary(func(a, b ref.Val) ref.Val { return types.Bool(equal(a, b) != types.True) }),
		operators.In:        in,

		"string":      unary(asText(value.Text)),
		"json.encode": unary(asText(func(v any) string { return string(value.Encode(v)) })),
		"json.parse":  unary(parseJSON),
		"yaml.parse":  withAliasLimit(stockFunction(stock, "yaml.parse")),

		"sum":              unary(sum),
		"distinct":         unary(distinct),
		"lists.range":      unary(rangeOf),
		"sort":             unary(func(list ref.Val) ref.Val { return sortBy(list, list, ascending) }),
		sortByFunction:     binary(func(list, keys ref.Val) ref.Val { return sortBy(list, keys, ascending) }),
		sortByDescFunction: binary(func(list, keys ref.Val) ref.Val { return sortBy(list, keys, descending) }),
		groupFunction:      unary(group),
		pairFunction:       func(args ...ref.Val) ref.Val { return types.NewRefValList(adapter, slices.Clone(args)) },

		"math.ceil":  unary(rounding(math.Ceil)),
		"math.floor": unary(rounding(math.Floor)),
		"math.round": unary(rounding(math.Round)),
		"math.trunc": unary(rounding(math.Trunc)),
	}
	for operator := range arithmeticOperators {
		own[operator] = binary(func(a, b ref.Val) ref.Val { return arithmetic(operator, a, b) })
	}
	// The stock functions take only floats, and in JSON 2.0 is an integer.
	for _, name := range []string{"math.isNaN", "math.isInf", "math.isFinite"} {
		call := stockFunction(stock, name)
		own[name] = unary(func(v ref.Val) ref.Val { return call(v.ConvertToType(types.DoubleType)) })
	}
	maps.Copy(own, version2Functions(stock))
	return own
}

func unary(f func(ref.Val) ref.Val) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val { return f(args[0]) }
}

func binary(f func(a, b ref.Val) ref.Val) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val { return f(args[0], args[1]) }
}

// stockFunction returns cel-go's implementation of a function, which picks the overload by its arguments.
func stockFunction(env *cel.Env, name string) functions.FunctionOp {
	bindings, _ := env.Functions()[name].Bindings()
	at := slices.IndexFunc(bindings, func(o *functions.Overload) bool { return o.Operator == name })
	binding := bindings[at]
	return func(args ...ref.Val) ref.Val {
		switch {
		case len(args) == 1 && binding.Unary != nil:
			return binding.Unary(args[0])
		case len(args) == 2 && binding.Binary != nil:
			return binding.Binary(args[0], args[1])
		}
		return binding.Function(args...)
	}
}

// equal compares an optional by its value, so that input.?n == 3 can hold.
func equal(a, b ref.Val) ref.Val { return types.Equal(orNull(a), orNull(b)) }

// lookUp returns a field of an object or an item of a list, and whether there is one.
func lookUp(holder, key ref.Val) (ref.Val, bool) {
	switch holder := holder.(type) {
	case traits.Mapper:
		if _, isText := key.(types.String); !isText {
			key = types.String(keyText(key))
		}
		return holder.Find(key)
	case traits.Lister:
		index, isNumber := asFloat(key)
		isIndex := isNumber && index == math.Trunc(index) && index >= 0
		if isIndex && int(index) < size(holder) {
			return holder.Get(types.Int(index)), true
		}
	}
	return nil, false
}

// maxHintedFields is the size of the largest object whose keys are searched for a near name.
const maxHintedFields = 100

// get is a.b and a[k]. After an optional, as in a.?b.c, it is optional too.
func get(holder, key ref.Val) ref.Val {
	if _, optional := holder.(*types.Optional); optional {
		return try(holder, key)
	}
	if v, found := lookUp(holder, key); found {
		return v
	}
	name := value.Preview([]byte(keyText(key)), 80)
	switch holder := holder.(type) {
	case traits.Mapper:
		var names []string
		if size(holder) <= maxHintedFields {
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

// try is a.?b and a[?k]. It takes null for absent, as JSON's users do.
func try(holder, key ref.Val) ref.Val {
	if v, found := lookUp(orNull(holder), key); found && orNull(v) != types.NullValue {
		return types.OptionalOf(orNull(v))
	}
	return types.OptionalNone
}

// has is has(a.b). Unlike try, it counts a field that is null.
func has(holder, key ref.Val) ref.Val {
	_, found := lookUp(orNull(holder), key)
	return types.Bool(found)
}

// asText returns a function that converts its argument to JSON, and writes that as a string.
func asText(write func(any) string) func(ref.Val) ref.Val {
	return func(v ref.Val) ref.Val {
		converted, err := toJSON(v)
		if err != nil {
			return types.WrapErr(err)
		}
		return types.String(write(converted))
	}
}

// parseJSON gives an optional, which is absent for null and for text that is not JSON.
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

// rangeOf replaces the stock lists.range, whose own limit is not one that wf's users know or can set.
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
