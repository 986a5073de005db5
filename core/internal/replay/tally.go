package replay

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Tally sums up a run's whole trace.
type Tally struct {
	// Input is the run's.
	Input jsontext.Value
	// Steps has each step that has begun, sorted. It is never nil.
	Steps []*StepTally
}

// StepTally sums up one step's trace items, over all its foreach items and passes. Its keys appear in replies.
type StepTally struct {
	Step     string         `json:"step"`
	Count    int            `json:"count"`
	Outcomes map[string]int `json:"outcomes"`
	// Retries counts the items that are a further attempt.
	Retries int `json:"retries,omitzero"`
	// Settled counts the items that are a person's word on a call in doubt.
	Settled int `json:"settled,omitzero"`
	// Stopped counts the items that a cancel, or a failure elsewhere, has closed.
	Stopped int `json:"stopped,omitzero"`
	// Jumps counts where a switch's cases led.
	Jumps map[string]int `json:"jumps,omitzero"`
	// LastSeq and LastOutcome are those of its latest item.
	LastSeq     int    `json:"last_seq"`
	LastOutcome string `json:"last_outcome,omitzero"`
	// Active counts its executions that are under way, by the status that each would give a run.
	Active map[machine.Status]int `json:"active,omitzero"`
}

// Tally reads a whole journal. For a run that has not ended it also replays that, to find the steps under way.
func (r Reader) Tally(ctx context.Context, run record.Run) (Tally, error) {
	var m *machine.Machine
	if !run.Status.Ended() {
		var err error
		m, err = r.newMachine(ctx, run)
		if err != nil {
			return Tally{}, err
		}
	}
	tally := Tally{Steps: []*StepTally{}}
	steps := stepTallies{}
	err := r.readAll(ctx, run, func(stored record.Entry, entry *journal.Entry) error {
		if entry.Start != nil {
			tally.Input = entry.Start.Input
		}
		if m != nil {
			if err := m.Replay(entry); err != nil {
				return err
			}
		}
		return yieldItems(stored, entry, 0, steps.add)
	})
	if err != nil {
		return Tally{}, err
	}
	if m != nil {
		m.VisitActiveSteps(steps.addActive)
	}
	for _, step := range value.Keys(steps) {
		tally.Steps = append(tally.Steps, steps[step])
	}
	return tally, nil
}

// stepTallies is keyed by address without item and pass numbers.
type stepTallies map[string]*StepTally

func (all stepTallies) of(address string) *StepTally {
	step := machine.StepOf(address)
	if all[step] == nil {
		all[step] = &StepTally{Step: step}
	}
	return all[step]
}

// add counts an item. It always asks for more.
func (all stepTallies) add(item Traced) bool {
	t := all.of(item.Step)
	t.Count++
	t.LastSeq = item.Seq
	t.LastOutcome = item.Outcome
	countOne(&t.Outcomes, item.Outcome)
	if item.Jump != "" {
		countOne(&t.Jumps, item.Jump)
	}
	settlesDoubt := item.Caused && item.Event.Kind == journal.Resumed && item.Use != ""
	if settlesDoubt {
		t.Settled++
	} else if item.Attempt > 1 {
		t.Retries++
	}
	if item.Error != nil && item.Error.Code == journal.CodeCancelled {
		t.Stopped++
	}
	return true
}

func (all stepTallies) addActive(address string, status machine.Status) {
	countOne(&all.of(address).Active, status)
}

// countOne makes the map on first use, so that a reply leaves out one that has nothing.
func countOne[K comparable](counts *map[K]int, key K) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key]++
}
