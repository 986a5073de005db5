package engine

import (
	"errors"
	"time"
)

const (
	// pollInterval is how soon the work that another process leaves in the store is noticed.
	pollInterval = 250 * time.Millisecond
	claimBatch   = 100
	sweepBatch   = 200
)

func (e *Engine) wakeScheduler() {
	select {
	case e.kick <- struct{}{}:
	default:
	}
}

// schedule takes stored requests; in a server also orphans, due timers, the queue, and old runs.
func (e *Engine) schedule() {
	s := scheduler{Engine: e}
	timer := time.NewTimer(s.pass())
	defer timer.Stop()
	close(e.surveyed)
	for {
		select {
		case <-timer.C:
		case <-e.kick:
		case <-e.draining:
			return
		}
		timer.Reset(s.pass())
	}
}

type scheduler struct {
	*Engine
	polled, swept time.Time
	complaint     string
}

// pass does what is due, and returns how long the scheduler may pause.
func (s *scheduler) pass() time.Duration {
	if !s.serve {
		if s.hasLiveRuns() {
			s.complain(s.serveRequests())
		}
		return pollInterval
	}
	var err error
	if time.Since(s.polled) >= pollInterval {
		s.polled = time.Now()
		err = errors.Join(s.releaseOrphans(), s.sweep())
	}
	// Requests come before the queue, so that an orphan meets its cancel before it sends anything.
	err = errors.Join(err, s.serveRequests())
	pause, claimErr := s.claimDue()
	s.complain(errors.Join(err, claimErr))
	return pause
}

// complain logs an error once, however often it recurs.
func (s *scheduler) complain(err error) {
	if err == nil && s.complaint != "" {
		s.log.Info("the scheduler can use the store again")
		s.complaint = ""
	} else if err != nil && err.Error() != s.complaint && !s.isDraining() {
		s.complaint = err.Error()
		s.log.Error("the scheduler can't use the store, and keeps trying", "error", err)
	}
}

func (e *Engine) hasLiveRuns() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.live) > 0
}

func (e *Engine) releaseOrphans() error {
	n, err := e.store.Owners.ReleaseOrphans(e.ctx)
	if n > 0 {
		e.log.Info("adopting the runs of a process that has ended", "runs", n)
	}
	return err
}

// claimDue takes as many due runs as there is room for, and returns how long the scheduler may pause.
func (e *Engine) claimDue() (time.Duration, error) {
	found := e.places.look()
	next, err := e.store.Owners.NextDue(e.ctx)
	if err != nil {
		return pollInterval, err
	}
	if next.IsZero() {
		found(false)
		return pollInterval, nil
	}
	if wait := next.Sub(e.clock()); wait > 0 {
		found(false)
		return min(wait, pollInterval), nil
	}
	room := e.places.take(claimBatch)
	rows, err := e.store.Owners.ClaimDue(e.ctx, e.clock(), room)
	found(len(rows) == room || err != nil)
	e.workers.Add(len(rows))
	for _, row := range rows {
		e.adopt(row, true)
	}
	// With no place free, the next run that leaves wakes the scheduler.
	if wanted := e.places.free(room - len(rows)); err != nil || len(rows) == 0 && !wanted {
		return pollInterval, err
	}
	return 0, nil
}

// sweep deletes a batch of the runs past their retention: at each poll while there are more, else now and then.
func (s *scheduler) sweep() error {
	if s.retention <= 0 || time.Since(s.swept) < min(s.retention/4, time.Minute) {
		return nil
	}
	for began := time.Now(); time.Since(began) < pollInterval/2; {
		if n, err := s.store.Sweeper.DeleteEnded(s.ctx, s.clock().Add(-s.retention), sweepBatch); n < sweepBatch {
			s.swept = time.Now()
			return err
		}
	}
	return nil
}
