package check

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/internal/lazy"
)

// findCopiedUndo warns where the undo of s is that of another step, whose output it still reads.
func (c *checker) findCopiedUndo(s *workflow.Step) {
	read := s.Undo.Reads["steps"]
	if slices.Contains(read, s.ID) || slices.Contains(read, expr.AnyMember) {
		return
	}
	calls := c.undoCalls(s)
	for _, id := range read {
		other := c.ByID[id]
		if other == nil || other.Undo == nil || isInside(other, s) {
			continue
		}
		differs := func(call *workflow.Step) bool { return c.undoCallLike(other, call) == nil }
		if len(calls) > 0 && !slices.ContainsFunc(calls, differs) {
			c.report(s, diag.Warning(diag.UndoneTwice, s.Undo.Block.Path,
				`this undo is the same as that of %q and reads steps.%[1]s, so a failure takes %[1]q back twice and %[2]q never; `+
					`read steps.%[2]s here`, id, s.ID))
			return
		}
	}
}

// findUndoByHand warns if a step on an error's route makes a call that an undo makes too.
func (c *checker) findUndoByHand(call *workflow.Step, failurePaths []failurePath) {
	for _, id := range call.Input.StepsRead() {
		s := c.ByID[id]
		if s == nil || s.Undo == nil || isUndoReplaced(s, call) {
			continue
		}
		twin := c.undoCallLike(s, call)
		// Two conditions may exclude each other.
		if twin == nil || (twin.If != nil && call.If != nil) {
			continue
		}
		for _, after := range failurePaths {
			if slices.Contains(after.undone, s) && after.reached[&c.flow.nodesOf(call).run] {
				c.reportOnce(undoneKey(call, s), call, diag.Warning(diag.UndoneTwice, call.Path,
					`when %q fails, the undo of %q has already made this call, so %[2]q is taken back twice; `+
						`remove this step, or that undo`, after.block.ID, id))
			}
		}
		if failing := c.failureAfterHandler(call, s); failing != nil {
			c.reportOnce(undoneKey(call, s), call, diag.Warning(diag.UndoneTwice, call.Path,
				`when %q fails after this step, the undo of %q makes the same call, so %[2]q is taken back twice; `+
					`remove this step, or that undo`, failing.ID, id))
		}
	}
}

// failureAfterHandler returns a step after the handler whose failure undoes s. It returns nil
// if there is none, or if the handler also runs where nothing has failed.
func (c *checker) failureAfterHandler(handler, s *workflow.Step) *workflow.Step {
	if c.flow.nodesOf(s).done.reach(edge.isSuccess)[&c.flow.nodesOf(handler).run] {
		return nil
	}
	later := c.flow.nodesOf(handler).done.reach(func(edge) bool { return true })
	for _, failing := range c.Steps {
		mayFail := failing.Description().AlwaysFails || c.isCall(failing)
		if mayFail && later[&c.flow.nodesOf(failing).run] && !isInUndo(failing) && failureUndoes(failing, s) {
			return failing
		}
	}
	return nil
}

// failureUndoes reports whether s is inside whatever catches the error of the failing step.
func failureUndoes(failing, s *workflow.Step) bool {
	for catcher := failing; catcher != nil; catcher = catcher.Block.Owner {
		if catcher.Target(workflow.Error, false) != "" || catcher.KeepGoing {
			return isInside(s, catcher)
		}
	}
	return true
}

// isUndoReplaced reports whether s is in a block that has an undo of its own, and may have succeeded before the later step.
func isUndoReplaced(s, later *workflow.Step) bool {
	for owner := s.Block.Owner; owner != nil && !isInside(later, owner); owner = owner.Block.Owner {
		if owner.Undo != nil {
			return true
		}
	}
	return false
}

// undoCalls returns the calls and subworkflows in the undo of s.
func (c *checker) undoCalls(s *workflow.Step) []*workflow.Step {
	undo := s.Undo.Block.Steps
	steps := slices.Concat(undo, undo[0].Inner)
	return slices.DeleteFunc(steps, func(step *workflow.Step) bool { return !c.isCall(step) })
}

// undoCallLike returns the call in the undo of s that the given call repeats, or nil.
func (c *checker) undoCallLike(s, call *workflow.Step) *workflow.Step {
	for _, own := range c.undoCalls(s) {
		hasSameTarget := own.Kind == call.Kind && own.Capability == call.Capability && own.Workflow == call.Workflow
		if hasSameTarget && slices.Contains(own.Input.StepsRead(), s.ID) && repeatsInput(call.Input, own.Input) {
			return own
		}
	}
	return nil
}

// repeatsInput reports whether an input has all that the original has. Constants count, since
// one capability may do many things, as an HTTP request does.
func repeatsInput(input, original *expr.Template) bool {
	if original.Fields == nil {
		return unguarded(input) == unguarded(original)
	}
	for name, field := range original.Fields {
		if given := input.Fields[name]; given == nil || !repeatsInput(given, field) {
			return false
		}
	}
	return true
}

// optionalRead matches what steps.?a.b.orValue(c) has more than steps.a.b.
var optionalRead = lazy.Regexp(`\?|\.orValue\([^()]*\)|\s`)

// unguarded returns a template's text as it would be if all that it reads were surely there.
func unguarded(t *expr.Template) string {
	return optionalRead().ReplaceAllString(string(value.Encode(t.Source)), "")
}
