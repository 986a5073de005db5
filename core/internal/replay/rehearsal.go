package replay

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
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
}

// Mocker returns the next result for the step at an address, or nil if it has none. Use is nil for an interrupt or a wait.
type Mocker func(address string, step *workflow.Step, use *check.Contract) *Mock

// Rehearsal is a run with mocks in place of its sources and its people.
// It has no journal, and its clock jumps over every wait.
type Rehearsal struct {
	Program *check.Program
	// Start is whole, with its limits and language.
	Start journal.Start
	Mock  Mocker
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
}

// Run rehearses the workflow.
func (r Rehearsal) Run(ctx context.Context) (Rehearsed, error) {
	m := machine.New(r.Program, "run_test", nil)
	events := mockEvents{Rehearsal: r, machine: m}
	var trace []journal.Item
	var log []string
	event := &journal.Event{Kind: journal.Started, At: journal.TimeOf(time.Now()), Start: &r.Start}
	for event != nil {
		if event.Kind == journal.Aborted && r.Program.HasUndo() {
			// The test is at fault and not the workflow, and undos would only hide that.
			return Rehearsed{Status: machine.Failed, Detail: machine.Detail{Error: event.Error}, Trace: trace, Log: log}, nil
		}
		event.At = max(event.At, m.Now())
		entry, err := m.Apply(*event)
		if err != nil {
			return Rehearsed{}, err
		}
		if err := ctx.Err(); err != nil {
			return Rehearsed{}, err
		}
		trace = append(trace, entry.Trace...)
		for _, line := range event.Log {
			log = append(log, event.Step+": "+line)
		}
		event = events.next(ctx)
	}
	return Rehearsed{Status: m.Status(), Detail: withAllInterrupts(m.Detail(), m), Trace: trace, Log: log}, nil
}

// mockEvents makes up the events of a rehearsal.
type mockEvents struct {
	Rehearsal
	machine *machine.Machine
	// lastTried is the id of the newest interrupt that has been tried. Each is tried once, since seeking a mock uses it up.
	lastTried string
}

// next returns what happens next. It returns nil once the run has ended, or needs an answer that has no mock.
func (e *mockEvents) next(ctx context.Context) *journal.Event {
	m := e.machine
	if m.HasEnded() {
		return nil
	}
	if m.Steps() > maxRehearsedSteps && !m.IsAborting() {
		return abort(journal.Failuref(diag.TooLarge,
			"a test stops after %d steps; a mock may be a list, with a result for each pass of a loop", maxRehearsedSteps))
	}
	if m.IsBusy() {
		return &journal.Event{Kind: journal.Continued}
	}
	if call := m.NextCall(); call != nil {
		return e.resultOf(ctx, call)
	}
	for open := range m.InterruptsAfter(e.lastTried) {
		e.lastTried = open.ID
		if answer := e.answerTo(open); answer != nil {
			return answer
		}
	}
	if wait := m.FirstEventWait(); wait != nil {
		return e.eventFor(wait)
	}
	if m.Status() != machine.Waiting {
		return nil
	}
	address, due := m.NextTimer()
	return &journal.Event{Kind: journal.Woke, Step: address, At: due}
}

func (e *mockEvents) resultOf(ctx context.Context, call *machine.Call) *journal.Event {
	if failure := call.CheckInput(call.Pinned); failure != nil {
		return &journal.Event{Kind: journal.Returned, Step: call.Address, Delivery: journal.Unsent, Error: failure}
	}
	if call.IsCode() {
		return new(e.CallLocal(ctx, e.machine, call))
	}
	mock := e.Mock(call.Address, call.Step, call.Pinned)
	if mock == nil && call.Pinned.Local {
		return new(e.CallLocal(ctx, e.machine, call))
	}
	if mock == nil && call.Step.Kind == workflow.Start {
		mock = &Mock{Output: map[string]any{"id": "run_test_child", "created": true}}
	}
	if mock == nil {
		return abort(missingMock(call))
	}

	// Only a call that is not idempotent, and has no answer, is in doubt.
	isInDoubt := mock.Outcome == workflow.InDoubt
	e.machine.MarkSent(call, !isInDoubt)
	result := &journal.Event{Kind: journal.Returned, Step: call.Address, Outcome: mock.Outcome, Error: mock.Error}
	if isInDoubt {
		result.Delivery = journal.Unanswered
	} else if mock.Error == nil {
		result.Outcome = cmp.Or(mock.Outcome, call.Pinned.Outcomes[0])
		setOutput(result, call, mock.Output)
	}
	return result
}

func missingMock(call *machine.Call) *journal.Failure {
	key := call.Step.ID
	if call.Step.Owner != nil {
		key = call.Address
	}
	output := call.Pinned.Output.Type
	failure := journal.Failuref(journal.CodeMockMissing, `the step %s would call %s; %s`,
		call.Address, call.Pinned, mockAdvice(key, output.String(), output.Example()))
	if call.Step.IsTurn() {
		failure.Message += fmt.Sprintf(`, or mock the whole agent, as in {%q: {"output": {"text": "…"}}} or with its "value"`, call.Step.ID)
	}
	return failure.At(call.Address)
}

// mockAdvice names the type of a step's output, and ends with a mock that can be pasted.
func mockAdvice(key, outputType string, example any) string {
	return fmt.Sprintf(`its output is %s; give it a mock, as in {%q: {"output": %s}}`, outputType, key, value.Encode(example))
}

// setOutput gives a result its output, which is judged as that of a real call would be.
func setOutput(result *journal.Event, call *machine.Call, output any) {
	result.Decoded = output
	result.Output = value.Encode(output)
	result.Warnings, result.Error = machine.CheckContract(output, call.Pinned)
	if result.Error == nil {
		result.Error = call.CheckResult(result, call.Pinned)
	}
}

// answerTo returns nil for an interrupt that has no mock.
func (e *mockEvents) answerTo(open machine.Interrupt) *journal.Event {
	if open.Kind != machine.KindStep {
		return nil
	}
	mock := e.Mock(open.Step, e.machine.StepThatAsks(open.ID), nil)
	if mock == nil {
		return nil
	}
	if mock.Outcome == workflow.TimedOut && !open.ExpiresAt.IsZero() {
		return &journal.Event{Kind: journal.Woke, Step: open.Step, At: journal.TimeOf(open.ExpiresAt)}
	}
	given := mock.Output
	if mock.TakesDefaults {
		given = open.DefaultPayload(mock.Outcome)
	}
	outcome, payload, err := open.CheckAnswer(mock.Outcome, given)
	if err != nil {
		return abort(&journal.Failure{Code: journal.CodeInvalidOutput, Message: err.Error(), Step: open.Step})
	}
	return &journal.Event{Kind: journal.Resumed, Step: open.ID, Outcome: outcome, Output: value.Encode(payload)}
}

// eventFor ends a wait, or the rehearsal.
func (e *mockEvents) eventFor(wait *machine.EventWait) *journal.Event {
	step := wait.Step()
	mock := e.Mock(wait.Address(), step, nil)
	if mock != nil && mock.Outcome == workflow.TimedOut && wait.Deadline() != 0 {
		return &journal.Event{Kind: journal.Woke, Step: wait.Address(), At: wait.Deadline()}
	}
	if mock == nil || mock.Error != nil {
		output := step.OutputSchema.Type
		failure := journal.Failuref(journal.CodeMockMissing, `the step %s would wait for the event %q; %s`,
			wait.Address(), step.Awaited().Event, mockAdvice(step.ID, output.String(), output.Example()))
		if step.Timeout != nil {
			failure.Message += ` or with {"outcome": "timeout"}`
		}
		return abort(failure.At(wait.Address()))
	}
	event := wait.Judge(mock.Output)
	if event.Error != nil {
		return abort(event.Error.At(wait.Address()))
	}
	return &event
}

func abort(failure *journal.Failure) *journal.Event {
	return &journal.Event{Kind: journal.Aborted, Error: failure}
}
