package machine

import (
	"fmt"
	"slices"
	"time"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Call is one attempt to use a capability. The machine offers it through
// NextCall, is told through MarkSent that it may go out, and ends it on a Returned event.
// A call that never goes out, or is local, needs no MarkSent.
type Call struct {
	Address string
	// Source is the concrete source.
	Source string
	// Pinned is the contract that the artifact was checked against.
	Pinned  *check.Contract
	Step    *workflow.Step
	Input   any
	Timeout time.Duration

	task *task
	// program is the one that Step is in.
	program *check.Program
	// offer counts the calls that the run has offered before this one.
	offer int
	// sent says that an intent is recorded, and idempotent is what that says.
	sent       bool
	idempotent bool
	// crashes and failures count the earlier attempts that were orphaned, and that failed otherwise.
	crashes  int
	failures int
	// deferredSince is when an earlier attempt began to wait for the source, or zero.
	deferredSince journal.Time
	// unanswered is the failure of an earlier attempt that got no answer. It is kept only for an idempotent call with an undo.
	unanswered *journal.Failure
}

// MayHaveEffect reports whether the call has gone out, and must not be sent twice.
func (c *Call) MayHaveEffect() bool {
	return c.sent && !c.idempotent
}

// IsEffectForRerun reports whether the call has gone out, and another run that sent it would repeat its effect.
// A call that sends a link is never repeated, since each run has links of its own.
func (c *Call) IsEffectForRerun() bool {
	if hasKey := c.Step.Child().Key != nil; hasKey || c.Link() != nil {
		return false
	}
	return c.MayHaveEffect() || c.sent && c.Pinned.WritesStore()
}

// OfferedAt returns when the call became ready. It is valid until the call is sent.
func (c *Call) OfferedAt() journal.Time {
	return c.task.startedAt
}

// DeferredSince returns since when the step has been waiting for its source, or zero if it has not been refused.
func (c *Call) DeferredSince() journal.Time {
	return c.deferredSince
}

// CheckInput returns a failure if the call's input doesn't fit the contract.
func (c *Call) CheckInput(contract *check.Contract) *journal.Failure {
	if issues := contract.Input.Validate(c.inputToValidate(contract)); len(issues) > 0 {
		return journal.Failuref(journal.CodeInvalidInput, "the input of %s is not valid: %s", c.Pinned, schema.Summary(issues))
	}
	return nil
}

// inputToValidate differs from the call's input for some parts, and for a start step.
func (c *Call) inputToValidate(contract *check.Contract) any {
	switch {
	case c.Step.Pages != nil:
		return c.withoutLink(contract)
	case c.Step.Kind == workflow.Start:
		return c.inputOfChild()
	case c.Step.IsTurn():
		return c.task.owner.conversation.withNewMessagesOnly(c.Input.(map[string]any))
	}
	return c.Input
}

// calls holds the calls of one run.
type calls struct {
	// open has those whose result is awaited, sent or not, by address.
	open map[string]*Call
	// ready has those that NextCall has not given out, oldest first. Some may have been closed since.
	ready []*Call `snapshot:"-"`
	// offers counts the calls that have become ready.
	offers int
	// abandoned has those in flight whose result is no longer wanted.
	abandoned []*Call
	// reached has each concrete source that a call has got through to.
	reached map[string]bool
}

// NextCall takes the oldest call that is ready to be made. It returns nil if there is none.
func (m *Machine) NextCall() *Call {
	if !m.HasReadyCall() {
		return nil
	}
	return popFirst(&m.calls.ready)
}

// HasReadyCall reports whether NextCall would return one.
func (m *Machine) HasReadyCall() bool {
	m.skipStaleCalls()
	return len(m.calls.ready) > 0
}

// skipStaleCalls drops the calls at the head of ready that have been sent or closed.
func (m *Machine) skipStaleCalls() {
	for len(m.calls.ready) > 0 {
		if head := m.calls.ready[0]; m.Awaits(head) && !head.sent {
			return
		}
		popFirst(&m.calls.ready)
	}
}

// Awaits reports whether the call's result is still wanted.
func (m *Machine) Awaits(call *Call) bool {
	return m.calls.open[call.Address] == call
}

// MarkSent tells the machine that the call's intent is in the latest entry.
func (m *Machine) MarkSent(call *Call, idempotent bool) {
	call.sent = true
	call.idempotent = idempotent
	call.task.startedAt = m.now
	m.skipStaleCalls() // A replay never calls NextCall, so ready would only grow.
}

// replayIntent marks a call as sent, once it is sure that this is the call that the journal means.
func (m *Machine) replayIntent(intent journal.Intent) error {
	call := m.calls.open[intent.Step]
	if call == nil {
		return fmt.Errorf("it has a call at %s, and the workflow makes none", intent.Step)
	}
	if intent.InputHash != "" && intent.InputHash != journal.HashInput(value.Encode(call.Input)) {
		return fmt.Errorf("the call at %s was sent with another input than the workflow computes now", intent.Step)
	}
	m.MarkSent(call, intent.Idempotent)
	return nil
}

// OpenCallCount counts the calls whose result is awaited, sent or not.
func (m *Machine) OpenCallCount() int {
	return len(m.calls.open)
}

// OpenCalls returns the calls whose result is awaited, sent or not, in the order of their addresses.
func (m *Machine) OpenCalls() []*Call {
	open := make([]*Call, 0, len(m.calls.open))
	for _, call := range m.calls.open {
		open = append(open, call)
	}
	slices.SortFunc(open, func(a, b *Call) int { return CompareAddresses(a.Address, b.Address) })
	return open
}

// CallsInFlight returns the open calls that have been sent, in the order of their addresses.
func (m *Machine) CallsInFlight() []*Call {
	return slices.DeleteFunc(m.OpenCalls(), func(call *Call) bool { return !call.sent })
}

// TakeAbandoned returns, once, the calls in flight whose result is no longer wanted. The driver cancels them.
func (m *Machine) TakeAbandoned() []*Call {
	abandoned := m.calls.abandoned
	m.calls.abandoned = nil
	return abandoned
}

// HasReached reports whether one of the run's calls has got through to the concrete source.
func (m *Machine) HasReached(source string) bool {
	return m.calls.reached[source]
}

// offerCall makes the task wait for its call.
func (t *task) offerCall() {
	c := &t.machine().calls
	put(&c.open, t.address, t.call)
	c.ready = append(c.ready, t.call)
	t.call.offer = c.offers
	c.offers++
}

// offerUnsentAgain fills ready as a replay leaves it, which gives out no call.
func (c *calls) offerUnsentAgain() {
	for _, call := range c.open {
		if !call.sent {
			c.ready = append(c.ready, call)
		}
	}
	slices.SortFunc(c.ready, func(a, b *Call) int { return a.offer - b.offer })
}

func (t *task) hasCallInFlight() bool {
	return t.call != nil && t.call.sent && t.machine().Awaits(t.call)
}

func (t *task) closeCall() {
	if m := t.machine(); t.call != nil && m.Awaits(t.call) {
		delete(m.calls.open, t.address)
	}
}

func (t *task) abandonCall() {
	c := &t.machine().calls
	c.abandoned = append(c.abandoned, t.call)
}

func (t *task) cancelCallInFlight() {
	if t.call.idempotent {
		t.recordAttempt(workflow.Error, nil, t.machine().failure, nil)
	} else {
		failure := journal.Failuref(journal.CodeCancelled, "the run was cancelled while the call was out, so it may have taken effect")
		t.recordAttempt(workflow.InDoubt, nil, failure, nil)
	}
	t.abandonCall()
	t.reportPossibleEffect()
}
