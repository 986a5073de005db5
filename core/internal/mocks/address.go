package mocks

import (
	"iter"
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/workflow"
)

// stepsOn yields the steps that an address leads through, from the outermost on, each with its program.
// It passes over names that it doesn't know, such as "page".
func stepsOn(root *check.Program, address string) iter.Seq2[*check.Program, *workflow.Step] {
	return func(yield func(*check.Program, *workflow.Step) bool) {
		program := root
		var outer *workflow.Step
		names := strings.Split(machine.StepOf(address), ".")
		for _, name := range names {
			isUndo := outer != nil && outer.Undo != nil && name == workflow.UndoName
			switch {
			case isUndo:
				name = outer.ID + "." + name
			case outer == nil:
			case outer.Kind == workflow.Parallel:
				outer = nil // The name is that of a branch.
				continue
			case outer.Kind == workflow.Agent && (name == "turn" || name == "tool" || name == "approve"):
				continue
			default:
				program = innerProgram(program, outer, name)
			}
			step := program.ByID[name]
			if step == nil {
				continue
			}
			if !yield(program, step) {
				return
			}
			outer = step
		}
	}
}

// innerProgram returns the subworkflow of a step, or of one of its tools, that has a step with the id. Else it returns the step's own.
func innerProgram(program *check.Program, outer *workflow.Step, id string) *check.Program {
	for _, caller := range append([]*workflow.Step{outer}, outer.Parts...) {
		if child := program.Children[caller]; child != nil && child.ByID[id] != nil {
			return child
		}
	}
	return program
}

// programAt returns the innermost workflow on an address, since a subworkflow may use the same ids as its parent.
func programAt(root *check.Program, address string) *check.Program {
	innermost := root
	for program := range stepsOn(root, address) {
		innermost = program
	}
	return innermost
}

// Unreached returns the ids of the workflow's own steps that a rehearsal has not begun, in the order of the document.
func Unreached(root *check.Program, result replay.Rehearsed) []string {
	addresses := map[string]bool{}
	for _, item := range result.Trace {
		addresses[machine.StepOf(item.Step)] = true
	}
	for _, open := range result.Interrupts {
		addresses[open.Step] = true
	}
	isReached := map[*workflow.Step]bool{}
	for address := range addresses {
		for _, step := range stepsOn(root, address) {
			isReached[step] = true
		}
	}
	var unreached []string
	for _, step := range root.Steps {
		if !isReached[step] {
			unreached = append(unreached, step.ID)
		}
	}
	return unreached
}
