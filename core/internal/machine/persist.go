package machine

import (
	"maps"
	"math"
	"slices"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
)

// writeSet is writes to persisted variables that are stored together, or not at all.
type writeSet struct {
	// address is that of the step which made them. It is empty for those that wait for the run's completion.
	address string
	writes  []write
}

func isStoredWithStep(w write) bool { return w.PersistEachStep }

// storeWithStep leaves those of a step's writes for the next commit that have "persist": "step".
// They are stored also if the step is in a fork whose join will fail.
func (t *task) storeWithStep(writes []write) {
	if !slices.ContainsFunc(writes, isStoredWithStep) {
		return
	}
	m := t.machine()
	stored := slices.DeleteFunc(writes, func(w write) bool { return !isStoredWithStep(w) })
	m.unstored = append(m.unstored, writeSet{address: t.address, writes: stored})
	if observer := t.observer(); observer != nil {
		observer.StepStored(t.address, hashOfStored(stored))
	}
}

// withoutStoredWrites leaves out the writes that an earlier run has stored with this step. The state that a
// rerun starts from has them. A step that makes no call is never copied, so it is enough that it writes the same.
func (t *task) withoutStoredWrites(writes []write) []write {
	stored := t.machine().start.Past[t.address].Stored
	if stored == "" {
		return writes
	}
	makesCalls := t.call != nil || t.parts != nil
	if isRepeat := t.isCopied || !makesCalls && hashOfStored(writes) == stored; !isRepeat {
		return writes
	}
	return slices.DeleteFunc(writes, isStoredWithStep)
}

// hashOfStored covers the writes that are stored with their step.
func hashOfStored(writes []write) string {
	byKey := map[string]any{}
	for _, w := range writes {
		if isStoredWithStep(w) {
			byKey[w.key] = w.value
		}
	}
	return hashOf(byKey)
}

// MarkStored says that what Unstored gave has been committed.
func (m *Machine) MarkStored() {
	m.unstored = nil
}

// refuseWrites takes an Unstored event.
func (m *Machine) refuseWrites(address string, failure *journal.Failure) {
	m.unstored = slices.DeleteFunc(m.unstored, func(set writeSet) bool { return set.address == address })
	if m.observer != nil && address != "" {
		m.observer.StepStored(address, "")
	}
	switch m.ended {
	case "":
		m.abort(failure)
	case Completed:
		m.ended = ""
		m.output = nil
		m.root.end(nil, failure)
	}
}

// StateWrites are the writes that one commit makes to a deployment's persisted state.
type StateWrites struct {
	program *check.Program
	limits  Limits
	sets    []writeSet
}

// Unstored returns the writes that the next commit must store, or nil if there are none.
func (m *Machine) Unstored() *StateWrites {
	sets := slices.Clone(m.unstored)
	if m.ended == Completed && len(m.root.state.log) > 0 {
		sets = append(sets, writeSet{writes: m.root.state.log})
	}
	if len(sets) == 0 {
		return nil
	}
	return &StateWrites{program: m.program, limits: m.limits, sets: sets}
}

// Apply returns the state after the writes, and doesn't modify stored. That is the state as it
// is by the commit, so that overlapping runs lose none of each other's writes.
//
// The result must fit the run's workflow, and also the deployed one unless that is nil. If it doesn't, Apply
// returns only refusals: one for each step whose writes don't fit, at its address, and one with no address
// if those of the run's completion don't. The machine must take an Unstored event for each.
func (w *StateWrites) Apply(stored map[string]any, deployed *check.Program) (map[string]any, []*journal.Failure) {
	next, failure := w.applySets(w.sets, stored, deployed)
	if failure == nil {
		return next, nil
	}
	var refusals []*journal.Failure
	for i, set := range w.sets {
		next, failure = w.applySets(w.sets[i:i+1], stored, deployed)
		if failure != nil {
			refusals = append(refusals, failure.At(set.address))
			continue
		}
		stored = next
	}
	if refusals != nil {
		return nil, refusals
	}
	return stored, nil
}

func (w *StateWrites) applySets(
	sets []writeSet, stored map[string]any, deployed *check.Program,
) (map[string]any, *journal.Failure) {
	// A run that has completed has kept within its limits, and the writes of others don't count against those.
	unlimited := &Limits{Limits: journal.Limits{ValueBytes: math.MaxInt}}
	current := &state{limits: unlimited, start: &journal.Start{Values: stored}}
	written := map[string]any{}
	for _, set := range sets {
		for _, one := range set.writes {
			c := current.read(one.variable)
			if _, failure := c.reduce(one, unlimited); failure != nil {
				c.value = one.value // Another version of the workflow has stored a value of another type.
			}
			if isStoredWithStep(one) && c.isExclusive && c.bytes > w.limits.ValueBytes {
				return nil, one.tooLarge(&w.limits)
			}
			written[one.key] = c.value
		}
	}
	if failure := w.checkFit(written, deployed); failure != nil {
		return nil, failure
	}
	next := map[string]any{}
	maps.Copy(next, stored)
	maps.Copy(next, written)
	return next, nil
}

func (w *StateWrites) checkFit(written map[string]any, deployed *check.Program) *journal.Failure {
	const refusal = "the write was not stored: with what is stored by now, the state would break %s: %s"
	if misfit := Misfit(w.program, written); misfit != "" {
		return journal.Failuref(journal.CodeInvalidState, refusal, "state_schema", misfit)
	}
	if deployed == nil || deployed == w.program {
		return nil
	}
	if misfit := Misfit(deployed, written); misfit != "" {
		return journal.Failuref(journal.CodeInvalidState, refusal, "the state_schema of the version that is deployed now", misfit)
	}
	return nil
}
