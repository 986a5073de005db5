package replay

import (
	"strings"

	"github.com/wf/wf/core/internal/journal"
)

func (h *history) StepUndone(address string, isComplete bool) {
	h.undone[address] = isComplete
}

// dropUndone takes out of a rerun's past the result of each step that the run has begun to undo, and of the steps inside it.
// Where the undo was completed the effect is gone too, so the rerun makes the call again without asking.
func (h *history) dropUndone(past, ofEarlierRuns map[string]journal.PastStep) {
	for address := range h.byAddress {
		step, isKnown := past[address]
		isComplete, isUndone := h.undoAround(address)
		if !isKnown || !isUndone {
			continue
		}
		earlier := ofEarlierRuns[address]
		_, wasMadeAnew := h.done[address]
		// A call that was confirmed to be sent a second time has had two effects, and one undo.
		wasRepeated := wasMadeAnew && earlier.HadEffect
		past[address] = journal.PastStep{
			HadEffect: step.HadEffect && (!isComplete || wasRepeated),
			Stored:    step.Stored,
			Undos:     earlier.Undos + 1,
		}
	}
}

// undoAround finds the undo of the step at an address, or of a step around it.
func (h *history) undoAround(address string) (isComplete, isUndone bool) {
	for {
		if isComplete, isUndone = h.undone[address]; isUndone {
			return isComplete, true
		}
		end := strings.LastIndexAny(address, ".[")
		if end < 0 {
			return false, false
		}
		address = address[:end]
	}
}
