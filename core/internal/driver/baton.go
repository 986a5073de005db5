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
//
// This is worth its complexity: without it, 64 callers got 7% fewer runs a second, and
// one run alone took 9% longer.

// errTakenOver tells a goroutine that the run is no longer its own to touch.
var errTakenOver = errors.New("another goroutine advances the run")

// baton is the right to advance a run. It is up for taking only while inlineCall is set.
type baton struct {
	mu sync.Mutex
	// inlineCall is the call that the run's goroutine is making, or nil.
	inlineCall *machine.Call
	// senders counts those who have a request to deliver.
	senders int
}

func (r *run) hasOnlyOneCallToWaitFor() bool {
	_, due := r.machine.NextTimer()
	return r.machine.OpenCallCount() == 1 && due == 0 && !r.machine.IsBusy() && !r.machine.AwaitsEvents()
}

// sendInline makes the call on the run's own goroutine, unless a request is waiting.
func (r *run) sendInline(call *sentCall) error {
	r.startCall(call)
	if !r.baton.tryBeginInlineCall(call.Call) {
		r.sendInBackground(call)
		return r.receive()
	}
	result := r.driver.sendStarted(call)
	if !r.baton.endInlineCall(call.Call) {
		r.deliverResult(result)
		return errTakenOver
	}
	return r.applyResults(result)
}

// tryBeginInlineCall reports whether the run's goroutine may go and make the call.
func (b *baton) tryBeginInlineCall(call *machine.Call) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.senders > 0 {
		return false
	}
	b.inlineCall = call
	return true
}

// endInlineCall reports whether the run still belongs to the goroutine that made the call.
func (b *baton) endInlineCall(call *machine.Call) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inlineCall != call {
		return false
	}
	b.inlineCall = nil
	return true
}

// takeOverIfInCall sees to it that some goroutine reads the run's inbox, until done is called.
// If the run's goroutine is making a call, the run passes to a new one.
func (r *run) takeOverIfInCall() (done func()) {
	b := &r.baton
	b.mu.Lock()
	defer b.mu.Unlock()
	b.senders++
	if b.inlineCall != nil {
		b.inlineCall = nil
		r.driver.workers.Add(1)
		go r.own(r.receive)
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.senders--
	}
}
