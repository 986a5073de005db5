package core

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schema"
)

func capOperations() []Operation {
	return []Operation{
		operation("cap.list", Viewer, reads,
			"Find capabilities, best match first, with signatures to write steps from.", (*WorkflowApi).listCapabilities),
		operation("cap.inspect", Viewer, reads,
			"Show a capability's whole schemas, and a step that uses it.", (*WorkflowApi).inspectCapability),
		operation("cap.call", Author, writes,
			"Call a capability once, for real. The call is recorded for from_calls.", (*WorkflowApi).callCapability),
		operation("cap.result", Author, reads,
			"Show a cap_call of the last day again, or a part of its output.", (*WorkflowApi).showCallResult),
	}
}

type capListRequest struct {
	Source string `json:"source,omitzero"`
	Query  string `json:"query,omitzero" jsonschema:"Words for what you want done"`
	reply.PageRequest
}

type capListReply struct {
	reply.Page
	// Diagnostics name the sources whose capabilities are missing from the list.
	Diagnostics []diag.Diagnostic `json:"diagnostics,omitzero"`
}

type capItem struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Signature   string `json:"signature"`
}

func (a *WorkflowApi) listCapabilities(ctx context.Context, r capListRequest) (capListReply, error) {
	finder, err := a.library.Finder(ctx)
	if err != nil {
		return capListReply{}, err
	}
	var items []*contracts.Item
	var warnings []diag.Diagnostic
	if r.Source == "" {
		items, warnings = finder.All()
	} else {
		offer, err := a.library.Offer(ctx, r.Source, a.library.Cached)
		if err != nil {
			return capListReply{}, err
		}
		items = offer.Items
	}
	page, err := reply.FillFromAll(r.PageRequest, finder.Rank(items, r.Query), func(item *contracts.Item) any {
		contract, seen, miss := finder.Preview(item)
		if miss != nil {
			return capItem{Name: item.Ref().String(), Description: miss.Message}
		}
		return capItem{
			Name:        contract.String(),
			Description: author.Brief(contract.Description),
			Signature:   author.Signature(contract, seen),
		}
	})
	if err != nil {
		return capListReply{}, err
	}
	return capListReply{Page: page, Diagnostics: warnings}, nil
}

// byName names a capability.
type byName struct {
	Name   string `json:"name" wf:"positional" jsonschema:"As cap_list gives it"`
	Source string `json:"source,omitzero" jsonschema:"Only if two sources give the name"`
}

type capInspectRequest struct {
	byName
	unbounded
}

type capInspectReply struct {
	capItem
	Source       string         `json:"source"`
	InputSchema  jsontext.Value `json:"input_schema,omitzero"`
	OutputSchema jsontext.Value `json:"output_schema,omitzero"`
	// ErrorDataSchema describes errors.<id>.data, if the source does.
	ErrorDataSchema jsontext.Value `json:"error_data_schema,omitzero"`
	Outcomes        []string       `json:"outcomes"`
	Idempotent      bool           `json:"idempotent"`
	Step            author.Step    `json:"step"`
	reply.Bounds
}

func (a *WorkflowApi) inspectCapability(ctx context.Context, r capInspectRequest) (capInspectReply, error) {
	contract, err := lookup.Capability(ctx, a.library, r.Name, r.Source)
	if err != nil {
		return capInspectReply{}, err
	}
	out := capInspectReply{
		capItem: capItem{
			Name:        contract.String(),
			Description: contract.Description,
			Signature:   author.LongSignature(contract, observedOutput(ctx, a.library, contract)),
		},
		Source:     contract.Source,
		Outcomes:   contract.Outcomes,
		Idempotent: contract.Idempotent,
		Step:       author.StepFor(contract, r.Source != ""),
	}
	out.InputSchema = out.Bound("/input_schema", contract.Input.JSON(), r.Full)
	out.OutputSchema = out.Bound("/output_schema", contract.Output.JSON(), r.Full)
	if offer := a.library.Known(contract.Source); offer != nil {
		out.ErrorDataSchema = jsontext.Value(offer.Listing.ErrorDataSchema)
	}
	return out, nil
}

// observedOutput returns the type that earlier calls of a capability have given, or nil if none is known.
func observedOutput(ctx context.Context, library *contracts.Library, contract *check.Contract) *schema.Type {
	offer, err := library.Offer(ctx, contract.Source, library.Cached)
	if err != nil {
		return nil
	}
	item := offer.Item(contract.Name)
	if item == nil {
		return nil
	}
	return library.Seen(ctx, item.Contract(contract.Form))
}
