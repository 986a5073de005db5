package replay

import (
	"context"
	"maps"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// Recall returns the start of a rerun: the run's input, and what it and the runs before it did.
// From is a step's id or address, or empty. No result from that step on is kept for copying,
// except in the other items of a foreach that the address lies in. Every effect stays known. Reached says whether the run began that step.
func (r Reader) Recall(ctx context.Context, run record.Run, from string) (start journal.Start, reached bool, err error) {
	m, err := r.newMachine(ctx, run)
	if err != nil {
		return start, false, err
	}
	h := &history{done: map[string]journal.PastStep{}, stored: map[string]string{}, from: from, beforeFrom: map[string]bool{}}
	h.timeline = newTimeline()
	h.undone = map[string]bool{}
	m.Observe(h)
	err = r.readAll(ctx, run, func(_ record.Entry, entry *journal.Entry) error {
		if err := r.LoadState(ctx, entry.Start); err != nil {
			return err
		}
		return m.Replay(entry)
	})
	if err != nil {
		return start, false, err
	}
	// A run that is under way, or whose journal could not be read, may have calls out.
	for _, call := range m.CallsInFlight() {
		if call.IsEffectForRerun() && !call.IsInUndo() {
			h.StepDid(call.Address, journal.PastStep{HadEffect: true})
		}
	}
	earlier := m.Start()
	start = journal.Start{Input: earlier.Input, Vars: earlier.Vars, ScheduledAt: earlier.ScheduledAt, Past: h.past(earlier.Past)}
	start.Events = m.EventsForRerun()
	return start, h.reachedFrom, nil
}

// history gathers what a run did. It is a machine.Observer.
type history struct {
	timeline

	done map[string]journal.PastStep
	// stored has, by address, the hashes of the writes that were stored with their steps.
	stored map[string]string
	// undone has the addresses of the steps whose undo has begun, and says whether that is complete.
	undone map[string]bool

	from        string
	reachedFrom bool
	// beforeFrom holds the addresses that were begun before the step from.
	beforeFrom map[string]bool
}

func (h *history) StepBegan(step *workflow.Step, address string) {
	h.began(step, address)
	if h.from == "" || h.reachedFrom {
		return
	}
	if step.ID == h.from || machine.IsWithin(address, h.from) {
		h.reachedFrom = true
		return
	}
	h.beforeFrom[address] = true
}

func (h *history) StepDid(address string, past journal.PastStep) {
	h.done[address] = past
}

func (h *history) StepStored(address, hash string) {
	h.stored[address] = hash
}

// past lays what the run did over what the runs before it did. No effect is ever forgotten.
func (h *history) past(ofEarlierRuns map[string]journal.PastStep) map[string]journal.PastStep {
	all := map[string]journal.PastStep{}
	maps.Copy(all, ofEarlierRuns)
	for address, step := range h.done {
		step.HadEffect = step.HadEffect || all[address].HadEffect
		step.Undos = all[address].Undos
		all[address] = step
		delete(all, journal.FinalMark(address))
	}
	for address, hash := range h.stored {
		step := all[address]
		step.Stored = hash
		all[address] = step
	}
	h.markSuspects(all)
	h.dropUndone(all, ofEarlierRuns)
	for address, step := range all {
		if mayCopy := h.from == "" || h.beforeFrom[address] || h.areInOtherItems(address, h.from); mayCopy || journal.IsFinalMark(address) {
			continue
		}
		if step.HadEffect || step.Undos > 0 {
			all[address] = journal.PastStep{HadEffect: step.HadEffect, Undos: step.Undos}
		} else {
			delete(all, address)
		}
	}
	return all
}
