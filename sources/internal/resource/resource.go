// Package resource is wf.source: it reads other sources' resources for a run.
package resource

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// DefaultMaxChars is how much of a resource is read unless the caller says.
const DefaultMaxChars = 100_000

const (
	name        = "read_resource"
	inputSchema = `{"type":"object","required":["ref"],"additionalProperties":false,"properties":{` +
		`"ref":{"type":"object","required":["logical_source","uri"],"properties":{` +
		`"kind":{"type":"string","enum":["source_resource_ref"]},` +
		`"logical_source":{"type":"string","x-wf-source":true,"description":"A source that the deployment binds."},` +
		`"uri":{"type":"string"}}},` +
		`"max_chars":{"type":"integer","minimum":1,"description":"How many characters to read; 100000 by default."}}}`
	outputSchema = `{"type":"object","required":["text","mime_type","truncated"],"properties":{` +
		`"text":{"type":"string"},"mime_type":{"type":"string"},"truncated":{"type":"boolean"}}}`
)

// Read reads from the concrete source id, as the run given.
type Read func(ctx context.Context, id, run, uri string, maxChars int) capability.Result

type source struct {
	read    Read
	listing *capability.Listing
}

// New returns the source.
func New(read Read) capability.Source {
	return source{read, &capability.Listing{Capabilities: []capability.Capability{{
		Name: name, Description: "Read the text of a resource from a source that the deployment binds.",
		InputSchema: []byte(inputSchema), OutputSchema: []byte(outputSchema), Idempotent: true,
	}}}}
}

func (s source) List(context.Context) (*capability.Listing, error) { return s.listing, nil }

func (s source) Call(ctx context.Context, call capability.Call) capability.Result {
	if call.Capability != name {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing, "wf.source has no capability %q", call.Capability)
	}
	var input struct {
		Ref struct {
			Source string `json:"logical_source"`
			URI    string `json:"uri"`
		} `json:"ref"`
		// 100.0 is an integer too.
		MaxChars float64 `json:"max_chars"`
	}
	input.MaxChars = DefaultMaxChars
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return capability.Failed(capability.Unsent, capability.CallFailed, "reading the input: %v", err)
	}
	id := input.Ref.Source
	if call.Run != "" {
		var bound bool
		if id, bound = call.Bindings[id]; !bound {
			return capability.Failed(capability.Unsent, diag.BindingMissing, "the deployment doesn't bind the source %q%s",
				input.Ref.Source, diag.Hint(input.Ref.Source, slices.Sorted(maps.Keys(call.Bindings))))
		}
	}
	return s.read(ctx, id, call.Run, input.Ref.URI, int(min(input.MaxChars, math.MaxInt32)))
}
