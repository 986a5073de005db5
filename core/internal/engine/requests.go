package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// requestPatience is how long a caller waits for a run's owner to take a request.
const requestPatience = 20 * time.Second

// errMoved is the answer of an owner that let the run go before it took the request.
var errMoved = errors.New("the run has changed hands")

// request is a Resumed or Cancelled event on its way to a run's owner.
type request struct {
	event Event
	// stored is its id in the store, if it came that way. Else reply takes the verdict.
	stored string
	reply  chan error
}

func (q *request) answer(err error) {
	if q.reply != nil {
		q.reply <- err
	}
}

// verdict is the answer to a stored request.
type verdict struct {
	Error *diag.Error `json:"error,omitzero"`
}

func (r *run) takeRequests() error {
	for len(r.requests) > 0 {
		q := r.requests[0]
		var refusal *diag.Error
		if status := r.machine.Status(); status.Ended() {
			refusal = alreadyEnded(r.row.ID, status)
		} else if q.event.Kind == Resumed {
			refusal = r.machine.refuse(&q.event)
		}
		if refusal == nil {
			if err := r.apply(q.event); err != nil {
				return err
			}
		}
		if q.stored != "" && r.answers[q.stored] == nil {
			if r.answers == nil {
				r.answers = map[string][]byte{}
			}
			r.answers[q.stored] = encode(verdict{refusal})
		}
		r.requests, r.acks = r.requests[1:], append(r.acks, func(err error) {
			if err == nil && refusal != nil {
				err = refusal
			}
			q.answer(err)
		})
	}
	return nil
}

func alreadyEnded(id string, status record.Status) *diag.Error {
	return diag.Errorf(diag.Conflict, "the run %s has already ended: it is %s", id, status)
}

var errHeld = diag.Errorf(diag.Unavailable,
	"the run's owner has not been able to write the request yet; it is kept and will be applied, so inspect the run before you ask again")

// Request resumes or cancels a run, whichever process owns it. It returns nil once that is on disk.
func (e *Engine) Request(ctx context.Context, id string, event Event) error {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	for {
		q := &request{event: event, reply: make(chan error, 1)}
		if r := e.liveRun(id); r != nil {
			if taken := r.deliver(q, ctx.Done()); !taken && ctx.Err() != nil {
				return diag.Errorf(diag.Unavailable, "the run %s is held up, most likely by its store, and took no request; try again", id)
			} else if !taken {
				continue
			}
		} else if err := e.claim(ctx, id, q); errors.Is(err, record.ErrConflict) && e.liveRun(id) == nil {
			return e.post(ctx, id, event)
		} else if errors.Is(err, record.ErrConflict) {
			continue
		} else if err != nil {
			return err
		}
		select {
		case err := <-q.reply:
			if !errors.Is(err, errMoved) {
				return err
			}
		case <-ctx.Done():
			return errHeld
		}
	}
}

// post leaves a request in the store for another process, and waits for the verdict.
func (e *Engine) post(ctx context.Context, id string, event Event) error {
	q := &request{event: event, stored: rand.Text()}
	err := e.store.Requests.Post(ctx, record.Request{ID: q.stored, Run: id, Data: encode(Entry{Version: entryVersion, Event: event})})
	if errors.Is(err, record.ErrConflict) {
		row, err := e.store.Runs.Get(ctx, id)
		return cmp.Or(err, error(alreadyEnded(id, row.Status)))
	} else if err != nil {
		return err
	}
	e.wakeScheduler()
	for pause := minPause; ; pause = min(2*pause, pollInterval) {
		if settled, err := e.collect(context.WithoutCancel(ctx), id, q); settled {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errHeld
		}
		if e.liveRun(id) == nil {
			// It works once the owner has let go, or has died.
			if err := e.claim(ctx, id, q); errors.Is(err, errClosing) {
				return errHeld
			}
		}
	}
}

// collect returns a stored request's verdict, if there is one, or if none will come.
func (e *Engine) collect(ctx context.Context, id string, q *request) (settled bool, err error) {
	// The row is read first: an answer is written no later than the run's end.
	row, err := e.store.Runs.Get(ctx, id)
	if err != nil {
		return true, err
	}
	switch answer, err := e.store.Requests.Take(ctx, q.stored); {
	case errors.Is(err, record.ErrUnavailable):
		return false, nil
	case err != nil:
		return true, err
	case answer != nil:
		return true, readVerdict(answer)
	}
	return row.Status.Ended(), alreadyEnded(id, row.Status)
}

func readVerdict(answer []byte) error {
	var v verdict
	if jsonv2.Unmarshal(answer, &v) == nil && v.Error != nil {
		return v.Error
	}
	return nil
}

// serveRequests hands stored requests to the runs of this process; a server takes unowned runs for them too.
func (e *Engine) serveRequests() error {
	pending, err := e.store.Requests.Pending(e.ctx)
	for _, stored := range pending {
		entry, unreadable := decodeEntry(stored.Data)
		if unreadable != nil {
			err = unreadable // It keeps no other request waiting.
			continue
		}
		q := &request{event: entry.Event, stored: stored.ID}
		if r := e.liveRun(stored.Run); r != nil {
			patience, cancel := context.WithTimeout(e.ctx, pollInterval)
			r.deliver(q, patience.Done()) // If it is busy, the request is still there at the next poll.
			cancel()
		} else if e.serve {
			_ = e.claim(e.ctx, stored.Run, q) // Whoever wins the claim meets the request.
		}
	}
	return err
}
