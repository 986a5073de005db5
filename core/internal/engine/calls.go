package engine

import (
	"slices"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

const (
	// DefaultTimeout bounds a call whose step has no timeout.
	DefaultTimeout = 5 * time.Minute
	maxBackoff     = time.Hour
	// maxOrphanings is how often an idempotent call is sent again after a crash.
	maxOrphanings = 3
)

// Call is one attempt of a use step.
type Call struct {
	Address string
	// Source is the concrete source, and Pinned the contract that the artifact holds.
	Source  string
	Pinned  *check.Contract
	Step    *workflow.Step
	Input   any
	Timeout time.Duration

	task             *task
	sent, idempotent bool
	// orphanings and failures count the earlier attempts that ended so.
	orphanings, failures int
}

func (t *task) beginUse() *Failure {
	f, s := t.f, t.step
	var err *Failure
	if t.input, err = f.eval(s.Input); err != nil {
		return err
	}
	if child := f.of.program.Children[s]; child != nil {
		return t.beginSubworkflow(child)
	}
	due, err := f.deadline(s.Timeout)
	if err != nil {
		return err
	}
	contract := f.of.program.Contracts[s]
	call := Call{Address: t.address, Source: f.m.concrete(contract.Source), Pinned: contract, Step: s, Input: t.input, Timeout: DefaultTimeout, task: t}
	if due != 0 {
		call.Timeout = time.Duration(due-f.m.now) * time.Microsecond
	}
	if t.call = &call; t.copied(call.subject()) {
		return nil
	}
	if past, done := f.m.start.Past[t.address]; done && past.Effect && !f.m.start.Confirmed {
		err := failure(diag.ConfirmationRequired, "the earlier run made this call, and it now differs; rerun with confirm to send it")
		err.Step = t.address
		f.m.abort(err)
		return nil
	}
	t.offer()
	return nil
}

func (t *task) offer() {
	m := t.f.m
	m.calls[t.address], m.ready = t.call, append(m.ready, t.call)
}

// again offers the call as a new attempt.
func (t *task) again() {
	t.release()
	next := *t.call
	next.sent = false
	t.call, t.attempt, t.started = &next, t.attempt+1, t.f.m.now
	t.offer()
}

// NextCall takes the oldest call that is ready to be made, or returns nil.
func (m *Machine) NextCall() *Call {
	for len(m.ready) > 0 {
		call := m.ready[0]
		m.ready[0], m.ready = nil, m.ready[1:]
		if m.Awaits(call) && !call.sent {
			return call
		}
	}
	return nil
}

// Awaits reports whether the call's result is still wanted.
func (m *Machine) Awaits(call *Call) bool { return m.calls[call.Address] == call }

// Send adds a call's intent to the latest entry.
func (m *Machine) Send(call *Call, idempotent bool, latest *Entry) {
	latest.Sent = append(latest.Sent, Intent{call.Address, idempotent})
	m.markSent(call, idempotent)
}

func (m *Machine) markSent(call *Call, idempotent bool) {
	call.sent, call.idempotent, call.task.started = true, idempotent, m.now
	for len(m.ready) > 0 && (m.ready[0].sent || !m.Awaits(m.ready[0])) {
		m.ready[0], m.ready = nil, m.ready[1:]
	}
}

// Orphans returns an event for each call that was out when the journal ended.
func (m *Machine) Orphans(now Time) []Event {
	var events []Event
	for address, call := range m.calls {
		if call.sent {
			err := failure(CodeCrashed, "wf stopped while the call was out")
			events = append(events, Event{Kind: Returned, At: now, Step: address, Error: err, Fate: Orphaned})
		}
	}
	slices.SortFunc(events, func(a, b Event) int { return compareAddresses(a.Step, b.Step) })
	return events
}

func (t *task) returned(e *Event, output any) {
	m, call := t.f.m, t.call
	if e.Fate != Unsent && call.sent {
		if m.called == nil {
			m.called = map[string]bool{}
		}
		m.called[call.Source] = true
	}
	if e.Error == nil && !t.hasOutcome(e.Outcome) {
		m.witness.doubt(t)
		t.fail(workflow.Error, failure(CodeInvalidOutput, "the call gave the outcome %q, which it didn't have when the workflow was saved", e.Outcome))
		return
	}
	if e.Error == nil {
		m.witness.done(t, call.subject(), e.Outcome, output)
		t.succeed(e.Outcome, output, e)
		return
	}
	if (e.Fate == Unanswered || e.Fate == Orphaned) && !call.idempotent {
		t.doubt(e)
		return
	}
	t.record(workflow.Error, nil, e.Error, e)
	t.retry(e)
}

func (t *task) retry(e *Event) {
	call, rule := t.call, t.step.Retry
	if e.Fate == Orphaned {
		call.orphanings++
	} else {
		call.failures++
	}
	refused := e.Error.Code == CodeInvalidOutput || e.Error.Code == diag.TooLarge
	if refused && call.sent && e.Fate != Unsent {
		t.f.m.witness.doubt(t) // The work was done; only its output was refused.
	}
	// Another attempt would be refused again, or would run on a session that has none of the lost one's state.
	final := refused || e.Error.Code == CodeInvalidInput || e.Error.Code == capability.SessionLost
	switch orphaned := e.Fate == Orphaned; {
	case orphaned && call.orphanings > maxOrphanings, !orphaned && (final || call.failures >= rule.Attempts):
		t.route(workflow.Error, e.Error)
	case t.f.stopping: // Another attempt might have worked, so this must not hide the failure that stopped the block.
		t.route(workflow.Error, stopped)
	case orphaned:
		t.again()
	default:
		wait := rule.Backoff
		for n := 1; n < call.failures && wait > 0 && wait < maxBackoff; n++ {
			wait = min(2*wait, maxBackoff)
		}
		t.release()
		t.setTimer(max(t.f.m.now.add(wait), e.RetryAt), true)
	}
}

// doubt handles a call that may have taken effect. Where the block is ending, no
// route would be followed, so a person is asked in any case.
func (t *task) doubt(e *Event) {
	err := failure(CodeInDoubt, "%s may or may not have taken effect: %s", t.call.Pinned, e.Error.Message)
	t.f.m.witness.doubt(t)
	t.record(workflow.InDoubt, nil, e.Error, e)
	if t.step.Target(workflow.InDoubt, false) != "" && !t.f.stopping {
		t.route(workflow.InDoubt, err)
		return
	}
	t.release()
	t.askAboutDoubt(err.Message)
}

func checkOutput(output any, schemas ...*schema.Schema) *Failure {
	for _, s := range schemas {
		if s == nil {
			continue
		}
		if issues := s.Validate(output); len(issues) > 0 {
			return failure(CodeInvalidOutput, "the output breaks its schema: %s", schema.Summary(issues))
		}
	}
	return nil
}
