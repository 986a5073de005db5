package machine

import (
	"maps"
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// variable is a property of a state_schema, as one invocation has it.
type variable struct {
	*workflow.Var
	// key is where the deployment's state keeps it. It is empty unless the variable persists.
	key string
}

func (i *invocation) variable(declared *workflow.Var) variable {
	if !declared.Persist {
		return variable{Var: declared}
	}
	return variable{Var: declared, key: i.namespace + declared.Name}
}

// identity is what a state files the variable under. For one that persists that is
// only its key, because two versions of a subworkflow share what they persist.
func (v variable) identity() variable {
	if v.Persist {
		return variable{key: v.key}
	}
	return v
}

// write is one value of a "set", before the variable's reducer has combined it with the old one.
type write struct {
	variable
	value any
}

func (w write) checkType(dialect schema.Dialect) *journal.Failure {
	_, isList := w.value.([]any)
	if issues := w.Write(isList).CheckIn(dialect, w.value); len(issues) > 0 {
		return journal.Failuref(journal.CodeInvalidState, "the value written to state.%s doesn't fit: %s", w.Name, schema.Summary(issues))
	}
	return nil
}

// state is one view of a run's state variables: the run's own, or a fork.
//
// Each concurrent item or branch, and each subworkflow, has a fork. It sees its origin's
// values and its own writes, but not those of its siblings. It logs its writes, and the
// join applies them to the origin in the children's order. So timing changes no result.
type state struct {
	limits *Limits
	// start has, in its Values, the deployment's state as the run started. Only the run's own view has it.
	start *journal.Start
	// origin is the view that a fork was made from. It doesn't change until the join.
	origin *state
	// sharesOnlyPersisted is set for a subworkflow, whose other variables are its own.
	sharesOnlyPersisted bool

	// cells has the values by identity. A fork has none for a variable until it must.
	cells map[variable]*cell
	// log has the writes that are applied again later: a fork's at the join, and the
	// run's own when the run has completed, if they are stored then.
	log []write
	// logged lists the identities that occur in the log.
	logged []variable
	// readBack lists those of logged that a fork has read through a view. A later write
	// to one is reduced at once, as one to a cell is, so that it fails at its own step.
	readBack []variable
}

func (s *state) fork() *state {
	return &state{limits: s.limits, origin: s}
}

func (s *state) forkForSubworkflow() *state {
	return &state{limits: s.limits, origin: s, sharesOnlyPersisted: true}
}

// inherits reports whether the variable belongs to the fork's origin.
func (s *state) inherits(v variable) bool {
	return s.origin != nil && (v.Persist || !s.sharesOnlyPersisted)
}

// read returns the variable's cell. A fork makes one only for a variable that it has
// written. That copies the origin's value, which a view avoids if the value is large.
func (s *state) read(v variable) *cell {
	id := v.identity()
	if c := s.cells[id]; c != nil {
		return c
	}
	var c *cell
	switch {
	case !s.inherits(v):
		c = s.initialCell(v)
	case slices.Contains(s.logged, id):
		c = s.cellFromLog(v)
	default:
		return s.origin.read(v)
	}
	put(&s.cells, id, c)
	return c
}

// initialCell holds what the deployment has stored for the variable, or else its default.
func (s *state) initialCell(v variable) *cell {
	if v.Persist {
		if stored, ok := s.start.Values[v.key]; ok {
			return &cell{value: stored, present: true}
		}
	}
	return &cell{value: v.Initial, present: v.HasInitial}
}

// forgetUnwritten drops the cells that initialCell would make again.
func (s *state) forgetUnwritten() {
	maps.DeleteFunc(s.cells, func(_ variable, c *cell) bool { return c.writer == nil })
}

// cellFromLog holds the origin's value after the fork's own writes.
func (s *state) cellFromLog(v variable) *cell {
	base := s.origin.read(v)
	c := &cell{value: base.value, present: base.present}
	id := v.identity()
	for _, w := range s.log {
		if w.identity() != id {
			continue
		}
		if _, failure := c.reduce(w, s.limits); failure != nil {
			break // The join meets the same failure, and reports it.
		}
	}
	return c
}

// apply makes all of the writes, or none.
func (s *state) apply(writes []write) *journal.Failure {
	var open views
	defer open.close(nil)
	done := make(rollbacks, 0, len(writes))
	for _, w := range writes {
		if s.onlyLogs(w.variable) {
			continue
		}
		seen := open.get(s, w.variable)
		u, failure := seen.reduce(w, s.limits)
		if seen.isBorrowed() {
			seen.rollbacks = append(seen.rollbacks, u)
		} else {
			done = append(done, u)
		}
		if failure != nil {
			done.restore()
			return failure
		}
	}
	for _, w := range writes {
		isStoredAtTheEnd := w.Persist && !w.PersistEachStep
		if isStoredAtTheEnd || s.inherits(w.variable) {
			s.addToLog(w)
		}
	}
	return nil
}

// onlyLogs reports whether a write to the variable is not reduced until it is read, or joined.
func (s *state) onlyLogs(v variable) bool {
	id := v.identity()
	return s.inherits(v) && s.cells[id] == nil && !slices.Contains(s.readBack, id)
}

func (s *state) addToLog(w write) {
	s.log = append(s.log, w)
	if id := w.identity(); !slices.Contains(s.logged, id) {
		s.logged = append(s.logged, id)
	}
}

// validate holds what the reducers have made to the schema, with its bounds. It is called at
// a workflow's end. The run's own view also answers for what its subworkflows
// persist, so that it stores nothing that a later run would refuse.
func (s *state) validate(declared *workflow.State, dialect schema.Dialect) *journal.Failure {
	own := map[string]any{}
	ofSubworkflows := map[string]*cell{}
	for id, c := range s.cells {
		if c.writer == nil || s.inherits(variable{Var: c.writer}) {
			continue
		}
		if declared.Vars[c.writer.Name] == c.writer {
			own[c.writer.Name] = c.value
		} else {
			ofSubworkflows[id.key] = c
		}
	}
	if len(own) > 0 {
		if issues := declared.Schema.ValidateIn(dialect, own); len(issues) > 0 {
			return journal.Failuref(journal.CodeInvalidState, "the state breaks state_schema: %s", schema.Summary(issues))
		}
	}
	for _, key := range value.Keys(ofSubworkflows) {
		c := ofSubworkflows[key]
		if issues := c.writer.Type.CheckIn(dialect, c.value); len(issues) > 0 {
			return journal.Failuref(journal.CodeInvalidState, "the persisted %s breaks its state_schema: %s", key, schema.Summary(issues))
		}
	}
	return nil
}
