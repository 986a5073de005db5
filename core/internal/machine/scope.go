package machine

import (
	"cmp"
	"maps"
	"time"

	"github.com/wf/wf/core/internal/workflow"
)

// scope gives one evaluation the variables of a frame. It is an expr.Scope.
type scope struct {
	frame  *frame
	locals locals
	// views has the state variables that have been read. Whoever evaluates must close them.
	views views
}

// locals are the variables that only one template has, such as "page". They hide a foreach's item of the same name.
type locals map[string]any

// Variable returns a whole variable.
func (s *scope) Variable(name string) (any, bool) {
	switch name {
	case "input":
		return s.frame.invocation.input, true
	case "run":
		return s.run(), true
	case "state":
		return s.wholeState(), true
	case "steps", "errors":
		return s.allResults(name), true
	case workflow.VarsVariable:
		if invocation := s.frame.invocation; invocation.program.Vars != nil {
			return invocation.vars, true
		}
	}
	if v, isLocal := s.locals[name]; isLocal {
		return v, true
	}
	return s.blockVariable(name)
}

// Member returns one key of a variable. For the large variables it does so without building the rest.
func (s *scope) Member(name, key string) (any, bool) {
	switch name {
	case "steps", "errors":
		return s.result(name, key)
	case "state":
		return s.stateValue(key)
	}
	whole, _ := s.Variable(name)
	object, _ := whole.(map[string]any)
	v, ok := object[key]
	return v, ok
}

func (s *scope) run() map[string]any {
	m := s.frame.machine
	scheduledAt := cmp.Or(m.start.ScheduledAt, m.startedAt)
	return map[string]any{
		"id":           m.id,
		"started_at":   m.startedAt.Time().Format(time.RFC3339),
		"scheduled_at": scheduledAt.Time().Format(time.RFC3339),
	}
}

// blockVariable finds a foreach's item by its name, the index of the innermost foreach, or the question of a "notify".
func (s *scope) blockVariable(name string) (any, bool) {
	for r := s.frame.results; r != nil; r = r.outer {
		if r.itemName == name {
			return r.item, true
		}
		if r.question != nil && name == workflow.InterruptVariable {
			return r.question, true
		}
		if r.itemName != "" && name == "index" {
			return int64(r.index), true
		}
	}
	return nil, false
}

func (s *scope) result(variable, id string) (any, bool) {
	for r := s.frame.results; r != nil; r = r.outer {
		if v, ok := r.table(variable)[id]; ok {
			return v, true
		}
	}
	return nil, false
}

func (s *scope) allResults(variable string) map[string]any {
	all := map[string]any{}
	for r := s.frame.results; r != nil; r = r.outer {
		maps.Copy(all, r.table(variable))
	}
	return all
}

func (s *scope) stateValue(name string) (any, bool) {
	invocation := s.frame.invocation
	declared := invocation.program.State.Vars[name]
	if declared == nil {
		return nil, false
	}
	c := s.views.get(s.frame.state, invocation.variable(declared))
	return c.value, c.present
}

func (s *scope) wholeState() map[string]any {
	all := map[string]any{}
	for name := range s.frame.invocation.program.State.Vars {
		if v, ok := s.stateValue(name); ok {
			all[name] = v
		}
	}
	return all
}
