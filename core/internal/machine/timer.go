package machine

import (
	"container/heap"

	"github.com/wf/wf/core/internal/journal"
)

// timer wakes a task at a time. A task has at most one.
type timer struct {
	task *task
	due  journal.Time
	// heap holds the timer, at index.
	heap  *timerHeap
	index int
}

// isBefore breaks a tie by address, so that the order never depends on timing.
func (a *timer) isBefore(b *timer) bool {
	if a.due != b.due {
		return a.due < b.due
	}
	return CompareAddresses(a.task.address, b.task.address) < 0
}

// timers holds the timers of one run. The two sorts are kept apart, because
// only a delay makes a run "waiting": a run gets on by waiting for it.
type timers struct {
	byAddress map[string]*timer
	// delays are sleeps, and the pauses before retries.
	delays timerHeap
	// timeouts cut short the wait for something else.
	timeouts timerHeap
}

// NextTimer returns the address and the time of the earliest timer. The time is 0 if there is none.
func (m *Machine) NextTimer() (address string, due journal.Time) {
	earliest := m.timers.delays.first()
	timeout := m.timers.timeouts.first()
	if earliest == nil || timeout != nil && timeout.isBefore(earliest) {
		earliest = timeout
	}
	if earliest == nil {
		return "", 0
	}
	return earliest.task.address, earliest.due
}

// setDelay makes the task wait until the time, and then calls its behavior's woke.
// A pause in a "notify" counts as a timeout, since its end brings the run no further.
func (t *task) setDelay(due journal.Time) {
	if t.frame.notice != nil {
		t.setTimeout(due)
		return
	}
	t.setTimer(due, &t.machine().timers.delays)
}

// setTimeout calls the behavior's woke at the time, unless the task has ended by then.
func (t *task) setTimeout(due journal.Time) {
	t.setTimer(due, &t.machine().timers.timeouts)
}

func (t *task) setTimer(due journal.Time, into *timerHeap) {
	t.timer = &timer{task: t, due: due, heap: into}
	put(&t.machine().timers.byAddress, t.address, t.timer)
	heap.Push(into, t.timer)
}

func (t *task) clearTimer() {
	if t.timer == nil {
		return
	}
	delete(t.machine().timers.byAddress, t.address)
	heap.Remove(t.timer.heap, t.timer.index)
	t.timer = nil
}

// woke takes the event that fires the task's timer.
func (t *task) woke() {
	t.clearTimer()
	t.behavior().woke(t)
}

// timerHeap is a heap.Interface with the earliest timer first.
type timerHeap []*timer

// first returns the earliest timer, or nil.
func (h timerHeap) first() *timer {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool { return h[i].isBefore(h[j]) }

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index = i
	h[j].index = j
}

func (h *timerHeap) Push(x any) {
	added := x.(*timer)
	added.index = len(*h)
	*h = append(*h, added)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	removed := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return removed
}
