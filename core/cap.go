package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

func capOperations() []Operation {
	return []Operation{
		operation("cap.list", Viewer, reads, "Find capabilities, best match first, with signatures to write steps from.", (*WorkflowApi).listCapabilities),
		operation("cap.inspect", Viewer, reads, "Show a capability's whole schemas, and a step that uses it.", (*WorkflowApi).inspectCapability),
		operation("cap.call", Author, writes, "Call a capability once, for real, outside any run.", (*WorkflowApi).callCapability),
	}
}

type capListRequest struct {
	Source string `json:"source,omitzero"`
	Query  string `json:"query,omitzero" jsonschema:"Words for what you want done"`
	paged
}

type capListReply struct {
	page
	Diagnostics []diag.Diagnostic `json:"diagnostics,omitzero"`
}

type capItem struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Signature   string `json:"signature"`
}

func (a *WorkflowApi) listCapabilities(ctx context.Context, r capListRequest) (reply capListReply, err error) {
	finder, err := a.library.Finder(ctx)
	if err != nil {
		return reply, err
	}
	var items []*contracts.Item
	if r.Source == "" {
		items, reply.Diagnostics = finder.All()
	} else if offer, err := a.library.Offer(ctx, r.Source, a.library.Cached); err != nil {
		return reply, err
	} else {
		items = offer.Items
	}
	reply.page, err = fillFrom(r.paged, finder.Rank(items, r.Query), func(item *contracts.Item) any {
		contract, miss := finder.Resolve(item)
		if miss != nil {
			return capItem{Name: item.Ref().String(), Description: miss.Message}
		}
		return capItem{contract.String(), author.Brief(contract.Description), author.Signature(contract)}
	})
	return reply, err
}

type named struct {
	Name   string `json:"name" wf:"positional" jsonschema:"As cap_list gives it"`
	Source string `json:"source,omitzero" jsonschema:"Only if two sources give the name"`
}

func (a *WorkflowApi) findCapability(ctx context.Context, r named) (*check.Contract, error) {
	finder, err := a.library.Finder(ctx)
	if err != nil {
		return nil, err
	}
	ref := workflow.Ref{Source: r.Source, Name: r.Name}
	if r.Source != "" {
		ref.Name = strings.TrimPrefix(r.Name, r.Source+".")
	}
	item, miss := finder.Find(ref)
	if miss == nil {
		var contract *check.Contract
		if contract, miss = finder.Resolve(item); miss == nil {
			return contract, nil
		}
	}
	code := cmp.Or(map[string]string{diag.UnknownCapability: diag.NotFound, diag.AmbiguousCapability: diag.InvalidParams}[miss.Code], diag.Unavailable)
	refusal := diag.Errorf(code, "%s", miss.Message)
	if code == diag.NotFound {
		return nil, advise(refusal, "cap.list", with{"query": r.Name}, "search for it")
	}
	refusal.Diagnostics = []diag.Diagnostic{diag.Problem(miss.Code, "/name", "%s", miss.Message)}
	return nil, refusal
}

type capInspectRequest struct {
	named
	unbounded
}

type capInspectReply struct {
	capItem
	Source       string         `json:"source"`
	InputSchema  jsontext.Value `json:"input_schema,omitzero"`
	OutputSchema jsontext.Value `json:"output_schema,omitzero"`
	Outcomes     []string       `json:"outcomes"`
	Idempotent   bool           `json:"idempotent"`
	Step         author.Step    `json:"step"`
	bounds
}

func (a *WorkflowApi) inspectCapability(ctx context.Context, r capInspectRequest) (reply capInspectReply, err error) {
	c, err := a.findCapability(ctx, r.named)
	if err != nil {
		return reply, err
	}
	reply.capItem, reply.Source = capItem{c.String(), c.Description, author.Signature(c)}, c.Source
	reply.InputSchema = reply.bound("/input_schema", c.Input.JSON(), r.Full)
	reply.OutputSchema = reply.bound("/output_schema", c.Output.JSON(), r.Full)
	reply.Outcomes, reply.Idempotent, reply.Step = c.Outcomes, c.Idempotent, author.StepFor(c, r.Source != "")
	return reply, nil
}

type callRequest struct {
	named
	Input json.RawMessage `json:"input,omitzero" wf:"loose"`
	unbounded
}

type callReply struct {
	Call            string          `json:"call"`
	Name            string          `json:"name"`
	Outcome         string          `json:"outcome"`
	Output          jsontext.Value  `json:"output,omitzero"`
	Error           *engine.Failure `json:"error,omitzero"`
	DurationMS      float64         `json:"duration_ms"`
	SessionReopened bool            `json:"session_reopened,omitzero"`
	bounds
	advice
}

func (a *WorkflowApi) callCapability(ctx context.Context, r callRequest) (reply callReply, err error) {
	contract, err := a.findCapability(ctx, r.named)
	if err != nil {
		return reply, err
	}
	if _, err := a.catalog.Listing(ctx, contract.Source, Live); err != nil {
		return reply, err
	}
	// Connecting may have brought a newer contract than the cached one.
	if contract, err = a.findCapability(ctx, named{contract.String(), contract.Source}); err != nil {
		return reply, err
	}
	input, err := a.validInput(r.Input, contract.Input, contract.Recipe != nil, contract.String())
	if err != nil {
		return reply, advise(translate(err), "cap.inspect", with{"name": contract.String()}, "see what it takes")
	}
	began := time.Now()
	event := a.callOnce(ctx, contract, input)
	reply = callReply{
		Call: "call_" + strings.ToLower(rand.Text()[:12]), Name: contract.String(), Outcome: event.Outcome,
		DurationMS: milliseconds(time.Since(began)), SessionReopened: event.Reopened,
	}
	if event.Error != nil {
		if reply.Outcome = workflow.Error; event.Fate == engine.Unanswered && !contract.Idempotent {
			reply.Outcome = workflow.InDoubt
		}
	}
	reply.Output, reply.Error = reply.bound("/output", event.Output, r.Full), reply.boundFailure("/error", event.Error, r.Full)
	return reply, nil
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

// validInput decodes an input, which is {} if absent, and holds it to its schema.
func (a *WorkflowApi) validInput(data []byte, wanted *schema.Schema, withDefaults bool, of string) (any, error) {
	if len(data) > a.limits.MaxValueBytes {
		return nil, diag.Errorf(diag.TooLarge, "the input is past max_value_bytes (%d)", a.limits.MaxValueBytes)
	}
	var input any = map[string]any{}
	if len(data) > 0 {
		var err error
		if input, err = value.Decode(data); err != nil {
			return nil, diag.Errorf(diag.InvalidParams, "the input can't be read: %v", err)
		}
	}
	if withDefaults {
		input = wanted.Type.WithDefaults(input)
	}
	if issues := wanted.Validate(input); len(issues) > 0 {
		return nil, schema.Refusal("the input doesn't fit the input schema of "+of, "/input", issues)
	}
	return input, nil
}

func milliseconds(d time.Duration) float64 { return float64(max(d.Microseconds(), 0)) / 1000 }
