package driver

import (
	"errors"
	"sync"

	"github.com/wf/wf/core/internal/machine"
)

// Most of the time a run has one call to make, and nothing else to wait for. Its
// goroutine then makes the call itself, which saves starting and waking another.
// If a request comes meanwhile, a new goroutine takes the run over, and the old
// one ends as any call's goroutine does.

// errTakenOver tells a goroutine that the run is no longer its own to touch.
var errTakenOver = errors.New("another goroutine advances the run")

// baton is the right to advance a run.
type baton struct {
	mu sync.Mutex
	// downFor is the call that the run's goroutine is making, or nil.
	downFor *machine.Call
	// senders counts those who have a request to deliver.
	senders int
}

func (r *run) hasOnlyOneCallToWaitFor() bool {
	_, due := r.machine.NextTimer()
	return r.machine.OpenCallCount() == 1 && due == 0 && !r.machine.IsBusy()
}

// sendInline makes the call on the run's own goroutine, unless a request is waiting.
func (r *run) sendInline(call *preparedCall) error {
	send := r.startCall(call)
	if !r.baton.putDown(call.Call) {
		r.driver.workers.Go(func() { r.deliverResult(send()) })
		return r.receive()
	}
	result := send()
	if !r.baton.pickUp(call.Call) {
		r.deliverResult(result)
		return errTakenOver
	}
	return r.applyResults(result)
}

// putDown reports whether the run's goroutine may go and make the call.
func (b *baton) putDown(call *machine.Call) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.senders > 0 {
		return false
	}
	b.downFor = call
	return true
}

// pickUp reports whether the run still belongs to the goroutine that made the call.
func (b *baton) pickUp(call *machine.Call) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.downFor != call {
		return false
	}
	b.downFor = nil
	return true
}

// ensureReader sees to it that some goroutine reads the run's inbox, until done is called.
func (r *run) ensureReader() (done func()) {
	b := &r.baton
	b.mu.Lock()
	defer b.mu.Unlock()
	b.senders++
	if b.downFor != nil {
		b.downFor = nil
		r.driver.workers.Add(1)
		go r.own(r.receive)
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.senders--
	}
}
