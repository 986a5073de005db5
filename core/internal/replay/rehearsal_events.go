package replay

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// mockEvents makes up the events of a rehearsal.
type mockEvents struct {
	Rehearsal
	machine *machine.Machine
	// lastTried is the id of the newest interrupt that has been tried. Each is tried once, since seeking a mock uses it up.
	lastTried  string
	triedWaits map[*machine.EventWait]bool
	// unmocked is the latest attempt that had no mock.
	unmocked *Attempt
	// delayed has the results of mocks with an After, the earliest first.
	delayed []delayedResult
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
	if result := e.nextImmediate(ctx); result != nil {
		return result
	}
	return e.nextOnClock()
}

// nextImmediate seeks a mock for each step that waits for one, and returns the first result that takes no time, or nil.
func (e *mockEvents) nextImmediate(ctx context.Context) *journal.Event {
	m := e.machine
	for m.HasReadyCall() {
		if result := e.resultOf(ctx, m.NextCall()); result != nil {
			return result
		}
	}
	for open := range m.InterruptsAfter(e.lastTried) {
		e.lastTried = open.ID
		if answer := e.answerTo(open); answer != nil {
			return answer
		}
	}
	for _, wait := range m.EventWaits() {
		if e.triedWaits[wait] {
			continue
		}
		e.triedWaits[wait] = true
		if event := e.eventFor(wait); event != nil {
			return event
		}
	}
	return nil
}

func (e *mockEvents) mockFor(attempt Attempt) *Mock {
	attempt.At = e.machine.Now()
	mock := e.Mock(attempt)
	if mock == nil {
		e.unmocked = &attempt
	}
	return mock
}

// resultOf returns nil if the call's result is delayed.
func (e *mockEvents) resultOf(ctx context.Context, call *machine.Call) *journal.Event {
	if failure := call.CheckInput(call.Pinned); failure != nil {
		return &journal.Event{Kind: journal.Returned, Step: call.Address, Delivery: journal.Unsent, Error: failure}
	}
	mock := e.mockFor(Attempt{Address: call.Address, Step: call.Step, Use: call.Pinned, Input: call.Input})
	if mock == nil && (call.Pinned.Local || call.IsCode()) {
		return new(e.CallLocal(ctx, e.machine, call))
	}
	if mock == nil && call.Step.Kind == workflow.Start {
		mock = &Mock{Output: map[string]any{"id": "run_test_child", "created": true}}
	}
	if mock == nil {
		return abort(missingMock(call))
	}

	if mock.After == Never || mock.After > call.Timeout && mock.Error == nil {
		e.delayTimeoutOf(call, mock.After != Never)
		return nil
	}

	// Only a call that is not idempotent, and has no answer, is in doubt.
	isInDoubt := mock.Outcome == workflow.InDoubt
	e.machine.MarkSent(call, !isInDoubt && call.Pinned.IsIdempotentIn(call.Step))
	result := &journal.Event{Kind: journal.Returned, Step: call.Address, Outcome: mock.Outcome, Error: mock.Error}
	if isInDoubt {
		result.Delivery = journal.Unanswered
	} else if mock.Error == nil {
		result.Outcome = cmp.Or(mock.Outcome, call.Pinned.Outcomes[0])
		setOutput(result, call, mock.Output)
	}
	return e.nowOrAfter(mock.After, result, func() bool { return e.machine.Awaits(call) })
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

// answerTo returns nil for an interrupt that has no mock, or whose answer is delayed.
func (e *mockEvents) answerTo(open machine.Interrupt) *journal.Event {
	if open.Kind != machine.KindStep {
		return nil
	}
	mock := e.mockFor(Attempt{Address: open.Step, Step: e.machine.StepThatAsks(open.ID)})
	if mock == nil {
		return nil
	}
	isOpen := func() bool { return e.machine.Interrupt(open.ID) != nil }
	if mock.After == Never {
		return e.nowOrAfter(Never, nil, isOpen)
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
	answer := &journal.Event{Kind: journal.Resumed, Step: open.ID, Outcome: outcome, Output: value.Encode(payload)}
	return e.nowOrAfter(mock.After, answer, isOpen)
}

// eventFor ends a wait, or the rehearsal. It returns nil if the event is delayed.
func (e *mockEvents) eventFor(wait *machine.EventWait) *journal.Event {
	step := wait.Step()
	mock := e.mockFor(Attempt{Address: wait.Address(), Step: step})
	if mock != nil && mock.After == Never {
		return e.nowOrAfter(Never, nil, wait.IsOpen)
	}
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
	return e.nowOrAfter(mock.After, &event, wait.IsOpen)
}

func abort(failure *journal.Failure) *journal.Event {
	return &journal.Event{Kind: journal.Aborted, Error: failure}
}
