package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// Recent calls are kept within all of these.
const (
	callLifetime = 24 * time.Hour
	maxCalls     = 1000
	maxCallBytes = 256 << 20
)

type callRequest struct {
	named
	Input json.RawMessage `json:"input,omitzero" wf:"loose"`
	unbounded
}

// callResult is what a call gave.
type callResult struct {
	Call            string          `json:"call,omitzero"`
	Name            string          `json:"name"`
	Outcome         string          `json:"outcome"`
	Output          jsontext.Value  `json:"output,omitzero"`
	Error           *engine.Failure `json:"error,omitzero"`
	DurationMS      float64         `json:"duration_ms"`
	SessionReopened bool            `json:"session_reopened,omitzero"`
}

// recordedCall is the stored form of a call. Version is 1.
type recordedCall struct {
	Version int            `json:"v"`
	Source  string         `json:"source"`
	Input   jsontext.Value `json:"input"`
	callResult
}

type callReply struct {
	callResult
	bounds
	advice
}

func (a *WorkflowApi) callCapability(ctx context.Context, r callRequest) (callReply, error) {
	contract, err := a.findCapability(ctx, r.named)
	if err != nil {
		return callReply{}, err
	}
	if _, err := a.catalog.Listing(ctx, contract.Source, Live); err != nil {
		return callReply{}, err
	}
	// Connecting may have brought a newer contract than the cached one.
	if contract, err = a.findCapability(ctx, named{contract.String(), contract.Source}); err != nil {
		return callReply{}, err
	}
	input, err := a.validInput(r.Input, contract.Input, contract.Recipe != nil, contract.String())
	if err != nil {
		return callReply{}, advise(translate(err), "cap.inspect", with{"name": contract.String()}, "see what it takes")
	}
	began := time.Now()
	event := a.callOnce(ctx, contract, input)
	result := callResult{
		Call: "call_" + strings.ToLower(rand.Text()[:12]), Name: contract.String(), Outcome: event.Outcome, Output: event.Output,
		Error: event.Error, DurationMS: milliseconds(time.Since(began)), SessionReopened: event.Reopened,
	}
	if event.Error != nil {
		if result.Outcome = workflow.Error; event.Fate == engine.Unanswered && !contract.Idempotent {
			result.Outcome = workflow.InDoubt
		}
	}
	// The call has been made, so its caller must get the result even if it can't be kept.
	if err := a.recordCall(context.WithoutCancel(ctx), recordedCall{1, contract.Source, value.Encode(input), result}); err != nil {
		a.log.Warn("a call could not be recorded", "capability", result.Name, "error", err)
		result.Call, r.Full = "", true
	}
	return showCall(result, contract.Source, r.Full), nil
}

func (a *WorkflowApi) callOnce(ctx context.Context, contract *check.Contract, input any) engine.Event {
	if contract.Recipe == nil {
		call := capability.Call{Capability: contract.Name, Input: value.Encode(input), Form: contract.Form}
		return a.engine.Call(ctx, contract.Source, contract, call, engine.DefaultTimeout)
	}
	output, failure := a.engine.Evaluate(ctx, contract.Recipe, input)
	if failure != nil {
		return engine.Event{Error: failure}
	}
	return engine.Event{Outcome: workflow.OK, Output: value.Encode(output)}
}

func showCall(result callResult, source string, full bool) callReply {
	reply := callReply{callResult: result}
	reply.Output, reply.Error = reply.bound("/output", result.Output, full), reply.boundFailure("/error", result.Error, full)
	if len(reply.Truncated) > 0 {
		reply.suggest("cap.result", with{"call": result.Call, "full": true}, "fetch what is left out; path fetches a part of the output")
	}
	switch {
	case result.Error == nil:
	case result.Error.Code == diag.AuthMissing, result.Error.Code == diag.SourceUnavailable:
		reply.suggest("source.inspect", with{"id": source}, "see the source's status and diagnostics")
		if result.Error.Code == diag.AuthMissing { // Another process may not know of the refusal.
			reply.suggestCredential()
		}
	default:
		reply.suggest("cap.inspect", with{"name": result.Name}, "see what it takes")
	}
	return reply
}

func (a *WorkflowApi) recordCall(ctx context.Context, call recordedCall) error {
	data, err := marshal(call)
	if err == nil {
		err = a.store.Calls.Put(ctx, record.Call{ID: call.Call, At: time.Now(), Data: data})
	}
	if err == nil {
		a.pruneCalls(ctx)
	}
	return err
}

func (a *WorkflowApi) pruneCalls(ctx context.Context) {
	if err := a.store.Calls.Prune(ctx, time.Now().Add(-callLifetime), maxCalls, maxCallBytes); err != nil && ctx.Err() == nil {
		a.log.Warn("old calls could not be deleted", "error", err)
	}
}

// expireCalls deletes old calls from a server on which no new ones are made.
func (a *WorkflowApi) expireCalls(ctx context.Context) {
	for tick := time.Tick(10 * time.Minute); ; a.pruneCalls(ctx) {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func (a *WorkflowApi) recordedCall(ctx context.Context, id string) (call recordedCall, err error) {
	stored, err := a.store.Calls.Get(ctx, id)
	if errors.Is(err, record.ErrNotFound) || err == nil && time.Since(stored.At) > callLifetime {
		return call, diag.Errorf(diag.NotFound, "there is no call %q; the last %d calls are kept, for a day", id, maxCalls)
	} else if err != nil {
		return call, err
	}
	return call, jsonv2.Unmarshal(stored.Data, &call, replyOptions)
}

type callResultRequest struct {
	Call string `json:"call" wf:"positional"`
	Path string `json:"path,omitzero" jsonschema:"A JSON Pointer into the output"`
	unbounded
}

func (a *WorkflowApi) callResult(ctx context.Context, r callResultRequest) (callReply, error) {
	call, err := a.recordedCall(ctx, r.Call)
	if err == nil && r.Path != "" && call.Error == nil {
		call.Output, err = part(call.Output, r.Path)
		r.Full = true
	}
	return showCall(call.callResult, call.Source, r.Full), err
}

// fromCalls returns the workflow that repeats recorded calls.
func (a *WorkflowApi) fromCalls(ctx context.Context, name string, ids []string) ([]byte, error) {
	if len(ids) == 0 || len(ids) > maxCalls {
		return nil, diag.Errorf(diag.InvalidParams, "from_calls lists the ids of 1 to %d calls, in their order", maxCalls)
	}
	calls := make([]author.Call, len(ids))
	for i, id := range ids {
		call, err := a.recordedCall(ctx, id)
		if err != nil {
			return nil, err
		}
		if call.Error != nil {
			return nil, diag.Errorf(diag.InvalidParams, "the call %s of %s failed, so leave it out: %s", id, call.Name, call.Error.Message)
		}
		contract, err := a.findCapability(ctx, named{call.Name, call.Source})
		if err != nil {
			return nil, err
		}
		_, ambiguous := a.findCapability(ctx, named{Name: call.Name})
		input, inputErr := value.Decode(call.Input)
		output, outputErr := value.Decode(call.Output)
		if err := cmp.Or(inputErr, outputErr); err != nil {
			return nil, err
		}
		calls[i] = author.Call{Contract: contract, Structured: ambiguous != nil, Input: input, Output: output, Outcome: call.Outcome}
	}
	return author.FromCalls(name, calls)
}
