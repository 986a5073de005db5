package engine

import "sync"

// places counts the active runs, and keeps new runs from passing those in the queue.
type places struct {
	mu           sync.Mutex
	limit, taken int
	// backlog says that the scheduler's last look left due runs behind.
	backlog bool
	// queued counts the runs that joined the queue too late for that look.
	queued int
}

// admit takes a place for a new run, if that leaves one for each run that came before it.
func (p *places) admit() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	room := !p.backlog && p.taken+p.queued < p.limit
	if room {
		p.taken++
	}
	return room
}

// take takes up to n places, and returns how many it got.
func (p *places) take(n int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	n = min(n, p.limit-p.taken)
	p.taken += n
	return n
}

// free gives n places back, and reports whether a run waits for one that is free.
func (p *places) free(n int) (wanted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken -= n
	return (p.backlog || p.queued > 0) && p.taken < p.limit
}

func (p *places) hasRoom() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken < p.limit
}

// enqueued notes that a run is in the store's queue.
func (p *places) enqueued() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queued++
}

// look is called before the scheduler reads the queue, and its result afterwards.
func (p *places) look() (found func(backlog bool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	seen := p.queued
	return func(backlog bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.backlog, p.queued = backlog, p.queued-seen
	}
}
