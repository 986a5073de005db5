package check

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// An undo sees the variables as they were after its step and that step's "set". Nothing follows it in the graph.

// HasUndo reports whether a step of the workflow, or of a subworkflow, has an "undo".
func (p *Program) HasUndo() bool { return slices.Contains(p.Needs, workflow.UndoFeature) }

// undoFlow links the step's undo, if it has one.
func (c *checker) undoFlow(f *stepFlow) {
	s := f.step
	if s.Undo == nil {
		return
	}
	written, present := writes(s)
	c.flow.link(&f.done, c.flowOfBlock(s.Undo.Block), written, append(present, expr.Ended(s.ID))...)
}

// checkUndoAddress refuses a step in which something else has the address of its undo.
func (c *checker) checkUndoAddress(s *workflow.Step) {
	if s.Undo == nil {
		return
	}
	blocks := slices.Clone(s.Blocks)
	for _, each := range s.Cases {
		blocks = append(blocks, each.Body)
	}
	if child := c.Children[s]; child != nil {
		blocks = append(blocks, child.Body)
	}
	if s.Kind != workflow.Foreach && slices.ContainsFunc(blocks, beginsAddressWithUndo) {
		c.report(s, diag.Problem(diag.DuplicateStep, s.Undo.Block.Path,
			`this undo and a step or branch called "undo" inside %q would both be traced as %[1]s.undo; rename that one`, s.ID))
	}
}

func beginsAddressWithUndo(b *workflow.Block) bool {
	if b.Name != "" {
		return b.Name == workflow.UndoName
	}
	return slices.ContainsFunc(b.Steps, func(s *workflow.Step) bool { return s.ID == workflow.UndoName })
}
