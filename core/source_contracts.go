package core

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// secretHider is a Catalog that knows its sources' secrets. A source may repeat one in a contract, as a default for example.
type secretHider interface {
	// HideInContracts returns the JSON of a source's contracts without that source's secrets.
	HideInContracts(id string, contracts json.RawMessage) json.RawMessage
}

type contractsRequest struct {
	byID
	Capability string `json:"capability,omitzero" jsonschema:"Only this one, with its schemas. Default: all, without schemas"`
}

type contractsReply struct {
	// Capabilities is a list of capability.Capability.
	Capabilities    json.RawMessage `json:"capabilities"`
	ErrorDataSchema json.RawMessage `json:"error_data_schema,omitzero"`
}

// listContracts gives all that the check knows of a source, so that another process can check against it.
// Schemas come one at a time, because those of a large API take seconds to build.
func (a *WorkflowApi) listContracts(ctx context.Context, r contractsRequest) (contractsReply, error) {
	offer, err := a.library.Offer(ctx, r.ID, lister(a.catalog, Live))
	if err != nil {
		return contractsReply{}, err
	}
	listed := []capability.Capability{}
	if r.Capability == "" {
		for _, item := range offer.Items {
			listed = append(listed, withSchemas(*item.Capability, capability.Schemas{}))
		}
	} else {
		item := offer.Item(r.Capability)
		if item == nil {
			hint := diag.Hint(r.Capability, offer.Names())
			return contractsReply{}, diag.Errorf(diag.NotFound, "the source %q has no capability %q%s", r.ID, r.Capability, hint)
		}
		listed = append(listed, withSchemas(*item.Capability, item.Schemas()))
	}
	encoded, err := json.Marshal(listed)
	if err != nil {
		return contractsReply{}, err
	}
	if hider, ok := a.catalog.(secretHider); ok {
		encoded = hider.HideInContracts(r.ID, encoded)
	}
	return contractsReply{Capabilities: encoded, ErrorDataSchema: offer.Listing.ErrorDataSchema}, nil
}

// withSchemas leaves out the other forms of the output, which only an artifact that was saved earlier can ask for.
func withSchemas(c capability.Capability, schemas capability.Schemas) capability.Capability {
	c.InputSchema = schemas.Input
	c.OutputSchema = schemas.Output
	c.OtherForms = nil
	return c
}
