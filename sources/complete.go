package sources

import (
	"slices"
	"sync"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// completer builds the deferred schemas of a source's listing, for Catalog.Listing.
// It keeps its last result, so that an unchanged listing gives the same pointer.
type completer struct {
	mu    sync.Mutex
	index *capability.Listing
	whole *capability.Listing
}

// complete returns a listing without deferred schemas. It returns nil for nil.
func (c *completer) complete(index *capability.Listing) *capability.Listing {
	if index == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index != index {
		c.whole = withAllSchemas(index)
		c.index = index
	}
	return c.whole
}

func withAllSchemas(index *capability.Listing) *capability.Listing {
	isDeferred := func(c capability.Capability) bool { return c.Deferred != nil }
	if !slices.ContainsFunc(index.Capabilities, isDeferred) {
		return index
	}
	whole := *index
	whole.Capabilities = slices.Clone(index.Capabilities)
	whole.Diagnostics = slices.Clone(index.Diagnostics)
	for i := range whole.Capabilities {
		c := &whole.Capabilities[i]
		if c.Deferred == nil {
			continue
		}
		schemas := c.Deferred.Build()
		c.InputSchema = schemas.Input
		c.OutputSchema = schemas.Output
		c.Deferred = nil
		whole.Diagnostics = diag.AppendNew(whole.Diagnostics, schemas.Warnings...)
	}
	return &whole
}
