package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/record"
)

// A run of a workflow with "concurrency" takes no step in its first commit, which only gets it a place in
// the store. If its key is at the limit, the run is parked as queued, and the store makes it due when
// its turn comes. Only with its turn does it read the persisted state, so it sees all that the runs before it wrote.

// takesTurns reports whether a run with those needs has a place, until it ends.
func takesTurns(needs []string) bool {
	return slices.Contains(needs, feature.Turns)
}

// awaitsTurn reports whether a row is that of a run which the store holds back.
func awaitsTurn(row record.Run) bool {
	return row.Status == record.Queued && row.WakeAt.IsZero() && takesTurns(row.Needs)
}

// askForPlace makes a new run's first commit take a place.
func (r *run) askForPlace(program *check.Program, key string) {
	concurrency := program.Concurrency
	r.row.Place = &record.Place{Key: key, Limit: concurrency.Limit}
	r.mayAwaitTurn = !concurrency.Skips
	if concurrency.Replaces {
		cancel := journal.Event{Kind: journal.Cancelled, By: "run:" + r.row.ID, Undo: true}
		r.row.Place.Replacement = encodeChange(change{event: cancel})
	}
}

// queuesAfter reports whether a commit's error says that the key is full, and the run would rather wait than be refused.
func (r *run) queuesAfter(err error) bool {
	if !r.mayAwaitTurn || r.isHeldBack {
		return false
	}
	_, isFull := errors.AsType[*record.FullError](err)
	return isFull
}

// takeTurn lets a stored run begin if its turn has come, and otherwise has the next commit park it.
// It waits for a store that is unavailable.
func (r *run) takeTurn() error {
	r.isHeldBack = false
	if r.isNew || !r.machine.AwaitsTurn() {
		return nil
	}
	retry := storeRetry{run: r, action: "asking for the run's turn"}
	for {
		state, err := r.stateAtTurn()
		switch {
		case err == nil && state == nil:
			r.isHeldBack = true
			return nil
		case err == nil:
			return r.beginTurn(state)
		case errors.Is(err, record.ErrStale):
			// Another run has replaced the state that was read.
		case errors.Is(err, record.ErrConflict) || r.driver.ctx.Err() != nil:
			return err
		case !errors.Is(err, record.ErrUnavailable):
			return fmt.Errorf("%w: %w", journal.ErrUnreadable, err)
		case !retry.pause(err, r.driver.draining):
			return err
		}
	}
}

// stateAtTurn returns a start that has only the persisted state, or nil if the run's turn has not come.
func (r *run) stateAtTurn() (*journal.Start, error) {
	d := r.driver
	turn, err := d.store.Places.Turn(d.ctx, r.row.ID)
	if err != nil || !turn.HasCome {
		return nil, err
	}
	start := &journal.Start{}
	if !r.machine.Persists() {
		return start, nil
	}
	state, err := d.states.Current(d.ctx, r.row.Deployment)
	if err != nil {
		return nil, err
	}
	row := r.row
	state.GiveTo(&row, start)
	if row.StateChain == "" && len(row.StateFiles) == 0 {
		return start, nil
	}
	return start, d.store.Places.KeepState(d.ctx, row)
}

func (r *run) beginTurn(state *journal.Start) error {
	if err := r.apply(journal.Event{Kind: journal.Admitted, Start: state}); err != nil {
		return err
	}
	if state.RefersToState() {
		entry := r.pending[len(r.pending)-1]
		entry.Needs = union(entry.Needs, []string{feature.StateVersions})
	}
	return nil
}

// concernsOtherRuns reports whether the commit that has just released the run may have given the scheduler
// work: a run whose turn has come, or a request to one that is replaced.
func (r *run) concernsOtherRuns() bool {
	if r.isHeldBack {
		return r.row.Place != nil && r.row.Place.Replacement != nil
	}
	return r.row.Status.Ended() && takesTurns(r.row.Needs)
}

// advanceRunsAhead is advanceIfLeftAlone for the runs that a run waits for. Its errors are met again at the next poll.
func (d *Driver) advanceRunsAhead(ctx context.Context, id string) {
	turn, _ := d.store.Places.Turn(ctx, id)
	pending, _ := d.store.Requests.Pending(ctx)
	for _, stored := range pending {
		if c, err := decodeChange(stored); err == nil && slices.Contains(turn.Behind, stored.Run) {
			_ = d.claim(ctx, stored.Run, &request{change: c, storedID: stored.ID})
		}
	}
	for _, ahead := range turn.Behind {
		if row, err := d.store.Runs.Get(ctx, ahead); err == nil && !awaitsTurn(row) {
			d.advanceIfLeftAlone(ctx, row)
		}
	}
}
