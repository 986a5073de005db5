package capability

import (
	"encoding/json"

	"github.com/wf/wf/core/diag"
)

// Deferred stands in for a capability's schemas, where building those of a whole
// listing would cost too much.
type Deferred struct {
	// InputFields are names of the input's fields, by which a search finds the capability.
	InputFields []string
	// Build returns the same schemas at each call. It may be called concurrently.
	Build func() Schemas
}

// Schemas are the schemas of one capability.
type Schemas struct {
	Input  json.RawMessage
	Output json.RawMessage
	// Warnings say what was left out of them.
	Warnings []diag.Diagnostic
}
