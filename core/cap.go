package core

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func capOperations() []Operation {
	return []Operation{
		operation("cap.list", Viewer, reads, "Find capabilities, best match first, with signatures to write steps from.", (*WorkflowApi).listCapabilities),
		operation("cap.inspect", Viewer, reads, "Show a capability's whole schemas, and a step that uses it.", (*WorkflowApi).inspectCapability),
		operation("cap.call", Author, writes, "Call a capability once, for real. The call is recorded for from_calls.", (*WorkflowApi).callCapability),
		operation("cap.result", Author, reads, "Show a cap_call of the last day again, or a part of its output.", (*WorkflowApi).callResult),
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
		return capItem{contract.String(), author.Brief(contract.Description), author.Signature(contract, a.library.Seen(ctx, item.Contract(item.Form)))}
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
	var seen *schema.Type
	if offer, err := a.library.Offer(ctx, c.Source, a.library.Cached); err == nil && offer.Item(c.Name) != nil {
		seen = a.library.Seen(ctx, offer.Item(c.Name).Contract(c.Form))
	}
	reply.capItem, reply.Source = capItem{c.String(), c.Description, author.Signature(c, seen)}, c.Source
	reply.InputSchema = reply.bound("/input_schema", c.Input.JSON(), r.Full)
	reply.OutputSchema = reply.bound("/output_schema", c.Output.JSON(), r.Full)
	reply.Outcomes, reply.Idempotent, reply.Step = c.Outcomes, c.Idempotent, author.StepFor(c, r.Source != "")
	return reply, nil
}
