package machine

import (
	"fmt"
	"maps"
	"math"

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
	// members has the encoded items of a union. It is built on first use.
	members map[string]bool
}

// reduce combines a write with the cell's value, by the variable's reducer.
func (c *cell) reduce(w write, limits *Limits) *journal.Failure {
	// Two versions of a subworkflow may persist the same key with different reducers.
	if c.writer != nil && c.writer.Reducer != w.Reducer {
		c.isExclusive = false
		c.members = nil
	}
	switch w.Reducer {
	case workflow.Append, workflow.Union:
		c.extendList(w)
	case workflow.Merge:
		c.mergeObject(w)
	default:
		result, err := combine(c.value, w)
		if err != nil {
			return journal.Failuref(journal.CodeInvalidState, "state.%s: %v", w.Name, err)
		}
		c.value = result
	}
	c.present = true
	c.writer = w.Var
	if c.isExclusive && c.bytes > limits.ValueBytes {
		return limits.tooManyBytes("state." + w.Name)
	}
	return nil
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

func (c *cell) mergeObject(w write) {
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
	for key, v := range added {
		if old, ok := object[key]; ok {
			c.bytes -= sizeOf(old)
		} else {
			c.bytes += len(key) + len(`"":,`)
		}
		object[key] = v
		c.bytes += sizeOf(v)
	}
}

// extendList adds a write's items, or the write itself if that is no list. A union skips those that it has.
func (c *cell) extendList(w write) {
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
	if w.Reducer == workflow.Union && c.members == nil {
		c.members = make(map[string]bool, len(list))
		for _, item := range list {
			c.addMember(item)
		}
	}
	for _, item := range added {
		if c.members != nil && !c.addMember(item) {
			continue
		}
		list = append(list, item)
		c.bytes += sizeOf(item) + len(",")
	}
	c.value = list
}

// addMember reports whether the item is new to the union.
func (c *cell) addMember(item any) bool {
	key := string(value.Encode(item))
	isNew := !c.members[key]
	c.members[key] = true
	return isNew
}

// sizeOf measures a value that is known to be within the run's limits.
func sizeOf(v any) int {
	bytes, _ := value.Size(v, math.MaxInt)
	return bytes
}

// undo takes one write back.
type undo struct {
	cell   *cell
	before cell
	// For a merge in place, merged has the keys that it writes, and overwritten what stood under them.
	merged      map[string]any
	overwritten map[string]any
}

// undoFor is called before the write is made.
func (c *cell) undoFor(w write) undo {
	u := undo{cell: c, before: *c}
	object, isObject := c.value.(map[string]any)
	if mergesInPlace := isObject && c.isExclusive && w.Reducer == workflow.Merge; !mergesInPlace {
		return u
	}
	u.merged, _ = w.value.(map[string]any)
	for key := range u.merged {
		if old, ok := object[key]; ok {
			put(&u.overwritten, key, old)
		}
	}
	return u
}

func (u undo) restore() {
	*u.cell = u.before
	u.cell.members = nil // It has the items that are taken back, so it is built again.
	object, _ := u.before.value.(map[string]any)
	for key := range u.merged {
		delete(object, key)
	}
	maps.Copy(object, u.overwritten)
}
