package driver

import (
	"runtime"

	"github.com/wf/wf/core/internal/journal"
)

// Only about as many runs compute at once as there are cores, so that the API, the
// store and a node's lease get theirs under any load. Light work needs no permit: most events
// take microseconds, and never come here.
//
// There are two queues. A run that only computes has nothing to lose by waiting, and waits in
// receive, where a request or a timer still reaches it. An event from outside, such as a call's
// result, isn't on disk until it has been applied. So it never waits behind the runs that only compute.

// permits is a semaphore: a send takes a permit, and a receive gives it back. Waiting senders are served in order.
type permits chan struct{}

type processors struct {
	forEvents    permits
	forComputing permits
}

// scratchPerValue is how many times its size a value takes while it is built, encoded and stored.
const scratchPerValue = 8

// newProcessors gives fewer permits than cores where memory is short, since each may be building a value of the largest size.
func newProcessors(limits Limits) processors {
	count := runtime.GOMAXPROCS(0)
	if limits.Memory > 0 {
		affordable := limits.Memory / (scratchPerValue * limits.Run.ValueBytes)
		count = max(1, min(count, affordable))
	}
	return processors{forEvents: make(permits, count), forComputing: make(permits, count)}
}

// paceEvent is the machine's pace function. It waits in the middle of an event that proves to be heavy.
// A run that is being cancelled goes ahead without a permit, since the cancel can't be applied before the event has been.
func (r *run) paceEvent() error {
	_ = r.markTrial(heavyTrial) // If this fails, the trial counts as a light one.
	if r.permit != nil {
		return nil
	}
	d := r.driver
	select {
	case d.processors.forEvents <- struct{}{}:
		r.permit = d.processors.forEvents
	case <-r.cancelling:
	case <-d.ctx.Done():
		return d.ctx.Err()
	}
	return nil
}

// hurryFor lets a run that waits in paceEvent go ahead, if the request is a cancel. Any goroutine may call it.
func (r *run) hurryFor(q *request) {
	if q.event.Kind == journal.Cancelled {
		r.hurry.Do(func() { close(r.cancelling) })
	}
}

// releasePermit gives the run's permit back, if it has one. A run holds none while it waits for the store or for anything else.
func (r *run) releasePermit() {
	if r.permit != nil {
		<-r.permit
		r.permit = nil
	}
}
