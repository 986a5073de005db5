package driver

import (
	"container/list"
	"time"
)

// sharedTurnPause is how often the store is asked for a turn that another server must first give back.
const sharedTurnPause = 50 * time.Millisecond

// serve is the gate's goroutine. It grants turns until the queues are empty, or the driver drains.
func (g *gate) serve() {
	for {
		wait, hasQueue := g.grantNext()
		if !hasQueue {
			return
		}
		if wait == 0 {
			continue
		}
		select {
		case <-time.After(wait):
		case <-g.changed:
		case <-g.driver.draining:
			return
		}
	}
}

// grantNext gives a turn to the run that is next, and wakes it. If it can't yet, it returns how long to wait.
func (g *gate) grantNext() (wait time.Duration, hasQueue bool) {
	g.mu.Lock()
	if g.patient.Len()+g.urgent.Len() == 0 {
		g.isServed = false
		g.mu.Unlock()
		return 0, false
	}
	_, wait = g.nextInLine()
	isShared := g.isShared()
	limits := g.limits
	g.mu.Unlock()

	if wait == 0 && isShared {
		wait = g.takeSharedTurn(limits)
	}
	if wait > 0 {
		return wait, true
	}
	if runID, ok := g.grant(isShared); ok {
		g.driver.wake(runID)
	}
	return 0, true
}

// grant looks at the queues again, since they may have changed while the store was asked.
func (g *gate) grant(isShared bool) (runID string, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p, _ := g.nextInLine()
	if p == nil {
		if isShared {
			g.driver.store.Turns.Release(g.source)
		}
		return "", false
	}
	granted := g.newTurn(p, p.queue == &g.patient)
	granted.isShared = isShared
	p.dequeue()
	p.granted = &granted
	g.uncollected++
	return p.runID, true
}

// nextInLine returns the run that has waited longest of those that may have a turn
// now. If there is none, it returns how long that will be so at least.
func (g *gate) nextInLine() (*place, time.Duration) {
	var next *place
	shortest := untilChanged
	for _, head := range []*place{headOf(&g.urgent), headOf(&g.patient)} {
		if head == nil {
			continue
		}
		wait := g.waitBeforeTurn(head, head.queue == &g.patient)
		shortest = min(shortest, wait)
		if wait == 0 && (next == nil || head.queuedAt.Before(next.queuedAt)) {
			next = head
		}
	}
	return next, shortest
}

func headOf(queue *list.List) *place {
	if queue.Len() == 0 {
		return nil
	}
	return queue.Front().Value.(*place)
}

// isShared reports whether the source's limits must be agreed with other servers.
func (g *gate) isShared() bool {
	return g.driver.store.Turns != nil && g.limits.isLimited()
}

// takeSharedTurn returns zero if the store has given a turn, and else how long to wait before asking again.
func (g *gate) takeSharedTurn(limits SourceLimits) time.Duration {
	d := g.driver
	taken, wait, err := d.store.Turns.Take(d.ctx, g.source, limits.MaxConcurrent, limits.Spacing)
	switch {
	case err != nil:
		return pollInterval // The scheduler logs a store that is unavailable.
	case taken:
		return 0
	case wait > 0:
		return wait
	}
	return sharedTurnPause
}
