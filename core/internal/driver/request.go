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

// Answer is an answer to an interrupt, as a caller gave it. Its keys are a stored format.
type Answer struct {
	Interrupt string `json:"interrupt"`
	Outcome   string `json:"outcome,omitzero"`
	// Payload is JSON text, if there is any.
	Payload []byte `json:"payload,omitzero"`
	// By and Role are the caller's.
	By   string `json:"by,omitzero"`
	Role string `json:"role"`
}

// change is what a request asks for: an event, or else an answer that the owner must check and make the event of.
type change struct {
	event     journal.Event
	unchecked *Answer
}

// request is a resume or a cancel on its way to a run's owner, who alone may apply it.
// It comes from a caller in this process, who reads reply, or else through the store.
type request struct {
	change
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
	return d.requestChange(ctx, row, change{event: event})
}

// Cancel cancels a run, and returns nil once that is on disk. By names whoever asks for it.
// With undo, a run whose workflow has an "undo" has not ended by then: it first lets its calls finish, and undoes its steps.
func (d *Driver) Cancel(ctx context.Context, row record.Run, by string, undo bool) error {
	return d.Request(ctx, row, journal.Event{Kind: journal.Cancelled, By: by, Undo: undo})
}

// Answer is Request for an interrupt that the run's row doesn't list. The owner has the
// machine, and so checks the answer, with Config.CheckAnswer. That spares the sender a replay.
func (d *Driver) Answer(ctx context.Context, row record.Run, answer Answer) error {
	return d.requestChange(ctx, row, change{unchecked: &answer})
}

func (d *Driver) requestChange(ctx context.Context, row record.Run, c change) error {
	if err := replay.CheckNeeds(row.ID, row.Needs); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for {
		if err := d.tryRequest(ctx, row.ID, c); !errors.Is(err, errMoved) {
			return err
		}
	}
}

// tryRequest brings a request to the run's owner: this process as it is, this process
// after a claim, or another process. It returns errMoved if the owner changes meanwhile.
func (d *Driver) tryRequest(ctx context.Context, id string, c change) error {
	q := &request{change: c, reply: make(chan error, 1)}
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
	return d.requestThroughStore(ctx, id, c)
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
	r.hurryFor(q)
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
		event, refusal := r.eventFor(q.change)
		if refusal == nil {
			if err := r.apply(event); err != nil {
				return err
			}
		}
		r.settleFirstRequest(refusal)
	}
	return nil
}

// settleFirstRequest takes out a request that has been applied, or else refused. Its sender is told after the next commit.
func (r *run) settleFirstRequest(refusal *diag.Error) {
	q := r.requests[0]
	r.requests = r.requests[1:]
	if q.storedID != "" {
		r.addVerdict(q.storedID, refusal)
	}
	r.afterCommit = append(r.afterCommit, func(err error) {
		if err == nil && refusal != nil {
			err = refusal
		}
		q.answer(err)
	})
}

// eventFor returns the event that makes a change, or else why the run can't take it.
func (r *run) eventFor(c change) (event journal.Event, refusal *diag.Error) {
	if r.machine.HasEnded() {
		return event, alreadyEnded(r.row.ID, record.Status(r.machine.Status()))
	}
	event = c.event
	if c.unchecked != nil {
		event, refusal = r.driver.config.CheckAnswer(r.machine, *c.unchecked)
	}
	if refusal == nil && event.Kind == journal.Resumed {
		refusal = r.machine.CheckResume(&event)
	}
	return event, refusal
}

func alreadyEnded(id string, status record.Status) *diag.Error {
	return diag.Errorf(diag.Conflict, "the run %s has already ended: it is %s", id, status)
}
