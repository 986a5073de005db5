package engine

import (
	"container/heap"

	"github.com/wf/wf/core/internal/workflow"
)

// timer is a sleep, the wait before a retry, or a timeout.
type timer struct {
	task *task
	due  Time
	// advancing says that the run gets on by waiting for it, as it doesn't for a timeout.
	advancing bool
	index     int
}

// timers is a heap, earliest first.
type timers struct {
	list      []*timer
	byAddress map[string]*timer
	advancing int
}

func (h *timers) Len() int { return len(h.list) }

func (h *timers) Less(i, j int) bool {
	a, b := h.list[i], h.list[j]
	return a.due < b.due || a.due == b.due && compareAddresses(a.task.address, b.task.address) < 0
}

func (h *timers) Swap(i, j int) {
	h.list[i], h.list[j] = h.list[j], h.list[i]
	h.list[i].index, h.list[j].index = i, j
}

func (h *timers) Push(x any) {
	x.(*timer).index, h.list = len(h.list), append(h.list, x.(*timer))
}

func (h *timers) Pop() any {
	last := h.list[len(h.list)-1]
	h.list = h.list[:len(h.list)-1]
	return last
}

func (t *task) setTimer(due Time, advancing bool) {
	h := &t.f.m.timers
	if h.byAddress == nil {
		h.byAddress = map[string]*timer{}
	}
	t.timer = &timer{task: t, due: due, advancing: advancing}
	h.byAddress[t.address] = t.timer
	heap.Push(h, t.timer)
	if advancing {
		h.advancing++
	}
}

func (t *task) clearTimer() {
	if t.timer == nil {
		return
	}
	h := &t.f.m.timers
	delete(h.byAddress, t.address)
	heap.Remove(h, t.timer.index)
	if t.timer.advancing {
		h.advancing--
	}
	t.timer = nil
}

// NextTimer returns the earliest timer's address and time; the time is 0 if there is none.
func (m *Machine) NextTimer() (address string, due Time) {
	if len(m.timers.list) == 0 {
		return "", 0
	}
	return m.timers.list[0].task.address, m.timers.list[0].due
}

func (timer *timer) woke() {
	t := timer.task
	t.clearTimer()
	switch t.step.Kind {
	case workflow.Use:
		t.again()
	case workflow.Sleep:
		t.f.m.witness.done(t, "sleep", workflow.OK, nil)
		t.succeed(workflow.OK, nil, nil)
	case workflow.Interrupt:
		t.fail(workflow.TimedOut, failure(CodeTimeout, "nobody answered %s within its timeout", t.step.ID))
	default:
		t.children.timedOut = true
		t.stopChildren(true)
	}
}
