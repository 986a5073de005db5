package driver

import (
	"container/list"
	"sync"
	"time"
)

// SourceLimits are the "limits" of a source. See core.SourceLimits.
type SourceLimits struct {
	MaxConcurrent int
	Spacing       time.Duration
	OutageWait    time.Duration
}

func (l SourceLimits) isLimited() bool {
	return l.MaxConcurrent > 0 || l.Spacing > 0
}

// gate decides whose turn it is to call one source. A turn is the right to send
// one call. It is taken before the call's intent is written, and ends with the call.
//
// A run gets a turn at once unless the source's limits, its health (health.go) or
// its share of the slots forbid that. Otherwise the run's ticket joins a queue,
// and the gate's goroutine (gate_serve.go) grants the turn later and wakes the run.
type gate struct {
	driver *Driver
	source string
	// changed tells the gate's goroutine to look again.
	changed chan struct{}

	// mu guards the fields below, and each ticket's place.
	mu sync.Mutex
	// limits are the latest that a run has seen. A stored source may be replaced while wf serves.
	limits SourceLimits
	health health
	// turns counts those that are out, and uncollected those of them that their runs have yet to pick up.
	turns       int
	uncollected int
	// callers counts the runs that hold a slot to call this source.
	callers int
	// nextTurnAt keeps the spacing between turns.
	nextTurnAt time.Time
	// Both queues hold tickets, oldest first. A patient ticket waits while the
	// source is in trouble. An urgent one doesn't, so it must not stand behind one that does.
	patient list.List
	urgent  list.List
	// isServed says that the gate's goroutine is running.
	isServed bool
}

// place is where one run stands at one gate.
type place struct {
	runID string
	// isCaller says that the run counts among the gate's callers.
	isCaller bool
	// queue and element are set while the run waits for a turn, which it has done since queuedAt.
	queue    *list.List
	element  *list.Element
	queuedAt time.Time
	// granted is a turn that the run has been given, and has not picked up yet.
	granted *turn
}

// turn is the right to send one call. Whoever has one must end it, once.
type turn struct {
	gate *gate
	// isShared says that it was also taken in the store, for the other servers to see.
	isShared bool
	// isDuringHold says that a Retry-After was in force when it was given. An answer to its call then ends that hold.
	isDuringHold bool
}

// gateOf returns a source's gate, and makes it at the first call.
func (d *Driver) gateOf(source string) *gate {
	if known, ok := d.gates.Load(source); ok {
		return known.(*gate)
	}
	made, _ := d.gates.LoadOrStore(source, &gate{driver: d, source: source, changed: make(chan struct{}, 1)})
	return made.(*gate)
}

// maxCallers leaves a tenth of the slots to the runs that don't call the source, however slow that is.
func (g *gate) maxCallers() int {
	slots := g.driver.limits().ActiveRuns
	return slots - slots/10
}

// take returns a turn, or else leaves the run in the queue, to be woken when it has one.
func (g *gate) take(p *place, limits SourceLimits, isPatient bool) (turn, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limits = limits
	if p.granted != nil {
		return g.collect(p), true
	}
	if p.queue == nil && g.mayPass(p, isPatient) {
		return g.newTurn(p, isPatient), true
	}
	g.enqueue(p, isPatient)
	return turn{}, false
}

// mayPass reports whether a run that has just come may have a turn without queueing.
func (g *gate) mayPass(p *place, isPatient bool) bool {
	if g.isShared() {
		return false // Only the gate's goroutine asks the store.
	}
	queued := g.urgent.Len()
	if isPatient || !g.health.isTroubled() {
		queued += g.patient.Len()
	}
	// Without limits or trouble, the queue only waits for a share of the slots, which a caller has.
	mayOvertake := p.isCaller && !g.limits.isLimited() && !g.health.isTroubled()
	if queued > 0 && !mayOvertake {
		return false
	}
	return g.waitBeforeTurn(p, isPatient) == 0
}

// untilChanged stands for a wait that no time ends, but only a change at the gate.
const untilChanged = time.Hour

// waitBeforeTurn returns zero if the run may have a turn now, and else how long it must wait at least.
func (g *gate) waitBeforeTurn(p *place, isPatient bool) time.Duration {
	if !p.isCaller && g.callers >= g.maxCallers() {
		return untilChanged
	}
	if g.limits.MaxConcurrent > 0 && g.turns >= g.limits.MaxConcurrent {
		return untilChanged
	}
	var notBefore time.Time
	if g.limits.Spacing > 0 {
		if g.uncollected > 0 {
			return untilChanged // Else the turns of runs that are slow to wake would all be used at once.
		}
		notBefore = later(g.nextTurnAt, g.health.heldUntil)
	}
	if isPatient {
		if g.health.isFull(g.turns) {
			return untilChanged
		}
		notBefore = later(notBefore, g.health.nextAttemptAt())
	}
	if notBefore.IsZero() {
		return 0
	}
	return max(time.Until(notBefore), 0)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (g *gate) newTurn(p *place, isPatient bool) turn {
	g.turns++
	if !p.isCaller {
		p.isCaller = true
		g.callers++
	}
	if g.limits.Spacing > 0 {
		g.nextTurnAt = time.Now().Add(g.limits.Spacing)
	}
	if isPatient {
		g.health.noteAttempt()
	}
	return turn{gate: g, isDuringHold: g.health.isHeld()}
}

func (g *gate) collect(p *place) turn {
	granted := *p.granted
	p.granted = nil
	g.uncollected--
	g.signal()
	return granted
}

// enqueue keeps the run's place if it is in the right queue already.
func (g *gate) enqueue(p *place, isPatient bool) {
	queue := &g.urgent
	if isPatient {
		queue = &g.patient
	}
	if p.queue == queue {
		return
	}
	if p.queue == nil {
		p.queuedAt = time.Now()
	}
	p.dequeue()
	p.queue = queue
	p.element = queue.PushBack(p)
	if !g.isServed {
		g.isServed = true
		g.driver.workers.Go(g.serve) // The run is a worker itself, so Close is still waiting.
	}
	g.signal()
}

func (p *place) dequeue() {
	if p.queue != nil {
		p.queue.Remove(p.element)
		p.queue = nil
		p.element = nil
	}
}

// withdraw takes the run out of the queue, and ends a turn that it has not picked up.
func (g *gate) withdraw(p *place) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.granted != nil {
		g.endLocked(g.collect(p))
	}
	if p.queue != nil {
		p.dequeue()
		g.signal()
	}
}

// stopCalling takes a run that has no call out from the gate's callers, unless it has a turn to pick up.
func (g *gate) stopCalling(p *place) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.isCaller && p.granted == nil {
		p.isCaller = false
		g.callers--
		g.signal()
	}
}

// end gives back a turn that was not used.
func (t turn) end() {
	t.gate.mu.Lock()
	defer t.gate.mu.Unlock()
	t.gate.endLocked(t)
}

func (g *gate) endLocked(t turn) {
	g.turns--
	if t.isShared {
		g.driver.store.Turns.Release(g.source)
	}
	g.signal()
}

// signal never blocks.
func (g *gate) signal() {
	if !g.isServed {
		return
	}
	select {
	case g.changed <- struct{}{}:
	default:
	}
}
