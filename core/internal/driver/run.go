package driver

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/stack"
)

// run is a run that this process owns. One goroutine advances it, and alone
// touches its fields. Other goroutines use only its channels.
type run struct {
	driver  *Driver
	machine *machine.Machine
	// hasSlot says that the run counts as active. Without a slot it only takes requests, and goes back to the queue.
	hasSlot bool
	// callerWaits is true while whoever started the run waits for it. It is nil once the run has been claimed.
	callerWaits *atomic.Bool

	// isHeldBack says that the run's turn among those of its key has not come. A new run
	// is refused in that case, unless it has mayAwaitTurn. See concurrency.go.
	isHeldBack   bool
	mayAwaitTurn bool

	// permit is the semaphore from which the run has a permit to compute, or nil.
	permit    permits
	isOnTrial bool
	// trialWeight is what the store has of the trial that is under way.
	trialWeight int
	// heldBytes is what the budget counts for the run, and lacksMemory says that it may not grow.
	heldBytes   int
	lacksMemory bool

	// These say what is on disk. While isNew is set, nothing is.
	isNew    bool
	row      record.Run
	rowShows rowContents
	progress replay.Progress

	// pending has the entries for the next commit.
	pending []*journal.Entry
	// verdicts has the answers to stored requests for the next commit, by the requests' ids.
	verdicts map[string][]byte
	// afterCommit has functions to call when the next commit is on disk, or never will be.
	afterCommit []func(error)

	// lines has the calls that wait for their sources.
	lines []*line
	// isCutShort says that the last commit could not hold all the calls that may be cleared.
	isCutShort bool
	// outbox has the calls whose intents are pending. They go out after the commit.
	outbox []*sentCall
	// inFlight has the calls that are out, by the machine's call.
	inFlight map[*machine.Call]*sentCall
	// inputBytes is the size of the inputs in both.
	inputBytes int
	// requests has the answers and cancels that have come, and are yet to be applied.
	requests []*request
	mailbox  mailbox

	baton   baton
	results chan callResult
	inbox   chan *request
	// wakeup says that a line may be able to move, or that an event has come.
	wakeup chan struct{}
	// cancelling is closed, through hurry, once a cancel is on its way.
	cancelling chan struct{}
	hurry      sync.Once
	// done is closed when the run has left this process.
	done chan struct{}
}

func (d *Driver) makeRun(row record.Run, hasSlot bool) *run {
	return &run{
		driver:     d,
		hasSlot:    hasSlot,
		row:        row,
		inFlight:   map[*machine.Call]*sentCall{},
		results:    make(chan callResult),
		inbox:      make(chan *request),
		wakeup:     make(chan struct{}, 1),
		cancelling: make(chan struct{}),
		done:       make(chan struct{}),
	}
}

// newRun registers a new or claimed run as this process's. The caller then starts own.
func (d *Driver) newRun(row record.Run, hasSlot bool) *run {
	r := d.makeRun(row, hasSlot)
	d.mu.Lock()
	d.live[row.ID] = r
	stale := d.removeSuspended(row.ID) // There is one if this node lost the run, and has claimed it again.
	d.mu.Unlock()
	if stale != nil {
		closeLines(stale.lines)
	}
	return r
}

// own is the run's goroutine, and has been counted as a worker. It calls first, and then
// advances the run until that ends, is parked or suspended, or is lost to this process.
func (r *run) own(first func() error) {
	defer r.driver.workers.Done()
	stack.Reserve16K()
	err := r.loop(first)
	if errors.Is(err, errTakenOver) {
		return
	}
	r.releasePermit()
	r.abandonTrial()
	switch {
	case errors.Is(err, errReleased):
		err = nil
	case errors.Is(err, errNoMemory):
		err = r.suspendForMemory()
	case errors.Is(err, journal.ErrUnreadable) && !r.isNew:
		err = r.failAsUnreadable(err)
	case err != nil && errors.Is(err, r.driver.ctx.Err()):
		r.deferCutCalls()
	}
	if errors.Is(err, errSuspended) {
		r.releaseSlot()
		close(r.done)
		return
	}
	r.leave(err)
}

// loop is the main loop of a run. It returns nil once a commit has given up the ownership.
func (r *run) loop(first func() error) (err error) {
	// A panic would come again at each replay, so it counts as a journal that can't be read.
	defer func() {
		if cause := recover(); cause != nil {
			r.driver.log.Error("the engine panicked", "run", r.row.ID, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w: the engine panicked: %v", journal.ErrUnreadable, cause)
		}
	}()
	if err := first(); err != nil {
		return err
	}
	for {
		if err := r.work(); err != nil {
			return err
		}
		r.releaseIdleLines()
		if err := r.commit(); err != nil {
			return err
		}
		if !r.row.Owned {
			return nil
		}
		r.watchForEvents()
		if r.onlyWaitsForMemory() {
			return errNoMemory
		}
		if r.onlyWaitsForSources() && r.trySuspend() {
			return errSuspended
		}
		if err := r.dispatchAndReceive(); err != nil {
			return err
		}
	}
}

// setMachine gives the run a machine that stands where its journal ends.
func (r *run) setMachine(m *machine.Machine) {
	m.SetPace(r.paceEvent)
	if r.driver.config.Tracer != nil {
		m.CollectSpans()
	}
	r.machine = m
}

// apply gives the machine an event, and keeps its entry for the next commit.
// After an error the run can't go on in this process.
func (r *run) apply(event journal.Event) error {
	if err := r.beginTrial(); err != nil {
		return err
	}
	if event.At == 0 {
		event.At = r.driver.now()
	}
	entry, err := r.machine.Apply(event)
	if err != nil {
		r.machine = nil
		if errors.Is(err, r.driver.ctx.Err()) {
			return err
		}
		return fmt.Errorf("%w: %w", journal.ErrUnreadable, err)
	}
	if event.Deferred {
		entry.Needs = union(entry.Needs, []string{feature.DeferredCall})
	}
	if refersToFiles(&event) {
		entry.Needs = union(entry.Needs, []string{feature.Files})
	}
	r.pending = append(r.pending, entry)
	return nil
}

// mayStartWork reports whether the run may run further steps, and make further calls.
func (r *run) mayStartWork() bool {
	return r.hasSlot && !r.lacksMemory && !r.driver.isDraining()
}

// leave takes the run out of this process, and tells all who wait for it. Cause is nil if it has ended or is parked.
func (r *run) leave(cause error) {
	d := r.driver
	if isHalting := d.ctx.Err() != nil; cause != nil && !r.isNew && !isHalting {
		d.log.Error("the run can't go on in this process", "run", r.row.ID, "error", cause)
	}
	for _, call := range r.inFlight {
		call.ctx.cancel()
	}
	for _, call := range r.outbox {
		call.turn.end()
	}
	closeLines(r.lines)
	r.answerAll(cause)
	if r.row.Status.Ended() {
		d.config.Sources.EndRun(r.row.ID)
	}
	r.releaseSlot()
	d.removeLiveRun(r)
	close(r.done)
}

// answerAll answers the requests that no commit will. Most are told to try the run's next owner.
func (r *run) answerAll(cause error) {
	toUnapplied := errMoved
	if feature.IsMissing(cause) {
		toUnapplied = cause
	}
	for _, q := range r.requests {
		q.answer(toUnapplied)
	}
	if lostOwnership := !r.isNew && errors.Is(cause, record.ErrConflict); lostOwnership {
		cause = errMoved
	}
	r.reportCommit(cause)
}

func (d *Driver) removeLiveRun(r *run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.live[r.row.ID] != r {
		return // This process has claimed the run again already, so this row is old.
	}
	delete(d.live, r.row.ID)
	d.setMemory(r.row.ID, 0)
	d.notifyLeft(r.row)
}

// releaseSlot gives the run's slot back, if it still has one, and lets the queue move up.
func (r *run) releaseSlot() {
	held := 0
	if r.hasSlot {
		held = 1
		r.hasSlot = false
	}
	if isWanted := r.driver.releaseSlots(held); isWanted {
		r.driver.wakeScheduler()
	}
}
