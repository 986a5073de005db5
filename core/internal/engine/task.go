package engine

import (
	"cmp"
	"slices"

	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// task is one execution of a step. While it waits, that is for a call, an
// interrupt, a timer or its children.
type task struct {
	f       *frame
	step    *workflow.Step
	address string
	started Time
	attempt int
	input   any
	// jump is the target of the switch case that was taken.
	jump string

	call      *Call
	interrupt *Interrupt
	timer     *timer
	children  *children
}

func (t *task) begin() {
	var err *Failure
	switch s := t.step; s.Kind {
	case workflow.Value:
		var output any
		if output, err = t.f.eval(s.Template); err == nil {
			t.succeed(workflow.OK, output, nil)
		}
	case workflow.Use, workflow.Subworkflow:
		err = t.beginUse()
	case workflow.Switch:
		err = t.beginSwitch()
	case workflow.Group:
		err = t.beginGroup()
	case workflow.Foreach:
		err = t.beginForeach()
	case workflow.Parallel:
		t.beginChildren(len(s.Blocks), len(s.Blocks), nil)
	case workflow.Interrupt:
		err = t.beginInterrupt()
	case workflow.Sleep:
		err = t.beginSleep()
	case workflow.Fail:
		var message any
		if message, err = t.f.eval(s.Template); err == nil {
			err = failure(CodeFailed, "%s", value.Preview([]byte(value.Text(message)), MaxShown/2))
		}
	default:
		t.succeed(workflow.OK, nil, nil)
	}
	if err != nil {
		t.fail(workflow.Error, err)
	}
}

func (t *task) beginSleep() *Failure {
	due, err := t.f.deadline(t.step.Template)
	if err == nil && !t.copied("sleep") {
		t.setTimer(due, true)
	}
	return err
}

// succeed ends the step with one of its own outcomes. Cause is the event that
// brought the output, if any did. The output and the "set" count even in a block
// that is ending, so that the steps which clean up can see what was done.
func (t *task) succeed(outcome string, output any, cause *Event) {
	f, s := t.f, t.step
	t.record(outcome, output, nil, cause)
	t.release()
	if t.children == nil {
		f.results.clear(s)
	}
	delete(f.results.errors, s.ID)
	put(&f.results.steps, s.ID, output)
	if err := t.set(); err != nil {
		t.amend(err)
		t.route(workflow.Error, err)
		return
	}
	f.last = output
	f.follow(cmp.Or(t.jump, s.Target(outcome, outcome == f.of.program.Outcomes(s)[0])))
}

// set writes the step's "set" whole, or not at all.
func (t *task) set() *Failure {
	if t.step.Set == nil {
		return nil
	}
	f := t.f
	v, err := f.eval(t.step.Set)
	if err != nil {
		return err
	}
	values, _ := v.(map[string]any)
	writes := make([]write, 0, len(values))
	for _, key := range value.Keys(values) {
		w := write{f.of.slot(f.of.program.State.Vars[key]), values[key]}
		if err := w.check(); err != nil {
			return err
		}
		writes = append(writes, w)
	}
	return f.state.apply(writes)
}

// fail ends the step with error, timeout or in_doubt.
func (t *task) fail(outcome string, err *Failure) {
	t.record(outcome, nil, err, nil)
	t.route(outcome, err)
}

// route follows a failure that has been traced.
func (t *task) route(outcome string, err *Failure) {
	f, s := t.f, t.step
	t.release()
	target := s.Target(outcome, false)
	switch {
	case err == stopped || target != "" && f.stopping:
		f.goTo(f.next)
	case target == "":
		located := *err
		located.Step = cmp.Or(err.Step, t.address)
		f.failure = &located
		f.goTo(f.next)
	default:
		if t.children == nil {
			f.results.clear(s)
		}
		delete(f.results.steps, s.ID)
		put(&f.results.errors, s.ID, err.readable())
		f.last = nil
		f.follow(target)
	}
}

// release takes the task out of all that the machine awaits.
func (t *task) release() {
	m := t.f.m
	if t.call != nil && m.calls[t.address] == t.call {
		delete(m.calls, t.address)
	}
	if t.interrupt != nil {
		delete(m.interrupts, t.interrupt.ID)
		m.askedBytes -= t.interrupt.size()
		t.interrupt, m.asked = nil, m.asked+1
	}
	t.clearTimer()
}

func (t *task) inFlight() bool {
	return t.call != nil && t.call.sent && t.f.m.calls[t.address] == t.call
}

func (t *task) stop(hurry bool) {
	switch {
	case t.children != nil:
		t.stopChildren(hurry)
	case t.interrupt != nil && t.interrupt.Kind == KindInDoubt:
	case t.inFlight() && hurry && t.call.idempotent:
		t.f.m.abandoned = append(t.f.m.abandoned, t.call)
		t.fail(workflow.Error, stopped)
	case t.inFlight():
	case t.call != nil: // It has not gone out, so there is no attempt to trace.
		t.route(workflow.Error, stopped)
	default:
		t.fail(workflow.Error, stopped)
	}
}

func (t *task) cancel() {
	m := t.f.m
	switch {
	case t.children != nil:
		for _, child := range t.children.running() {
			child.cancel()
		}
	case t.inFlight() && !t.call.idempotent:
		t.record(workflow.InDoubt, nil, failure(CodeCancelled, "the run was cancelled while the call was out, so it may have taken effect"), nil)
	case t.inFlight() || t.call == nil:
		t.record(workflow.Error, nil, m.err, nil)
	}
	if t.inFlight() {
		m.abandoned = append(m.abandoned, t.call)
		m.witness.doubt(t)
	}
	t.release()
}

// hasOutcome reports whether the step may succeed with the outcome.
func (t *task) hasOutcome(outcome string) bool {
	return slices.Contains(t.f.of.program.Outcomes(t.step), outcome)
}
