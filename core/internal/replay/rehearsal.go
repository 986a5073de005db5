package replay

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/workflow"
)

// maxRehearsedSteps ends a loop early whose mock never changes.
const maxRehearsedSteps = 20_000

// Mock stands in for the result of one attempt of a step.
type Mock struct {
	Outcome string
	Output  any
	Error   *journal.Failure
	// TakesDefaults says that it is an answer without a payload, for which the interrupt's defaults stand.
	TakesDefaults bool
	// After is how long the result takes, on the rehearsal's clock. It may be Never.
	After time.Duration
}

// Never is the After of a result that doesn't come, so that only a timeout or a failure elsewhere ends its step.
const Never = time.Duration(math.MaxInt64)

// Attempt is one attempt of a step, for which a rehearsal needs a result.
type Attempt struct {
	Address string
	Step    *workflow.Step
	// Use is nil for an interrupt or a wait.
	Use *check.Contract
	// Input is that of a call.
	Input any
	// At is the time on the rehearsal's clock.
	At journal.Time
}

// Mocker returns the result of an attempt, or nil if it has none.
type Mocker func(Attempt) *Mock

// Rehearsal is a run with mocks in place of its sources and its people.
// It has no journal, and its clock jumps over every wait.
type Rehearsal struct {
	Program *check.Program
	// Start is whole, with its limits and language.
	Start journal.Start
	// RunID and StartedAt are what expressions read of the run. By default they are run_test and the present.
	RunID     string
	StartedAt journal.Time
	// WholeInputs keeps the input of each call in the trace, however large it is.
	WholeInputs bool
	// Samples, unless it is nil, gets the latest attempt of each step.
	Samples Samples
	Mock    Mocker
	// CallLocal makes a call that has no mock and touches nothing outside wf.
	CallLocal func(ctx context.Context, m *machine.Machine, call *machine.Call) journal.Event
}

// Rehearsed is where a rehearsal has come to: its end, or a question that has no mock.
type Rehearsed struct {
	Status machine.Status
	machine.Detail
	Trace []journal.Item
	// Log has what code steps have logged, each line after its step's address.
	Log []string
	// Unmocked is the latest attempt that had no mock, or nil.
	Unmocked *Attempt
}

// Run rehearses the workflow.
func (r Rehearsal) Run(ctx context.Context) (Rehearsed, error) {
	m := machine.New(r.Program, cmp.Or(r.RunID, "run_test"), nil)
	events := mockEvents{Rehearsal: r, machine: m, triedWaits: map[*machine.EventWait]bool{}}
	var trace []journal.Item
	var log []string
	event := &journal.Event{Kind: journal.Started, At: cmp.Or(r.StartedAt, journal.TimeOf(time.Now())), Start: &r.Start}
	for event != nil {
		if event.Kind == journal.Aborted && r.Program.HasUndo() {
			// The test is at fault and not the workflow, and undos would only hide that.
			return Rehearsed{Status: machine.Failed, Detail: machine.Detail{Error: event.Error}, Trace: trace, Log: log, Unmocked: events.unmocked}, nil
		}
		event.At = max(event.At, m.Now())
		items, err := r.apply(m, *event)
		if err != nil {
			return Rehearsed{}, err
		}
		if err := ctx.Err(); err != nil {
			return Rehearsed{}, err
		}
		trace = append(trace, items...)
		for _, line := range event.Log {
			log = append(log, event.Step+": "+line)
		}
		event = events.next(ctx)
	}
	return Rehearsed{Status: m.Status(), Detail: withAllInterrupts(m.Detail(), m), Trace: trace, Log: log, Unmocked: events.unmocked}, nil
}

// apply gives the machine an event, and returns the trace items that follow from it.
func (r Rehearsal) apply(m *machine.Machine, event journal.Event) ([]journal.Item, error) {
	apply := m.Apply
	if r.WholeInputs || r.Samples != nil {
		apply = m.ApplyTraced
	}
	entry, err := apply(event)
	if err != nil {
		return nil, err
	}
	// Only the inputs of calls are read, and a long test must not hold every other value.
	for i := range entry.Trace {
		item := &entry.Trace[i]
		r.Samples.add(*item, event)
		item.Output = nil
		if item.Use == "" {
			item.Input = nil
		}
	}
	return entry.Trace, nil
}
