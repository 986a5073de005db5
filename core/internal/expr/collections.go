package expr

import (
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/internal/value"
)

// orderedMap iterates in the order of its keys.
type orderedMap struct {
	traits.Mapper
	keys []ref.Val
}

func (m orderedMap) Iterator() traits.Iterator {
	return types.NewRefValList(adapter, m.keys).Iterator()
}

func ordered(v ref.Val) ref.Val {
	switch v := v.(type) {
	case traits.Mapper:
		return orderedMap{v, sortedKeys(v)}
	case traits.Lister:
		return v
	}
	return notAList("a macro such as map or filter", v)
}

func notAList(function string, v ref.Val) ref.Val {
	return types.NewErr("%s takes a list, not %s", function, typeName(v))
}

func in(item, holder ref.Val) ref.Val {
	item = plain(item)
	list, isList := holder.(traits.Lister)
	if !isList {
		if _, isObject := holder.(traits.Mapper); isObject {
			return has(holder, item)
		}
		return notAList(`"in"`, holder)
	}
	if text, isText := item.(types.String); isText {
		if raw, ok := list.Value().([]any); ok {
			return types.Bool(slices.Contains(raw, any(string(text))))
		}
	}
	return list.Contains(item)
}

func sum(v ref.Val) ref.Val {
	list, ok := v.(traits.Lister)
	if !ok {
		return notAList("sum", v)
	}
	var total ref.Val = types.IntZero
	for _, item := range items(list) {
		if total = arithmetic(operators.Add, total, item); types.IsError(total) {
			break
		}
	}
	return total
}

func distinct(v ref.Val) ref.Val {
	list, ok := v.(traits.Lister)
	if !ok {
		return notAList("distinct", v)
	}
	seen := map[string]bool{}
	return types.NewRefValList(adapter, slices.DeleteFunc(items(list), func(item ref.Val) bool {
		converted, _ := native(item)
		key := string(value.Encode(converted))
		repeated := seen[key]
		seen[key] = true
		return repeated
	}))
}

// sortBy is stable, and compares integers with floats.
func sortBy(v, keyList ref.Val) ref.Val {
	list, ok := v.(traits.Lister)
	if !ok {
		return notAList("sort", v)
	}
	type keyed struct{ key, item ref.Val }
	sorted, keys := items(list), items(keyList.(traits.Lister))
	pairs := make([]keyed, len(sorted))
	for i := range pairs {
		pairs[i] = keyed{keys[i], sorted[i]}
	}
	var failure ref.Val
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		if comparer, ok := a.key.(traits.Comparer); ok {
			if order, ok := comparer.Compare(b.key).(types.Int); ok {
				return int(order)
			}
		}
		failure = types.NewErr("can't sort %s against %s", typeName(a.key), typeName(b.key))
		return 0
	})
	if failure != nil {
		return failure
	}
	for i, pair := range pairs {
		sorted[i] = pair.item
	}
	return types.NewRefValList(adapter, sorted)
}

// group takes the [key, item] pairs that the groupBy macro makes.
func group(pairs ref.Val) ref.Val {
	lists := map[string][]ref.Val{}
	for _, pair := range items(pairs.(traits.Lister)) {
		key := keyText(pair.(traits.Lister).Get(types.IntZero))
		lists[key] = append(lists[key], pair.(traits.Lister).Get(types.IntOne))
	}
	groups := make(map[ref.Val]ref.Val, len(lists))
	for key, list := range lists {
		groups[types.String(key)] = types.NewRefValList(adapter, list)
	}
	return types.NewRefValMap(adapter, groups)
}
