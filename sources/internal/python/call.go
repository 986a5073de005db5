package python

import (
	"context"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
)

// maxWorkersPerCall limits how many workers one call tries, if each ends before it takes the call.
const maxWorkersPerCall = 3

// Call runs one function in the current worker, at most once. Calls run concurrently.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	for range maxWorkersPerCall {
		w, err := s.workerForCall(ctx)
		if err != nil {
			return auth.Unsent(err)
		}
		if result, ok := w.call(ctx, call); ok {
			return result
		}
	}
	return capability.Failed(capability.Unsent, capability.ConnectionLost,
		"the Python worker keeps ending before it takes the call")
}

// call sends a call and waits for its answer. It reports false if the worker has ended, or is
// ending, without having seen the call. Another worker may then take it.
func (w *worker) call(ctx context.Context, call capability.Call) (result capability.Result, ok bool) {
	if !w.acquire() {
		return capability.Result{}, false
	}
	defer w.release()

	id, answer := w.register()
	req, err := callRequest(id, call)
	if err != nil {
		return w.failUnsent(id, err), true
	}
	// Without this check, select might pick the send although ctx has ended.
	if err := ctx.Err(); err != nil {
		return w.failUnsent(id, err), true
	}
	select {
	case w.requests <- req:
		return w.await(ctx, id, answer)
	case <-w.ended:
		return capability.Result{}, false
	case <-ctx.Done():
		return w.failUnsent(id, context.Cause(ctx)), true
	}
}

// register gives a call its id, and the channel on which its one answer will arrive.
func (w *worker) register() (id uint64, answer chan message) {
	answer = make(chan message, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastID++
	w.pending[w.lastID] = answer
	return w.lastID, answer
}

// failUnsent forgets a call that was never sent, and returns its result.
func (w *worker) failUnsent(id uint64, cause error) capability.Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.pending, id)
	return capability.Failed(capability.Unsent, capability.CallFailed, "the call was not sent: %v", cause)
}

// await waits for the answer to a call that was handed to the writer. Its results are those of call.
func (w *worker) await(ctx context.Context, id uint64, answer chan message) (result capability.Result, ok bool) {
	select {
	case m := <-answer:
		return w.resultOf(m)
	case <-w.ended:
	case <-ctx.Done():
	}
	// An answer that has arrived counts, even if the worker or ctx ended at the same time.
	if len(answer) > 0 {
		return w.resultOf(<-answer)
	}
	if ctx.Err() != nil {
		w.cancelInBackground(id, answer)
		return capability.Failed(capability.Unanswered, capability.CallFailed,
			"the function had not answered: %v", context.Cause(ctx)), true
	}
	return capability.Failed(capability.Unanswered, capability.ConnectionLost,
		"the Python worker ended during the call: %s", w.exitReason()), true
}

// resultOf turns an answer into a result. It reports false if the request could not be written.
func (w *worker) resultOf(answer message) (result capability.Result, ok bool) {
	if answer.unsent {
		return capability.Result{}, false
	}
	if answer.Error == nil {
		return capability.Result{Outcome: answer.Outcome, Output: answer.Output}, true
	}
	return answer.Error.result(w.hide), true
}
