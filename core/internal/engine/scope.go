package engine

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// results holds steps' outputs and errors. A workflow, a foreach item and a
// parallel branch each have their own; any other block shares its owner's.
type results struct {
	outer  *results
	steps  map[string]any
	errors map[string]any
	// as names the item of a foreach.
	as    string
	item  any
	index int
}

func put(into *map[string]any, key string, v any) {
	if *into == nil {
		*into = map[string]any{}
	}
	(*into)[key] = v
}

func (r *results) clear(s *workflow.Step) {
	delete(r.steps, s.ID)
	delete(r.errors, s.ID)
	if s.Kind != workflow.Foreach {
		for _, inner := range s.Inner {
			delete(r.steps, inner.ID)
			delete(r.errors, inner.ID)
		}
	}
}

func (r *results) table(name string) map[string]any {
	if name == "steps" {
		return r.steps
	}
	return r.errors
}

// scope gives one evaluation a frame's variables.
type scope struct {
	f *frame
	// lent are the merged objects that were read, which the result may hold on to.
	lent []*cell
}

func (s *scope) Variable(name string) (any, bool) {
	switch name {
	case "input":
		return s.f.of.input, true
	case "run":
		m := s.f.m
		started, scheduled := m.started.Time(), cmp.Or(m.start.ScheduledAt, m.started).Time()
		return map[string]any{"id": m.id, "started_at": started.Format(time.RFC3339), "scheduled_at": scheduled.Format(time.RFC3339)}, true
	case "state":
		all := map[string]any{}
		for key := range s.f.of.program.State.Vars {
			if v, ok := s.Member(name, key); ok {
				all[key] = v
			}
		}
		return all, true
	case "steps", "errors":
		all := map[string]any{}
		for r := s.f.results; r != nil; r = r.outer {
			maps.Copy(all, r.table(name))
		}
		return all, true
	}
	for r := s.f.results; r != nil; r = r.outer {
		if r.as == name {
			return r.item, true
		} else if r.as != "" && name == "index" {
			return int64(r.index), true
		}
	}
	return nil, false
}

func (s *scope) Member(name, key string) (any, bool) {
	switch name {
	case "steps", "errors":
		for r := s.f.results; r != nil; r = r.outer {
			if v, ok := r.table(name)[key]; ok {
				return v, true
			}
		}
		return nil, false
	case "state":
		variable := s.f.of.program.State.Vars[key]
		if variable == nil {
			return nil, false
		}
		c := s.f.state.read(s.f.of.slot(variable))
		if c.own && variable.Reducer == workflow.Merge {
			s.lent = append(s.lent, c)
		}
		return c.value, c.present
	}
	whole, _ := s.Variable(name)
	object, _ := whole.(map[string]any)
	v, ok := object[key]
	return v, ok
}

// release stops merging in place into each object that the result holds.
func (s *scope) release(result any) {
	for _, c := range s.lent {
		c.own = c.own && !holds(result, reflect.ValueOf(c.value).Pointer())
	}
}

func holds(v any, object uintptr) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, object) })
	case map[string]any:
		for _, item := range v {
			if holds(item, object) {
				return true
			}
		}
		return reflect.ValueOf(v).Pointer() == object
	}
	return false
}

// readable is a failure as errors.<id> gives it.
func (f *Failure) readable() map[string]any {
	object := map[string]any{"code": f.Code, "message": f.Message}
	if data, err := value.Decode(f.Data); err == nil && data != nil {
		object["data"] = data
	}
	return object
}
