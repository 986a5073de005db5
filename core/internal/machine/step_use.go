package machine

import (
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// DefaultTimeout bounds a call whose step has no "timeout".
const DefaultTimeout = 5 * time.Minute

// A use step calls a capability. Its timer is the pause before a retry.
// What follows from the call's result is in call_result.go, call_retry.go and call_doubt.go.
func init() {
	register(workflow.Use, behavior{begin: beginUse, woke: (*task).retryCall, partEnded: pageEnded, goOn: (*task).turnPage})
}

func beginUse(t *task) *journal.Failure {
	isPart := t.owner != nil
	if !isPart { // A part has its input from its owner.
		input, failure := t.frame.eval(t.step.Input)
		if failure != nil {
			return failure
		}
		t.input = input
	}
	// A capability may be a recipe, which is a workflow that runs in place of a call.
	if child := t.frame.invocation.program.Children[t.step]; child != nil {
		return t.runSubworkflow(child)
	}
	if t.step.Pages != nil && !isPart {
		return t.beginPages()
	}
	return t.beginCall()
}

func (t *task) beginCall() *journal.Failure {
	m := t.machine()
	deadline, failure := t.frame.evalDeadline(t.step.Timeout)
	if failure != nil {
		return failure
	}
	contract := t.frame.invocation.program.Contracts[t.step]
	t.call = &Call{
		Address: t.address,
		Source:  m.concreteSource(contract.Source),
		Pinned:  contract,
		Step:    t.step,
		Input:   t.input,
		Timeout: DefaultTimeout,
		task:    t,
		program: t.frame.invocation.program,
	}
	if deadline != 0 {
		t.call.Timeout = deadline.Sub(m.now)
	}
	t.copyOrOfferCall()
	return nil
}

// copyOrOfferCall offers the task's call, unless the run is a rerun that has its result, or that may not repeat its effect.
func (t *task) copyOrOfferCall() {
	m := t.machine()
	if t.copyPastResult(t.call.subject) {
		return
	}
	if !m.start.Confirmed && t.call.EffectsAtRisk() != nil {
		message := "the earlier run made this call, and it now differs; rerun with confirm to send it"
		if t.call.HasChanged() {
			message = "this call's input or capability has changed since the earlier run made it, so sending it would repeat its effect; " +
				"restore what it sent before, and a rerun copies its result, or rerun with confirm to send it again"
		}
		if t.step.IsTurn() {
			message = "the model is asked anew from here, and may repeat the calls that it made in the earlier run; rerun with confirm to allow that"
		}
		if m.program.HasUndo() {
			message += ". Rerun this run, " + m.id + ", and not an earlier one: its steps stay in effect, and only its own rerun reuses them"
		}
		m.abort(&journal.Failure{Code: diag.ConfirmationRequired, Message: message, Step: t.address})
		return
	}
	t.offerCall()
}

// subject includes the text of a code step, so that a rerun runs changed code again.
func (c *Call) subject() string {
	return c.Source + "\x00" + c.Pinned.Name + "\x00" + c.Pinned.Form + c.Step.Script().Text
}
