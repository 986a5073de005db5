package engine

import (
	"context"
	"errors"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

const (
	// CodeMockMissing fails a rehearsal that would have to reach a source.
	CodeMockMissing = "mock_missing"
	// maxRehearsedSteps ends a loop early whose mock never changes.
	maxRehearsedSteps = 20_000
)

// Mock stands in for the result of one attempt of a step.
type Mock struct {
	Outcome string
	Output  any
	Error   *Failure
}

// Mocker returns the result for the step at an address, or nil. Use is nil for an interrupt.
type Mocker func(address string, step *workflow.Step, use *check.Contract) *Mock

// Rehearsal is what a workflow did with mocks in place of its sources.
type Rehearsal struct {
	Status record.Status
	Detail
	Trace []Item
}

type rehearser struct {
	e    *Engine
	m    *Machine
	mock Mocker
	// asked holds the interrupts for which there is no mock.
	asked map[string]bool
}

// Rehearse runs a program with no journal, and calls nothing but local
// capabilities. Its clock jumps over every wait.
func (e *Engine) Rehearse(ctx context.Context, program *check.Program, start Start, mock Mocker) (Rehearsal, error) {
	start.Limits = e.limits.Run
	r := rehearser{e, NewMachine(program, "run_test", nil), mock, map[string]bool{}}
	var result Rehearsal
	for event, more := (Event{Kind: Started, At: e.now(), Start: &start}), true; more; event, more = r.next(ctx) {
		event.At = max(event.At, r.m.now)
		entry, err := r.m.Apply(event)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return result, err
		}
		result.Trace = append(result.Trace, entry.Trace...)
	}
	result.Status, result.Error, result.Interrupts = r.m.Status(), r.m.err, r.m.Interrupts()
	if result.Status == record.Completed {
		result.Output = value.Encode(r.m.output)
	}
	return result, nil
}

// next returns what happens next, until the run has ended or needs an answer.
func (r *rehearser) next(ctx context.Context) (Event, bool) {
	m := r.m
	switch {
	case m.Status().Ended():
		return Event{}, false
	case m.steps > maxRehearsedSteps && m.fatal == nil:
		return Event{Kind: Aborted, Error: failure(diag.TooLarge, "a test stops after %d steps; a mock may be a list, with a result for each pass of a loop", maxRehearsedSteps)}, true
	case m.Busy():
		return Event{Kind: Continued}, true
	}
	if call := m.NextCall(); call != nil {
		return r.call(ctx, call), true
	}
	for _, open := range m.Interrupts() {
		if event, answered := r.answer(open); answered {
			return event, true
		}
	}
	address, due := m.NextTimer()
	return Event{Kind: Woke, Step: address, At: due}, m.Status() == record.Waiting
}

func (r *rehearser) call(ctx context.Context, call *Call) Event {
	if issues := call.Pinned.Input.Validate(call.Input); len(issues) > 0 {
		err := failure(CodeInvalidInput, "the input of %s is not valid: %s", call.Pinned, schema.Summary(issues))
		return Event{Kind: Returned, Step: call.Address, Fate: Unsent, Error: err}
	}
	mock := r.mock(call.Address, call.Step, call.Pinned)
	if mock == nil && call.Pinned.Local {
		o, event := r.e.prepare(ctx, r.m, call)
		if o != nil {
			event = r.e.send(ctx, o, r.m.start.Limits)
		}
		return event
	}
	if mock == nil {
		err := failure(CodeMockMissing, "the step %s would call %s; give it a mock, as in {%q: {\"output\": %s}}", call.Address, call.Pinned, call.Step.ID, call.Pinned.Output.Type)
		err.Step = call.Address
		return Event{Kind: Aborted, Error: err}
	}
	r.m.markSent(call, mock.Outcome != workflow.InDoubt)
	event := Event{Kind: Returned, Step: call.Address, Outcome: mock.Outcome, Error: mock.Error}
	if mock.Outcome == workflow.InDoubt {
		event.Fate = Unanswered
	} else if mock.Error == nil {
		event.Output, event.Error = value.Encode(mock.Output), checkOutput(mock.Output, call.Pinned.Output, call.Step.OutputSchema)
	}
	return event
}

func (r *rehearser) answer(open Interrupt) (Event, bool) {
	if r.asked[open.ID] {
		return Event{}, false
	}
	r.asked[open.ID] = true
	t := r.m.interrupts[open.ID]
	if open.Kind != KindStep {
		return Event{}, false
	}
	mock := r.mock(open.Step, t.step, nil)
	switch {
	case mock == nil:
		return Event{}, false
	case mock.Outcome == workflow.TimedOut && t.timer != nil:
		return Event{Kind: Woke, Step: open.Step, At: t.timer.due}, true
	}
	outcome, payload, err := open.CheckAnswer(mock.Outcome, mock.Output)
	if err != nil {
		return Event{Kind: Aborted, Error: &Failure{Code: CodeInvalidOutput, Message: err.Error(), Step: open.Step}}, true
	}
	return Event{Kind: Resumed, Step: open.ID, Outcome: outcome, Output: value.Encode(payload)}, true
}

// StartOf returns what a run began with.
func (e *Engine) StartOf(ctx context.Context, run string) (start Start, err error) {
	err = e.read(ctx, run, func(_ record.Entry, entry *Entry) (bool, error) {
		if entry.Start != nil {
			start = *entry.Start
		}
		return false, nil
	})
	return start, err
}
