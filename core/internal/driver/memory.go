package driver

import (
	"errors"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// The runs of a process share one budget of memory. Nobody knows beforehand what a run will
// need, so each says what it holds after it has grown. While the sum exceeds the budget, only the
// oldest run starts new work. Any other lets its calls finish, is suspended without
// its machine, and is replayed once there is room for it. So some run always gets on.
//
// Small runs are neither counted nor held up. That is most, and max_active_runs bounds their sum.

// errNoMemory ends the replay of a run that must first wait for memory.
var errNoMemory = errors.New("the run waits for memory")

// budget is guarded by Driver.mu.
type budget struct {
	limit int
	// held has the bytes of each large run by its id, and total their sum.
	held  map[string]int
	total int
	// waiting has the runs that are suspended for memory, oldest first. Some may have been resumed since.
	waiting []*suspendedRun
}

func (b *budget) set(id string, bytes int) {
	b.total += bytes - b.held[id]
	if bytes == 0 {
		delete(b.held, id)
	} else {
		b.held[id] = bytes
	}
}

// allows reports whether the run may take that many more bytes. Ids sort by age.
func (b *budget) allows(id string, more int) bool {
	if b.total+more <= b.limit {
		return true
	}
	for other := range b.held {
		if other < id {
			return false
		}
	}
	return true
}

func (b *budget) enqueue(s *suspendedRun) {
	byAge := func(a, b *suspendedRun) int { return strings.Compare(a.row.ID, b.row.ID) }
	at, _ := slices.BinarySearchFunc(b.waiting, s, byAge)
	b.waiting = slices.Insert(b.waiting, at, s)
}

// holdMemory records what the run holds, and reports whether it may grow.
func (r *run) holdMemory(bytes int) (mayGrow bool) {
	if bytes < machine.SmallBytes {
		bytes = 0
	}
	if bytes == 0 && r.heldBytes == 0 {
		return true
	}
	r.heldBytes = bytes
	d := r.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	d.setMemory(r.row.ID, bytes)
	return bytes == 0 || d.memory.allows(r.row.ID, 0)
}

// setMemory records what a run holds, and shares out what is left. It is called with d.mu held.
func (d *Driver) setMemory(id string, bytes int) {
	b := &d.memory
	if bytes == b.held[id] && len(b.waiting) == 0 {
		return
	}
	b.set(id, bytes)
	d.shareMemory()
}

// shareMemory shares out what is left of the budget: to the runs that wait, and then to the
// cache of parked machines. It is called with d.mu held.
func (d *Driver) shareMemory() {
	b := &d.memory
	for len(b.waiting) > 0 {
		s := b.waiting[0]
		if isStillSuspended := d.suspended[s.row.ID] == s; isStillSuspended {
			if !b.allows(s.row.ID, s.needsBytes) {
				break
			}
			b.set(s.row.ID, s.needsBytes)
			d.awaitSlot(s)
		}
		b.waiting = slices.Delete(b.waiting, 0, 1)
	}
	d.parked.setRoom(b.limit - b.total)
}

// paceReplay is called before each heavy part of a replay, with the bytes that this needs.
// It stops the replay if there is no room for those, and else lets the other runs have their turn.
func (r *run) paceReplay(bytes int) error {
	r.releasePermit()
	// A run that has waited for memory keeps what was set aside for it, until it has grown into that.
	mayGrow := r.holdMemory(max(bytes, r.heldBytes))
	if isAskedFor := len(r.requests) > 0; !mayGrow && !isAskedFor {
		return errNoMemory
	}
	return r.paceEvent()
}

// showWaitForMemory is for a run whose replay has stopped for lack of memory. It has no machine to
// make a row from, so this changes the stored one. A row that is not written only says less.
func (r *run) showWaitForMemory() {
	detail, err := replay.DetailOf(r.row)
	wait := machine.Wait{Kind: machine.ForMemory}
	isShown := r.row.Status == record.Waiting && slices.Contains(detail.WaitingFor, wait)
	if err != nil || isShown {
		return
	}
	isOver := func(w machine.Wait) bool { return w.Kind != machine.ForAnswer }
	detail.WaitingFor = append(slices.DeleteFunc(detail.WaitingFor, isOver), wait)
	state := r.row.RunState
	state.Status = record.Waiting
	state.Owned = true
	state.Detail = journal.Marshal(detail)
	if r.write(record.Commit{Run: r.row.ID, Epoch: r.row.Epoch, State: &state}, nil) == nil {
		r.row.RunState = state
	}
}

// onlyWaitsForMemory reports whether the run has work to do, and can do none of it for lack of memory.
func (r *run) onlyWaitsForMemory() bool {
	hasWork := r.machine.Status() == machine.Running
	return r.lacksMemory && hasWork && !r.hasCallsOut() && r.hasSlot && !r.driver.isDraining()
}

// checkMemory returns a failure if the run alone holds more than a run may.
func (r *run) checkMemory() *journal.Failure {
	limits := r.driver.limits()
	setting := "max_memory"
	limit := limits.memoryBudget()
	if 0 < limits.RunMemory && limits.RunMemory < limit {
		setting = "max_run_memory"
		limit = limits.RunMemory
	}
	if r.machine.Memory() <= limit {
		return nil
	}
	return journal.Failuref(diag.TooLarge,
		`the run's memory exceeds %s (%d); give each foreach a smaller "output" or a lower "concurrency", or keep smaller values`,
		setting, limit)
}
