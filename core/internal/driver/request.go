package driver

import (
	"context"
	"errors"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// requestTimeout is how long a caller waits for a run's owner to take a request.
const requestTimeout = 20 * time.Second

// errMoved says that a run has changed its owner before the request was committed. The sender tries again.
var errMoved = errors.New("the run has changed hands")

var errRequestPending = diag.Errorf(diag.Unavailable,
	"the run's owner has not been able to write the request yet; it is kept and will be applied, so inspect the run before you ask again")

// request is a Resumed or Cancelled event on its way to a run's owner, who alone may apply it.
// It comes from a caller in this process, who reads reply, or else through the store.
type request struct {
	event journal.Event
	// reply is buffered, so answering never blocks.
	reply    chan error
	storedID string
}

func (q *request) answer(err error) {
	if q.reply != nil {
		q.reply <- err
	}
}

// Request resumes or cancels a run, whichever process owns it. It returns nil once that is on disk.
func (d *Driver) Request(ctx context.Context, row record.Run, event journal.Event) error {
	if err := replay.CheckNeeds(row.ID, row.Needs); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for {
		if err := d.tryRequest(ctx, row.ID, event); !errors.Is(err, errMoved) {
			return err
		}
	}
}

// tryRequest brings a request to the run's owner: this process as it is, this process
// after a claim, or another process. It returns errMoved if the owner changes meanwhile.
func (d *Driver) tryRequest(ctx context.Context, id string, event journal.Event) error {
	q := &request{event: event, reply: make(chan error, 1)}
	if r := d.liveRun(id); r != nil {
		if r.deliverRequest(q, ctx.Done()) {
			return q.awaitAnswer(ctx)
		}
		if ctx.Err() != nil {
			return diag.Errorf(diag.Unavailable, "the run %s is held up, most likely by its store, and took no request; try again", id)
		}
		return errMoved
	}

	err := d.claim(ctx, id, q)
	if err == nil {
		return q.awaitAnswer(ctx)
	}
	if !errors.Is(err, record.ErrConflict) {
		return err
	}
	if d.liveRun(id) != nil {
		return errMoved // Another goroutine of this process has just claimed it.
	}
	return d.requestThroughStore(ctx, id, event)
}

func (q *request) awaitAnswer(ctx context.Context) error {
	select {
	case err := <-q.reply:
		return err
	case <-ctx.Done():
		return errRequestPending
	}
}

// deliverRequest hands a request to the run's goroutine. It reports false if the run leaves this process, or giveUp is closed, first.
func (r *run) deliverRequest(q *request, giveUp <-chan struct{}) bool {
	done := r.takeOverIfInCall()
	defer done()
	select {
	case r.inbox <- q:
		return true
	case <-r.done:
		return false
	case <-giveUp:
		return false
	}
}

// applyRequests applies or refuses each request that has come. Its sender hears of that after the next commit.
func (r *run) applyRequests() error {
	for len(r.requests) > 0 {
		q := r.requests[0]
		refusal := r.checkRequest(q)
		if refusal == nil {
			if err := r.apply(q.event); err != nil {
				return err
			}
		}
		if q.storedID != "" {
			r.addVerdict(q.storedID, refusal)
		}
		r.requests = r.requests[1:]
		r.afterCommit = append(r.afterCommit, func(err error) {
			if err == nil && refusal != nil {
				err = refusal
			}
			q.answer(err)
		})
	}
	return nil
}

// checkRequest says why the run can't take a request, or returns nil.
func (r *run) checkRequest(q *request) *diag.Error {
	if r.machine.HasEnded() {
		return alreadyEnded(r.row.ID, record.Status(r.machine.Status()))
	}
	if q.event.Kind == journal.Resumed {
		return r.machine.CheckResume(&q.event)
	}
	return nil
}

func alreadyEnded(id string, status record.Status) *diag.Error {
	return diag.Errorf(diag.Conflict, "the run %s has already ended: it is %s", id, status)
}
