package engine

import (
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

const (
	// stepsPerEvent bounds the pure steps that follow from one event, and so ride in one entry.
	stepsPerEvent = 1000
	// bytesPerStep is the size of a value that counts as one more of them, so that
	// a run of heavy steps still notices a cancel or a timeout soon.
	bytesPerStep = 4 << 10
)

// Machine is one run's state. It reads no clock and does no I/O, so the same
// events always bring it to the same place. It is not safe for concurrent use.
type Machine struct {
	program  *check.Program
	id       string
	bindings map[string]string
	start    *Start
	started  Time
	now      Time

	root  *frame
	queue []*frame
	steps int
	// fuel is what is left of stepsPerEvent.
	fuel int
	// fatal ends the run once its calls in flight have finished.
	fatal *Failure

	calls      map[string]*Call
	ready      []*Call
	abandoned  []*Call
	called     map[string]bool
	interrupts map[string]*task
	opened     int
	// resumedBy is who gave the latest answer.
	resumedBy, cancelledBy string
	// asked counts the changes to the open interrupts.
	asked int
	// askedBytes is the size of the open interrupts.
	askedBytes int
	timers     timers

	status record.Status
	output any
	err    *Failure

	trace tracer
	// witness, if set, sees each step begin and each deed done.
	witness *history
}

// NewMachine returns a machine that awaits its Started event.
func NewMachine(program *check.Program, id string, bindings map[string]string) *Machine {
	return &Machine{program: program, id: id, bindings: bindings, calls: map[string]*Call{}}
}

// Apply folds in a new event, and returns its entry. An event that the machine
// doesn't await is an error, and changes nothing.
func (m *Machine) Apply(event Event) (*Entry, error) {
	m.trace.on = true
	if err := m.fold(&event); err != nil {
		return nil, err
	}
	return &Entry{Version: entryVersion, Event: event, Trace: m.trace.take()}, nil
}

// Replay folds in a stored entry.
func (m *Machine) Replay(entry *Entry) error {
	if err := m.fold(&entry.Event); err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	for _, intent := range entry.Sent {
		call := m.calls[intent.Step]
		if call == nil {
			return fmt.Errorf("%w: it has a call at %s, and the workflow makes none", errUnreadable, intent.Step)
		}
		m.markSent(call, intent.Idempotent)
	}
	m.abandoned = nil
	return nil
}

func (m *Machine) fold(e *Event) error {
	if m.status.Ended() || (m.start == nil) != (e.Kind == Started) {
		return fmt.Errorf("the run can't take a %s event now", e.Kind)
	}
	output := e.decoded
	if output == nil && e.Output != nil {
		var err error
		if output, err = value.Decode(e.Output); err != nil {
			return err
		}
	}
	call, asking, timer := m.calls[e.Step], m.interrupts[e.Step], m.timers.byAddress[e.Step]
	if e.Kind == Returned && call == nil || e.Kind == Resumed && asking == nil || e.Kind == Woke && timer == nil {
		return fmt.Errorf("the run awaits no %s at %s", e.Kind, e.Step)
	}
	m.now = e.At
	switch e.Kind {
	case Started:
		if err := m.begin(e.Start); err != nil {
			return err
		}
	case Returned:
		call.task.returned(e, output)
	case Resumed:
		m.resumedBy = e.By
		asking.resumed(e, output)
	case Woke:
		timer.woke()
	case Cancelled:
		m.cancelledBy = e.By
		m.cancel(e.By)
	case Aborted:
		m.abort(e.Error)
	case Continued:
	default:
		return fmt.Errorf("unknown event %q", e.Kind)
	}
	for m.fuel = stepsPerEvent; m.fuel > 0 && len(m.queue) > 0; m.fuel-- {
		f := m.queue[0]
		m.queue[0], m.queue = nil, m.queue[1:]
		f.advance()
	}
	return nil
}

func (m *Machine) begin(start *Start) error {
	if start == nil {
		return fmt.Errorf("the start has no input")
	}
	input, err := value.Decode(start.Input)
	if err != nil {
		return err
	}
	stored, err := decodeState(start.State)
	if err != nil {
		return err
	}
	m.start, m.started = start, m.now
	m.root = m.newFrame(m.program.Body, "", &invocation{program: m.program, input: input}, &results{}, &state{maxBytes: start.Limits.ValueBytes, stored: stored})
	return nil
}

// end takes the result of the workflow's body.
func (m *Machine) end(output any, err *Failure) {
	if m.fatal != nil {
		err = m.fatal
	}
	m.status, m.output, m.err = record.Completed, output, err
	if err != nil {
		m.status, m.output = record.Failed, nil
	}
}

func (m *Machine) abort(err *Failure) {
	if m.fatal == nil {
		m.fatal = err
		m.root.stop(false)
	}
}

// count is called for each step that is entered, and reports whether it may run.
func (m *Machine) count(address string) bool {
	if m.steps++; m.steps > m.start.Limits.Steps {
		m.exhaust(address)
	}
	return m.fatal == nil
}

func (m *Machine) exhaust(address string) {
	err := failure(diag.TooLarge, "the run is past max_run_steps (%d); look for a loop that doesn't end, or a list that is too long", m.start.Limits.Steps)
	err.Step = address
	m.abort(err)
}

func (m *Machine) cancel(by string) {
	m.status, m.err = record.Cancelled, failure(CodeCancelled, "the run was cancelled")
	if by != "" {
		m.err.Message += " by " + by
	}
	m.root.cancel()
	m.queue = nil
}

// Busy reports whether pure steps are waiting for a Continued event.
func (m *Machine) Busy() bool { return len(m.queue) > 0 }

// Status says where the run stands.
func (m *Machine) Status() record.Status {
	switch {
	case m.status.Ended():
		return m.status
	case m.Busy() || len(m.calls) > 0:
		return record.Running
	case m.timers.advancing > 0:
		return record.Waiting
	}
	return record.Interrupted
}

// Result returns the output or the error of a run that has ended.
func (m *Machine) Result() (any, *Failure) { return m.output, m.err }

// concrete returns the source that does a logical source's work. A platform source is its own.
func (m *Machine) concrete(logical string) string {
	if source, bound := m.bindings[logical]; bound {
		return source
	}
	return logical
}
