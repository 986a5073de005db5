package machine

import (
	"cmp"
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// task is one execution of a step, over all its attempts. It ends in succeed or in fail.
type task struct {
	frame   *frame
	step    *workflow.Step
	address string
	// attempt counts from 1, and startedAt is when that attempt began.
	attempt   int
	startedAt journal.Time
	// input is what the step asks for, as the trace shows it. It is nil for a step that asks nothing.
	input any
	// shown, if it is set, points to what the trace shows in place of input.
	shown *any
	// jump, if set, goes before the step's own routes. It is the "next" of the case that a switch took.
	jump string
	// isCopied says that a rerun ends the step with an earlier run's result.
	isCopied bool
	// isFinal says that the step, or a call inside it, was copied from a run that completed.
	isFinal bool
	// undos has those of the steps inside it, or else its own. They go to its frame when it ends.
	undos []*undo

	// While the task waits, these say for what. A timer may be the timeout of an
	// interrupt, a wait or children. Call stays set between attempts, and while it is in doubt.
	call      *Call
	interrupt *Interrupt
	eventWait *EventWait
	timer     *timer
	children  *children
	parts     *parts

	// owner is set for a part. It is the task that waits for it.
	owner *task
	// These hold what a step has gathered from its parts.
	pager        *pager
	conversation *conversation
}

func (t *task) machine() *Machine { return t.frame.machine }

// outcomes returns those with which the step may succeed. The first is the default.
func (t *task) outcomes() []string {
	return t.frame.invocation.program.Outcomes(t.step)
}

func (t *task) hasOutcome(outcome string) bool {
	return slices.Contains(t.outcomes(), outcome)
}

func (t *task) begin() {
	if observer := t.observer(); observer != nil {
		observer.StepBegan(t.step, t.address)
	}
	if u := t.frame.undo; u != nil {
		u.stepBegan(t)
	}
	if failure := t.behavior().begin(t); failure != nil {
		t.fail(workflow.Error, failure)
	}
}

// succeed ends the step with one of its own outcomes. Cause is the event that
// brought the output, or nil. The output and the "set" count even in a block that
// is stopping, so that the steps which clean up can see what was done.
func (t *task) succeed(outcome string, output any, cause *journal.Event) {
	f := t.frame
	t.recordAttempt(outcome, output, nil, cause)
	t.stopWaiting()
	if t.owner != nil {
		t.endPart(partEnd{outcome: outcome, output: output})
		return
	}
	t.forgetEarlierPass()
	f.results.setOutput(t.step.ID, output)
	failure := t.writeState()
	t.keepUndo(failure == nil)
	if failure != nil {
		t.traceFailedSet(failure)
		t.routeFailure(workflow.Error, failure)
		return
	}
	f.undos = append(f.undos, t.undos...)
	f.lastOutput = output
	isDefault := outcome == t.outcomes()[0]
	f.follow(cmp.Or(t.jump, t.step.Target(outcome, isDefault)))
}

// forgetEarlierPass drops what an earlier pass of a loop left under the step's id.
// A step with children did so when it began, and what is there now is this pass's.
func (t *task) forgetEarlierPass() {
	if t.children == nil {
		t.frame.results.forget(t.step)
	}
}

// writeState applies the step's "set" whole, or not at all.
func (t *task) writeState() *journal.Failure {
	if t.step.Set == nil {
		return nil
	}
	f := t.frame
	v, failure := f.eval(t.step.Set)
	if failure != nil {
		return failure
	}
	values, _ := v.(map[string]any)
	writes := make([]write, 0, len(values))
	for _, name := range value.Keys(values) {
		declared := f.invocation.program.State.Vars[name]
		w := write{variable: f.invocation.variable(declared), value: values[name]}
		if failure := w.checkType(f.machine.limits.dialect()); failure != nil {
			return failure
		}
		writes = append(writes, w)
	}
	writes = t.withoutStoredWrites(writes)
	if failure := f.state.apply(writes); failure != nil {
		return failure
	}
	t.storeWithStep(writes)
	return nil
}

// fail ends the step with the outcome error, timeout or in_doubt.
func (t *task) fail(outcome string, failure *journal.Failure) {
	t.recordAttempt(outcome, nil, failure, nil)
	t.routeFailure(outcome, failure)
}

// routeFailure ends the step with a failure that is in the trace already.
// It follows the route for the outcome, or fails the frame if there is none.
func (t *task) routeFailure(outcome string, failure *journal.Failure) {
	f := t.frame
	if observer := t.observer(); observer != nil && failure != stopped {
		observer.StepFailed(t.step, t.address)
	}
	t.stopWaiting()
	if t.owner != nil {
		t.endPart(partEnd{outcome: outcome, failure: failure})
		return
	}
	target := t.step.Target(outcome, false)
	isCaught := target != ""
	switch {
	case failure == stopped, isCaught && f.stopping:
		f.undos = append(f.undos, t.undos...)
		f.endAtNextTurn()
	case isCaught:
		if target == workflow.End {
			f.noteIgnoredFailure()
		}
		f.makeDue(t.undos)
		t.forgetEarlierPass()
		f.results.setError(t.step.ID, failure)
		f.lastOutput = nil
		f.follow(target)
	default:
		f.undos = append(f.undos, t.undos...)
		f.failure = failure.At(cmp.Or(failure.Step, t.address))
		f.endAtNextTurn()
	}
}

// stopWaiting takes the task's call, interrupt, wait and timer out of what the machine awaits.
func (t *task) stopWaiting() {
	t.closeCall()
	t.closeInterrupt()
	t.closeEventWait()
	t.clearTimer()
}

// stop ends the task of a frame that is stopping, as soon as that is safe.
func (t *task) stop(mode stopMode) {
	if t.interrupt != nil && t.interrupt.Kind == KindInDoubt {
		return // A person must still say what became of the call.
	}
	switch {
	case t.children != nil:
		t.stopChildren(mode)
	case t.parts != nil:
		t.stopParts(mode)
	case t.hasCallInFlight():
		// Only its result can tell whether a call is to be undone.
		if mode == dropIdempotentCalls && t.call.idempotent && !t.hasOwnUndo() {
			t.abandonCall()
			t.fail(workflow.Error, stopped)
		}
	case t.call != nil:
		t.giveUpCall(stopped) // The call has not gone out, so there is no attempt to trace.
	default:
		t.stopNotice()
		t.fail(workflow.Error, stopped)
	}
}

// cancel closes the task of a run that has been cancelled. It follows no route.
func (t *task) cancel() {
	switch {
	case t.children != nil:
		for _, child := range t.children.liveInOrder() {
			child.cancel()
		}
		t.endSpan(workflow.Error, t.machine().failure, nil) // The step gets no trace item, but the spans inside it need their parent.
	case t.parts != nil:
		for _, part := range t.parts.live {
			part.cancel()
		}
		t.endSpan(workflow.Error, t.machine().failure, nil)
	case t.hasCallInFlight():
		t.cancelCallInFlight()
	case t.call == nil:
		t.recordAttempt(workflow.Error, nil, t.machine().failure, nil)
	}
	t.machine().abandonUndos(t.undos...)
	t.stopWaiting()
}
