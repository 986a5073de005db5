package expr

import (
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// callable is one way to call a function or a macro.
type callable struct {
	name string
	// receiver is the type before the dot. It is nil for a call that has none.
	receiver *types.Type
	// params is what stands between the brackets of its signature.
	params string
}

// undeclaredCallables returns the macros and wf's own functions, which have no declaration under their names.
func undeclaredCallables() []callable {
	list := types.NewListType(types.DynType)
	object := types.NewMapType(types.StringType, types.DynType)
	all := []callable{
		{name: "has", params: "a.b"},
		{name: "sum", params: "number[]"},
		{name: "cel.bind", params: "x, value, expression"},
		{name: "math.greatest", params: "number, number"},
		{name: "math.least", params: "number, number"},
		{name: "optMap", receiver: types.NewOptionalType(types.DynType), params: "x, expression"},
	}
	for _, name := range []string{"sortBy", "sortByDesc", "groupBy"} {
		all = append(all, callable{name: name, receiver: list, params: "x, key"})
	}
	for _, collection := range []*types.Type{list, object} {
		all = append(all, callable{name: "map", receiver: collection, params: "x, expression"})
		for _, name := range []string{"filter", "all", "exists", "exists_one"} {
			all = append(all, callable{name: name, receiver: collection, params: "x, condition"})
		}
		for _, name := range []string{"transformList", "transformMap"} {
			all = append(all, callable{name: name, receiver: collection, params: "k, v, expression"})
		}
	}
	return all
}

// callables lists, by name, all that an author can call.
var callables = sync.OnceValue(func() []callable {
	all := undeclaredCallables()
	for _, name := range value.Keys(declarations()) {
		if strings.ContainsAny(name, "_@") || name == "in" {
			continue // These are operators, and what macros expand to.
		}
		for _, overload := range declarations()[name].OverloadDecls() {
			each := callable{name: name}
			args := overload.ArgTypes()
			if overload.IsMemberFunction() {
				each.receiver = args[0]
				args = args[1:]
			}
			var params []string
			for _, arg := range args {
				params = append(params, matcher{}.convert(arg).String())
			}
			each.params = strings.Join(params, ", ")
			all = append(all, each)
		}
	}
	slices.SortStableFunc(all, func(a, b callable) int { return strings.Compare(a.name, b.name) })
	return all
})

// functions returns what can be called after the operand: its methods, or the functions of the namespace that it names.
func (c *completer) functions(operand ast.Expr) []Suggestion {
	name := operand.AsIdent()
	if name == cursorName {
		return suggestCalls("", "", func(f callable) bool { return f.receiver == nil })
	}
	if name != "" && !c.at.isVariable(name) {
		return suggestCalls(".", name+".", func(f callable) bool { return f.receiver == nil })
	}
	y := c.at.scratch()
	receiver := y.infer(operand).NonNull()
	if slices.ContainsFunc(y.problems, (*problem).isError) {
		return nil
	}
	_, isRead := accessOf(operand)
	return suggestCalls(".", "", func(f callable) bool {
		if f.receiver == nil {
			return false
		}
		if f.receiver.Kind() == types.OpaqueKind && isRead && receiver.Kind != schema.Optional {
			return false // A value of any type is no optional if it is read with a plain dot.
		}
		return matcher{how: widened, bound: map[string]*schema.Type{}}.fits(receiver, f.receiver)
	})
}

// suggestCalls gives one suggestion for each name in the namespace that has a callable which fits.
func suggestCalls(dot, namespace string, fits func(callable) bool) []Suggestion {
	signatures := map[string][]string{}
	for _, f := range callables() {
		name, isInside := strings.CutPrefix(f.name, namespace)
		text := name + "(" + f.params + ")"
		if isInside && fits(f) && !slices.Contains(signatures[name], text) {
			signatures[name] = append(signatures[name], text)
		}
	}
	var items []Suggestion
	for _, name := range value.Keys(signatures) {
		listed := signatures[name][:min(len(signatures[name]), maxListedSignatures)]
		items = append(items, Suggestion{Label: name, Insert: dot + name + "(", Kind: functionKind, Type: strings.Join(listed, " or ")})
	}
	return items
}
