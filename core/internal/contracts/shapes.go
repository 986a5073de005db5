package contracts

import (
	"context"
	"encoding/hex"
	"maps"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Many capabilities have no schema for their output, or for a part of it. wf learns
// the shape of such outputs from the calls that it makes. A shape shows an author
// what to expect and gives warnings, but never refuses a workflow or an output.

const (
	// A process learns from the first eagerCalls of a capability, and then from one in sampleEvery.
	eagerCalls  = 50
	sampleEvery = 50
	// maxLearnedBytes is the largest output that is learned from.
	maxLearnedBytes = 1 << 20
	// maxShapeBytes is the largest shape that is kept.
	maxShapeBytes = 32 << 10
)

// learner counts this process's calls of one contract. Its lock also keeps two
// calls from overwriting what the other has added to the shape.
type learner struct {
	mu    sync.Mutex
	calls int
}

// countCall reports whether to learn from this call. The caller holds the lock.
func (l *learner) countCall() bool {
	l.calls++
	return l.calls <= eagerCalls || l.calls%sampleEvery == 0
}

// hasOpenPart reports whether an output, or one of its own fields, may be anything.
func hasOpenPart(output *schema.Type) bool {
	for _, field := range output.Props {
		if field.Kind == schema.Dyn {
			return true
		}
	}
	return output.Kind == schema.Dyn
}

// openPart returns the part of an output that its schema says nothing of.
func (c *Contract) openPart(output any) any {
	if c.Output.Type.Kind == schema.Dyn {
		return output
	}
	object, _ := output.(map[string]any)
	part := maps.Clone(object)
	maps.DeleteFunc(part, func(name string, _ any) bool {
		field := c.Output.Type.Props[name]
		return field == nil || field.Kind != schema.Dyn
	})
	return part
}

// shapeKey changes with the contract, so that a changed tool is learned anew.
func (c *Contract) shapeKey() string {
	hash := c.hash()
	return "shape/" + c.Source + "/" + hex.EncodeToString(hash[:16])
}

// storedShape returns nil if nothing has been learned. A shape that can't be read counts as that too.
func (l *Library) storedShape(ctx context.Context, c *Contract) map[string]any {
	data, _ := l.Shapes.Get(ctx, c.shapeKey())
	decoded, _ := value.Decode(data)
	shape, _ := decoded.(map[string]any)
	return shape
}

// Observe learns the shape of an output, where the capability's schema leaves it open.
// It writes to the store only if the shape has changed.
func (l *Library) Observe(ctx context.Context, item *Item, form string, output []byte) error {
	c := item.Contract(form)
	if !c.learnable || len(output) > maxLearnedBytes {
		return nil
	}
	c.learner.mu.Lock()
	defer c.learner.mu.Unlock()
	if !c.learner.countCall() {
		return nil
	}
	decoded, err := value.Decode(output)
	if err != nil {
		return nil // The call itself fails on such an output, and reports it.
	}
	old := l.storedShape(ctx, c)
	shape := schema.Learn(old, c.openPart(decoded))
	data := value.Encode(shape)
	if value.Equal(old, shape) || len(data) > maxShapeBytes {
		return nil
	}
	return l.Shapes.Put(ctx, c.shapeKey(), data)
}

// Seen returns a contract's output type with what has been learned of it, or nil if nothing has.
func (l *Library) Seen(ctx context.Context, c *Contract) *schema.Type {
	if !c.learnable || c.isRecipe() {
		return nil
	}
	shape := l.storedShape(ctx, c)
	if shape == nil {
		return nil
	}
	// If only some fields are open, a shape without fields adds nothing to the schema.
	fields, _ := shape["properties"].(map[string]any)
	if len(fields) == 0 && c.Output.Type.Kind != schema.Dyn {
		return nil
	}
	return schema.Overlay(c.Output.Type, schema.Learned(shape).Type)
}

// learnedCatalog is the catalog of a draft, with the outputs as they have been seen.
type learnedCatalog struct {
	*draftCatalog
	seen map[workflow.Ref]*schema.Type
}

// Capability implements check.Catalog.
func (c learnedCatalog) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	contract, miss := c.draftCatalog.Capability(ref)
	if contract == nil || c.seen[contract.Ref] == nil {
		return contract, miss
	}
	// The contract and its schema are shared, so both are copied.
	output := *contract.Output
	output.Type = c.seen[contract.Ref]
	learned := *contract
	learned.Output = &output
	return &learned, nil
}

// WarnByShapes adds to a draft what the check finds if the outputs are as they have
// been seen. Those are only warnings, since no source has promised these shapes.
func (l *Library) WarnByShapes(ctx context.Context, d *Draft) error {
	seen := map[workflow.Ref]*schema.Type{}
	for ref, contract := range d.used {
		if t := l.Seen(ctx, contract); t != nil {
			seen[ref] = t
		}
	}
	if len(seen) == 0 {
		return nil
	}
	finder, err := l.Finder(ctx)
	if err != nil {
		return err
	}

	type finding struct{ code, path string }
	reported := map[finding]bool{}
	for _, known := range d.Diagnostics {
		reported[finding{code: known.Code, path: known.Path}] = true
	}
	_, found := check.Check(d.Workflow, nil, learnedCatalog{draftCatalog: newDraftCatalog(finder), seen: seen})
	for _, warning := range found {
		if reported[finding{code: warning.Code, path: warning.Path}] {
			continue
		}
		warning.Severity = diag.SeverityWarning
		warning.Message = "going by the outputs seen so far: " + warning.Message
		d.Diagnostics = append(d.Diagnostics, warning)
	}
	return nil
}
