package engine

import (
	"errors"
	"sync"
)

// Most of the time a run has one call to make and nothing else to wait for. Its
// goroutine then makes the call itself, which saves starting and waking another.
// If a request comes meanwhile, a new goroutine takes the run over, and the old
// one ends as any call's does.

// errTakenOver tells a goroutine that the run is no longer its own to touch.
var errTakenOver = errors.New("another goroutine advances the run")

// baton is the right to advance a run.
type baton struct {
	mu sync.Mutex
	// downFor is the call that the run's goroutine is making, if it is.
	downFor *Call
	// wanted counts those who have a request to hand in.
	wanted int
}

// putDown reports whether the run's goroutine may go and make the call.
func (b *baton) putDown(call *Call) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.wanted == 0 {
		b.downFor = call
	}
	return b.wanted == 0
}

// pickUp reports whether the run is still that of the goroutine that made the call.
func (b *baton) pickUp(call *Call) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.downFor != call {
		return false
	}
	b.downFor = nil
	return true
}

// attend sees to it that some goroutine reads the run's inbox, until done is called.
func (r *run) attend() (done func()) {
	b := &r.baton
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.wanted++; b.downFor != nil {
		b.downFor = nil
		r.e.workers.Add(1)
		go r.own(r.wait)
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.wanted--
	}
}

// deliver hands in a request, unless the run leaves this process or giveUp is closed first.
func (r *run) deliver(q *request, giveUp <-chan struct{}) bool {
	defer r.attend()()
	select {
	case r.inbox <- q:
		return true
	case <-r.done:
	case <-giveUp:
	}
	return false
}
