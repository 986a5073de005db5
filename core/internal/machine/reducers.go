package machine

import (
	"fmt"
	"maps"
	"math"
	"unicode/utf8"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// cell is a variable's value in one view of the state.
//
// Values are shared freely, and so are never modified. The exception is a list or an
// object that the cell has copied for itself: that grows in place, which makes n writes cost n and not n².
type cell struct {
	value   any
	present bool
	// isExclusive says that the cell may modify its list or object. Bytes is then its size.
	isExclusive bool
	bytes       int
	// writer is the variable that was last written through. It is nil until then.
	writer *workflow.Var
	// members counts the items of a union, by their memberKey. It is built when a write needs it.
	members map[any]int `snapshot:"-"`
	// spare is a copy of the cell that forks borrow: see view.go. It may be dropped at any time.
	spare *cell `snapshot:"-"`
}

// reduce combines a write with the cell's value, by the variable's reducer. The rollback takes that back, also after a failure.
func (c *cell) reduce(w write, limits *Limits) (rollback, *journal.Failure) {
	u := rollback{cell: c, before: *c}
	c.spare = nil
	// Two versions of a subworkflow may persist the same key with different reducers.
	if c.writer != nil && c.writer.Reducer != w.Reducer {
		c.isExclusive = false
		c.members = nil
	}
	switch w.Reducer {
	case workflow.Append, workflow.Union:
		c.extendList(w, &u)
		c.dropOldest(w.MaxItems, &u)
	case workflow.Merge:
		c.mergeObject(w, &u)
	default:
		result, err := combine(c.value, w)
		if err != nil {
			return u, journal.Failuref(journal.CodeInvalidState, "state.%s: %v", w.Name, err)
		}
		c.value = result
	}
	c.present = true
	c.writer = w.Var
	if c.isExclusive && c.bytes > limits.ValueBytes {
		return u, w.tooLarge(limits)
	}
	return u, nil
}

func (w write) tooLarge(limits *Limits) *journal.Failure {
	failure := limits.tooManyBytes("state." + w.Name)
	if w.Persist && w.Reducer != workflow.Merge {
		failure.Message += `; give it a "max_items" that fits, which drops the oldest`
	}
	return failure
}

// combine applies one of the reducers that make a new value: add, min, max, or replace.
func combine(old any, w write) (any, error) {
	if old == nil {
		return w.value, nil
	}
	switch w.Reducer {
	case workflow.Add:
		return expr.Add(old, w.value)
	case workflow.Min, workflow.Max:
		order, ok := expr.Compare(w.value, old)
		if !ok {
			return nil, fmt.Errorf("%s can't be compared with %s", preview(w.value, 40), preview(old, 40))
		}
		isGreater := order > 0
		if keepsOld := isGreater == (w.Reducer == workflow.Min); keepsOld {
			return old, nil
		}
	}
	return w.value, nil
}

func (c *cell) mergeObject(w write, u *rollback) {
	object, _ := c.value.(map[string]any)
	if !c.isExclusive {
		shared := object
		object = make(map[string]any, len(shared))
		maps.Copy(object, shared)
		c.value = object
		c.isExclusive = true
		c.bytes = sizeOf(object)
	}
	added, _ := w.value.(map[string]any)
	u.object = object
	u.merged = added
	for key, v := range added {
		if old, ok := object[key]; ok {
			put(&u.overwritten, key, old)
			c.bytes -= sizeOf(old)
		} else {
			c.bytes += len(key) + len(`"":,`)
		}
		object[key] = v
		c.bytes += sizeOf(v)
	}
}

// extendList adds a write's items, or the write itself if that is no list. A union skips those that it has.
func (c *cell) extendList(w write, u *rollback) {
	list, _ := c.value.([]any)
	if !c.isExclusive {
		list = append(make([]any, 0, len(list)+1), list...)
		c.isExclusive = true
		c.bytes = sizeOf(list)
	}
	added, isList := w.value.([]any)
	if !isList {
		added = []any{w.value}
	}
	if w.Reducer == workflow.Union {
		added = c.newMembers(list, added, u)
	}
	for _, item := range added {
		c.bytes += sizeOf(item) + len(",")
	}
	c.value = append(list, added...)
}

// newMembers returns those of the items that the cell's list lacks, each once, and counts them as members.
func (c *cell) newMembers(list, items []any, u *rollback) []any {
	members := c.members
	if members == nil {
		members = c.countMembers(list, items)
	}
	u.members = members
	var fresh []any
	for _, item := range items {
		if key := memberKey(item); members[key] == 0 {
			members[key] = 1
			u.added = append(u.added, key)
			fresh = append(fresh, item)
		}
	}
	return fresh
}

// countMembers builds the cell's members. A long list of ids seen is often written only
// once, so for a cell's first write it counts only the wanted items, and keeps nothing.
func (c *cell) countMembers(list, wanted []any) map[any]int {
	if c.writer != nil {
		c.members = make(map[any]int, len(list))
		for _, item := range list {
			c.members[memberKey(item)]++
		}
		return c.members
	}
	counts := make(map[any]int, len(wanted))
	for _, item := range wanted {
		counts[memberKey(item)] = 0
	}
	for _, item := range list {
		key := memberKey(item)
		if count, isWanted := counts[key]; isWanted {
			counts[key] = count + 1
		}
	}
	return counts
}

// dropOldest follows extendList, and keeps the last maxItems items. Zero keeps all.
func (c *cell) dropOldest(maxItems int, u *rollback) {
	list, _ := c.value.([]any)
	if maxItems == 0 || len(list) <= maxItems {
		return
	}
	excess := len(list) - maxItems
	for _, item := range list[:excess] {
		c.bytes -= sizeOf(item) + len(",")
		if c.members != nil {
			key := memberKey(item)
			removeMember(c.members, key)
			u.dropped = append(u.dropped, key)
		}
	}
	c.value = list[excess:]
}

// encoded is the JSON of an item. As a key, it differs from the string of the same text.
type encoded string

// memberKey is equal for two items whose JSON is. A string is its own key, which saves encoding a long list of ids.
func memberKey(item any) any {
	text, isString := item.(string)
	if !isString {
		return encoded(value.Encode(item))
	}
	if !utf8.ValidString(text) {
		return string([]rune(text)) // As in JSON, each invalid byte becomes U+FFFD.
	}
	return item
}

func removeMember(members map[any]int, key any) {
	members[key]--
	if members[key] == 0 {
		delete(members, key)
	}
}

// sizeOf measures a value that is known to be within the run's limits.
func sizeOf(v any) int {
	bytes, _ := value.Size(v, math.MaxInt)
	return bytes
}
