package python

import (
	"context"
	"time"
)

// cancelGrace is how long a cancelled call gets to end. Python can't stop a thread, so a worker
// whose call runs on after that is retired.
const cancelGrace = 250 * time.Millisecond

// cancelInBackground cancels a call whose caller has stopped waiting, and retires the worker if
// the call doesn't end. Its goroutine lasts for cancelGrace at most.
func (w *worker) cancelInBackground(id uint64, answer chan message) {
	done := make(chan struct{})
	w.mu.Lock()
	earlierDone := w.cancellationsDone
	w.cancellationsDone = done
	w.mu.Unlock()

	go func() {
		defer close(done)
		if !w.cancel(id, answer) {
			w.retire()
		}
		// This chain lets the latest channel stand for all the cancellations before it.
		if earlierDone != nil {
			<-earlierDone
		}
	}()
}

// cancel asks the worker to cancel a call, and reports whether the call ended within cancelGrace.
// The time includes sending the request, because a worker that hangs reads no input.
func (w *worker) cancel(id uint64, answer chan message) (hasEnded bool) {
	deadline := time.After(cancelGrace)
	requests := w.requests
	for {
		select {
		case requests <- cancelRequest(id):
			requests = nil // A nil channel is never ready, so the request is sent once.
		case <-answer:
			return true
		case <-w.ended:
			return true
		case <-deadline:
			return false
		}
	}
}

// waitForCancellations waits until each call cancelled so far has ended, or has retired the
// worker. One of them may hold the interpreter's lock forever, and a new call would then hang too.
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
