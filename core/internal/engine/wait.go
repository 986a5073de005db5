package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wf/wf/core/record"
)

const (
	minPause = 5 * time.Millisecond
	// noticePause is how often a run is polled where other nodes tell of it, in case a notice is lost.
	noticePause = 2 * time.Second
)

// watcher hears whenever a process lets a run go.
type watcher struct {
	// changes has the run's row if that was this process, and moved a signal if it was another node.
	changes chan record.Run
	moved   chan struct{}
}

func (e *Engine) watch(id string) (w *watcher, stop func()) {
	w = &watcher{changes: make(chan record.Run, 1)}
	if e.store.Cluster != nil && e.serve {
		w.moved = make(chan struct{}, 1)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.watchers[id] = append(e.watchers[id], w)
	return w, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.watchers[id] = slices.DeleteFunc(e.watchers[id], func(other *watcher) bool { return other == w }); len(e.watchers[id]) == 0 {
			delete(e.watchers, id)
		}
	}
}

// notify is called with the lock held. A newer row replaces one that was not taken.
func (e *Engine) notify(row record.Run) {
	for _, w := range e.watchers[row.ID] {
		select {
		case <-w.changes:
		default:
		}
		w.changes <- row
	}
}

func (e *Engine) movedElsewhere(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, w := range e.watchers[id] {
		select {
		case w.moved <- struct{}{}:
		default:
		}
	}
}

// Wait returns a run once it has ended or is interrupted, else as it stands
// after the wait. While it waits, it advances the run if nobody else does.
func (e *Engine) Wait(ctx context.Context, id string, wait time.Duration) (record.Run, error) {
	w, unwatch := e.watch(id)
	defer unwatch()
	row, err := e.store.Runs.Get(ctx, id)
	if err != nil {
		return row, err
	}
	return e.await(ctx, row, w, wait)
}

func (e *Engine) isDue(row record.Run) bool {
	return row.Status == record.Queued || row.Status == record.Running || !row.WakeAt.IsZero() && !row.WakeAt.After(e.clock())
}

// isSettled reports whether the run has ended, or needs an answer and has no timeout that is due.
func (e *Engine) isSettled(row record.Run) bool {
	return row.Status.Ended() || row.Status == record.Interrupted && !e.isDue(row)
}

func (e *Engine) await(ctx context.Context, row record.Run, w *watcher, wait time.Duration) (record.Run, error) {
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
			poll, draining = time.After(e.pauseFor(row, w, pause)), e.draining
		}
		var err error
		select {
		case row = <-w.changes:
			pause = minPause
		case <-w.moved:
			row, err = e.reread(ctx, row)
		case <-poll:
			row, err = e.reread(ctx, row)
		case <-draining:
			return e.reread(ctx, row)
		case <-timeout.C:
			return e.reread(ctx, row)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return row, err
		}
	}
	return row, nil
}

// reread keeps to the row that it has while the store is away, so that whoever
// started the run still learns its id.
func (e *Engine) reread(ctx context.Context, known record.Run) (record.Run, error) {
	row, err := e.store.Runs.Get(ctx, known.ID)
	if errors.Is(err, record.ErrUnavailable) {
		return known, nil
	}
	return row, err
}

// pauseFor ends a pause early for a run that is due by then.
func (e *Engine) pauseFor(row record.Run, w *watcher, pause time.Duration) time.Duration {
	if w.moved != nil {
		return noticePause
	}
	if due := row.WakeAt.Sub(e.clock()); due > 0 {
		return min(pause, due)
	}
	return pause
}
