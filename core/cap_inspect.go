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

const maxInspected = 20

// The sizes of a brief inspection. The input's schema gets more than the output's, since
// its descriptions say what to send. The signature has the fields of both.
const (
	briefDescriptionBytes  = 1000
	briefSignatureBytes    = 3000
	briefInputSchemaBytes  = 3000
	briefOutputSchemaBytes = 1000
	briefFieldsBytes       = 1500
	briefPreviewBytes      = 20
)

type capInspectRequest struct {
	Name   string   `json:"name,omitzero" wf:"positional" jsonschema:"As cap_list gives it"`
	Names  []string `json:"names,omitzero" jsonschema:"Several, in place of name"`
	Source string   `json:"source,omitzero" jsonschema:"Only if two sources give the name"`
	unbounded
	briefly
}

// capInspectReply has the details for a name, or Items for names.
type capInspectReply struct {
	*capDetails
	// Items has a capDetails or a capFailure for each name, in their order.
	Items []any `json:"items,omitzero"`
}

type capDetails struct {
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

// capFailure stands for one of several names, so that a wrong one doesn't cost the others.
type capFailure struct {
	Name  string `json:"name"`
	Error struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func (a *WorkflowApi) inspectCapability(ctx context.Context, r capInspectRequest) (capInspectReply, error) {
	switch {
	case r.Name == "" && len(r.Names) == 0:
		return capInspectReply{}, diag.Errorf(diag.InvalidParams, `the parameter "name" is required, or else "names"`)
	case r.Name != "" && len(r.Names) > 0:
		return capInspectReply{}, diag.Errorf(diag.InvalidParams, "give name or names, not both")
	case len(r.Names) > maxInspected:
		return capInspectReply{}, diag.Errorf(diag.InvalidParams, "names has %d items, and may have at most %d",
			len(r.Names), maxInspected)
	case r.Name != "":
		details, err := a.capabilityDetails(ctx, r.Name, r)
		return capInspectReply{capDetails: details}, err
	}
	var out capInspectReply
	for _, name := range r.Names {
		details, err := a.capabilityDetails(ctx, name, r)
		if err == nil {
			out.Items = append(out.Items, details)
			continue
		}
		cause := diag.AsError(err)
		failure := capFailure{Name: name}
		failure.Error.Code = cause.Code
		failure.Error.Message = cause.Message
		out.Items = append(out.Items, failure)
	}
	return out, nil
}

func (a *WorkflowApi) capabilityDetails(ctx context.Context, name string, r capInspectRequest) (*capDetails, error) {
	contract, err := lookup.Capability(ctx, a.library, name, r.Source)
	if err != nil {
		return nil, err
	}
	out := &capDetails{
		capItem:    capItem{Name: contract.String(), Description: contract.Description},
		Source:     contract.Source,
		Outcomes:   contract.Outcomes,
		Idempotent: contract.Idempotent,
		Step:       author.StepFor(contract, r.Source != ""),
	}
	if offer := a.library.Known(contract.Source); offer != nil {
		out.ErrorDataSchema = jsontext.Value(offer.Listing.ErrorDataSchema)
	}
	seen := observedOutput(ctx, a.library, contract)
	if r.Brief && !r.Full {
		out.Description = author.Plain(out.Description, briefDescriptionBytes)
		out.Signature = author.SignatureWithin(contract, seen, briefSignatureBytes)
		out.InputSchema = out.BoundTo("/input_schema", contract.Input.JSON(), briefInputSchemaBytes, briefPreviewBytes)
		out.OutputSchema = out.BoundTo("/output_schema", contract.Output.JSON(), briefOutputSchemaBytes, briefPreviewBytes)
		if out.InputSchema == nil {
			out.Fields = author.FieldNotes(contract, briefFieldsBytes)
		}
		return out, nil
	}
	out.Signature = author.LongSignature(contract, seen)
	out.InputSchema = out.Bound("/input_schema", contract.Input.JSON(), r.Full)
	out.OutputSchema = out.Bound("/output_schema", contract.Output.JSON(), r.Full)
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
