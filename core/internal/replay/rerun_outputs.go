package replay

import (
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// DropUnfitOutputs takes out of a rerun's past each output that breaks a schema where the program, which may
// differ from the earlier run's, depends on it. Its effect stays known, so the call isn't sent again unasked.
func DropUnfitOutputs(past map[string]journal.PastStep, program *check.Program) {
	for address, step := range past {
		if step.BreaksSchema && !isFit(step, program, address) {
			past[address] = journal.PastStep{HadEffect: step.HadEffect, Stored: step.Stored, Undos: step.Undos}
		}
	}
}

// isFit is true if the program makes no call at the address, since nothing then takes the output.
func isFit(past journal.PastStep, root *check.Program, address string) bool {
	program, step := callAt(root, address)
	if step == nil {
		return true
	}
	output, _ := value.Decode(past.Output)
	brokenReads := program.BrokenReads(step, program.Contracts[step], output)
	return len(brokenReads) == 0 && machine.CheckOutput(output, step.OutputSchema) == nil
}

// callAt returns the step that makes the call at an address such as each[3].child.fetch#2, with its program, or nil.
func callAt(program *check.Program, address string) (*check.Program, *workflow.Step) {
	parts := strings.Split(address, ".")
	for i := 0; i < len(parts); i++ {
		id := strings.FieldsFunc(parts[i], func(r rune) bool { return r == '[' || r == '#' })[0]
		step := program.ByID[id]
		switch {
		case step == nil, step.Parts != nil: // No expression reads the output of an agent's part.
			return nil, nil
		case program.Children[step] != nil:
			program = program.Children[step]
		case program.Contracts[step] != nil:
			return program, step
		case step.Description().Branches:
			i++ // The next part is the name of a branch.
		}
	}
	return nil, nil
}
