// Package capability is the port through which wf reaches what does the work.
// A Go program adds its own capabilities by implementing Source.
package capability

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core/diag"
)

// Source provides capabilities. Its methods are called concurrently. A source
// that holds processes or connections also implements io.Closer.
type Source interface {
	// List returns what the source offers now, and connects if it must. It is
	// called before every run, so it returns the same pointer, cheaply, for as
	// long as nothing has changed. Nobody modifies a returned Listing.
	List(ctx context.Context) (*Listing, error)
	// Call sends one call, at most once. It returns soon after ctx ends.
	Call(ctx context.Context, call Call) Result
}

// Listing is a source's catalog at one moment.
type Listing struct {
	Capabilities []Capability `json:"capabilities"`
	Resources    []Resource   `json:"resources,omitempty"`
	Prompts      []Prompt     `json:"prompts,omitempty"`
	// ErrorDataSchema describes the Data of a Failure, where that has one shape for all capabilities.
	// With it, the check warns of a read that doesn't fit, and of an error code that is not one of wf's own.
	ErrorDataSchema json.RawMessage `json:"error_data_schema,omitempty"`
	// Diagnostics say what was left out, and why.
	Diagnostics []diag.Diagnostic `json:"diagnostics,omitempty"`
}

// Capability is the contract of one thing that a source can do.
type Capability struct {
	// Name is unique within the source.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// The schemas may be of any JSON Schema draft; wf normalises them. An
	// absent schema allows anything.
	InputSchema  json.RawMessage `json:"input_schema,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	// Deferred, when set, gives the schemas in place of those two fields.
	Deferred *Deferred `json:"-"`
	// Outcomes defaults to "ok" alone. It never lists "error".
	Outcomes []string `json:"outcomes,omitempty"`
	// Idempotent says that sending a call twice does no harm.
	Idempotent bool `json:"idempotent,omitempty"`
	// Local says that a call is quick and touches nothing outside this process,
	// so no intent is committed before it.
	Local bool `json:"local,omitempty"`
	// Lenient says that OutputSchema may be wrong, as a vendor's document often is. An output that breaks
	// it then fails a step only where the workflow reads it, and otherwise gets warnings.
	Lenient bool `json:"lenient,omitempty"`
	// Unsupported, when set, says why every call fails, as in "it needs MCP tasks". The check warns of a step that uses it.
	Unsupported string `json:"unsupported,omitempty"`
	// Form names the shape that OutputSchema describes, for a source that can
	// present a result in several. An artifact keeps the form it was saved with.
	Form string `json:"form,omitempty"`
	// OtherForms holds the output schema of each other form that a Call may ask for.
	OtherForms map[string]json.RawMessage `json:"other_forms,omitempty"`
	// Workflow, when set, is a workflow document that runs in place of a call.
	// Its schemas are the capability's.
	Workflow json.RawMessage `json:"workflow,omitempty"`
}

// Resource is something that can be read by URI, or a template of such URIs.
type Resource struct {
	URI         string `json:"uri,omitempty"`
	URITemplate string `json:"uri_template,omitempty"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	MIMEType    string `json:"mime_type,omitempty"`
}

// Prompt is a prompt that a source offers.
type Prompt struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Arguments   []PromptArgument `json:"arguments,omitempty"`
}

// PromptArgument is one argument of a Prompt.
type PromptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
}
