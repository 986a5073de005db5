package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/internal/linktoken"
)

// checkedCall is a step's call whose input fits the source as that is now.
// It has all that sending takes, so the goroutine that sends it never touches the machine.
type checkedCall struct {
	*machine.Call
	// contract is the source's current one, which may differ from the pinned one.
	contract *check.Contract
	request  capability.Call
	limits   machine.Limits
	// links is nil unless the run has approval links.
	links *linkSwap
}

// checkCall returns a call that is ready to be sent, or else why it can't be.
func (d *Driver) checkCall(ctx context.Context, m *machine.Machine, call *machine.Call) (*checkedCall, *journal.Failure) {
	contract, failure := d.config.Sources.Contract(ctx, call.Source, call.Pinned)
	if failure != nil {
		return nil, failure
	}
	if failure := call.CheckInput(contract); failure != nil {
		return nil, failure
	}
	links, failure := d.linkSwapFor(m, call)
	if failure != nil {
		return nil, failure
	}
	request := capability.Call{
		Capability: contract.Name,
		Input:      value.Encode(call.Input),
		Form:       contract.Form,
		Run:        m.ID(),
		Step:       call.Address,
		Bindings:   m.Bindings(),
		Resumed:    m.HasReached(call.Source),
	}
	return &checkedCall{Call: call, contract: contract.ForInput(call.Input), request: request, limits: m.Limits(), links: links}, nil
}

// unsentResult returns the event that ends a call which never left.
func unsentResult(call *machine.Call, failure *journal.Failure) journal.Event {
	return journal.Event{Kind: journal.Returned, Step: call.Address, Delivery: journal.Unsent, Error: failure}
}

func (c *checkedCall) isIdempotent() bool { return c.contract.IsIdempotentIn(c.Step) }

// send makes a step's call, and returns the event of its end. The event has no time yet.
func (d *Driver) send(ctx context.Context, call *checkedCall) journal.Event {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	return d.sendWithin(ctx, call)
}

// sendWithin is send for a ctx that has the call's timeout already.
func (d *Driver) sendWithin(ctx context.Context, call *checkedCall) journal.Event {
	event := d.call(ctx, call.Source, call.contract, call.request, call.links, call.Timeout)
	event.Step = call.Address
	if event.Error != nil && event.Error.Code == journal.CodeTimeout && call.Step.IsTurn() {
		event.Error.Message += `; the agent's "turn_timeout" sets that limit`
	}
	if event.Error == nil {
		d.config.Sources.Observe(ctx, call.contract, call.Step.Input.Source, event.Output)
		event.Error = call.checkOutput(&event)
	}
	if event.Error != nil {
		event.Output = nil
		event.Decoded = nil
		event.Warnings = nil
	}
	return event
}

// checkOutput holds an output to the run's limits, and to what the step needs of it.
func (c *checkedCall) checkOutput(result *journal.Event) *journal.Failure {
	if failure := c.limits.CheckSize(result.Decoded, "the output"); failure != nil {
		return failure
	}
	return c.CheckResult(result, c.contract)
}

// call is where every call leaves wf. It holds the output to the contract.
// Ctx has the timeout, which is only given here to be named in a message.
func (d *Driver) call(
	ctx context.Context, source string, contract *check.Contract, request capability.Call, links *linkSwap, timeout time.Duration,
) journal.Event {
	request.Input = links.reveal(request.Input)
	result := links.hide(d.callSource(ctx, source, request))
	event := journal.Event{Kind: journal.Returned, Reopened: result.SessionReopened, Log: result.Log}
	if contract.ReportsUsage() {
		event.Usage = d.countUsage(source, result)
	}
	if result.Error == nil {
		event.Outcome = cmp.Or(result.Outcome, contract.Outcomes[0])
		event.Decoded, event.Error = d.decodeOutput(result.Output, event.Outcome, contract)
		if event.Error == nil {
			event.Warnings, event.Error = machine.CheckContract(event.Decoded, contract)
		}
		if event.Error == nil {
			event.Output = value.EncodeSized(event.Decoded, len(result.Output))
		}
		return event
	}

	event.Delivery = deliveries[result.Delivery]
	event.Error = &journal.Failure{
		Code:    cmp.Or(result.Error.Code, capability.CallFailed),
		Message: value.Preview([]byte(result.Error.Message), journal.MaxShown/2),
		Data:    d.errorData(result.Error.Data),
	}
	if event.Delivery != journal.Answered && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		event.Error = timeoutFailure(timeout, event.Error.Message)
	}
	event.Throttled = result.Throttled && !event.Delivery.IsUncertain()
	if result.RetryAfter > 0 {
		event.RetryAt = d.now().Add(min(result.RetryAfter, maxRetryAfter))
	}
	if result.RetryAfter > maxRetryAfter {
		event.Error.Message += "; the source asks for a wait of more than a day, and wf waits a day at most"
	}
	return event
}

// maxRetryAfter bounds the wait that a source can ask for. A daily quota fits in it.
const maxRetryAfter = 24 * time.Hour

func timeoutFailure(timeout time.Duration, cause string) *journal.Failure {
	return journal.Failuref(journal.CodeTimeout, "no answer came within %s (%s)", timeout, cause)
}

var deliveries = map[capability.Delivery]journal.Delivery{
	capability.Answered:   journal.Answered,
	capability.Unsent:     journal.Unsent,
	capability.Unanswered: journal.Unanswered,
}

// callSource turns a source's panic into a call with no answer, since the call may have done its work first.
func (d *Driver) callSource(ctx context.Context, source string, request capability.Call) (result capability.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			d.log.Error("a source panicked", "source", source, "capability", request.Capability, "panic", linktoken.Hide(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			result = capability.Failed(capability.Unanswered, diag.Internal, "the source panicked: %v", cause)
		}
	}()
	return d.config.Sources.Call(ctx, source, request)
}

// decodeOutput returns a successful call's output, if it is JSON and has one of the contract's outcomes. No output counts as {}.
func (d *Driver) decodeOutput(data []byte, outcome string, contract *check.Contract) (any, *journal.Failure) {
	if limit := d.limits().Run.ValueBytes; len(data) > limit {
		return nil, journal.Failuref(diag.TooLarge, "the output exceeds max_value_bytes (%d)", limit)
	}
	if !slices.Contains(contract.Outcomes, outcome) {
		return nil, journal.Failuref(journal.CodeInvalidOutput, "the call gave the outcome %q, which it doesn't declare", outcome)
	}
	if len(data) == 0 {
		data = []byte("{}")
	}
	output, err := value.Decode(data)
	if err != nil {
		return nil, journal.Failuref(journal.CodeInvalidOutput, "the output is not JSON: %v", err)
	}
	return output, nil
}

// errorData returns the data of a source's error, or nil if that is no value which a run may hold.
func (d *Driver) errorData(data []byte) jsontext.Value {
	limits := machine.Limits{Limits: d.limits().Run}
	if len(data) > limits.ValueBytes {
		return nil
	}
	v, err := value.Decode(data)
	if err != nil || limits.CheckSize(v, "the data") != nil {
		return nil
	}
	return value.Encode(v)
}
