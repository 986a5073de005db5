package replay

import (
	"maps"
	"slices"
	"time"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// Repeats has the sorted addresses of the effects that a rerun is known to repeat. None is in both lists.
type Repeats struct {
	// Changed are the calls that had succeeded, and whose request differs in the rerun.
	Changed []string
	// Others have no result that the rerun may copy.
	Others []string
}

// RepeatedEffects runs a rerun up to its first calls, and sends none. An effect whose
// repetition shows only later fails the rerun then, unless the start is confirmed.
// If one of the first calls repeats an effect, it looks further, so that the caller learns all that a confirmation allows.
// For that it supposes that each call gives what it gave before. The start is whole, with its limits and language.
func RepeatedEffects(program *check.Program, run record.Run, start journal.Start) Repeats {
	others := map[string]bool{}
	for address, step := range start.Past {
		if hasNoResult := step.Hash == ""; step.HadEffect && hasNoResult {
			others[address] = true
		}
	}

	start.Confirmed = true // Else the machine would fail at such a call, and not offer it.
	m := NewMachine(program, run)
	now := journal.TimeOf(time.Now())
	err := applyAndSettle(m, journal.Event{Kind: journal.Started, At: now, Start: &start})
	changed := map[string]bool{}
	needsConfirming := false
	note := func(call *machine.Call) {
		for _, address := range call.EffectsAtRisk() {
			needsConfirming = true
			if address == call.Address && call.HasChanged() {
				changed[address] = true
			} else {
				others[address] = true
			}
		}
	}
	for _, call := range m.OpenCalls() {
		note(call)
	}
	for needsConfirming && err == nil && m.HasReadyCall() {
		call := m.NextCall()
		note(call)
		// Nothing can be supposed of a model that is asked anew.
		if past := start.Past[call.Address]; past.Hash != "" && !call.Step.IsTurn() {
			result := journal.Event{Kind: journal.Returned, At: now, Step: call.Address, Outcome: past.Outcome, Output: past.Output}
			err = applyAndSettle(m, result)
		}
	}
	return Repeats{
		Changed: slices.SortedFunc(maps.Keys(changed), machine.CompareAddresses),
		Others:  slices.SortedFunc(maps.Keys(others), machine.CompareAddresses),
	}
}

// applyAndSettle gives the machine an event, and lets it work until it waits for another.
func applyAndSettle(m *machine.Machine, event journal.Event) error {
	_, err := m.Apply(event)
	for err == nil && m.IsBusy() {
		_, err = m.Apply(journal.Event{Kind: journal.Continued, At: event.At})
	}
	return err
}
