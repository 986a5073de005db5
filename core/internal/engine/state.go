package engine

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// slot is a state variable, with its key in the deployment's state if it persists.
type slot struct {
	*workflow.Var
	key string
}

func (of *invocation) slot(v *workflow.Var) slot {
	if !v.Persist {
		return slot{Var: v}
	}
	return slot{v, of.namespace + v.Name}
}

type write struct {
	slot
	value any
}

// state is one view of a run's memory: the run's own, a subworkflow's, or that of
// one of several concurrent items or branches.
type state struct {
	// stored is the deployment's state at the start, in the run's own view.
	stored map[string]any
	// caller holds the persisted variables of a subworkflow.
	caller *state
	// fork is the view that this one started from, which stands still until the join.
	fork  *state
	cells map[slot]*cell
	// log has the writes to replay: a fork's at the join, and the run's own persisted ones at its end.
	log []write
}

// read returns the variable's cell. A fork makes one only when it reads what it
// has written, so that appending in many items copies nothing.
func (s *state) read(at slot) *cell {
	if s.caller != nil && at.Persist {
		return s.caller.read(at)
	}
	if c := s.cells[at]; c != nil {
		return c
	}
	c := &cell{value: at.Initial, present: at.HasInitial}
	if stored, ok := s.stored[at.key]; ok && at.Persist {
		c.value, c.present = stored, true
	}
	if s.fork != nil {
		base := s.fork.read(at)
		if !slices.ContainsFunc(s.log, func(w write) bool { return w.slot == at }) {
			return base
		}
		c.value, c.present, c.bytes = base.value, base.present, base.bytes
		for _, w := range s.log {
			if w.slot == at {
				_ = c.reduce(w) // The join meets the same error, and fails the step.
			}
		}
	}
	if s.cells == nil {
		s.cells = map[slot]*cell{}
	}
	s.cells[at] = c
	return c
}

func (s *state) apply(writes []write, limits Limits) *Failure {
	for _, w := range writes {
		view := s
		for view.caller != nil && w.Persist {
			view = view.caller
		}
		if view.fork == nil || view.cells[w.slot] != nil {
			c := view.read(w.slot)
			if err := c.reduce(w); err != nil {
				return failure(CodeInvalidState, "state.%s: %v", w.Name, err)
			}
			if c.bytes > limits.ValueBytes {
				if c.bytes, _ = value.Size(c.value, limits.ValueBytes); c.bytes > limits.ValueBytes {
					return failure(diag.TooLarge, "state.%s is past max_value_bytes (%d)", w.Name, limits.ValueBytes)
				}
			}
		}
		if view.fork != nil || w.Persist {
			view.log = append(view.log, w)
		}
	}
	return nil
}

func (w write) check() *Failure {
	_, isList := w.value.([]any)
	if issues := w.Write(isList).Check(w.value); len(issues) > 0 {
		return failure(CodeInvalidState, "the value written to state.%s doesn't fit: %s", w.Name, schema.Summary(issues))
	}
	return nil
}

// validate holds what the reducers have made to the schema, bounds included.
func (s *state) validate(declared *workflow.State) *Failure {
	written := map[string]any{}
	for at, c := range s.cells {
		if c.written && declared.Vars[at.Name] == at.Var {
			written[at.Name] = c.value
		}
	}
	if issues := declared.Schema.Validate(written); len(written) > 0 && len(issues) > 0 {
		return failure(CodeInvalidState, "the state breaks state_schema: %s", schema.Summary(issues))
	}
	return nil
}
