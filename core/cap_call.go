package core

import (
	"context"
	"encoding/json"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/calllog"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

type callRequest struct {
	byName
	Input json.RawMessage `json:"input,omitzero" wf:"loose"`
	unbounded
}

type callReply struct {
	calllog.Result
	reply.Bounds
	reply.Advice
}

func (a *WorkflowApi) callCapability(ctx context.Context, r callRequest) (callReply, error) {
	cached, err := lookup.Capability(ctx, a.library, r.Name, r.Source)
	if err != nil {
		return callReply{}, err
	}
	if _, err := a.catalog.Listing(ctx, cached.Source, Live); err != nil {
		return callReply{}, err
	}
	// Connecting may have brought a newer contract than the cached one.
	contract, err := lookup.Capability(ctx, a.library, cached.String(), cached.Source)
	if err != nil {
		return callReply{}, err
	}
	decode := a.decoder.ForSource
	if contract.Recipe != nil { // A recipe is a workflow, whose defaults wf applies.
		decode = a.decoder.FromCaller
	}
	input, err := decode(r.Input, contract.Input, contract.String())
	if err != nil {
		return callReply{}, reply.Advise(err, "cap.inspect", reply.Params{"name": contract.String()}, "see what it takes")
	}

	began := time.Now()
	event := callOnce(ctx, a.driver, contract, input)
	call := calllog.Call{
		Source: contract.Source,
		Input:  value.Encode(input),
		Result: calllog.Result{
			Name:            contract.String(),
			Outcome:         outcomeOfCall(event, contract),
			Output:          event.Output,
			Error:           event.Error,
			Warnings:        event.Warnings,
			DurationMS:      reply.Milliseconds(time.Since(began)),
			SessionReopened: event.Reopened,
		},
	}
	call.Call = a.calls.Record(ctx, call)
	// What is left out of an unrecorded call could never be fetched.
	isRecorded := call.Call != ""
	return newCallReply(call, r.Full || !isRecorded), nil
}

// callOnce calls a capability, or evaluates a recipe, without retries and outside any run.
func callOnce(ctx context.Context, d *driver.Driver, contract *check.Contract, input any) journal.Event {
	if contract.Recipe == nil {
		return d.Call(ctx, contract, input)
	}
	output, failure := d.RunRecipe(ctx, contract.Recipe, input)
	if failure != nil {
		return journal.Event{Error: failure}
	}
	return journal.Event{Outcome: workflow.OK, Output: value.Encode(output)}
}

// outcomeOfCall returns the outcome that a step would have for the same call.
func outcomeOfCall(event journal.Event, contract *check.Contract) string {
	if event.Error == nil {
		return event.Outcome
	}
	if event.Delivery == journal.Unanswered && !contract.Idempotent {
		return workflow.InDoubt
	}
	return workflow.Error
}

func newCallReply(call calllog.Call, full bool) callReply {
	out := callReply{Result: call.Result}
	out.Output = out.Bound("/output", call.Output, full)
	out.Error = out.BoundFailure("/error", call.Error, full)
	if len(out.Truncated) > 0 {
		out.Suggest("cap.result", reply.Params{"call": call.Call, "full": true},
			"fetch what is left out; path fetches a part of the output")
	}
	if call.Error == nil {
		return out
	}
	switch call.Error.Code {
	case diag.AuthMissing, diag.SourceUnavailable:
		out.Suggest("source.inspect", reply.Params{"id": call.Source}, "see the source's status and diagnostics")
	default:
		out.Suggest("cap.inspect", reply.Params{"name": call.Name}, "see what it takes")
	}
	// source.inspect gives this advice too, but another process may not know that the credential was refused.
	if call.Error.Code == diag.AuthMissing {
		suggestCredential(&out.Advice)
	}
	return out
}

type callResultRequest struct {
	Call string `json:"call" wf:"positional"`
	Path string `json:"path,omitzero" jsonschema:"A JSON Pointer into the output"`
	unbounded
}

func (a *WorkflowApi) showCallResult(ctx context.Context, r callResultRequest) (callReply, error) {
	call, err := a.calls.Get(ctx, r.Call)
	if err != nil {
		return callReply{}, err
	}
	if r.Path == "" || call.Error != nil {
		return newCallReply(call, r.Full), nil
	}
	call.Output, err = reply.Part(call.Output, r.Path)
	if err != nil {
		return callReply{}, err
	}
	return newCallReply(call, true), nil
}
