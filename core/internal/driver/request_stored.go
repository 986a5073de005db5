package driver

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// A request for a run that another process owns goes through the store. The sender
// posts it, the owner's scheduler finds it, and the commit that applies it also stores its verdict.

// storedChange is a change as the store holds it. Without Unchecked it is just an entry.
type storedChange struct {
	journal.Entry
	Unchecked *Answer `json:"unchecked,omitzero"`
}

func encodeChange(c change) []byte {
	return journal.Marshal(storedChange{Entry: journal.Entry{Version: journal.Version, Event: c.event}, Unchecked: c.unchecked})
}

func decodeChange(stored record.Request) (change, error) {
	// This refuses what a newer wf has written.
	if _, err := replay.DecodeEntry(stored.Run, stored.Data); err != nil {
		return change{}, err
	}
	var c storedChange
	err := journal.Unmarshal(stored.Data, &c)
	return change{event: c.Event, unchecked: c.Unchecked}, err
}

// verdict is the stored answer to a request. It has no Error if the request was applied.
type verdict struct {
	Error *diag.Error `json:"error,omitzero"`
}

// requestThroughStore posts a request, and waits for its verdict.
func (d *Driver) requestThroughStore(ctx context.Context, id string, c change) error {
	q := &request{change: c, storedID: rand.Text()}
	if err := d.post(ctx, id, q); err != nil {
		return err
	}
	d.wakeScheduler()
	pause := minPollPause
	for {
		if isSettled, err := d.collectVerdict(context.WithoutCancel(ctx), id, q); isSettled {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errRequestPending
		}
		pause = min(2*pause, pollInterval)
		if d.liveRun(id) != nil {
			continue
		}
		// The claim works once the owner has let go, or has died. Until then its failure means nothing.
		if err := d.claim(ctx, id, q); errors.Is(err, errClosing) {
			return errRequestPending
		}
	}
}

func (d *Driver) post(ctx context.Context, id string, q *request) error {
	err := d.store.Requests.Post(ctx, record.Request{ID: q.storedID, Run: id, Data: encodeChange(q.change)})
	if !errors.Is(err, record.ErrConflict) {
		return err
	}
	row, err := d.store.Runs.Get(ctx, id)
	if err != nil {
		return err
	}
	return alreadyEnded(id, row.Status)
}

// collectVerdict reports whether a stored request is settled: it has its verdict, or none will come.
func (d *Driver) collectVerdict(ctx context.Context, id string, q *request) (isSettled bool, err error) {
	// The row is read first, because a verdict is written no later than the run's end.
	row, err := d.store.Runs.Get(ctx, id)
	if err != nil {
		return true, err
	}
	data, err := d.store.Requests.Take(ctx, q.storedID)
	switch {
	case errors.Is(err, record.ErrUnavailable):
		return false, nil
	case err != nil:
		return true, err
	case data != nil:
		return true, decodeVerdict(data)
	case row.Status.Ended():
		return true, alreadyEnded(id, row.Status)
	}
	return false, nil
}

func decodeVerdict(data []byte) error {
	var v verdict
	if err := journal.Unmarshal(data, &v); err != nil {
		return err
	}
	if v.Error != nil {
		return v.Error
	}
	return nil
}

// addVerdict keeps a verdict for the next commit. A request may be delivered
// twice before that. Its first verdict stands, since the second only finds it applied.
func (r *run) addVerdict(storedID string, refusal *diag.Error) {
	if r.verdicts[storedID] != nil {
		return
	}
	if r.verdicts == nil {
		r.verdicts = map[string][]byte{}
	}
	r.verdicts[storedID] = journal.Marshal(verdict{Error: refusal})
}

// serveStoredRequests hands the store's pending requests to the runs of this
// process. A server also claims a run that has a request and no owner.
func (d *Driver) serveStoredRequests() error {
	pending, err := d.store.Requests.Pending(d.ctx)
	if err != nil {
		return err
	}
	var unreadable error
	for _, stored := range pending {
		c, err := decodeChange(stored)
		if err != nil {
			unreadable = err // It must not keep the others waiting.
			continue
		}
		d.serveStoredRequest(stored.Run, &request{change: c, storedID: stored.ID})
	}
	return unreadable
}

// serveStoredRequest may fail silently, because the request is then still pending at the next poll.
func (d *Driver) serveStoredRequest(id string, q *request) {
	if r := d.liveRun(id); r != nil {
		ctx, cancel := context.WithTimeout(d.ctx, pollInterval)
		defer cancel()
		r.deliverRequest(q, ctx.Done())
		return
	}
	if d.config.Serve || d.isSuspended(id) {
		_ = d.claim(d.ctx, id, q)
	}
}
