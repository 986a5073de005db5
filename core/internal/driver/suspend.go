package driver

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/core/record"
)

// A run that only waits for sources is suspended. Like a parked run it has no goroutine,
// no slot and, unless that is cached, no machine. Unlike one it keeps its owner, since its
// place in a queue and its session are in this process. If the process dies, the
// run is adopted as any other, with nothing in doubt. A run that waits for memory is suspended too.

// errSuspended tells a goroutine that it has handed its run to the suspended ones.
var errSuspended = errors.New("the run is suspended")

// suspendedRun is what is kept of a suspended run. Driver.mu guards it.
type suspendedRun struct {
	row         record.Run
	lines       []*line
	callerWaits *atomic.Bool
	// timer wakes it for its own timers, or is nil.
	timer *time.Timer
	// needsBytes is set if it waits for memory. The budget counts them for it from when it is woken.
	needsBytes int
	// awaitsSlot says that it has been woken, and is in Driver.awaitingSlot.
	awaitsSlot bool
}

// onlyWaitsForSources reports whether the run can do nothing until a source lets it.
func (r *run) onlyWaitsForSources() bool {
	hasMoreWork := r.hasStepsToRun() || r.hasCallsToClear()
	return !r.hasCallsOut() && r.mayStartWork() && r.awaitedSource() != "" && !hasMoreWork
}

// trySuspend hands the run over, unless it has been woken meanwhile or the driver
// drains. If it reports true, the goroutine may touch neither the machine nor the lines.
func (r *run) trySuspend() bool {
	d := r.driver
	id := r.row.ID
	wakeAt := r.nextWakeTime()
	r.cancelAbandonedCalls()

	d.mu.Lock()
	defer d.mu.Unlock()
	if len(r.wakeup) > 0 || d.closed || d.live[id] != r {
		return false
	}
	s := d.suspend(r)
	if wakeAt != 0 {
		s.timer = time.AfterFunc(wakeAt.Sub(d.now()), func() { d.wake(id) })
	}
	d.setMemory(id, 0)
	parked := r.parkedMachine()
	parked.nextEpoch = r.row.Epoch // It is not claimed again.
	d.parked.put(parked)
	return true
}

// suspendForMemory drops the run's machine and its places in the sources' queues. It returns
// errSuspended, unless the driver drains. The run is then released, for another process to go on.
func (r *run) suspendForMemory() error {
	d := r.driver
	id := r.row.ID
	closeLines(r.lines)
	r.lines = nil
	if r.machine == nil {
		r.showWaitForMemory()
	}

	d.mu.Lock()
	if d.closed || d.live[id] != r {
		d.mu.Unlock()
		return d.releaseRow(r.row)
	}
	defer d.mu.Unlock()
	s := d.suspend(r)
	// With room to grow, a run is replayed only a few times, however large it gets.
	s.needsBytes = 2 * r.heldBytes
	d.memory.enqueue(s)
	d.setMemory(id, 0)
	return errSuspended
}

// suspend is called with d.mu held.
func (d *Driver) suspend(r *run) *suspendedRun {
	s := &suspendedRun{row: r.row, lines: r.lines, callerWaits: r.callerWaits}
	d.suspended[r.row.ID] = s
	delete(d.live, r.row.ID)
	d.notifyLeft(r.row)
	return s
}

// wake makes a run look at its lines and timers again. A suspended one first waits for a slot. It never blocks.
func (d *Driver) wake(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.live[id]; r != nil {
		select {
		case r.wakeup <- struct{}{}:
		default:
		}
		return
	}
	if s := d.suspended[id]; s != nil && s.needsBytes == 0 {
		d.awaitSlot(s)
	}
}

// awaitSlot resumes a run as soon as it has a slot. It is called with d.mu held.
func (d *Driver) awaitSlot(s *suspendedRun) {
	if !s.awaitsSlot {
		s.awaitsSlot = true
		d.awaitingSlot = append(d.awaitingSlot, s)
		d.resumeWhileSlotsAreFree()
	}
}

// releaseSlots gives slots back. They go to the suspended runs first, which are
// older than those in the store's queue. It reports whether one of those could now have one.
func (d *Driver) releaseSlots(n int) (isWanted bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	isWanted = d.slots.release(n)
	d.resumeWhileSlotsAreFree()
	return isWanted
}

// resumeWhileSlotsAreFree is called with d.mu held.
func (d *Driver) resumeWhileSlotsAreFree() {
	for len(d.awaitingSlot) > 0 && !d.closed {
		s := d.awaitingSlot[0]
		if isStillSuspended := d.suspended[s.row.ID] == s; isStillSuspended {
			if d.slots.take(1) == 0 {
				return
			}
			d.resume(s, true, nil)
		}
		d.awaitingSlot[0] = nil
		d.awaitingSlot = d.awaitingSlot[1:]
	}
}

// resumeForRequests resumes a run at once if it is suspended, and reports whether it was.
func (d *Driver) resumeForRequests(id string, requests []*request) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.suspended[id]
	if s == nil || d.closed {
		return false
	}
	hasSlot := d.slots.take(1) == 1
	d.resume(s, hasSlot, requests)
	return true
}

// resume gives a suspended run a goroutine again. It is called with d.mu held, before Close.
func (d *Driver) resume(s *suspendedRun, hasSlot bool, requests []*request) {
	d.removeSuspended(s.row.ID)
	r := d.makeRun(s.row, hasSlot)
	r.lines = s.lines
	r.callerWaits = s.callerWaits
	r.requests = requests
	r.heldBytes = d.memory.held[s.row.ID]
	d.live[s.row.ID] = r
	d.workers.Add(1)
	go r.own(r.load)
}

// removeSuspended is called with d.mu held. It returns nil if the run is not suspended.
func (d *Driver) removeSuspended(id string) *suspendedRun {
	s := d.suspended[id]
	if s != nil && s.timer != nil {
		s.timer.Stop()
	}
	delete(d.suspended, id)
	return s
}

func (d *Driver) isSuspended(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.suspended[id] != nil
}

// releasesAtOnce lets the releases of a drain share commits.
const releasesAtOnce = 64

// releaseSuspended gives up the suspended runs of a driver that drains, so that another process can go on at once.
func (d *Driver) releaseSuspended() {
	d.mu.Lock()
	var all []*suspendedRun
	for id := range d.suspended {
		all = append(all, d.removeSuspended(id))
	}
	d.mu.Unlock()

	var releases errgroup.Group
	releases.SetLimit(releasesAtOnce)
	for _, s := range all {
		closeLines(s.lines)
		releases.Go(func() error { return d.releaseRow(s.row) })
	}
	_ = releases.Wait() // A run that is not released is adopted once this process has ended.
}

// releaseRow makes a run due at once, in the order of the starts.
func (d *Driver) releaseRow(row record.Run) error {
	if err := d.ctx.Err(); err != nil {
		return err
	}
	state := row.RunState
	state.Owned = false
	state.WakeAt = row.StartedAt
	return d.store.Journal.Commit(context.Background(), record.Commit{Run: row.ID, Epoch: row.Epoch, State: &state})
}
