package engine

import (
	"fmt"
	"maps"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// cell is a variable's value in one view.
type cell struct {
	value            any
	present, written bool
	// own says that the list or object was made by this cell, and may grow in place.
	own bool
	// members indexes a union. Bytes is at least the size of what has been added.
	members map[string]bool
	bytes   int
}

func (c *cell) reduce(w write) error {
	old := c.value
	switch w.Reducer {
	case workflow.Append, workflow.Union:
		c.extend(w)
	case workflow.Merge:
		object, _ := old.(map[string]any)
		if !c.own {
			object = make(map[string]any, len(object))
			if from, ok := old.(map[string]any); ok {
				maps.Copy(object, from)
			}
		}
		added, _ := w.value.(map[string]any)
		maps.Copy(object, added)
		c.value, c.own = object, true
	case workflow.Add:
		if old == nil {
			old = int64(0)
		}
		total, err := expr.Add(old, w.value)
		if err != nil {
			return err
		}
		c.value = total
	case workflow.Min, workflow.Max:
		order, ok := expr.Compare(w.value, old)
		if old != nil && !ok {
			return fmt.Errorf("%s can't be compared with %s", value.Preview(value.Encode(w.value), 40), value.Preview(value.Encode(old), 40))
		}
		if old == nil || order < 0 == (w.Reducer == workflow.Min) {
			c.value = w.value
		}
	default:
		c.value = w.value
	}
	if c.present, c.written = true, true; c.own {
		added, _ := value.Size(w.value, 1<<40)
		c.bytes += added
	}
	return nil
}

func (c *cell) extend(w write) {
	list, _ := c.value.([]any)
	if !c.own {
		list = append(make([]any, 0, len(list)+1), list...)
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
		list = append(list, item)
	}
	c.value, c.own = list, true
}
