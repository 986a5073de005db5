package contracts

import (
	"context"
	"crypto/sha256"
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
// A capability whose input has an address has a shape for each endpoint: see check.Contract.Endpoint.

const (
	// A process learns from the first eagerCalls of an endpoint, and then from one in sampleEvery.
	eagerCalls  = 50
	sampleEvery = 50
	// maxCounted is the most endpoints of one contract whose calls are counted. With more, the counts start again.
	maxCounted = 1000
	// maxLearnedBytes is the largest output that is learned from.
	maxLearnedBytes = 1 << 20
	// maxShapeBytes is the largest shape that is kept.
	maxShapeBytes = 32 << 10
)

// learner counts this process's calls of one contract, by endpoint. Its lock also keeps two
// calls from overwriting what the other has added to the shape.
type learner struct {
	mu    sync.Mutex
	calls map[string]int
}

// countCall reports whether to learn from this call. The caller holds the lock.
func (l *learner) countCall(endpoint string) bool {
	if l.calls == nil || len(l.calls) > maxCounted {
		l.calls = map[string]int{}
	}
	l.calls[endpoint]++
	calls := l.calls[endpoint]
	return calls <= eagerCalls || calls%sampleEvery == 0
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
// The endpoint is hashed, because an address may hold a secret.
func (c *Contract) shapeKey(endpoint string) string {
	hash := c.hash()
	if endpoint != "" {
		hash = sha256.Sum256(append(hash[:], endpoint...))
	}
	return "shape/" + c.Source + "/" + hex.EncodeToString(hash[:16])
}

// storedShape returns nil if nothing has been learned. A shape that can't be read counts as that too.
func (l *Library) storedShape(ctx context.Context, c *Contract, endpoint string) map[string]any {
	data, _ := l.Shapes.Get(ctx, c.shapeKey(endpoint))
	decoded, _ := value.Decode(data)
	shape, _ := decoded.(map[string]any)
	return shape
}

// Observe learns the shape of an output, where the capability's schema leaves it open.
// The input is the call's, as it was written. Observe writes to the store only if the shape has changed.
func (l *Library) Observe(ctx context.Context, c *Contract, input any, output []byte) error {
	if !c.learnable || c.Downloads(input) || len(output) > maxLearnedBytes {
		return nil
	}
	endpoint, isKnown := c.Endpoint(input)
	if !isKnown {
		return nil
	}
	c.learner.mu.Lock()
	defer c.learner.mu.Unlock()
	if !c.learner.countCall(endpoint) {
		return nil
	}
	decoded, err := value.Decode(output)
	if err != nil {
		return nil // The call itself fails on such an output, and reports it.
	}
	old := l.storedShape(ctx, c, endpoint)
	shape := schema.Learn(old, c.openPart(decoded))
	data := value.Encode(shape)
	if value.Equal(old, shape) || len(data) > maxShapeBytes {
		return nil
	}
	return l.Shapes.Put(ctx, c.shapeKey(endpoint), data)
}

// Seen returns a contract's output type with what has been learned of it, or nil if nothing has.
// It is nil for a capability that takes an address.
func (l *Library) Seen(ctx context.Context, c *Contract) *schema.Type { return l.seenAt(ctx, c, "") }

// seenAt is Seen for one endpoint.
func (l *Library) seenAt(ctx context.Context, c *Contract, endpoint string) *schema.Type {
	if !c.learnable || c.isRecipe() {
		return nil
	}
	shape := l.storedShape(ctx, c, endpoint)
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

// learnedCatalog is the catalog of a draft, with the outputs as they have been seen. It is a check.Observer.
type learnedCatalog struct {
	*draftCatalog
	seen map[*workflow.Step]*schema.Type
}

// SeenOutput implements check.Observer.
func (c learnedCatalog) SeenOutput(s *workflow.Step) *schema.Type { return c.seen[s] }

// seenOutputs returns the output that has been seen of each step's call, for the steps that have one.
func (l *Library) seenOutputs(ctx context.Context, d *Draft) map[*workflow.Step]*schema.Type {
	type target struct {
		contract *Contract
		endpoint string
	}
	stepsByTarget := map[target][]*workflow.Step{}
	for step, contract := range d.Contracts {
		if step.Kind == workflow.Start {
			continue
		}
		if endpoint, isKnown := contract.Endpoint(step.Input.Source); isKnown {
			key := target{contract: d.used[contract.Ref], endpoint: endpoint}
			stepsByTarget[key] = append(stepsByTarget[key], step)
		}
	}
	seen := map[*workflow.Step]*schema.Type{}
	for key, steps := range stepsByTarget {
		if output := l.seenAt(ctx, key.contract, key.endpoint); output != nil {
			for _, step := range steps {
				seen[step] = output
			}
		}
	}
	return seen
}

// WarnByShapes adds to a draft what the check finds if the outputs are as they have
// been seen. Those are only warnings, since no source has promised these shapes.
func (l *Library) WarnByShapes(ctx context.Context, d *Draft) error {
	seen := l.seenOutputs(ctx, d)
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
