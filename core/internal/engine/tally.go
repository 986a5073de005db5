package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Tally sums up one step's trace items, over all its items and passes.
type Tally struct {
	Step     string         `json:"step"`
	Count    int            `json:"count"`
	Outcomes map[string]int `json:"outcomes"`
	// Retries counts the items that are a further attempt, Settled those that are a person's
	// word on a call in doubt, and Stopped those that a cancel or a failure elsewhere closed.
	Retries int `json:"retries,omitzero"`
	Settled int `json:"settled,omitzero"`
	Stopped int `json:"stopped,omitzero"`
	// Jumps counts where a switch's cases led.
	Jumps map[string]int `json:"jumps,omitzero"`
	// Last is the seq of its latest item, and LastOutcome that item's.
	Last        int    `json:"last_seq"`
	LastOutcome string `json:"last_outcome,omitzero"`
	// Active counts its executions under way, by the status that each would give a run.
	Active map[record.Status]int `json:"active,omitzero"`
}

type tallies map[string]*Tally

func (all tallies) of(address string) *Tally {
	step := StepOf(address)
	if all[step] == nil {
		all[step] = &Tally{Step: step}
	}
	return all[step]
}

// StepOf takes the item and pass numbers out of an address: each[3].fetch#2 is each.fetch.
func StepOf(address string) string {
	if !strings.ContainsAny(address, "[#") {
		return address
	}
	names := strings.Split(address, ".")
	for i, name := range names {
		if end := strings.IndexAny(name, "[#"); end >= 0 {
			names[i] = name[:end]
		}
	}
	return strings.Join(names, ".")
}

// Tallies reads a whole journal, and returns the run's input and a tally of each step
// that has begun, sorted. For a run that has not ended, it replays the journal too.
func (e *Engine) Tallies(ctx context.Context, run record.Run) (input jsontext.Value, sorted []*Tally, err error) {
	var m *Machine
	if !run.Status.Ended() {
		if m, err = e.newMachine(ctx, run); err != nil {
			return nil, nil, err
		}
	}
	all := tallies{}
	err = e.read(ctx, run.ID, func(stored record.Entry, entry *Entry) (bool, error) {
		if entry.Start != nil {
			input = entry.Start.Input
		}
		for i, item := range entry.Trace {
			all.of(item.Step).add(Traced{item, stored.Traced - len(entry.Trace) + i, &entry.Event})
		}
		if m == nil {
			return true, nil
		}
		return true, m.Replay(entry)
	})
	if err != nil {
		return nil, nil, err
	}
	if m != nil && !m.status.Ended() {
		all.addActive(m.root)
	}
	sorted = []*Tally{}
	for _, step := range value.Keys(all) {
		sorted = append(sorted, all[step])
	}
	return input, sorted, nil
}

func (t *Tally) add(item Traced) {
	t.Count, t.Last, t.LastOutcome = t.Count+1, item.Seq, item.Outcome
	countOne(&t.Outcomes, item.Outcome)
	if item.Jump != "" {
		countOne(&t.Jumps, item.Jump)
	}
	if item.Caused && item.Event.Kind == Resumed && item.Use != "" {
		t.Settled++
	} else if item.Attempt > 1 {
		t.Retries++
	}
	if item.Error != nil && item.Error.Code == CodeCancelled {
		t.Stopped++
	}
}

// liveliness orders the statuses of steps under way. A block has that of its liveliest step.
var liveliness = []record.Status{record.Interrupted, record.Waiting, record.Running}

// addActive counts the steps under way in a frame, and returns the frame's place in liveliness.
func (all tallies) addActive(f *frame) int {
	t, rank := f.task, 0
	switch {
	case t == nil:
		return slices.Index(liveliness, record.Running)
	case t.children != nil:
		for _, child := range t.children.live {
			rank = max(rank, all.addActive(child))
		}
	case t.interrupt != nil:
	case t.timer != nil:
		rank = slices.Index(liveliness, record.Waiting)
	default:
		rank = slices.Index(liveliness, record.Running)
	}
	countOne(&all.of(t.address).Active, liveliness[rank])
	return rank
}

func countOne[K comparable](counts *map[K]int, key K) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key]++
}
