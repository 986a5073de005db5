package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const (
	// maxInFlight bounds one run's calls that are out at once.
	maxInFlight = 1000
	// maxPending bounds the entries of one commit, and maxPendingBytes the results of local calls in it.
	maxPending      = 1000
	maxPendingBytes = 4 << 20
	// minAskedBytes is the least room for a run's open interrupts, which its row holds together.
	minAskedBytes = 8 << 20
)

// run is a run that this process owns. One goroutine advances it, and alone touches its fields.
type run struct {
	e       *Engine
	row     record.Run
	machine *Machine
	isNew   bool
	// hasPlace says that it counts as active. Without a place it takes requests, and goes back to the queue.
	hasPlace bool

	// seq and bytes measure the journal. Asked is the machine's count when Detail was last written.
	seq, bytes, asked int
	pending           []*Entry
	outbox            []*outgoing
	inFlight          map[*Call]context.CancelFunc

	requests []*request
	answers  map[string][]byte
	// acks are called when the pending entries are on disk, or never will be.
	acks []func(error)

	baton   baton
	returns chan callEnd
	inbox   chan *request
	done    chan struct{}
}

type callEnd struct {
	call  *Call
	event Event
}

func (e *Engine) newRun(row record.Run, hasPlace bool) *run {
	r := &run{
		e: e, row: row, hasPlace: hasPlace, inFlight: map[*Call]context.CancelFunc{},
		returns: make(chan callEnd), inbox: make(chan *request), done: make(chan struct{}),
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.live[row.ID] = r
	return r
}

// own advances the run until it ends, is parked, or is lost to this process.
func (r *run) own(begin func() error) {
	err := r.guarded(begin)
	if errors.Is(err, errTakenOver) {
		r.e.workers.Done()
		return
	}
	if errors.Is(err, errUnreadable) && !r.isNew {
		err = r.giveUp(err)
	}
	if err != nil && !r.isNew && r.e.ctx.Err() == nil {
		r.e.log.Error("the run can't go on in this process", "run", r.row.ID, "error", err)
	}
	for _, cancel := range r.inFlight {
		cancel()
	}
	for _, request := range r.requests {
		request.answer(errMoved)
	}
	if !r.isNew && errors.Is(err, record.ErrConflict) {
		err = errMoved
	}
	r.acknowledge(err)
	r.e.leave(r)
}

func (r *run) guarded(begin func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.e.log.Error("the engine panicked", "run", r.row.ID, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w: the engine panicked: %v", errUnreadable, cause)
		}
	}()
	for err = begin(); err == nil; err = r.launch() {
		if err = r.work(); err != nil {
			return err
		}
		if err = r.commit(); err != nil || !r.row.Owned {
			return err
		}
	}
	return err
}

func (e *Engine) leave(r *run) {
	if r.row.Status.Ended() {
		e.host.EndRun(r.row.ID)
	}
	r.vacate()
	e.mu.Lock()
	if e.live[r.row.ID] == r { // Else it has been claimed again, and this row is old.
		delete(e.live, r.row.ID)
		e.notify(r.row)
	}
	e.mu.Unlock()
	close(r.done)
	e.workers.Done()
}

// vacate gives the run's place back, if it still has one.
func (r *run) vacate() {
	held := 0
	if r.hasPlace {
		held, r.hasPlace = 1, false
	}
	if r.e.places.free(held) {
		r.e.wakeScheduler()
	}
}

// apply fails only on a fault in wf, which another owner would meet too.
func (r *run) apply(event Event) error {
	if event.At == 0 {
		event.At = r.e.now()
	}
	entry, err := r.machine.Apply(event)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	r.pending = append(r.pending, entry)
	return nil
}

// mayStart reports whether the run may begin new work.
func (r *run) mayStart() bool { return r.hasPlace && !r.e.isDraining() }

// work does all that can be done without waiting, and readies the calls that come next.
func (r *run) work() error {
	m := r.machine
	// A timeout that is due comes before an answer that is late.
	for address, due := m.NextTimer(); due != 0 && due <= r.e.now() && len(r.pending) < maxPending; address, due = m.NextTimer() {
		if err := r.apply(Event{Kind: Woke, Step: address}); err != nil {
			return err
		}
	}
	if err := r.takeRequests(); err != nil {
		return err
	}
	if err := r.excess(); err != nil && m.fatal == nil && !m.Status().Ended() {
		return r.apply(Event{Kind: Aborted, Error: err})
	}
	if !r.mayStart() {
		return nil
	}
	if m.Busy() && len(r.pending) == 0 {
		if err := r.apply(Event{Kind: Continued}); err != nil {
			return err
		}
	}
	return r.readyCalls()
}

// excess says which limit on its size the run is past, or returns nil.
func (r *run) excess() *Failure {
	if limit := r.e.limits.RunBytes; r.bytes > limit {
		return failure(diag.TooLarge, "the run's journal is past max_run_bytes (%d)", limit)
	}
	// Only a run that is still at work is stopped, so one that waits can always be answered.
	if limit := max(minAskedBytes, 2*r.e.limits.Run.ValueBytes); r.machine.askedBytes > limit && r.machine.Busy() && len(r.pending) == 0 {
		return failure(diag.TooLarge, `the run's open interrupts hold more than %d bytes; give each a smaller "request", or lower "concurrency"`, limit)
	}
	return nil
}

// readyCalls makes the local calls, and notes the intent of each other one.
func (r *run) readyCalls() error {
	m, ctx := r.machine, r.e.ctx
	var chosen []*outgoing
	before, bytes := m.steps, 0
	for len(r.pending) < maxPending && bytes < maxPendingBytes && m.steps-before < stepsPerEvent && len(r.inFlight)+len(chosen) < maxInFlight {
		call := m.NextCall()
		if call == nil {
			break
		}
		o, event := r.e.prepare(ctx, m, call)
		if o != nil && !o.live.Local {
			chosen = append(chosen, o)
			continue
		}
		if o != nil {
			event = r.e.send(ctx, o, m.start.Limits)
			bytes += len(event.Output)
		}
		if err := errors.Join(ctx.Err(), r.apply(event)); err != nil {
			return err
		}
	}
	return r.intend(chosen)
}

func (r *run) intend(chosen []*outgoing) error {
	if len(chosen) > 0 && len(r.pending) == 0 {
		if err := r.apply(Event{Kind: Continued}); err != nil {
			return err
		}
	}
	for _, o := range chosen {
		if r.machine.Awaits(o.Call) { // A later failure in the same commit may have closed it.
			r.machine.Send(o.Call, o.isIdempotent(), r.pending[len(r.pending)-1])
			r.outbox = append(r.outbox, o)
		}
	}
	return nil
}
