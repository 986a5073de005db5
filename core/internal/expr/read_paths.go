package expr

import (
	"slices"
	"strconv"

	"cel.dev/cel-go/common/operators"

	"github.com/wf/wf/core/internal/schema"
)

// The functions here turn a path in a value into a path in what the value was made of. None modifies its argument.
// A path that doesn't suit the value, such as a field's name in a list, leads nowhere and does no harm.

// onlyIfNotNull reads a value itself, and allows for it to be null. It is an optional read of a field that no object has.
var onlyIfNotNull = schema.Path{{Key: "\x00none", Optional: true}}

// argumentPaths returns what a function reads of its argument at an index, if path is read of its result.
// A receiver is the first argument.
func argumentPaths(function string, index, count int, path schema.Path) []schema.Path {
	var read schema.Path
	switch function {
	case "dyn", "value", "orValue", "or", "optional.of", "optional.ofNonZeroValue":
		read = path
	case operators.Add:
		read = PathInAnyOrder(path)
	case "slice", "reverse", "distinct", "take", "optional.unwrap", "unwrapOpt", sortByFunction, sortByDescFunction:
		read = pathIf(index == 0, PathInAnyOrder(path))
	case "chunk":
		read = pathIf(index == 0, PathInAnyOrder(PathUnderAny(path)))
	case "values":
		read = pathIf(len(path) > 0, PathInEach(schema.EachValue, PathUnderAny(path)))
	case "merge":
		read = pathIfPresent(path) // A field may come from either object.
	case "pick", "omit":
		// A path to every field would also lead to those that are left out.
		namesField := len(path) > 0 && path[0].Key != schema.EachValue
		read = pathIf(index == 0 && namesField, path)
	case "first":
		read = append(schema.Path{{Key: "0", Optional: true}}, path...)
	case "last":
		read = append(schema.Path{{Key: schema.EachItem, Optional: true}}, path...)
	case "flatten":
		return []schema.Path{PathInAnyOrder(path), PathInEach(schema.EachItem, PathInAnyOrder(path))}
	case "join", "sum", "sort", "math.@max", "math.@min":
		read = PathInEach(schema.EachItem, nil)
	case pairFunction:
		read = pathIf(index == 1, path)
	case groupFunction:
		read = PathInAnyOrder(PathUnderAny(path))
	case mapInsertFunction:
		// After the accumulator, it takes either a key and a value, or an object of entries.
		if index == 0 || count == 2 {
			read = path
		} else if index == 2 {
			read = PathUnderAny(path)
		}
	}
	return []schema.Path{read}
}

func pathIf(condition bool, path schema.Path) schema.Path {
	if condition {
		return path
	}
	return nil
}

// pathIfPresent returns a path that allows for its first part to be absent.
func pathIfPresent(path schema.Path) schema.Path {
	if len(path) == 0 {
		return nil
	}
	optional := slices.Clone(path)
	optional[0].Optional = true
	return optional
}

// PathUnder returns what a path in an object reads of the field with that name. It is empty if it reads no part of it.
func PathUnder(path schema.Path, name string) schema.Path {
	leadsThere := len(path) > 0 && (path[0].Key == name || path[0].Key == schema.EachValue)
	return pathIf(leadsThere, PathUnderAny(path))
}

func pathUnderItem(path schema.Path, index int) schema.Path {
	if len(path) > 0 && path[0].Key == schema.EachItem {
		return PathUnderAny(path)
	}
	return PathUnder(path, strconv.Itoa(index))
}

// PathUnderAny returns what a path in a list or an object reads of the item or field that it leads to.
func PathUnderAny(path schema.Path) schema.Path {
	switch {
	case len(path) == 0:
		return nil
	case len(path) == 1 && path[0].Optional:
		return onlyIfNotNull
	}
	return path[1:]
}

// PathInEach returns the path that reads path in each part of a collection. Each is schema.EachItem or schema.EachValue.
func PathInEach(each string, path schema.Path) schema.Path {
	return append(schema.Path{{Key: each}}, path...)
}

// PathInAnyOrder is for a list whose items have moved, so that an index may lead to any of them.
func PathInAnyOrder(path schema.Path) schema.Path {
	if len(path) == 0 {
		return nil
	}
	if _, err := strconv.Atoi(path[0].Key); err != nil {
		return path
	}
	moved := slices.Clone(path)
	moved[0].Key = schema.EachValue
	return moved
}

// guardedBy returns a path in a variable, with each segment optional that a condition has already tested.
func guardedBy(isKnown func(Fact) bool, variable string, path schema.Path) schema.Path {
	keys := []string{variable}
	if len(path) == 0 && isKnown(factAt(keys, nonNull)) {
		return onlyIfNotNull
	}
	guarded := slices.Clone(path)
	for i, segment := range path {
		key := segment.Key
		if _, err := strconv.Atoi(key); err == nil {
			key = "[" + key + "]" // This is how pathOf writes an index.
		}
		keys = append(keys, key)
		if isKnown(factAt(keys, present)) {
			guarded[i].Optional = true
		}
	}
	return guarded
}
