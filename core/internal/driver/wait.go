package driver

import (
	"context"
	"errors"
	"time"

	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

const (
	// minPollPause is the first pause in polling a run of another process. It doubles up to pollInterval.
	minPollPause = 5 * time.Millisecond
	// clusterPollPause is the pause where other nodes tell of a run. Polling is then only for a notice that is lost.
	clusterPollPause = 2 * time.Second
)

// Wait returns a run's row once the run has ended or needs an answer, and else as it
// stands after the wait. Meanwhile it advances the run, if no other process would.
func (d *Driver) Wait(ctx context.Context, id string, wait time.Duration) (record.Run, error) {
	w := d.watch(id) // Before the read, so that no change is missed.
	defer d.unwatch(w)
	row, err := d.store.Runs.Get(ctx, id)
	if err != nil {
		return row, err
	}
	if err := replay.CheckNeeds(id, row.Needs); err != nil {
		return row, err
	}
	return d.await(ctx, row, w, wait)
}

// WaitForEnd is Wait for a caller who needs the row only if the run has ended. It
// doesn't read the store for a run that this server has, since that reports when it leaves.
func (d *Driver) WaitForEnd(ctx context.Context, id string, wait time.Duration) (row record.Run, hasEnded bool) {
	w := d.watch(id)
	defer d.unwatch(w)
	var err error
	if d.config.Serve && d.liveRun(id) != nil {
		row, err = d.await(ctx, record.Run{ID: id, RunState: record.RunState{Status: record.Running}}, w, wait)
	} else {
		row, err = d.Wait(ctx, id, wait)
	}
	return row, err == nil && row.Status.Ended()
}

// await is Wait for a row that has been read while w was watching.
func (d *Driver) await(ctx context.Context, row record.Run, w *watcher, wait time.Duration) (record.Run, error) {
	if wait <= 0 || d.isSettled(row) {
		return row, nil
	}
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	pause := minPollPause
	for !d.isSettled(row) {
		d.advanceIfLeftAlone(ctx, row)
		// A run of this process reports when it leaves, as it does in a drain. Any other is polled.
		var poll <-chan time.Time
		var draining <-chan struct{}
		if d.liveRun(row.ID) == nil {
			poll = time.After(d.pauseBeforePoll(row, pause))
			draining = d.draining
		}
		var err error
		select {
		case row = <-w.left:
			pause = minPollPause
		case <-w.moved:
			row, err = d.reread(ctx, row)
		case <-poll:
			row, err = d.reread(ctx, row)
		case <-draining:
			return d.reread(ctx, row)
		case <-timeout.C:
			return d.reread(ctx, row)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return row, err
		}
		pause = min(2*pause, pollInterval)
	}
	return row, nil
}

// advanceIfLeftAlone claims a run for a caller who waits outside a server. In a
// server the scheduler does that, and keeps the queue's order.
func (d *Driver) advanceIfLeftAlone(ctx context.Context, row record.Run) {
	if d.config.Serve || d.liveRun(row.ID) != nil || d.isSuspended(row.ID) {
		return
	}
	if awaitsTurn(row) && !row.Owned {
		d.advanceRunsAhead(ctx, row.ID)
		return
	}
	mayNeedOwner := row.Owned || d.isDue(row) // Its owner may have died.
	if mayNeedOwner && d.slots.hasFree() {
		_ = d.claim(ctx, row.ID) // It fails while a live process owns the run.
	}
}

// isDue reports whether the run has something to do now.
func (d *Driver) isDue(row record.Run) bool {
	if row.Status == record.Queued || row.Status == record.Running {
		return true
	}
	return !row.WakeAt.IsZero() && !row.WakeAt.After(d.config.Clock())
}

// isSettled reports whether the run has ended, or needs an answer and has no timeout that is due.
func (d *Driver) isSettled(row record.Run) bool {
	if row.Status == record.Interrupted {
		return !d.isDue(row)
	}
	return row.Status.Ended()
}

// reread keeps the known row while the store is unavailable, so that whoever started the run still learns its id.
func (d *Driver) reread(ctx context.Context, known record.Run) (record.Run, error) {
	row, err := d.store.Runs.Get(ctx, known.ID)
	if errors.Is(err, record.ErrUnavailable) {
		return known, nil
	}
	return row, err
}

// pauseBeforePoll shortens the pause for a run that is due sooner.
func (d *Driver) pauseBeforePoll(row record.Run, pause time.Duration) time.Duration {
	if d.servesInCluster() {
		return clusterPollPause
	}
	if untilDue := row.WakeAt.Sub(d.config.Clock()); untilDue > 0 {
		return min(pause, untilDue)
	}
	return pause
}
