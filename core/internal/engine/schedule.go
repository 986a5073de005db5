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
	timer := time.NewTimer(0)
	defer timer.Stop()
	var polled, swept time.Time
	var complaint string
	for {
		select {
		case <-timer.C:
		case <-e.kick:
		case <-e.draining:
			return
		}
		var err error
		if e.serve || e.hasLiveRuns() {
			err = e.serveRequests()
		}
		pause := pollInterval
		if e.serve {
			if time.Since(polled) >= pollInterval {
				polled = time.Now()
				err = errors.Join(err, e.releaseOrphans(), e.sweep(&swept))
			}
			var claimErr error
			pause, claimErr = e.claimDue()
			err = errors.Join(err, claimErr)
		}
		if err != nil && err.Error() != complaint && !e.isDraining() {
			complaint = err.Error()
			e.log.Error("the scheduler can't use the store, and keeps trying", "error", err)
		} else if err == nil {
			complaint = ""
		}
		timer.Reset(pause)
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
	next, err := e.store.Owners.NextDue(e.ctx)
	if wait := next.Sub(e.clock()); err != nil || next.IsZero() || wait > 0 {
		e.setBacklog(false)
		if next.IsZero() {
			wait = pollInterval
		}
		return min(wait, pollInterval), err
	}
	e.setBacklog(true)
	places := e.reserve(claimBatch, false)
	if places == 0 {
		return pollInterval, nil // A run that leaves wakes the scheduler.
	}
	rows, err := e.store.Owners.ClaimDue(e.ctx, e.clock(), places)
	e.free(places - len(rows))
	e.workers.Add(len(rows))
	for _, row := range rows {
		e.adopt(row, true)
	}
	if len(rows) == 0 {
		return pollInterval, err
	}
	return 0, err
}

func (e *Engine) setBacklog(backlog bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.backlog = backlog
}

// sweep deletes a batch of the runs past their retention: at each poll while there are more, else now and then.
func (e *Engine) sweep(last *time.Time) error {
	if e.retention <= 0 || time.Since(*last) < min(e.retention/4, time.Minute) {
		return nil
	}
	for began := time.Now(); time.Since(began) < pollInterval/2; {
		if n, err := e.store.Sweeper.DeleteEnded(e.ctx, e.clock().Add(-e.retention), sweepBatch); n < sweepBatch {
			*last = time.Now()
			return err
		}
	}
	return nil
}
