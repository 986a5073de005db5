package check

import (
	"fmt"
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

var (
	errorType = schema.ObjectOf(map[string]*schema.Type{"code": schema.StringType, "message": schema.StringType, "data": schema.DynType}, "data")
	runType   = schema.ObjectOf(map[string]*schema.Type{"id": schema.StringType, "started_at": schema.StringType, "scheduled_at": schema.StringType})
)

// place is a point in a block, as the expressions there see it. It is an expr.Env.
type place struct {
	c     *checker
	block *workflow.Block
	// step is whom diagnostics name.
	step *workflow.Step
	at   *node
}

func (c *checker) placeIn(s *workflow.Step, at *node) place { return place{c, s.Block, s, at} }
func (c *checker) running(s *workflow.Step) place           { return c.placeIn(s, &c.flow.steps[s.Order].run) }
func (c *checker) endOf(b *workflow.Block) place            { return place{c, b, b.Owner, c.flow.ends[b]} }

func (p place) Variable(name string) *schema.Type {
	switch name {
	case "input":
		return p.c.Input.Filled()
	case "state":
		return p.c.State.Type
	case "run":
		return runType
	}
	for owner := p.block.Owner; owner != nil; owner = owner.Block.Owner {
		if owner.Kind == workflow.Foreach && name == owner.As {
			return p.c.itemType(owner)
		}
		if owner.Kind == workflow.Foreach && name == "index" {
			return schema.IntType
		}
	}
	return nil
}

func (p place) Variables() []string {
	names := []string{"input", "state", "steps", "errors", "run"}
	for owner := p.block.Owner; owner != nil; owner = owner.Block.Owner {
		if owner.Kind == workflow.Foreach {
			names = append(names, owner.As, "index")
		}
	}
	return names
}

func (p place) StepIDs() []string {
	if p.c.unknownSteps > maxSoughtSteps {
		return nil
	}
	return p.c.ids
}

// Known also knows that a step with an "if" has succeeded wherever the same condition holds again.
func (p place) Known(fact expr.Fact) bool {
	f := p.c.flow
	if f.holds(p.at, fact) {
		return true
	}
	if variable, id := fact.Presence(); p.c.Incomplete && p.c.ByID[id] == nil && (variable == "steps" || variable == "errors") {
		return true
	}
	needed := f.suffice[fact]
	return needed != nil && !slices.ContainsFunc(needed, func(need expr.Fact) bool { return !f.holds(p.at, need) })
}

func (p place) Step(variable, id string) (*schema.Type, string) {
	s := p.c.ByID[id]
	if s == nil && p.c.Incomplete {
		return schema.DynType, ""
	}
	if s == nil {
		return nil, ""
	}
	for b := s.Block; !p.block.Within(b); b = b.Owner.Block {
		if b.Owner.Kind == workflow.Foreach {
			return nil, fmt.Sprintf("it runs once for each item of %q, whose output steps.%[1]s lists the results", b.Owner.ID)
		}
		if b.Owner.Kind == workflow.Parallel && blockOf(b.Owner, p.block) != nil {
			return nil, fmt.Sprintf("it is in another branch of %q, which runs at the same time", b.Owner.ID)
		}
	}
	if variable == "errors" {
		return errorType, ""
	}
	// A step has no output while it runs, but for that of an earlier pass.
	if blockOf(s, p.block) != nil || s == p.step && p.at != &p.c.flow.steps[s.Order].done && !p.c.flow.loops[s.Block] {
		return schema.NeverType, ""
	}
	return p.c.output(s), ""
}

// blockOf returns the block of owner that is b or has b in it, or nil.
func blockOf(owner *workflow.Step, b *workflow.Block) *workflow.Block {
	for ; b.Owner != nil; b = b.Owner.Block {
		if b.Owner == owner {
			return b
		}
	}
	return nil
}
