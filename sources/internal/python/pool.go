package python

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
)

// Prepared reports whether a worker takes calls, and no edit has to be imported first.
func (s *source) Prepared(string) bool { return s.snapshot().takesCalls() && !s.needsLoad() }

// Prepare imports an edit, and starts the workers unless one takes calls.
func (s *source) Prepare(ctx context.Context, _ string) *capability.Failure {
	if err := s.ensureWorkers(ctx); err != nil {
		return auth.Unsent(err).Error
	}
	return nil
}

// takesCalls is false until the first fill, or the first calls would all go to the worker of the listing.
func (st state) takesCalls() bool { return st.wasFilled && st.liveWorkers() > 0 }

func (st state) liveWorkers() int {
	count := 0
	for _, w := range st.workers {
		if !w.isRetired() {
			count++
		}
	}
	return count
}

func (st state) hasResponsiveWorker() bool {
	return slices.ContainsFunc(st.workers, func(w *worker) bool { return !w.isRetired() && !w.isStalled.Load() })
}

// ensureWorkers starts the workers that are missing. It waits for them only if none takes calls.
func (s *source) ensureWorkers(ctx context.Context) error {
	if _, err := s.List(ctx); err != nil {
		return err
	}
	for _, w := range s.snapshot().workers {
		// The credential is in the worker's environment, so a new one needs a new process.
		if s.setup.Auth.Outdated(ctx, w.credential) {
			w.retire()
		}
	}
	if s.snapshot().takesCalls() {
		s.fillInBackground()
		return nil
	}
	err := s.startIf(ctx, startToFill, s.needsFill, s.fill)
	if err != nil && ctx.Err() != nil && s.freePermits() == 0 {
		return fmt.Errorf("the source has %d processes, its limit, and those that are stuck still have calls: %w",
			cap(s.permits), err)
	}
	return err
}

func (s *source) fillInBackground() {
	if s.needsFill() {
		s.startInBackground(startToFill, s.needsFill, s.fill)
	}
}

// needsFill reports whether fill has work to do now.
func (s *source) needsFill() bool {
	current := s.snapshot()
	if !current.takesCalls() {
		return true
	}
	isShort := current.liveWorkers() < s.config.Workers
	return isShort && s.freePermits() > 0 && time.Now().After(current.fillAfter)
}

// acquireLeastBusy returns the worker with the fewest calls, and of several the oldest. The
// caller must release it. If all are retired, it returns one of those, and false.
func (s *source) acquireLeastBusy() (w *worker, isAcquired bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	workers := slices.Clone(s.state.workers)
	slices.SortStableFunc(workers, func(a, b *worker) int { return cmp.Compare(a.load(), b.load()) })
	for _, w := range workers {
		if w.acquire() {
			return w, true
		}
	}
	return workers[0], false
}
