package replay

import (
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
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
	at := root.Locate(address)
	if !at.IsCall() {
		return true
	}
	output, _ := value.Decode(past.Output)
	brokenReads := at.Program.BrokenReads(at.Step, at.Program.Contracts[at.Step], output)
	return len(brokenReads) == 0 && machine.CheckOutput(output, at.Step.OutputSchema) == nil
}
