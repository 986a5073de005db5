package engine

import (
	"fmt"
	"maps"
	"math"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// cell is a variable's value in one view.
type cell struct {
	value   any
	present bool
	// own says that the list or object was made by this cell, and may grow in place. Bytes is then its size.
	own   bool
	bytes int
	// writer is nil until the cell is written.
	writer *workflow.Var
	// members indexes a union.
	members map[string]bool
}

func (c *cell) reduce(w write, maxBytes int) *Failure {
	if c.writer != nil && c.writer.Reducer != w.Reducer { // Two versions of a subworkflow disagree.
		c.own, c.members = false, nil
	}
	var err error
	switch w.Reducer {
	case workflow.Append, workflow.Union:
		c.extend(w)
	case workflow.Merge:
		c.merge(w)
	default:
		err = c.combine(w)
	}
	if err != nil {
		return failure(CodeInvalidState, "state.%s: %v", w.Name, err)
	}
	if c.present, c.writer = true, w.Var; c.own && c.bytes > maxBytes {
		return failure(diag.TooLarge, "state.%s is past max_value_bytes (%d)", w.Name, maxBytes)
	}
	return nil
}

func (c *cell) combine(w write) (err error) {
	result := w.value
	switch {
	case c.value == nil:
	case w.Reducer == workflow.Add:
		if result, err = expr.Add(c.value, w.value); err != nil {
			return err
		}
	case w.Reducer == workflow.Min || w.Reducer == workflow.Max:
		order, ok := expr.Compare(w.value, c.value)
		if !ok {
			return fmt.Errorf("%s can't be compared with %s", value.Preview(value.Encode(w.value), 40), value.Preview(value.Encode(c.value), 40))
		}
		if order > 0 == (w.Reducer == workflow.Min) {
			result = c.value
		}
	}
	c.value = result
	return nil
}

func (c *cell) merge(w write) {
	object, _ := c.value.(map[string]any)
	if !c.own {
		shared := object
		object = make(map[string]any, len(shared))
		maps.Copy(object, shared)
		c.value, c.own, c.bytes = object, true, sizeOf(object)
	}
	added, _ := w.value.(map[string]any)
	for key, v := range added {
		if old, ok := object[key]; ok {
			c.bytes -= sizeOf(old)
		} else {
			c.bytes += len(key) + len(`"":,`)
		}
		object[key], c.bytes = v, c.bytes+sizeOf(v)
	}
}

func (c *cell) extend(w write) {
	list, _ := c.value.([]any)
	if !c.own {
		list = append(make([]any, 0, len(list)+1), list...)
		c.own, c.bytes = true, sizeOf(list)
	}
	added, isList := w.value.([]any)
	if !isList {
		added = []any{w.value}
	}
	if w.Reducer == workflow.Union && c.members == nil {
		c.members = make(map[string]bool, len(list))
		for _, item := range list {
			c.members[string(value.Encode(item))] = true
		}
	}
	for _, item := range added {
		if c.members != nil {
			key := string(value.Encode(item))
			if c.members[key] {
				continue
			}
			c.members[key] = true
		}
		list, c.bytes = append(list, item), c.bytes+sizeOf(item)+len(",")
	}
	c.value = list
}

// sizeOf is for a value that has passed the run's limits.
func sizeOf(v any) int {
	bytes, _ := value.Size(v, math.MaxInt)
	return bytes
}

// snapshot can undo one write.
type snapshot struct {
	cell *cell
	was  cell
	// merged has the keys that a merge in place writes, and displaced what stood there.
	merged, displaced map[string]any
}

func (c *cell) before(w write) snapshot {
	s := snapshot{cell: c, was: *c}
	if object, isObject := c.value.(map[string]any); isObject && c.own && w.Reducer == workflow.Merge {
		s.merged, _ = w.value.(map[string]any)
		for key := range s.merged {
			if old, ok := object[key]; ok {
				put(&s.displaced, key, old)
			}
		}
	}
	return s
}

func (s snapshot) restore() {
	*s.cell = s.was
	s.cell.members = nil
	object, _ := s.was.value.(map[string]any)
	for key := range s.merged {
		delete(object, key)
	}
	maps.Copy(object, s.displaced)
}
