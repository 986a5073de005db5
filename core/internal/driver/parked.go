package driver

import (
	"container/list"
	"sync"

	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

const (
	// minParkedEntries is the length from which a journal is worth not replaying. So is that of a large machine.
	minParkedEntries = 64
	// maxParkedBytes bounds the cache, however much memory is free.
	maxParkedBytes = 256 << 20
)

// parkedMachines caches the machines of parked and suspended runs, in the memory that the active runs leave.
// A loop that sleeps in each pass would otherwise be restored from the store at each wake.
type parkedMachines struct {
	mu sync.Mutex
	// order has a parkedMachine for each run, oldest first, and byID its element.
	order list.List
	byID  map[string]*list.Element
	// bytes is what they hold together, and room what they may.
	bytes int
	room  int
}

type parkedMachine struct {
	machine *machine.Machine
	// nextEpoch is the run's when it next goes on, unless another process has had it in between.
	nextEpoch int64
	progress  replay.Progress
}

// bytes allows for what a small machine may hold without knowing it.
func (p parkedMachine) bytes() int {
	return max(p.machine.Memory(), machine.SmallBytes/2)
}

func (r *run) parkedMachine() parkedMachine {
	r.cancelAbandonedCalls()
	r.machine.SetPace(nil) // Else it would keep this run alive.
	return parkedMachine{machine: r.machine, nextEpoch: r.row.Epoch + 1, progress: r.progress}
}

// put keeps a machine if that is worth it, and it fits. The caller must not touch the machine afterwards.
func (p *parkedMachines) put(parked parkedMachine) {
	if parked.progress.Entries < minParkedEntries && parked.machine.Memory() < machine.SmallBytes {
		return
	}
	id := parked.machine.ID()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(id) // An older one is there if the run was claimed again before that was put.
	if parked.bytes() > p.room {
		return
	}
	p.byID[id] = p.order.PushBack(parked)
	p.bytes += parked.bytes()
	p.evictOldest()
}

// take returns the machine of a run that has just been claimed, if nobody has owned the run since it was parked.
func (p *parkedMachines) take(claimed record.Run) (parkedMachine, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	parked, found := p.remove(claimed.ID)
	return parked, found && parked.nextEpoch == claimed.Epoch
}

// setRoom tells the cache how much of the budget is free. That is negative while the runs exceed it.
func (p *parkedMachines) setRoom(free int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.room = max(0, min(free/2, maxParkedBytes))
	p.evictOldest()
}

func (p *parkedMachines) remove(id string) (parkedMachine, bool) {
	element := p.byID[id]
	if element == nil {
		return parkedMachine{}, false
	}
	parked := p.order.Remove(element).(parkedMachine)
	delete(p.byID, id)
	p.bytes -= parked.bytes()
	return parked, true
}

func (p *parkedMachines) evictOldest() {
	for p.bytes > p.room {
		oldest := p.order.Front().Value.(parkedMachine)
		p.remove(oldest.machine.ID())
	}
}
