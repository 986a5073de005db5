package driver

import (
	"cmp"
	"math"
)

// SetLimits replaces the limits. A run keeps the Limits.Run with which it started,
// and an active run keeps its slot.
func (d *Driver) SetLimits(limits Limits) {
	d.mu.Lock()
	d.currentLimits.Store(&limits)
	d.slots.setLimit(limits.ActiveRuns)
	d.memory.limit = limits.memoryBudget()
	d.shareMemory()
	d.resumeWhileSlotsAreFree()
	d.mu.Unlock()
	d.wakeScheduler() // A queued run may have a slot now.
}

// limits returns the limits in force, which nobody modifies.
func (d *Driver) limits() *Limits { return d.currentLimits.Load() }

func (l *Limits) memoryBudget() int { return cmp.Or(l.Memory, math.MaxInt) }
