package engine

import (
	"context"
	"slices"
	"time"

	"github.com/wf/wf/core/record"
)

const minPause = 5 * time.Millisecond

// watch returns a channel that has a run's row whenever this process lets the run go.
func (e *Engine) watch(id string) (changes chan record.Run, stop func()) {
	changes = make(chan record.Run, 1)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.watchers[id] = append(e.watchers[id], changes)
	return changes, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.watchers[id] = slices.DeleteFunc(e.watchers[id], func(c chan record.Run) bool { return c == changes }); len(e.watchers[id]) == 0 {
			delete(e.watchers, id)
		}
	}
}

// notify is called with the lock held. A newer row replaces one that was not taken.
func (e *Engine) notify(row record.Run) {
	for _, changes := range e.watchers[row.ID] {
		select {
		case <-changes:
		default:
		}
		changes <- row
	}
}

// Wait returns a run once it has ended or is interrupted, else as it stands
// after the wait. While it waits, it advances the run if nobody else does.
func (e *Engine) Wait(ctx context.Context, id string, wait time.Duration) (record.Run, error) {
	changes, unwatch := e.watch(id)
	defer unwatch()
	row, err := e.store.Runs.Get(ctx, id)
	if err != nil {
		return row, err
	}
	return e.await(ctx, row, changes, wait)
}

func (e *Engine) isDue(row record.Run) bool {
	return row.Status == record.Queued || row.Status == record.Running || !row.WakeAt.IsZero() && !row.WakeAt.After(e.clock())
}

// isSettled reports whether the run has ended, or needs an answer and has no timeout that is due.
func (e *Engine) isSettled(row record.Run) bool {
	return row.Status.Ended() || row.Status == record.Interrupted && !e.isDue(row)
}

func (e *Engine) await(ctx context.Context, row record.Run, changes <-chan record.Run, wait time.Duration) (record.Run, error) {
	if wait <= 0 || e.isSettled(row) {
		return row, nil
	}
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	for pause := minPause; !e.isSettled(row); pause = min(2*pause, pollInterval) {
		// A server's scheduler takes runs in their order; elsewhere, the one who waits does.
		if !e.serve && e.liveRun(row.ID) == nil && (row.Owned || e.isDue(row)) && e.places.hasRoom() {
			_ = e.claim(ctx, row.ID) // It fails while a live process owns the run.
		}
		// A run of this process reports when it leaves, as it does in a drain. Any other is polled.
		var poll <-chan time.Time
		var draining <-chan struct{}
		if e.liveRun(row.ID) == nil {
			poll, draining = time.After(e.pauseFor(row, pause)), e.draining
		}
		select {
		case row = <-changes:
			pause = minPause
		case <-poll:
			var err error
			if row, err = e.store.Runs.Get(ctx, row.ID); err != nil {
				return row, err
			}
		case <-draining:
			return e.store.Runs.Get(ctx, row.ID)
		case <-timeout.C:
			return e.store.Runs.Get(ctx, row.ID)
		case <-ctx.Done():
			return row, ctx.Err()
		}
	}
	return row, nil
}

// pauseFor ends a pause early for a run that is due by then.
func (e *Engine) pauseFor(row record.Run, pause time.Duration) time.Duration {
	if due := row.WakeAt.Sub(e.clock()); due > 0 {
		return min(pause, due)
	}
	return pause
}
