package driver

import (
	"context"
	"errors"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// tryCommit is commit, except that it gives a *persisted.Refused for writes that would break the state's schema.
func (r *run) tryCommit() error {
	row := r.row
	state := r.nextState()
	shows := r.rowContents(state.Status)
	rowChanges := r.isNew || r.isRowOutdated(state, shows)
	deaths := r.deathsToCommit()
	hasNews := len(r.pending) > 0 || len(r.verdicts) > 0 || len(r.mailbox.seen) > 0 || deaths != nil
	if !rowChanges && !hasNews {
		r.releasePermit()
		r.reportCommit(nil)
		return nil
	}

	c := record.Commit{Run: row.ID, Epoch: row.Epoch, Entries: r.encodePending(), Answers: r.verdicts, Deaths: deaths}
	c.EventWaits = r.eventWaitsToCommit(state)
	if deaths != nil {
		row.Deaths = *deaths
	}
	if len(c.Entries) > 0 {
		row.TraceCount = c.Entries[len(c.Entries)-1].Traced
		c.Snapshot = r.nextSnapshot(c.Entries)
	}
	if rowChanges {
		row.RunState = r.withDetail(state, shows)
		c.Alert = r.alertFor(row)
	}
	if r.isNew {
		c.Create = new(row) // The copies keep row off the heap in the many commits that need neither.
	} else if rowChanges {
		c.State = new(row.RunState)
	}
	r.releasePermit()
	if err := r.write(c, r.machine.Unstored()); err != nil {
		return err
	}

	r.machine.MarkStored()
	r.mailbox.clear()
	r.endTrial()
	r.isNew = false
	r.row = row
	r.rowShows = shows
	r.dropPending(c.Entries)
	if !row.Owned {
		r.release()
	}
	r.reportCommit(nil)
	return nil
}

func (r *run) encodePending() []record.Entry {
	entries := make([]record.Entry, len(r.pending))
	traced := r.row.TraceCount
	for i, entry := range r.pending {
		traced += len(entry.Trace)
		entries[i] = record.Entry{Seq: r.progress.Entries + i, Traced: traced, Data: entry.Encode()}
	}
	return entries
}

// dropPending forgets what has been committed.
func (r *run) dropPending(written []record.Entry) {
	for i, stored := range written {
		r.progress.Add(stored, r.pending[i])
	}
	clear(r.pending)
	r.pending = r.pending[:0]
	r.verdicts = nil
}

// release follows a commit that has given up the ownership. It comes before
// anyone is told of that commit, because they may start the next run at once.
func (r *run) release() {
	d := r.driver
	isQueued := r.row.Status == record.Queued
	if isQueued && !r.isHeldBack && d.config.Serve {
		d.slots.noteQueued()
	}
	r.holdMemory(0)
	if !isQueued && !r.row.Status.Ended() {
		d.parked.put(r.parkedMachine())
	}
	r.releaseSlot()
	if r.concernsOtherRuns() {
		d.wakeScheduler()
	}
}

// reportCommit tells those who wait for a commit how it went.
func (r *run) reportCommit(err error) {
	for _, report := range r.afterCommit {
		report(err)
	}
	r.afterCommit = nil
}

// write tries a commit until the store takes it, so that a full disk loses no result.
// A new run is refused instead, since its caller still has all that it needs.
func (r *run) write(c record.Commit, writes *machine.StateWrites) error {
	endsRun := c.State != nil && c.State.Status.Ended()
	if endsRun && hasWaitSteps(c.State.Needs) {
		c.EventWaits = &record.EventWaits{} // This removes them all, also of a run that ends without a machine.
	}
	c.LeavesPlace = endsRun && takesTurns(c.State.Needs)
	retry := storeRetry{run: r, action: "writing the journal"}
	for {
		// Nothing cancels a commit: a result that has come must be stored, even during a halt.
		err := r.driver.states.Commit(context.Background(), c, r.row.Deployment, writes)
		if err == nil {
			r.exportSpans(&c)
			return nil
		}
		isRefused := errors.Is(err, record.ErrConflict) || errors.Is(err, record.ErrNotFound)
		if isRefused || r.isNew {
			return err
		}
		c.Snapshot = nil // The commit may fit on the disk without it.
		// A fault that won't pass by itself, such as a damaged file, must not hold up a stop.
		giveUp := r.driver.draining
		if errors.Is(err, record.ErrUnavailable) {
			giveUp = nil
		}
		if !retry.pause(err, giveUp) {
			return err
		}
	}
}

// failAsUnreadable fails a run whose journal can't be replayed, and leaves the journal as it is.
// It returns the cause, or else why that could not be stored.
func (r *run) failAsUnreadable(cause error) error {
	detail := machine.Detail{Error: journal.Failuref(journal.CodeUnreadable, "%v", cause)}
	row := r.row
	row.RunState = record.RunState{
		Status:    record.Failed,
		UpdatedAt: r.driver.now().Time(),
		Detail:    journal.Marshal(detail),
		Needs:     r.row.Needs,
	}
	c := record.Commit{Run: row.ID, Epoch: row.Epoch, State: &row.RunState, Alert: r.alertFor(row)}
	if err := r.write(c, nil); err != nil {
		return err
	}
	r.row = row
	return cause
}
