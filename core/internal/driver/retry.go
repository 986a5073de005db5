package driver

import "time"

const (
	minStorePause = 10 * time.Millisecond
	maxStorePause = time.Second
)

// storeRetry paces a run's attempts at something that the store has failed to do.
type storeRetry struct {
	run *run
	// action is for the log, such as "reading the journal".
	action string
	last   time.Duration
}

// pause waits twice as long as before, and logs the first failure. It reports
// whether to try again, which is so unless giveUp is closed or the driver halts.
func (s *storeRetry) pause(cause error, giveUp <-chan struct{}) bool {
	d := s.run.driver
	if isFirst := s.last == 0; isFirst && d.ctx.Err() == nil {
		d.log.Warn(s.action+" failed, and is tried again until it works", "run", s.run.row.ID, "error", cause)
	}
	s.last = min(max(2*s.last, minStorePause), maxStorePause)
	select {
	case <-time.After(s.last):
		return true
	case <-giveUp:
		return false
	case <-d.ctx.Done():
		return false
	}
}
