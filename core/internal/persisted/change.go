package persisted

import (
	"maps"
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// change turns one value into another. It is a stored format, and has one of three forms:
//
//	{"set": v}                                  replaces the value
//	{"drop": n, "append": [...]}                drops a list's first n items, and adds others at its end
//	{"keys": {"k": change}, "remove": ["k"]}    changes or adds some of an object's keys, and removes others
//
// It is found by comparing the values, so it knows nothing of workflows and their reducers.
type change = map[string]any

func replacement(v any) change { return change{"set": v} }

// diff returns the change from old to next.
func diff(old, next any) change {
	switch next := next.(type) {
	case []any:
		if old, isList := old.([]any); isList {
			drop := countDropped(old, next)
			return change{"drop": int64(drop), "append": next[len(old)-drop:]}
		}
	case map[string]any:
		if old, isObject := old.(map[string]any); isObject {
			return diffObjects(old, next)
		}
	}
	return replacement(next)
}

func diffObjects(old, next map[string]any) change {
	keys := map[string]any{}
	for key, v := range next {
		if was, ok := old[key]; !ok || !value.Equal(was, v) {
			keys[key] = diff(was, v)
		}
	}
	removed := []any{}
	for key := range old {
		if _, stays := next[key]; !stays {
			removed = append(removed, key)
		}
	}
	return change{"keys": keys, "remove": removed}
}

// maxComparisons, times a list's length, bounds the search in a list of many equal items.
const maxComparisons = 4

// countDropped returns how many of old's first items must go for the rest to be the beginning of next.
func countDropped(old, next []any) int {
	budget := maxComparisons * len(old)
	for drop := max(0, len(old)-len(next)); drop < len(old) && budget > 0; drop++ {
		kept := old[drop:]
		same := 0
		for same < len(kept) && value.Equal(kept[same], next[same]) {
			same++
		}
		if same == len(kept) {
			return drop
		}
		budget -= same
	}
	return len(old)
}

// editor applies changes to a value that others share. It copies each list
// or object once, when a change first reaches it, and then changes it in place.
type editor struct {
	isCopy bool
	// members has the editors of an object's values, by key.
	members map[string]*editor
}

// apply returns v after the change. V is the shared value at first, and then what apply last returned.
func (e *editor) apply(v any, c change) any {
	if replaced, isSet := c["set"]; isSet {
		*e = editor{}
		return replaced
	}
	if keys, isObject := c["keys"].(map[string]any); isObject {
		object, _ := v.(map[string]any)
		removed, _ := c["remove"].([]any)
		return e.applyToObject(object, keys, removed)
	}
	list, _ := v.([]any)
	drop, _ := c["drop"].(int64)
	added, _ := c["append"].([]any)
	list = list[min(int(drop), len(list)):]
	if !e.isCopy {
		list = slices.Clip(list) // An append then copies it.
		e.isCopy = len(added) > 0
	}
	return append(list, added...)
}

func (e *editor) applyToObject(object, keys map[string]any, removed []any) map[string]any {
	if !e.isCopy {
		shared := object
		object = make(map[string]any, len(shared))
		maps.Copy(object, shared)
		*e = editor{isCopy: true, members: map[string]*editor{}}
	}
	for key, c := range keys {
		if e.members[key] == nil {
			e.members[key] = &editor{}
		}
		memberChange, _ := c.(change)
		object[key] = e.members[key].apply(object[key], memberChange)
	}
	for _, key := range removed {
		name, _ := key.(string)
		delete(object, name)
	}
	return object
}
