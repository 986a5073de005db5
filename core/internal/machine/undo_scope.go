package machine

import (
	"maps"
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// An undo stands apart from its run. It has its own copy of the variables that it
// reads, its own limit on steps, and its own memory of the calls that it has made.

// keepResults copies the results that the undo reads, and the items of each foreach around the frame.
func (f *frame) keepResults(of *workflow.Undo) *results {
	current := scope{frame: f}
	return &results{
		outer:  onlyItems(f.results),
		steps:  current.someResults("steps", of.Reads["steps"]),
		errors: current.someResults("errors", of.Reads["errors"]),
	}
}

func (s *scope) someResults(variable string, ids []string) map[string]any {
	if slices.Contains(ids, expr.AnyMember) {
		return s.allResults(variable)
	}
	var some map[string]any
	for _, id := range ids {
		if v, ok := s.result(variable, id); ok {
			put(&some, id, v)
		}
	}
	return some
}

func onlyItems(r *results) *results {
	switch {
	case r == nil:
		return nil
	case r.itemName == "":
		return onlyItems(r.outer)
	}
	return &results{outer: onlyItems(r.outer), itemName: r.itemName, item: r.item, index: r.index}
}

// keepState copies the state variables that the step's undo reads. If the step's "set" was not applied, those
// that it would have written are absent: the undo then fails, and doesn't act on the value of an earlier step.
func (t *task) keepState(isSetApplied bool) *state {
	f := t.frame
	declared := f.invocation.program.State.Vars
	names := t.step.Undo.Reads["state"]
	if slices.Contains(names, expr.AnyMember) {
		names = value.Keys(declared)
	}
	kept := &state{limits: f.state.limits, start: f.machine.start}
	for _, name := range names {
		if declared[name] == nil {
			continue
		}
		v := f.invocation.variable(declared[name])
		copied := &cell{}
		if isLost := !isSetApplied && t.step.Set != nil && t.step.Set.Fields[name] != nil; !isLost {
			seen := f.state.view(v)
			copied.present = seen.present
			copied.value = seen.close(seen.value)
		}
		put(&kept.cells, v.identity(), copied)
	}
	return kept
}

// isAborting reports whether the run, or the undo that the frame is in, is bound to fail.
func (f *frame) isAborting() bool {
	if f.undo != nil {
		return f.undo.run.fatal != nil
	}
	return f.machine.IsAborting()
}

// abort fails the run, or else the undo that the frame is in, whatever the routes say.
func (f *frame) abort(failure *journal.Failure) {
	if f.undo == nil {
		f.machine.abort(failure)
		return
	}
	if run := f.undo.run; run.fatal == nil {
		run.fatal = failure
		run.frame.stop(letCallsFinish)
	}
}

// observer returns whoever is to learn what the task does, or nil. No rerun learns of the steps of an undo.
func (t *task) observer() Observer {
	if t.frame.undo != nil {
		return nil
	}
	return t.machine().observer
}

// pastResult returns what an earlier run, or an earlier attempt of the undo that the task is in, did at its address.
func (t *task) pastResult() journal.PastStep {
	if u := t.frame.undo; u != nil {
		return u.run.effects[t.address]
	}
	return t.machine().start.Past[t.address]
}

// noteAttempt is called for each attempt that ends in the undo.
func (run *undoRun) noteAttempt(t *task, outcome string, output any, failure *journal.Failure) {
	if t.frame == run.frame && t.owner == nil {
		run.attempts = max(run.attempts, t.attempt)
		return
	}
	if failure == nil && t.call != nil && t.call.MayHaveEffect() {
		put(&run.effects, t.address, t.pastStep(t.call.subject, outcome, output))
	}
}

// forgetEffects is for a step of a subworkflow in the undo, which is being undone itself.
func (run *undoRun) forgetEffects(address string) {
	maps.DeleteFunc(run.effects, func(at string, _ journal.PastStep) bool { return IsWithin(at, address) })
}
