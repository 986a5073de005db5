package engine

import (
	"slices"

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

// identity is the same for two versions of a subworkflow that persist the same key.
func (at slot) identity() slot {
	if at.Persist {
		return slot{key: at.key}
	}
	return at
}

type write struct {
	slot
	value any
}

// state is one view of a run's memory: the run's own, or a fork for a subworkflow
// or for one of several concurrent items or branches.
type state struct {
	maxBytes int
	// stored is the deployment's state at the start, in the run's own view.
	stored map[string]any
	// origin is the view that a fork started from, which stands still until the join.
	origin *state
	// private says that a fork shares only persisted variables, as a subworkflow does.
	private bool
	cells   map[slot]*cell
	// log has the writes to replay: a fork's at the join, and the run's own persisted ones at its end.
	log []write
	// logged lists the identities in the log.
	logged []slot
}

func (s *state) fork(private bool) *state {
	return &state{maxBytes: s.maxBytes, origin: s, private: private}
}

func (s *state) inherits(at slot) bool { return s.origin != nil && (at.Persist || !s.private) }

// read returns the variable's cell. A fork makes one only when it reads what it
// has written, so that appending in many items copies nothing.
func (s *state) read(at slot) *cell {
	id := at.identity()
	if c := s.cells[id]; c != nil {
		return c
	}
	if s.inherits(at) && !slices.Contains(s.logged, id) {
		return s.origin.read(at)
	}
	c := &cell{value: at.Initial, present: at.HasInitial}
	if s.inherits(at) {
		base := s.origin.read(at)
		c.value, c.present = base.value, base.present
		for _, w := range s.log {
			if w.identity() == id && c.reduce(w, s.maxBytes) != nil {
				break // The join meets the same failure.
			}
		}
	} else if stored, ok := s.stored[at.key]; ok && at.Persist {
		c.value, c.present = stored, true
	}
	if s.cells == nil {
		s.cells = map[slot]*cell{}
	}
	s.cells[id] = c
	return c
}

// apply makes all of the writes, or none.
func (s *state) apply(writes []write) *Failure {
	undo := make([]snapshot, 0, len(writes))
	for _, w := range writes {
		if s.inherits(w.slot) && s.cells[w.identity()] == nil {
			continue
		}
		c := s.read(w.slot)
		undo = append(undo, c.before(w))
		if err := c.reduce(w, s.maxBytes); err != nil {
			for _, earlier := range slices.Backward(undo) {
				earlier.restore()
			}
			return err
		}
	}
	for _, w := range writes {
		if !w.Persist && !s.inherits(w.slot) {
			continue
		}
		if s.log = append(s.log, w); !slices.Contains(s.logged, w.identity()) {
			s.logged = append(s.logged, w.identity())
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

// validate holds what the reducers have made to the schema, bounds included. The
// run's own view answers for all that persists, so that it stores nothing that a
// later run would refuse.
func (s *state) validate(declared *workflow.State) *Failure {
	own, ofChildren := map[string]any{}, map[string]*cell{}
	for id, c := range s.cells {
		switch v := c.writer; {
		case v == nil || s.inherits(slot{Var: v}):
		case declared.Vars[v.Name] == v:
			own[v.Name] = c.value
		default:
			ofChildren[id.key] = c
		}
	}
	if len(own) > 0 {
		if issues := declared.Schema.Validate(own); len(issues) > 0 {
			return failure(CodeInvalidState, "the state breaks state_schema: %s", schema.Summary(issues))
		}
	}
	for _, key := range value.Keys(ofChildren) {
		if issues := ofChildren[key].writer.Type.Check(ofChildren[key].value); len(issues) > 0 {
			return failure(CodeInvalidState, "the persisted %s breaks its state_schema: %s", key, schema.Summary(issues))
		}
	}
	return nil
}
