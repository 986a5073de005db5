package driver

import (
	"slices"
	"sync"

	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

const (
	// minParkedEntries is the length from which a journal is worth not replaying.
	minParkedEntries = 64
	// These bound the cache: its machines, and the sum of their journals' sizes.
	maxParked      = 32
	maxParkedBytes = 64 << 20
)

// parkedMachines caches the machines of a few parked runs with long journals.
// A loop that sleeps in each pass would otherwise replay all its passes at each wake.
type parkedMachines struct {
	mu sync.Mutex
	// list has the oldest first.
	list []parkedMachine
}

type parkedMachine struct {
	machine *machine.Machine
	// nextEpoch is the run's when it next goes on, unless another process has had it in between.
	nextEpoch int64
	progress  replay.Progress
}

func (r *run) parkedMachine() parkedMachine {
	r.cancelAbandonedCalls()
	return parkedMachine{machine: r.machine, nextEpoch: r.row.Epoch + 1, progress: r.progress}
}

// put keeps a machine if its journal is long. The caller must not touch the machine afterwards.
func (p *parkedMachines) put(parked parkedMachine) {
	if parked.progress.Entries < minParkedEntries {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(parked.machine.ID()) // An older one is there if the run was claimed again before that was put.
	p.list = append(p.list, parked)
	p.evictOldest()
}

// take returns the machine of a run that has just been claimed, if nobody has owned the run since it was parked.
func (p *parkedMachines) take(claimed record.Run) (parkedMachine, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	parked, found := p.remove(claimed.ID)
	return parked, found && parked.nextEpoch == claimed.Epoch
}

func (p *parkedMachines) remove(id string) (parkedMachine, bool) {
	i := slices.IndexFunc(p.list, func(parked parkedMachine) bool { return parked.machine.ID() == id })
	if i < 0 {
		return parkedMachine{}, false
	}
	parked := p.list[i]
	p.list = slices.Delete(p.list, i, i+1)
	return parked, true
}

// evictOldest keeps as many of the newest as fit the bounds.
func (p *parkedMachines) evictOldest() {
	bytes := 0
	for i, parked := range slices.Backward(p.list) {
		bytes += parked.progress.Bytes
		if count := len(p.list) - i; count > maxParked || bytes > maxParkedBytes {
			p.list = slices.Delete(p.list, 0, i+1)
			return
		}
	}
}
