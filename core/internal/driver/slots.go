package driver

import "sync"

// slots counts the active runs against max_active_runs. The queue itself is in
// the store. Slots knows only enough of it to keep a new run from passing a queued one.
type slots struct {
	mu    sync.Mutex
	limit int
	taken int
	// hasBacklog says that the scheduler's last poll left due runs in the queue.
	hasBacklog bool
	// queuedSincePoll counts the runs that joined the queue too late for that poll.
	queuedSincePoll int
}

// takeForNewRun takes a slot, if that leaves one for each run that came before.
func (s *slots) takeForNewRun() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasBacklog || s.taken+s.queuedSincePoll >= s.limit {
		return false
	}
	s.taken++
	return true
}

// take takes up to n slots, and returns how many it got.
func (s *slots) take(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	got := max(0, min(n, s.limit-s.taken))
	s.taken += got
	return got
}

// release gives n slots back, and reports whether a queued run could now have one.
func (s *slots) release(n int) (isWanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken -= n
	hasQueue := s.hasBacklog || s.queuedSincePoll > 0
	return hasQueue && s.taken < s.limit
}

// setLimit takes no slot away, so more than the limit may be taken for a while.
func (s *slots) setLimit(limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = limit
}

func (s *slots) hasFree() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken < s.limit
}

// noteQueued counts a run that has just joined the store's queue.
func (s *slots) noteQueued() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queuedSincePoll++
}

// beginPoll is called before the scheduler reads the queue, and endPoll with what it has found.
// A run that is queued between the two stays counted, since the poll may have missed it.
func (s *slots) beginPoll() (endPoll func(hasBacklog bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	covered := s.queuedSincePoll
	return func(hasBacklog bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hasBacklog = hasBacklog
		s.queuedSincePoll -= covered
	}
}
