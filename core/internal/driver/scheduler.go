package driver

import (
	"errors"
	"time"
)

const (
	// pollInterval is how soon the work that another process leaves in the store is noticed.
	pollInterval = 250 * time.Millisecond
	// claimBatchSize bounds the runs that one transaction claims, and sweepBatchSize those that one deletes.
	claimBatchSize = 100
	sweepBatchSize = 200
)

// scheduler is the one goroutine that looks for work in the store. Every driver's takes
// stored requests and woken waits. A server's also takes orphans, due timers and the queue, and deletes old runs.
type scheduler struct {
	driver *Driver
	// These say when it last looked for orphans, and last finished deleting old runs.
	lastOrphanCheck time.Time
	lastSweep       time.Time
	// lastLogged is the error that it has logged, while that lasts.
	lastLogged string
}

// wakeScheduler makes the scheduler poll at once. It never blocks.
func (d *Driver) wakeScheduler() {
	select {
	case d.schedulerKick <- struct{}{}:
	default:
	}
}

// Poll tells the driver that the store has work for it. It never blocks.
func (d *Driver) Poll() { d.wakeScheduler() }

// runScheduler polls until the driver drains.
func (d *Driver) runScheduler() {
	s := scheduler{driver: d}
	timer := time.NewTimer(s.poll())
	defer timer.Stop()
	close(d.recovered)
	for {
		select {
		case <-timer.C:
		case <-d.schedulerKick:
		case <-d.draining:
			return
		}
		timer.Reset(s.poll())
	}
}

// poll does what is due, and returns how long the scheduler may pause.
func (s *scheduler) poll() time.Duration {
	d := s.driver
	if !d.config.Serve {
		if d.ownsRuns() {
			s.logOnce(errors.Join(d.serveStoredRequests(), d.wakeForEvents()))
		}
		return pollInterval
	}

	var orphansErr, sweepErr error
	if time.Since(s.lastOrphanCheck) >= pollInterval {
		s.lastOrphanCheck = time.Now()
		orphansErr = s.releaseOrphans()
		sweepErr = s.sweep()
	}
	// Requests come before the queue, so that an orphan meets its cancel before it sends anything.
	requestsErr := d.serveStoredRequests()
	eventsErr := d.wakeForEvents()
	pause, claimErr := s.claimDue()
	s.logOnce(errors.Join(orphansErr, sweepErr, requestsErr, eventsErr, claimErr))
	return pause
}

// logOnce logs an error when it first comes, and again when it has passed.
func (s *scheduler) logOnce(err error) {
	d := s.driver
	if err == nil {
		if s.lastLogged != "" {
			d.log.Info("the scheduler can use the store again")
			s.lastLogged = ""
		}
		return
	}
	if err.Error() != s.lastLogged && !d.isDraining() {
		s.lastLogged = err.Error()
		d.log.Error("the scheduler can't use the store, and keeps trying", "error", err)
	}
}

// releaseOrphans puts the runs of dead processes into the queue.
func (s *scheduler) releaseOrphans() error {
	d := s.driver
	count, err := d.store.Owners.ReleaseOrphans(d.ctx)
	if count > 0 {
		d.log.Info("adopting the runs of a process that has ended", "runs", count)
	}
	return err
}

// claimDue takes as many due runs as there are free slots, and returns how long the scheduler may pause.
func (s *scheduler) claimDue() (time.Duration, error) {
	d := s.driver
	endPoll := d.slots.beginPoll()
	nextDue, err := d.store.Owners.NextDue(d.ctx)
	if err != nil {
		return pollInterval, err
	}
	if nextDue.IsZero() {
		endPoll(false)
		return pollInterval, nil
	}
	if wait := nextDue.Sub(d.config.Clock()); wait > 0 {
		endPoll(false)
		return min(wait, pollInterval), nil
	}

	return s.claimBatch(endPoll)
}

// claimBatch is claimDue once a run is known to be due.
func (s *scheduler) claimBatch(endPoll func(hasBacklog bool)) (time.Duration, error) {
	d := s.driver
	taken := d.slots.take(claimBatchSize)
	rows, err := d.store.Owners.ClaimDue(d.ctx, d.config.Clock(), taken)
	mayHaveLeftSome := len(rows) == taken || err != nil
	endPoll(mayHaveLeftSome)
	d.workers.Add(len(rows))
	for _, row := range rows {
		d.adopt(row, true)
	}
	isSlotWanted := d.releaseSlots(taken - len(rows))
	if err != nil {
		return pollInterval, err
	}
	if len(rows) == 0 && !isSlotWanted {
		return pollInterval, nil // If no slot is free, the next run that leaves wakes the scheduler.
	}
	return 0, nil
}

// sweep deletes the runs whose retention has passed. It works for half a poll interval
// at most. It goes on at each poll while there are more, and else looks about once a minute.
func (s *scheduler) sweep() error {
	d := s.driver
	retention := d.config.Retention
	if retention <= 0 || time.Since(s.lastSweep) < min(retention/4, time.Minute) {
		return nil
	}
	began := time.Now()
	for time.Since(began) < pollInterval/2 {
		deleted, err := d.store.Sweeper.DeleteEnded(d.ctx, d.config.Clock().Add(-retention), sweepBatchSize)
		if deleted < sweepBatchSize {
			s.lastSweep = time.Now()
			return err
		}
	}
	return nil
}
