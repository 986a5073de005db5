package replay

import (
	"context"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Tally sums up a run's whole trace.
type Tally struct {
	// Input and Vars are the run's.
	Input, Vars jsontext.Value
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
	// Settled counts the items that are a person's word on a call in doubt, or on an undo that has failed.
	Settled int `json:"settled,omitzero"`
	// Stopped counts the items that a cancel, or a failure elsewhere, has closed.
	Stopped int `json:"stopped,omitzero"`
	// Jumps counts where a switch's cases led.
	Jumps map[string]int `json:"jumps,omitzero"`
	// Usage sums up what its calls of models have consumed.
	Usage journal.Usage `json:"usage,omitzero"`
	// LastSeq and LastOutcome are those of its latest item.
	LastSeq     int    `json:"last_seq"`
	LastOutcome string `json:"last_outcome,omitzero"`
	// Active counts its executions that are under way, by the status that each would give a run.
	Active map[machine.Status]int `json:"active,omitzero"`
}

// Tally sums up a journal. For a run that has not ended it also restores the machine, to find the steps under way.
func (r Reader) Tally(ctx context.Context, run record.Run) (Tally, error) {
	if run.Status.Ended() || IsSetAside(run) {
		return r.tallyWithoutReplay(ctx, run)
	}
	m, progress, err := r.Restore(ctx, run)
	if err != nil {
		return Tally{}, err
	}
	m.VisitActiveSteps(progress.tallies().addActive)
	return Tally{Input: m.Start().Input, Vars: m.Start().Vars, Steps: progress.tallies().sorted()}, nil
}

// tallyWithoutReplay needs no program, so it works after the run's artifact has been deleted.
func (r Reader) tallyWithoutReplay(ctx context.Context, run record.Run) (Tally, error) {
	start, err := r.StartOf(ctx, run)
	if err != nil {
		return Tally{}, err
	}
	_, progress, err := r.readToEnd(ctx, run, nil)
	if err != nil {
		return Tally{}, err
	}
	return Tally{Input: start.Input, Vars: start.Vars, Steps: progress.tallies().sorted()}, nil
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

func (all stepTallies) clone() stepTallies {
	copies := make(stepTallies, len(all))
	for step, t := range all {
		copied := *t
		copied.Outcomes = maps.Clone(t.Outcomes)
		copied.Jumps = maps.Clone(t.Jumps)
		copies[step] = &copied
	}
	return copies
}

func (all stepTallies) sorted() []*StepTally {
	list := make([]*StepTally, 0, len(all))
	for _, step := range value.Keys(all) {
		list = append(list, all[step])
	}
	return list
}

// mark is what a tally counts of one trace item.
type mark struct {
	seq     int
	address string
	outcome string
	jump    string
	usage   *journal.Usage

	isRetry    bool
	isSettling bool
	isStopped  bool
}

func markOf(seq int, item *journal.Item, event *journal.Event) mark {
	settlesDoubt := item.Caused && event.Kind == journal.Resumed && item.Use != ""
	isSettling := settlesDoubt || machine.IsAnswerToFailedUndo(item, event)
	var usage *journal.Usage
	if item.Caused {
		usage = event.Usage
	}
	return mark{
		seq:        seq,
		address:    item.Step,
		outcome:    item.Outcome,
		jump:       item.Jump,
		usage:      usage,
		isRetry:    item.Attempt > 1 && !isSettling,
		isSettling: isSettling,
		isStopped:  item.Error != nil && item.Error.Code == journal.CodeCancelled,
	}
}

func (all stepTallies) add(m mark) {
	t := all.of(m.address)
	t.Count++
	t.LastSeq = m.seq
	t.LastOutcome = m.outcome
	countOne(&t.Outcomes, m.outcome)
	if m.jump != "" {
		countOne(&t.Jumps, m.jump)
	}
	if m.usage != nil {
		t.Usage = t.Usage.Plus(*m.usage)
	}
	if m.isRetry {
		t.Retries++
	}
	if m.isSettling {
		t.Settled++
	}
	if m.isStopped {
		t.Stopped++
	}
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
