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

// findUndoMistakes warns of what is taken back twice (undo_twice.go), or is used once it has been (undo_reads.go).
func (c *checker) findUndoMistakes() {
	if !c.HasUndo() || diag.HasErrors(c.diagnostics) {
		return
	}
	failurePaths := c.findFailurePaths()
	for _, s := range c.Steps {
		if isInUndo(s) {
			continue
		}
		if s.Undo != nil {
			c.findCopiedUndo(s)
		}
		if c.hasEffect(s) {
			c.findUndoByHand(s, failurePaths)
		}
		for _, after := range failurePaths {
			c.findUndoneReads(s, after)
		}
	}
}

// undoneKey lets a step have one warning for each undone step that it reads.
func undoneKey(reader, undone *workflow.Step) string { return "undone " + reader.ID + " " + undone.ID }

// isCall reports whether a step sends an input to a capability or a workflow.
func (c *checker) isCall(s *workflow.Step) bool {
	return s.Input != nil && (c.Contracts[s] != nil || c.Children[s] != nil)
}

// hasEffect reports whether a step makes a call that isn't idempotent, itself or in a workflow that it runs.
func (c *checker) hasEffect(s *workflow.Step) bool {
	return c.isCall(s) && c.stepHasEffect(s, map[*Program]bool{})
}

func (p *Program) stepHasEffect(s *workflow.Step, seen map[*Program]bool) bool {
	child := p.Children[s]
	if child == nil {
		contract := p.Contracts[s]
		return contract != nil && (!contract.IsIdempotentIn(s) || contract.WritesStore())
	}
	if seen[child] {
		return false
	}
	seen[child] = true
	return slices.ContainsFunc(child.Steps, func(inner *workflow.Step) bool { return child.stepHasEffect(inner, seen) })
}

func isInside(s, owner *workflow.Step) bool { return blockOf(owner, s.Block) != nil }

func isInUndo(s *workflow.Step) bool {
	for b := s.Block; b.Owner != nil; b = b.Owner.Block {
		if b.IsUndo {
			return true
		}
	}
	return false
}
