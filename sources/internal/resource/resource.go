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
	capabilityName = "read_resource"

	inputSchema = `{"type":"object","required":["ref"],"additionalProperties":false,"properties":{` +
		`"ref":{"type":"object","required":["logical_source","uri"],"properties":{` +
		`"kind":{"type":"string","enum":["source_resource_ref"]},` +
		`"logical_source":{"type":"string","x-wf-source":true,"description":"A source that the deployment binds."},` +
		`"uri":{"type":"string"}}},` +
		`"max_chars":{"type":"integer","minimum":1,"description":"How many characters to read; 100000 by default."}}}`
	outputSchema = `{"type":"object","required":["text","mime_type","truncated"],"properties":{` +
		`"text":{"type":"string"},"mime_type":{"type":"string"},"truncated":{"type":"boolean"}}}`
)

// Read reads a resource of the concrete source id, as the given run. The catalog provides it.
type Read func(ctx context.Context, id, run, uri string, maxChars int) capability.Result

type source struct {
	read    Read
	listing *capability.Listing
}

// New returns the source, which has one capability.
func New(read Read) capability.Source {
	readResource := capability.Capability{
		Name:         capabilityName,
		Description:  "Read the text of a resource from a source that the deployment binds.",
		InputSchema:  []byte(inputSchema),
		OutputSchema: []byte(outputSchema),
		Idempotent:   true,
	}
	return source{read: read, listing: &capability.Listing{Capabilities: []capability.Capability{readResource}}}
}

func (s source) List(context.Context) (*capability.Listing, error) { return s.listing, nil }

// input is what inputSchema describes.
type input struct {
	Ref struct {
		Source string `json:"logical_source"`
		URI    string `json:"uri"`
	} `json:"ref"`
	// MaxChars is a float because JSON Schema takes 100.0 for an integer.
	MaxChars float64 `json:"max_chars"`
}

// Call reads a resource. A run reaches only the sources that its deployment
// binds. Outside a run, the input names a concrete source.
func (s source) Call(ctx context.Context, call capability.Call) capability.Result {
	if call.Capability != capabilityName {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing,
			"wf.source has no capability %q", call.Capability)
	}
	in := input{MaxChars: DefaultMaxChars}
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return capability.Failed(capability.Unsent, capability.CallFailed, "reading the input: %v", err)
	}
	id := in.Ref.Source
	if call.Run != "" {
		concrete, bound := call.Bindings[id]
		if !bound {
			hint := diag.Hint(id, slices.Sorted(maps.Keys(call.Bindings)))
			return capability.Failed(capability.Unsent, diag.BindingMissing,
				"the deployment doesn't bind the source %q%s", id, hint)
		}
		id = concrete
	}
	maxChars := int(min(in.MaxChars, math.MaxInt32))
	return s.read(ctx, id, call.Run, in.Ref.URI, maxChars)
}
