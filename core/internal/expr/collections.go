package expr

import (
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/internal/schema"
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

// minIndexed is the length from which a list that is searched gets an index.
const minIndexed = 32

// indexes holds, for one evaluation, the scalars of each long list that "in" has
// searched, so that filtering one list by another is linear.
type indexes struct {
	types.Null
	sets map[listID]map[any]bool
	// walked is how many items the latest search went through.
	walked int
}

type listID struct {
	first  *any
	length int
}

func isScalar(v any) bool {
	kind := schema.KindOf(v)
	return kind != schema.List && kind != schema.Object
}

func (x *indexes) contains(list []any, item any) bool {
	id := listID{&list[0], len(list)}
	if x.walked = 0; x.sets[id] == nil {
		x.sets[id], x.walked = make(map[any]bool, len(list)), 8*len(list)
		for _, v := range list {
			if isScalar(v) {
				x.sets[id][v] = true
			}
		}
	}
	return x.sets[id][item]
}

func in(args ...ref.Val) ref.Val {
	item, holder, index := plain(args[0]), args[1], args[2].(*indexes)
	list, isList := holder.(traits.Lister)
	if !isList {
		if _, isObject := holder.(traits.Mapper); isObject {
			return has(holder, item)
		}
		return notAList(`"in"`, holder)
	}
	index.walked = size(list)
	if raw, _ := list.Value().([]any); len(raw) >= minIndexed {
		switch item.(type) {
		case types.String, types.Int:
			return types.Bool(index.contains(raw, item.Value()))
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

// merged makes one object of the entries that a macro has gathered.
func merged(entries ref.Val) ref.Val {
	fields := map[ref.Val]ref.Val{}
	for _, entry := range items(entries.(traits.Lister)) {
		object, ok := entry.(traits.Mapper)
		if !ok {
			return types.NewErr("an entry is an object, {key: value}, not %s", typeName(entry))
		}
		for _, key := range sortedKeys(object) {
			if fields[key] != nil {
				return types.NewErr("two entries have the key %q", value.Preview([]byte(keyText(key)), 80))
			}
			fields[key] = object.Get(key)
		}
	}
	return types.NewRefValMap(adapter, fields)
}
