package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// outgoing is a call whose input fits the source's live contract.
type outgoing struct {
	*Call
	live    *check.Contract
	request capability.Call
}

// prepare checks a call against its source as that is now. It returns the call
// to send, or else the event that ends it unsent.
func (e *Engine) prepare(ctx context.Context, m *Machine, call *Call) (*outgoing, Event) {
	unsent := Event{Kind: Returned, Step: call.Address, Fate: Unsent}
	live, err := e.host.Contract(ctx, call.Source, call.Pinned)
	if err != nil {
		unsent.Error = err
		return nil, unsent
	}
	if issues := live.Input.Validate(call.Input); len(issues) > 0 {
		unsent.Error = failure(CodeInvalidInput, "the input of %s is not valid: %s", call.Pinned, schema.Summary(issues))
		return nil, unsent
	}
	return &outgoing{call, live, capability.Call{
		Capability: live.Name, Input: value.Encode(call.Input), Form: live.Form,
		Run: m.id, Step: call.Address, Bindings: m.bindings, Resumed: m.called[call.Source],
	}}, unsent
}

func (o *outgoing) isIdempotent() bool {
	if o.Step.Idempotent != nil {
		return *o.Step.Idempotent
	}
	return o.live.Idempotent
}

// send makes a call, and returns the event of its end, without a time.
func (e *Engine) send(ctx context.Context, o *outgoing, limits Limits) Event {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	return e.sendWithin(ctx, o, limits)
}

// sendWithin is send, with the call's timeout in ctx.
func (e *Engine) sendWithin(ctx context.Context, o *outgoing, limits Limits) Event {
	event := e.call(ctx, o.Source, o.live, o.request, o.Timeout)
	if event.Step = o.Address; event.Error == nil {
		event.Error = cmp.Or(limits.check(event.decoded, "the output"), checkOutput(event.decoded, o.Step.OutputSchema))
	}
	if event.Error != nil {
		event.Output, event.decoded = nil, nil
	}
	return event
}

var fates = map[capability.Delivery]Fate{capability.Unsent: Unsent, capability.Unanswered: Unanswered}

// Call sends one call whose input is valid, and checks its output against the contract.
func (e *Engine) Call(ctx context.Context, source string, contract *check.Contract, call capability.Call, timeout time.Duration) Event {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return e.call(ctx, source, contract, call, timeout)
}

func (e *Engine) call(ctx context.Context, source string, contract *check.Contract, call capability.Call, timeout time.Duration) Event {
	result := e.callSource(ctx, source, call)
	event := Event{Kind: Returned, Reopened: result.SessionReopened}
	if result.Error == nil {
		event.Outcome = cmp.Or(result.Outcome, contract.Outcomes[0])
		if event.decoded, event.Error = e.accept(result.Output, event.Outcome, contract); event.Error == nil {
			event.Output = value.Encode(event.decoded)
		}
		return event
	}
	event.Fate = fates[result.Delivery]
	event.Error = &Failure{Code: cmp.Or(result.Error.Code, capability.CallFailed), Message: value.Preview([]byte(result.Error.Message), MaxShown/2)}
	event.Error.Data = e.withinLimits(result.Error.Data)
	if event.Fate != "" && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		event.Error = failure(CodeTimeout, "no answer came within %s (%s)", timeout, event.Error.Message)
	}
	if result.RetryAfter > 0 {
		event.RetryAt = e.now().add(result.RetryAfter)
	}
	return event
}

// withinLimits returns an error's data, or nil if that is no value that a run may hold.
func (e *Engine) withinLimits(data []byte) jsontext.Value {
	if len(data) > e.limits.Run.ValueBytes {
		return nil
	}
	if v, err := value.Decode(data); err == nil && e.limits.Run.check(v, "") == nil {
		return value.Encode(v)
	}
	return nil
}

func (e *Engine) callSource(ctx context.Context, source string, call capability.Call) (result capability.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			e.log.Error("a source panicked", "source", source, "capability", call.Capability, "panic", cause, "stack", string(debug.Stack()))
			result = capability.Failed(capability.Unanswered, diag.Internal, "the source panicked: %v", cause)
		}
	}()
	return e.host.Call(ctx, source, call)
}

func (e *Engine) accept(data []byte, outcome string, contract *check.Contract) (any, *Failure) {
	if len(data) > e.limits.Run.ValueBytes {
		return nil, failure(diag.TooLarge, "the output is past max_value_bytes (%d)", e.limits.Run.ValueBytes)
	}
	if !slices.Contains(contract.Outcomes, outcome) {
		return nil, failure(CodeInvalidOutput, "the call gave the outcome %q, which it doesn't declare", outcome)
	}
	if len(data) == 0 {
		data = []byte("{}")
	}
	output, err := value.Decode(data)
	if err != nil {
		return nil, failure(CodeInvalidOutput, "the output is not JSON: %v", err)
	}
	return output, checkOutput(output, contract.Output)
}

// Evaluate runs a recipe without a journal, for a caller who tries it as a capability.
func (e *Engine) Evaluate(ctx context.Context, program *check.Program, input any) (any, *Failure) {
	m := NewMachine(program, "", nil)
	event := Event{Kind: Started, Start: &Start{Input: value.Encode(input), Limits: e.limits.Run}}
	for ctx.Err() == nil {
		event.At = e.now()
		if err := m.fold(&event); err != nil {
			return nil, failure(diag.Internal, "%v", err)
		}
		if m.Status().Ended() {
			return m.Result()
		}
		if event = (Event{Kind: Continued}); m.Busy() {
			continue
		}
		call := m.NextCall()
		if call == nil {
			return nil, failure(CodeFailed, "%s waits for an answer or a time, so it works only as a step of a workflow", program.Name)
		}
		var o *outgoing
		if o, event = e.prepare(ctx, m, call); o != nil {
			m.markSent(call, o.isIdempotent())
			event = e.send(ctx, o, e.limits.Run)
		}
	}
	return nil, failure(CodeCancelled, "%v", ctx.Err())
}
