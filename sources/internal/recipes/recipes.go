// Package recipes is wf.recipes: small workflows that are used like capabilities.
package recipes

import (
	"context"
	_ "embed"

	"github.com/wf/wf/core/capability"
)

var (
	//go:embed approve.json
	approve []byte
	//go:embed markdown_table.json
	markdownTable []byte
)

type source struct{ listing *capability.Listing }

// New returns the source. Each of its capabilities is a workflow document of this folder.
func New() capability.Source {
	return source{listing: &capability.Listing{Capabilities: []capability.Capability{
		{Name: "approve", Workflow: approve},
		{Name: "markdown_table", Workflow: markdownTable, Idempotent: true},
	}}}
}

func (s source) List(context.Context) (*capability.Listing, error) { return s.listing, nil }

// Call is not reached through core, which runs a capability's workflow itself.
func (source) Call(_ context.Context, call capability.Call) capability.Result {
	return capability.Failed(capability.Unsent, capability.CallFailed,
		"%s runs as a workflow, not as a call", call.Capability)
}
