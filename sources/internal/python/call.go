package python

import (
	"context"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
)

const (
	// maxFailedWorkers limits how many workers one call tries, if each ends without having begun any call.
	maxFailedWorkers = 3
	// firstStallTimeout is how long a call waits for a worker to be ready before it looks for another.
	// It doubles with each move, or a call whose input is slow to parse would move forever.
	firstStallTimeout = time.Second
)

// pendingCall is a call that a worker has been given. Each channel gets one value at most.
type pendingCall struct {
	id uint64
	// ready says that the worker can begin the call, and waits for wf's word.
	ready  chan struct{}
	answer chan message
	files  *scratch
}

// Call runs one function in the least busy worker, at most once. Calls run concurrently.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	files := newScratch()
	defer files.remove()
	failedWorkers := 0
	stallTimeout := firstStallTimeout
	for failedWorkers < maxFailedWorkers {
		if err := s.ensureWorkers(ctx); err != nil {
			return auth.Unsent(err)
		}
		if files.Inputs == nil && takesFiles(s.snapshot().listing, call.Capability) {
			if err := files.copyInputs(ctx, call); err != nil {
				return capability.Failed(capability.Unsent, codeOf(err), "%v", err)
			}
		}
		w, isAcquired := s.acquireLeastBusy()
		if isAcquired {
			result, ok := s.callWorker(ctx, w, call, files, stallTimeout)
			w.release()
			if ok {
				return files.storeResults(ctx, call.Files, result)
			}
		}
		if !w.isRetired() {
			stallTimeout *= 2
		} else if !w.hasBegunCall.Load() {
			failedWorkers++
		}
	}
	return capability.Failed(capability.Unsent, capability.ConnectionLost,
		"the Python worker keeps ending before it takes the call")
}

// callWorker gives a call to an acquired worker, and waits for its answer. It reports false if
// the worker was retired or stalled before it began the call. Another worker may then take it.
func (s *source) callWorker(
	ctx context.Context, w *worker, call capability.Call, files *scratch, stallTimeout time.Duration,
) (result capability.Result, ok bool) {
	w.waitForCancellations(ctx)
	if ctx.Err() != nil {
		return notBegun(ctx)
	}
	p := w.register(files)
	req, err := callRequest(p.id, call, files)
	if err != nil {
		w.forget(p)
		return capability.Failed(capability.Unsent, capability.CallFailed, "the call was not sent: %v", err), true
	}
	stall := time.NewTicker(stallTimeout)
	defer stall.Stop()
	requests := w.requests
	for {
		select {
		case requests <- req:
			requests = nil // A nil channel is never ready, so the request is sent once.
			continue
		case <-p.ready:
			if w.send(ctx, beginRequest(p.id)) {
				w.hasBegunCall.Store(true)
				return w.await(ctx, p)
			}
		case m := <-p.answer: // The worker has refused the call, or it could not be written.
			return w.resultOf(p, m)
		case <-stall.C:
			w.isStalled.Store(true)
			s.fillInBackground()
			if !s.snapshot().hasResponsiveWorker() {
				continue
			}
		case <-w.retired:
		case <-ctx.Done():
		}
		w.withdraw(ctx, p, requests == nil)
		return notBegun(ctx)
	}
}

// send hands a request to the writer. It reports false if ctx ends or the worker is retired first.
func (w *worker) send(ctx context.Context, req request) bool {
	// Without this check, select might pick the send all the same.
	if ctx.Err() != nil || w.isRetired() {
		return false
	}
	select {
	case w.requests <- req:
		return true
	case <-w.retired:
		return false
	case <-ctx.Done():
		return false
	}
}

// register gives a call its id.
func (w *worker) register(files *scratch) *pendingCall {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastID++
	p := &pendingCall{id: w.lastID, ready: make(chan struct{}, 1), answer: make(chan message, 1), files: files}
	w.pending[p.id] = p
	return p
}

// forget drops a call whose answer nobody needs.
func (w *worker) forget(p *pendingCall) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.pending, p.id)
}

// notBegun returns the results of callWorker for a call that the worker was never told to begin.
func notBegun(ctx context.Context) (result capability.Result, ok bool) {
	if ctx.Err() == nil {
		return capability.Result{}, false
	}
	return capability.Failed(capability.Unsent, capability.CallFailed,
		"the Python worker had not begun the call: %v", context.Cause(ctx)), true
}

// await waits for the answer to a call that may have begun. Its results are those of callWorker.
func (w *worker) await(ctx context.Context, p *pendingCall) (result capability.Result, ok bool) {
	select {
	case m := <-p.answer:
		return w.resultOf(p, m)
	case <-w.ended:
	case <-ctx.Done():
	}
	// An answer that has arrived counts, even if the worker or ctx ended at the same time.
	if len(p.answer) > 0 {
		return w.resultOf(p, <-p.answer)
	}
	if ctx.Err() != nil {
		w.cancelInBackground(p)
		return capability.Failed(capability.Unanswered, capability.CallFailed,
			"the function had not answered: %v", context.Cause(ctx)), true
	}
	return capability.Failed(capability.Unanswered, capability.ConnectionLost,
		"the Python worker ended during the call: %s", w.exitReason()), true
}

// resultOf turns an answer into a result. It reports false if a request could not be written.
func (w *worker) resultOf(p *pendingCall, answer message) (result capability.Result, ok bool) {
	if answer.unsent {
		return capability.Result{}, false
	}
	if answer.Error == nil {
		p.files.results = answer.Files
		return capability.Result{Outcome: answer.Outcome, Output: answer.Output}, true
	}
	return answer.Error.result(w.hide), true
}
