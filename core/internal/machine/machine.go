package machine

import (
	"errors"
	"fmt"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
)

// One event runs only so many steps. The rest wait for a Continued event, which
// keeps an entry small, and lets a cancel or a timeout come in between.
// Stored journals depend on these numbers.
const (
	// StepsPerEvent is the fuel that each event brings. A step uses one.
	StepsPerEvent = 1000
	// bytesPerStep is the size of a computed value that uses one more.
	bytesPerStep = 4 << 10
	// costPerStep is the cost of expressions that uses one more, from version 2 of their language on.
	costPerStep = 128
)

// Machine is one run's state. The same events always bring it to the same place.
// It is not safe for concurrent use.
type Machine struct {
	program *check.Program
	id      string
	// bindings maps each logical source to the concrete one that does its work.
	bindings map[string]string

	// start is nil until the Started event.
	start     *journal.Start
	limits    Limits
	startedAt journal.Time
	// awaitsTurn holds the first step back: see turn.go.
	awaitsTurn bool
	// now is the time of the latest event.
	now journal.Time

	root *frame
	// runnable holds the frames that can take a step, in the order in which they will.
	runnable []*frame
	// steps counts the steps that have been entered.
	steps int
	// fuel is what the latest event has left of StepsPerEvent.
	fuel int
	// usage sums up what the run's own calls have consumed. A result that a rerun copies is no call.
	usage journal.Usage

	// These hold all that the run waits for.
	calls      calls
	timers     timers
	interrupts interrupts
	events     events

	undoing undoing

	// unstored has the steps' writes that the next commit must store. It is empty after each commit.
	unstored []writeSet

	// fatal fails the run once its calls in flight have finished. No route catches it.
	fatal *journal.Failure
	// ended is the run's final status, or empty. Output and failure go with it.
	ended       Status
	output      any
	failure     *journal.Failure
	cancelledBy string
	// failedItems counts the items that have failed under "on_error": "continue".
	failedItems int

	tracer   tracer   `snapshot:"-"`
	spans    spans    `snapshot:"-"`
	observer Observer `snapshot:"-"`

	// These measure the load that the run puts on its process (load.go). They change no result.
	pace     func() error `snapshot:"-"`
	meter    expr.Meter   `snapshot:"-"`
	memory   memory       `snapshot:"-"`
	fuelUsed int          `snapshot:"-"`
}

// New returns a machine that awaits its Started event. It doesn't modify bindings.
func New(program *check.Program, id string, bindings map[string]string) *Machine {
	return &Machine{program: program, id: id, bindings: bindings}
}

// Apply takes a new event, and returns the entry that records it.
// An event that the machine doesn't await is an error, and changes nothing.
func (m *Machine) Apply(event journal.Event) (*journal.Entry, error) {
	return m.apply(event, traceBounded)
}

// ApplyTraced is Apply with no value left out of the entry's trace.
func (m *Machine) ApplyTraced(event journal.Event) (*journal.Entry, error) {
	return m.apply(event, traceWhole)
}

func (m *Machine) apply(event journal.Event, mode traceMode) (*journal.Entry, error) {
	m.tracer = tracer{mode: mode}
	if err := m.take(&event); err != nil {
		return nil, err
	}
	return &journal.Entry{Version: journal.Version, Event: event, Trace: m.tracer.end()}, nil
}

// Replay takes a stored entry. Its error is that of the pace function or wraps journal.ErrUnreadable, and leaves the machine unusable.
func (m *Machine) Replay(entry *journal.Entry) error {
	_, err := m.replay(entry, traceOff)
	return err
}

// ReplayTraced is Replay that also returns the entry's trace, with no value left out.
func (m *Machine) ReplayTraced(entry *journal.Entry) ([]journal.Item, error) {
	return m.replay(entry, traceWhole)
}

func (m *Machine) replay(entry *journal.Entry, mode traceMode) ([]journal.Item, error) {
	m.tracer = tracer{mode: mode, stored: entry.Trace}
	err := m.take(&entry.Event)
	if stop := m.meter.Err(); stop != nil {
		return nil, stop
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", journal.ErrUnreadable, err)
	}
	for _, intent := range entry.Sent {
		if err := m.replayIntent(intent); err != nil {
			return nil, fmt.Errorf("%w: %w", journal.ErrUnreadable, err)
		}
	}
	m.dropHandovers()
	return m.tracer.end(), nil
}

// dropHandovers forgets what the machine has left for the driver to do once. After a
// replayed entry or a snapshot, the process that committed it has done that already.
func (m *Machine) dropHandovers() {
	m.TakeAbandoned()
	m.TakeChangedTopics()
	m.MarkStored()
}

// take hands an event to whatever awaits it, and then runs the steps that follow.
func (m *Machine) take(event *journal.Event) error {
	if err := m.checkAwaited(event); err != nil {
		return err
	}
	if err := m.beginMetering(event); err != nil {
		return err
	}
	output, err := outputOf(event)
	if err != nil {
		return err
	}
	m.now = event.At
	switch event.Kind {
	case journal.Started:
		if err := m.begin(event.Start); err != nil {
			return err
		}
	case journal.Admitted:
		if err := m.beginTurn(event.Start); err != nil {
			return err
		}
	case journal.Returned:
		if event.Usage != nil {
			m.usage = m.usage.Plus(*event.Usage)
		}
		m.calls.open[event.Step].task.returned(event, output)
	case journal.Resumed:
		m.interrupts.open[event.Step].resumed(event, output)
	case journal.Received:
		m.events.byAddress[event.Step].task.received(event, output)
	case journal.Woke:
		m.timers.byAddress[event.Step].task.woke()
	case journal.Cancelled:
		m.awaitsTurn = false
		if event.Undo && m.program.HasUndo() {
			m.cancelAndUndo(event.By)
		} else {
			m.cancel(event.By)
		}
	case journal.Aborted:
		m.awaitsTurn = false
		m.abort(event.Error)
	case journal.Unstored:
		m.refuseWrites(event.Step, event.Error)
	}
	m.runSteps()
	m.measureIfGrown()
	return m.meter.Err()
}

// checkAwaited returns an error for an event that doesn't fit the run as it stands.
func (m *Machine) checkAwaited(event *journal.Event) error {
	awaitsStart := m.start == nil
	isStart := event.Kind == journal.Started
	isTooLate := m.ended != "" && event.Kind != journal.Unstored
	if isTooLate || awaitsStart != isStart {
		return fmt.Errorf("the run can't take a %s event now", event.Kind)
	}
	var awaited bool
	switch event.Kind {
	case journal.Admitted:
		awaited = m.awaitsTurn && event.Start != nil
	case journal.Returned:
		awaited = m.calls.open[event.Step] != nil
	case journal.Resumed:
		awaited = m.interrupts.open[event.Step] != nil
	case journal.Received:
		awaited = m.events.byAddress[event.Step] != nil
	case journal.Woke:
		awaited = m.timers.byAddress[event.Step] != nil
	case journal.Started, journal.Continued, journal.Cancelled, journal.Aborted, journal.Unstored:
		awaited = true
	default:
		return fmt.Errorf("unknown event %q", event.Kind)
	}
	if !awaited {
		return fmt.Errorf("the run awaits no %s at %s", event.Kind, event.Step)
	}
	return nil
}

func outputOf(event *journal.Event) (any, error) {
	if event.Decoded != nil || event.Output == nil {
		return event.Decoded, nil
	}
	return value.Decode(event.Output)
}

// runSteps advances the runnable frames in turn, until all wait or the fuel is used up.
func (m *Machine) runSteps() {
	m.fuel = StepsPerEvent
	for m.fuel > 0 && m.IsBusy() {
		popFirst(&m.runnable).advance()
		m.fuel--
	}
	m.fuelUsed += StepsPerEvent - m.fuel
}

// popFirst takes the oldest item out of a queue. An emptied queue keeps its array, since most hold one item at a time.
func popFirst[T any](queue *[]*T) *T {
	items := *queue
	first := items[0]
	items[0] = nil // Else the array would keep the item alive.
	if len(items) == 1 {
		*queue = items[:0]
	} else {
		*queue = items[1:]
	}
	return first
}

func (m *Machine) begin(start *journal.Start) error {
	if start == nil {
		return errors.New("the start has no input")
	}
	input, err := value.Decode(start.Input)
	if err != nil {
		return err
	}
	vars, err := journal.DecodeState(start.Vars)
	if err != nil {
		return err
	}
	if err := start.DecodeValues(); err != nil {
		return err
	}
	m.start = start
	m.startedAt = m.now
	m.awaitsTurn = start.TakesTurns
	m.limits = LimitsOf(start)
	for _, seq := range start.Events.Taken {
		put(&m.events.taken, seq, true)
	}
	m.root = &frame{
		block:      m.program.Body,
		invocation: &invocation{program: m.program, input: input, vars: vars},
		results:    &results{},
		state:      &state{limits: &m.limits, start: start},
	}
	m.startFrame(m.root)
	return nil
}

// end takes the result of the workflow's body.
func (m *Machine) end(output any, failure *journal.Failure) {
	if m.fatal != nil {
		failure = m.fatal
	}
	if m.asksToConfirm() {
		m.abandonUndos(m.root.undos...)
	}
	if failure != nil {
		m.ended = Failed
		if m.undoing.isCancelling {
			m.ended = Cancelled
		}
		m.failure = failure.WithHint()
		return
	}
	m.ended = Completed
	m.output = output
}

// abort fails the run whatever its routes say. Calls in flight finish first, so that none is left in doubt.
func (m *Machine) abort(failure *journal.Failure) {
	if m.fatal != nil {
		return
	}
	m.fatal = failure
	m.root.stop(letCallsFinish)
}

// cancel ends the run at once, and abandons its calls in flight.
func (m *Machine) cancel(by string) {
	m.ended = Cancelled
	m.cancelledBy = by
	m.failure = cancelFailure(by)
	m.root.cancel()
	m.runnable = nil
}

func cancelFailure(by string) *journal.Failure {
	failure := journal.Failuref(journal.CodeCancelled, "the run was cancelled")
	if by != "" {
		failure.Message += " by " + by
	}
	return failure
}

// concreteSource returns the source that does a logical source's work. A platform source has no binding.
func (m *Machine) concreteSource(logical string) string {
	if source, isBound := m.bindings[logical]; isBound {
		return source
	}
	return logical
}
