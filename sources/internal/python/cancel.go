package python

import (
	"context"
	"time"
)

// cancelGrace is how long a cancelled call gets to end. Python can't stop a thread, so a worker
// whose call runs on after that is retired.
const cancelGrace = 250 * time.Millisecond

// withdraw takes back a call that the worker was never told to begin. A worker that has cost a
// caller all its time may be retired for it. One that the call only moves away from is not.
func (w *worker) withdraw(ctx context.Context, p *pendingCall, wasSent bool) {
	if ctx.Err() != nil && wasSent {
		w.cancelInBackground(p)
		return
	}
	w.forget(p)
	if wasSent {
		go w.send(context.Background(), cancelRequest(p.id)) // It returns at the latest when the worker is retired.
	}
}

// cancelInBackground cancels a call whose caller has stopped waiting, and retires the worker if
// the call doesn't end. Its goroutine lasts for cancelGrace at most. The caller has acquired the worker.
func (w *worker) cancelInBackground(p *pendingCall) {
	done := make(chan struct{})
	w.mu.Lock()
	earlierDone := w.cancellationsDone
	w.cancellationsDone = done
	w.callers++ // Until this is settled, new calls prefer another worker.
	w.mu.Unlock()

	go func() {
		defer close(done)
		if !w.cancel(p) {
			w.retire()
		}
		w.release()
		// This chain lets the latest channel stand for all the cancellations before it.
		if earlierDone != nil {
			<-earlierDone
		}
	}()
}

// cancel asks the worker to cancel a call, and reports whether the call ended within cancelGrace.
// The time includes sending the request, because a worker that hangs reads no input.
func (w *worker) cancel(p *pendingCall) (hasEnded bool) {
	deadline := time.After(cancelGrace)
	requests := w.requests
	for {
		select {
		case requests <- cancelRequest(p.id):
			requests = nil // A nil channel is never ready, so the request is sent once.
		case <-p.answer:
			return true
		case <-w.ended:
			return true
		case <-deadline:
			return false
		}
	}
}

// waitForCancellations waits until each call cancelled so far has ended, or has retired the
// worker. One of them may hold a lock forever, and a new call would then hang too.
func (w *worker) waitForCancellations(ctx context.Context) {
	w.mu.Lock()
	done := w.cancellationsDone
	w.mu.Unlock()
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	}
}
