package check

import (
	"fmt"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// errorType is the type of errors.<id>. Its "data" is optional.
var errorType = schema.ObjectOf(map[string]*schema.Type{
	"code":    schema.StringType,
	"message": schema.StringType,
	"data":    schema.DynType,
}, "data")

var runType = schema.ObjectOf(map[string]*schema.Type{
	"id":           schema.StringType,
	"started_at":   schema.StringType,
	"scheduled_at": schema.StringType,
})

// place is a point in a block, as the expressions there see it. It is an expr.Env.
type place struct {
	c     *checker
	block *workflow.Block
	// step is the one that diagnostics name. It is nil at the workflow's output.
	step *workflow.Step
	at   *node
	// own has the variables that the step gives to this one of its templates, such as "page".
	own []variable
}

// placeIn returns the place of one of a step's points.
func (c *checker) placeIn(s *workflow.Step, at *node) place {
	return place{c: c, block: s.Block, step: s, at: at}
}

// running returns the place at which a step's own templates are evaluated.
func (c *checker) running(s *workflow.Step) place { return c.placeIn(s, &c.flow.nodesOf(s).run) }

// placeWith returns the place of a step's template that has a point and variables of its own.
func (c *checker) placeWith(s *workflow.Step, t *expr.Template, variables []variable) place {
	p := c.placeIn(s, c.flow.points[t])
	p.own = variables
	return p
}

// endOf returns the place at which a block's output is evaluated.
func (c *checker) endOf(b *workflow.Block) place {
	return place{c: c, block: b, step: b.Owner, at: c.flow.ends[b]}
}

// Variable returns the type of a variable other than steps and errors, or nil if there is none.
// An inner step's variable hides an outer one's of the same name.
func (p place) Variable(name string) *schema.Type {
	switch name {
	case "input":
		return p.c.Input.Filled()
	case "state":
		return p.c.State.Type
	case "run":
		return runType
	}
	if v, owner := p.stepVariable(name); v != nil {
		return v.typeOf(p.c, owner)
	}
	if name == workflow.VarsVariable {
		return p.c.varsType()
	}
	return nil
}

// stepVariable returns the variable of that name which a step gives to this place, and that step. Both may be nil.
func (p place) stepVariable(name string) (*variable, *workflow.Step) {
	for _, v := range p.own {
		if v.name == name {
			return &v, p.step
		}
	}
	for owner := p.block.Owner; owner != nil; owner = owner.Block.Owner {
		for _, v := range variablesOf(owner) {
			if v.name == name {
				return &v, owner
			}
		}
	}
	return nil, nil
}

// Variables returns the names of all variables here, for hints.
func (p place) Variables() []string {
	names := []string{"input", "state", "steps", "errors", "run"}
	if p.c.Vars != nil {
		names = append(names, workflow.VarsVariable)
	}
	for _, v := range p.own {
		names = append(names, v.name)
	}
	for owner := p.block.Owner; owner != nil; owner = owner.Block.Owner {
		for _, v := range variablesOf(owner) {
			names = append(names, v.name)
		}
	}
	return names
}

// StepIDs returns the ids of all steps, for hints, or nil once too many hints have been sought.
func (p place) StepIDs() []string {
	if !p.c.hintsStepIDs() {
		return nil
	}
	return p.c.ids
}

// Known reports whether a fact holds on every path to here. It also knows that a step
// with an "if" has succeeded wherever the same condition holds again.
func (p place) Known(fact expr.Fact) bool {
	if p.c.flow.holds(p.at, fact) {
		return true
	}
	variable, id := fact.Presence()
	isAboutStep := variable == "steps" || variable == "errors"
	if isAboutStep && p.c.mayBeUnreadStep(id) {
		return true
	}
	return p.c.flow.follows(p.at, fact)
}

// mayBeUnreadStep reports whether an unknown id may be that of a step which the parser could not read.
func (c *checker) mayBeUnreadStep(id string) bool { return c.Incomplete && c.ByID[id] == nil }

// Step returns the type of steps.<id> or errors.<id>. It returns nil if there is
// no such step, and nil with the reason if the step can't be read from here.
func (p place) Step(variable, id string) (*schema.Type, string) {
	if p.c.mayBeUnreadStep(id) {
		return schema.DynType, ""
	}
	s := p.c.ByID[id]
	if s == nil {
		return nil, ""
	}
	if reason := p.whyHidden(s); reason != "" {
		return nil, reason
	}
	if s == p.step && p.own != nil && p.isBeforeOutputOf(s) {
		return nil, fmt.Sprintf("the step has not ended; read %q, which is its latest result", p.own[0].name)
	}
	if variable == "errors" {
		return errorType, ""
	}
	if p.isBeforeOutputOf(s) {
		return schema.NeverType, ""
	}
	return p.c.outputAt(s, p.at), ""
}

// whyHidden asks the owner of each block that is around s, but not around this place, whether it hides s.
func (p place) whyHidden(s *workflow.Step) string {
	for b := s.Block; !p.block.Within(b); b = b.Owner.Block {
		if b.IsUndo {
			return fmt.Sprintf("it is in the undo of %q, whose results no other step sees", b.Owner.ID)
		}
		hidesSteps := rulesOf(b.Owner).hidesSteps
		if hidesSteps == nil {
			continue
		}
		if reason := hidesSteps(b.Owner, p.block); reason != "" {
			return reason
		}
	}
	return ""
}

// isBeforeOutputOf reports whether this place is part of the step s, which has no output
// while it runs. In a loop, its own templates still see that of an earlier pass.
func (p place) isBeforeOutputOf(s *workflow.Step) bool {
	if blockOf(s, p.block) != nil {
		return true
	}
	isOwnTemplate := p.step != nil && (s == p.step || s == p.step.Owner)
	isUnfinished := isOwnTemplate && p.at != &p.c.flow.nodesOf(s).done
	return isUnfinished && !p.c.flow.loops[s.Block]
}

// blockOf returns the block of owner that is b or has b in it, or nil.
func blockOf(owner *workflow.Step, b *workflow.Block) *workflow.Block {
	for b.Owner != nil {
		if b.Owner == owner {
			return b
		}
		b = b.Owner.Block
	}
	return nil
}
