package engine

import (
	"context"
	"slices"
	"time"

	"github.com/wf/wf/core/record"
)

const minPause = 5 * time.Millisecond

// watch returns a channel that has a run's row whenever this process lets the run go or finds it interrupted.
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
	return !row.Owned && (row.Status == record.Queued || row.Status == record.Running || !row.WakeAt.IsZero() && !row.WakeAt.After(e.clock()))
}

func (e *Engine) await(ctx context.Context, row record.Run, changes <-chan record.Run, wait time.Duration) (record.Run, error) {
	settled := func() bool { return row.Status.Ended() || row.Status == record.Interrupted && !e.isDue(row) }
	deadline := time.Now().Add(wait)
	for pause := minPause; wait > 0 && !settled(); pause = min(max(2*pause, minPause), pollInterval) {
		// A server's scheduler takes runs in their order; elsewhere, the one who waits does.
		if !e.serve && e.liveRun(row.ID) == nil && (row.Owned || e.isDue(row)) && e.places.hasRoom() {
			_ = e.claim(ctx, row.ID) // It fails while a live process owns the run.
		}
		draining := e.draining
		if e.liveRun(row.ID) != nil {
			pause, draining = wait, nil
		} else if due := row.WakeAt.Sub(e.clock()); due > 0 {
			pause = min(pause, due)
		}
		timer := time.NewTimer(min(pause, wait))
		select {
		case row = <-changes:
			timer.Stop()
			if pause = minPause; !e.isDraining() && time.Now().Before(deadline) || settled() {
				wait = time.Until(deadline)
				continue
			}
		case <-timer.C:
		case <-draining:
		case <-ctx.Done():
			return row, ctx.Err()
		}
		var err error
		if row, err = e.store.Runs.Get(ctx, row.ID); err != nil || e.isDraining() && e.liveRun(row.ID) == nil {
			return row, err
		}
		wait = time.Until(deadline)
	}
	return row, nil
}
