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

// orderedMap iterates in the order of its keys. Go's order is random, and a replay must see the same one.
type orderedMap struct {
	traits.Mapper
	keys []ref.Val
}

// Iterator implements traits.Iterable.
func (m orderedMap) Iterator() traits.Iterator {
	return types.NewRefValList(adapter, m.keys).Iterator()
}

// ordered prepares what a macro goes through.
func ordered(v ref.Val) ref.Val {
	switch v := v.(type) {
	case traits.Mapper:
		return orderedMap{Mapper: v, keys: sortedKeys(v)}
	case traits.Lister:
		return v
	}
	return notAList("a macro such as map or filter", v)
}

func notAList(function string, v ref.Val) ref.Val {
	return types.NewErr("%s takes a list, not %s", function, typeName(v))
}

const (
	// minIndexed is the length from which a list that is searched gets an index.
	minIndexed = 32
	// indexingFactor is how many searches through a list its index is priced as.
	indexingFactor = 8
)

// indexes holds, for one evaluation, the scalars of each long list that "in" has
// searched, so that filtering one list by another is linear.
type indexes struct {
	// Null makes it a CEL value, so that a plan can pass it as an argument.
	types.Null
	sets map[listID]map[any]bool
	// walked is how many items the latest search went through. The search is priced by it.
	walked int
}

// listID identifies a list by its memory. That is safe, since no list changes during an evaluation.
type listID struct {
	first  *any
	length int
}

func isScalar(v any) bool {
	kind := schema.KindOf(v)
	return kind != schema.List && kind != schema.Object
}

// contains looks for a scalar in a list that is not empty, and indexes the list at the first search.
func (x *indexes) contains(list []any, item any) bool {
	id := listID{first: &list[0], length: len(list)}
	if set := x.sets[id]; set != nil {
		x.walked = 0
		return set[item]
	}
	set := make(map[any]bool, len(list))
	for _, v := range list {
		if isScalar(v) {
			set[v] = true
		}
	}
	x.sets[id] = set
	x.walked = indexingFactor * len(list)
	return set[item]
}

// in is "item in holder". Its third argument is the evaluation's indexes.
func in(args ...ref.Val) ref.Val {
	item := orNull(args[0])
	holder := args[1]
	index := args[2].(*indexes)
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
		total = arithmetic(operators.Add, total, item)
		if types.IsError(total) {
			break
		}
	}
	return total
}

// distinct keeps the first of the items that are the same as JSON. It takes linear time.
func distinct(v ref.Val) ref.Val {
	list, ok := v.(traits.Lister)
	if !ok {
		return notAList("distinct", v)
	}
	seen := map[string]bool{}
	isRepeated := func(item ref.Val) bool {
		converted, _ := toJSON(item) // An item that is not JSON counts as null.
		key := string(value.Encode(converted))
		repeated := seen[key]
		seen[key] = true
		return repeated
	}
	return types.NewRefValList(adapter, slices.DeleteFunc(items(list), isRepeated))
}

// The directions of sortBy.
const (
	ascending  = 1
	descending = -1
)

// sortBy sorts a list by a second one, which has a key for each item. It is
// stable, and compares integers with floats.
func sortBy(v, keyList ref.Val, direction int) ref.Val {
	list, ok := v.(traits.Lister)
	if !ok {
		return notAList("sort", v)
	}
	type keyed struct{ key, item ref.Val }
	sorted := items(list)
	keys := items(keyList.(traits.Lister))
	pairs := make([]keyed, len(sorted))
	for i := range pairs {
		pairs[i] = keyed{key: keys[i], item: sorted[i]}
	}
	var failure ref.Val
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		if comparer, ok := a.key.(traits.Comparer); ok {
			if order, ok := comparer.Compare(b.key).(types.Int); ok {
				return direction * int(order)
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

// group makes an object of lists from the [key, item] pairs that the groupBy macro makes.
func group(pairs ref.Val) ref.Val {
	lists := map[string][]ref.Val{}
	for _, each := range items(pairs.(traits.Lister)) {
		pair := each.(traits.Lister)
		key := keyText(pair.Get(types.IntZero))
		lists[key] = append(lists[key], pair.Get(types.IntOne))
	}
	groups := make(map[ref.Val]ref.Val, len(lists))
	for key, list := range lists {
		groups[types.String(key)] = types.NewRefValList(adapter, list)
	}
	return types.NewRefValMap(adapter, groups)
}

// mergeEntries makes one object of the entries that a macro has collected.
func mergeEntries(entries ref.Val) ref.Val {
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
