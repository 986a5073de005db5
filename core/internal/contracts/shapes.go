package contracts

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

const (
	// A process learns from the first calls of a capability, and then from one in many.
	eagerCalls, sampleEvery = 50, 50
	maxLearnedBytes         = 1 << 20
	maxShapeBytes           = 32 << 10
)

// learner is what this process knows of the outputs of one contract.
type learner struct {
	mu    sync.Mutex
	calls int
}

// untyped returns the part of an output that its schema says nothing of, or nil.
func (c *Contract) untyped(output any) any {
	if c.Output.Type.Kind == schema.Dyn {
		return output
	}
	object, _ := output.(map[string]any)
	part := maps.Clone(object)
	maps.DeleteFunc(part, func(name string, _ any) bool {
		prop := c.Output.Type.Props[name]
		return prop == nil || prop.Kind != schema.Dyn
	})
	return part
}

func learnable(c *check.Contract) bool {
	isDyn := func(t *schema.Type) bool { return t.Kind == schema.Dyn }
	return !c.Local && (isDyn(c.Output.Type) || slices.ContainsFunc(slices.Collect(maps.Values(c.Output.Type.Props)), isDyn))
}

// shapeKey changes with the contract, so that a changed tool is learned anew.
func (c *Contract) shapeKey() string {
	hash := c.hash()
	return "shape/" + c.Source + "/" + hex.EncodeToString(hash[:16])
}

func (l *Library) shape(ctx context.Context, c *Contract) map[string]any {
	data, _ := l.Shapes.Get(ctx, c.shapeKey()) // What can't be read is only not known.
	decoded, _ := value.Decode(data)
	shape, _ := decoded.(map[string]any)
	return shape
}

// Observe learns the shape of an output, where the capability's schema leaves it open.
func (l *Library) Observe(ctx context.Context, item *Item, form string, output []byte) error {
	c := item.Contract(form)
	if !c.learnable || len(output) > maxLearnedBytes {
		return nil
	}
	c.learner.mu.Lock()
	defer c.learner.mu.Unlock()
	if c.learner.calls++; c.learner.calls > eagerCalls && c.learner.calls%sampleEvery != 0 {
		return nil
	}
	decoded, err := value.Decode(output)
	if err != nil {
		return nil // The call fails on it, which says so.
	}
	old := l.shape(ctx, c)
	shape := schema.Learn(old, c.untyped(decoded))
	if data := value.Encode(shape); !value.Equal(old, shape) && len(data) <= maxShapeBytes {
		return l.Shapes.Put(ctx, c.shapeKey(), data)
	}
	return nil
}

// Seen returns a contract's output type with what has been learned of it, or nil if nothing has.
func (l *Library) Seen(ctx context.Context, c *Contract) *schema.Type {
	if !c.learnable || c.workflow != nil {
		return nil
	}
	shape := l.shape(ctx, c)
	if props, _ := shape["properties"].(map[string]any); shape == nil || len(props) == 0 && c.Output.Type.Kind != schema.Dyn {
		return nil
	}
	return schema.Overlay(c.Output.Type, schema.Learned(shape).Type)
}

// learned is the catalog of a draft, with the outputs as they have been seen.
type learned struct {
	*authoring
	seen map[workflow.Ref]*schema.Type
}

func (l learned) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	contract, miss := l.authoring.Capability(ref)
	if contract == nil || l.seen[contract.Ref] == nil {
		return contract, miss
	}
	changed, output := *contract, *contract.Output
	output.Type, changed.Output = l.seen[contract.Ref], &output
	return &changed, nil
}

// WarnByShapes adds what the check finds if the outputs are as they have been
// seen. Those are warnings only, since no source has promised that.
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
	reported := map[[2]string]bool{}
	for _, known := range d.Diagnostics {
		reported[[2]string{known.Code, known.Path}] = true
	}
	_, found := check.Check(d.Workflow, nil, learned{finder.authoring(), seen})
	for _, warning := range found {
		if !reported[[2]string{warning.Code, warning.Path}] {
			warning.Severity, warning.Message = diag.SeverityWarning, fmt.Sprint("going by the outputs seen so far: ", warning.Message)
			d.Diagnostics = append(d.Diagnostics, warning)
		}
	}
	return nil
}
