package python

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
)

// cancelGrace is how long an abandoned call gets to end. Python can't stop a
// thread, so a worker with a call that runs on is replaced.
const cancelGrace = 250 * time.Millisecond

// maxHandovers bounds the workers that one call tries, each having ended before it took the call.
const maxHandovers = 3

func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	for range maxHandovers {
		w, err := s.serving(ctx)
		if err != nil {
			return auth.Unsent(err)
		}
		if result, taken := w.call(ctx, call); taken {
			return result
		}
	}
	return capability.Failed(capability.Unsent, capability.ConnectionLost, "the Python worker keeps ending before it takes the call")
}

// call reports false if the worker has ended, or is ending, without having seen the call.
func (w *worker) call(ctx context.Context, call capability.Call) (_ capability.Result, taken bool) {
	if !w.acquire() {
		return capability.Result{}, false
	}
	defer w.release()
	id, answer := w.expect()
	text, err := encodeCall(id, call)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		select {
		case w.requests <- request{id, text}:
			return w.await(ctx, id, answer)
		case <-w.gone:
			return capability.Result{}, false
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	w.receive(message{ID: id, unsent: true})
	return capability.Failed(capability.Unsent, capability.CallFailed, "the call was not sent: %v", err), true
}

func (w *worker) expect() (id uint64, answer chan message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastID++
	w.waiting[w.lastID] = make(chan message, 1)
	return w.lastID, w.waiting[w.lastID]
}

func encodeCall(id uint64, call capability.Call) ([]byte, error) {
	var text bytes.Buffer
	if err := json.NewEncoder(&text).Encode(map[string]any{"id": id, "node": call.Capability}); err != nil {
		return nil, err
	}
	if len(call.Input) == 0 {
		call.Input = json.RawMessage("{}")
	}
	err := json.Compact(&text, call.Input)
	return append(text.Bytes(), '\n'), err
}

func (w *worker) await(ctx context.Context, id uint64, answer chan message) (_ capability.Result, taken bool) {
	select {
	case m := <-answer:
		return w.result(m), !m.unsent
	case <-w.gone:
	case <-ctx.Done():
	}
	if len(answer) > 0 {
		m := <-answer
		return w.result(m), !m.unsent
	}
	if ctx.Err() != nil {
		w.abandon(id, answer)
		return capability.Failed(capability.Unanswered, capability.CallFailed, "the node had not answered: %v", context.Cause(ctx)), true
	}
	return capability.Failed(capability.Unanswered, capability.ConnectionLost, "the Python worker ended during the call: %s", w.ending()), true
}

func (w *worker) result(m message) capability.Result {
	if m.Error == nil {
		return capability.Result{Outcome: m.Outcome, Output: m.Output}
	}
	result := capability.Failed(capability.Answered, m.Error.Code, "%s", w.hide(m.Error.Message))
	if m.Error.Type != "" {
		// Strings always encode.
		result.Error.Data, _ = json.Marshal(map[string]string{"type": m.Error.Type, "traceback": w.hide(m.Error.Traceback)})
	}
	return result
}

// abandon cancels a call in the background, which takes at most cancelGrace.
func (w *worker) abandon(id uint64, answer chan message) {
	doubt := make(chan struct{})
	w.mu.Lock()
	earlier := w.doubt
	w.doubt = doubt
	w.mu.Unlock()
	go func() {
		defer close(doubt)
		if !w.cancel(id, answer) {
			w.retire()
		}
		if earlier != nil {
			<-earlier
		}
	}()
}

func (w *worker) cancel(id uint64, answer chan message) (ended bool) {
	deadline := time.After(cancelGrace)
	for requests := w.requests; ; {
		select {
		case requests <- request{text: fmt.Appendf(nil, "{\"cancel\":%d}\n", id)}:
			requests = nil
		case <-answer:
			return true
		case <-w.gone:
			return true
		case <-deadline:
			return false
		}
	}
}

// settle waits until the calls abandoned so far are dealt with. One of them may
// hold the interpreter's lock for ever, and a call sent meanwhile would hang too.
func (w *worker) settle(ctx context.Context) {
	w.mu.Lock()
	doubt := w.doubt
	w.mu.Unlock()
	if doubt != nil {
		select {
		case <-doubt:
		case <-ctx.Done():
		}
	}
}
