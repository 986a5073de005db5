package check

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// failurePath is what follows a block whose failure is routed, and whose steps are undone first.
type failurePath struct {
	block *workflow.Step
	// undone lists the steps inside it that may have been undone, and whose outputs stay.
	undone []*workflow.Step
	// reached has the points that a run may come to after the failure, and normal those after success.
	reached, normal map[*node]bool
}

// findFailurePaths returns one for each block that routes a failure and has something to undo.
func (c *checker) findFailurePaths() []failurePath {
	var all []failurePath
	for _, block := range c.Steps {
		after := failurePath{block: block}
		// A path that learns one of these facts is not that of the failure.
		success := []expr.Fact{expr.Present("steps", block.ID), expr.Absent("errors", block.ID)}
		for _, inner := range block.Inner {
			if endsBlock(inner, block) {
				success = append(success, expr.Present("steps", inner.ID))
			} else if inner.Undo != nil {
				after.undone = append(after.undone, inner)
			}
		}
		if after.undone == nil || c.flow.failures[block] == nil {
			continue
		}
		after.reached = c.reachedAfterFailure(block, success)
		after.normal = c.flow.nodesOf(block).done.reach(edge.isSuccess)
		all = append(all, after)
	}
	return all
}

// reachedAfterFailure follows a block's routed failures until it runs again, or a fact of success is learned.
func (c *checker) reachedAfterFailure(block *workflow.Step, success []expr.Fact) map[*node]bool {
	start := &node{edges: c.flow.failures[block]}
	return start.reach(func(e edge) bool {
		learnsSuccess := slices.ContainsFunc(success, func(fact expr.Fact) bool { return c.flow.learns(e, fact) })
		return !learnsSuccess && !slices.Contains(e.forgets, expr.Present("errors", block.ID))
	})
}

// endsBlock reports whether nothing runs after s, or beside it, in a block that it is inside.
func endsBlock(s, block *workflow.Step) bool {
	for ; s != block; s = s.Block.Owner {
		if s.Following() != nil || len(s.Routes) > 0 || s.Block.Owner.Concurrent() {
			return false
		}
	}
	return true
}

// findUndoneReads warns where a step decides or acts on an output that has been undone. A handler may name one.
func (c *checker) findUndoneReads(s *workflow.Step, after failurePath) {
	points := c.flow.nodesOf(s)
	if !after.reached[&points.run] || mayKnowOfFailure(s, after.block) {
		return
	}
	c.warnOfUndone(s, s.If, after, testedSteps)
	for _, each := range s.Cases {
		if after.reached[c.flow.points[each.When]] {
			c.warnOfUndone(s, each.When, after, testedSteps)
		}
	}
	if !c.hasEffect(s) {
		return
	}
	c.warnOfUndone(s, s.Input, after, testedSteps)
	if after.normal[&points.run] {
		c.warnOfUndone(s, s.Input, after, (*expr.Template).StepsRead)
	}
}

// warnOfUndone reports the undone steps among those that a template uses. The template may be nil.
func (c *checker) warnOfUndone(s *workflow.Step, t *expr.Template, after failurePath, uses func(*expr.Template) []string) {
	if t == nil || asksAbout(t, after.block) {
		return
	}
	for _, id := range uses(t) {
		if undone := c.ByID[id]; slices.Contains(after.undone, undone) {
			c.reportOnce(undoneKey(s, undone), s, diag.Warning(diag.UndoneOutput, t.Path,
				`when %q fails, %q is undone, but steps.%[2]s stays and has(steps.%[2]s) is true, so %[3]q builds on what was taken back; `+
					`test has(steps.%[1]s) to see whether it still stands, or add has(errors.%[1]s) to the "if" if this is meant`,
				after.block.ID, id, s.ID))
		}
	}
}

// mayKnowOfFailure reports whether s runs under a condition that asks how the block ended, or
// reads the state, where a workflow may keep that.
func mayKnowOfFailure(s, block *workflow.Step) bool {
	for ; s != nil && !isInside(block, s); s = s.Block.Owner {
		conditions := []*expr.Template{s.If}
		for _, each := range s.Cases {
			conditions = append(conditions, each.When)
		}
		for _, t := range conditions {
			if t != nil && (asksAbout(t, block) || len(t.MembersNamed("state")) > 0) {
				return true
			}
		}
	}
	return false
}

// asksAbout reports whether a template names a step's output or error.
func asksAbout(t *expr.Template, s *workflow.Step) bool {
	return slices.Contains(t.MembersNamed("steps"), s.ID) || slices.Contains(t.MembersNamed("errors"), s.ID)
}

// testedSteps returns the ids of the steps whose outputs a template tests with has.
func testedSteps(root *expr.Template) []string {
	var ids []string
	root.Walk(func(t *expr.Template) {
		for _, part := range t.Parts {
			for _, match := range stepMention().FindAllStringSubmatch(part.Text, -1) {
				if part.Expr != nil && match[1] != "" && match[2] == "steps" {
					ids = append(ids, match[4])
				}
			}
		}
	})
	return ids
}
