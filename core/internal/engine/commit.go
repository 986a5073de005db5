package engine

import (
	"context"
	"errors"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Detail is what a run's summary shows beyond its row.
type Detail struct {
	Output     jsontext.Value    `json:"output,omitzero"`
	Error      *Failure          `json:"error,omitzero"`
	Interrupts []Interrupt       `json:"interrupts,omitzero"`
	Warnings   []diag.Diagnostic `json:"warnings,omitzero"`

	ResumedBy   string `json:"resumed_by,omitzero"`
	CancelledBy string `json:"cancelled_by,omitzero"`
}

// DetailOf reads a run's Detail.
func DetailOf(run record.Run) (detail Detail, err error) {
	if len(run.Detail) > 0 {
		err = jsonv2.Unmarshal(run.Detail, &detail, tolerant)
	}
	return detail, err
}

// nextState returns what the run's row should say, and whether that is news.
func (r *run) nextState() (record.RunState, bool) {
	m, now := r.machine, r.e.now()
	state := record.RunState{Status: m.Status(), UpdatedAt: now.Time(), Owned: true}
	_, due := m.NextTimer()
	switch {
	case state.Status.Ended():
		state.Owned = false
	case len(r.inFlight)+len(r.outbox) > 0 && state.Status == record.Running:
	case state.Status == record.Running && !r.mayStart():
		// The queue is in the order of the starts, so a run that returns to it loses no turn.
		state.Status, state.Owned, state.WakeAt = record.Queued, false, min(now, TimeOf(r.row.StartedAt)).Time()
	case state.Status == record.Running:
	case due == 0:
		state.Owned = false
	case state.Status == record.Interrupted || !r.mayStart() || due > now.add(pollInterval): // A shorter wait isn't worth a replay.
		state.Owned, state.WakeAt = false, due.Time()
	}
	if !r.isNew && state.Owned && state.Status == r.row.Status && m.asked == r.asked {
		return state, false
	}
	detail := Detail{Error: m.err, Interrupts: m.Interrupts(), Warnings: m.start.Warnings, ResumedBy: m.resumedBy, CancelledBy: m.cancelledBy}
	if state.Status == record.Completed {
		detail.Output = value.Encode(m.output)
	}
	state.Detail, state.Asking = encode(detail), len(detail.Interrupts) > 0
	return state, true
}

// commit makes the pending entries durable, together with the state that they lead to.
func (r *run) commit() error {
	state, changed := r.nextState()
	if !changed && len(r.pending) == 0 && len(r.answers) == 0 {
		r.acknowledge(nil)
		return nil
	}
	row := r.row
	c := record.Commit{Run: row.ID, Epoch: row.Epoch, Answers: r.answers, Entries: make([]record.Entry, len(r.pending))}
	for i, entry := range r.pending {
		row.TraceCount += len(entry.Trace)
		c.Entries[i] = record.Entry{Seq: r.seq + i, Traced: row.TraceCount, Data: encode(entry)}
		r.bytes += len(c.Entries[i].Data)
	}
	if changed {
		row.RunState, c.State = state, &state
		c.Alert = r.alertFor(row)
	}
	if r.isNew {
		c.Create, c.State = &row, nil
	}
	if state.Status == record.Completed {
		c.Persist = r.machine.Persist()
	}
	if err := r.write(c); err != nil {
		return err
	}
	r.row, r.isNew, r.seq, r.asked = row, false, r.seq+len(r.pending), r.machine.asked
	clear(r.pending)
	r.pending, r.answers = r.pending[:0], nil
	if !row.Owned && !row.Status.Ended() {
		r.e.parked.put(r)
	}
	if row.Status == record.Queued && r.e.serve {
		r.e.places.enqueued()
	}
	if !row.Owned {
		r.vacate() // Whoever is told of this commit may start the next run at once.
	}
	r.acknowledge(nil)
	return nil
}

// alertFor returns what a commit that leads to the row raises, or nil.
func (r *run) alertFor(row record.Run) *record.Alert {
	switch {
	case r.e.alert == nil:
	case row.Status == record.Failed:
		return r.e.alert(row, "failed")
	case row.Status == record.Interrupted && (r.row.Status != row.Status || r.machine.asked != r.asked):
		return r.e.alert(row, "asked "+strconv.Itoa(r.machine.opened))
	}
	return nil
}

// write holds on to a commit until the store takes it, so that a full disk loses
// no result. A run that doesn't exist yet is refused instead.
func (r *run) write(c record.Commit) error {
	var pause backoff
	for {
		err := r.e.store.Journal.Commit(context.Background(), c)
		if err == nil || r.isNew || errors.Is(err, record.ErrConflict) || errors.Is(err, record.ErrNotFound) {
			return err
		}
		// A fault that won't pass by itself, such as a damaged file, doesn't hold up a stop.
		until := r.e.draining
		if errors.Is(err, record.ErrUnavailable) {
			until = nil
		}
		if !pause.wait(r, "writing the journal", err, until) {
			return err
		}
	}
}

// backoff is the growing pause between attempts on the store.
type backoff time.Duration

// wait reports whether to try again, which is so unless until is closed or the engine halts.
func (b *backoff) wait(r *run, what string, cause error, until <-chan struct{}) bool {
	if *b == 0 && r.e.ctx.Err() == nil {
		r.e.log.Warn(what+" failed, and is tried again until it works", "run", r.row.ID, "error", cause)
	}
	*b = min(max(2**b, backoff(10*time.Millisecond)), backoff(time.Second))
	select {
	case <-time.After(time.Duration(*b)):
		return true
	case <-until:
	case <-r.e.ctx.Done():
	}
	return false
}

func (r *run) acknowledge(err error) {
	for _, ack := range r.acks {
		ack(err)
	}
	r.acks = nil
}

// giveUp fails a run whose journal makes no sense, and leaves the journal as it is.
func (r *run) giveUp(cause error) error {
	detail := Detail{Error: failure(CodeUnreadable, "%v", cause)}
	row := r.row
	row.RunState = record.RunState{Status: record.Failed, UpdatedAt: r.e.now().Time(), Detail: encode(detail)}
	if err := r.write(record.Commit{Run: row.ID, Epoch: row.Epoch, State: &row.RunState, Alert: r.alertFor(row)}); err != nil {
		return err
	}
	r.row = row
	return cause
}
