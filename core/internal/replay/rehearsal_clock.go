package replay

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// neverDue is the time of a result whose After is Never.
const neverDue = journal.Time(math.MaxInt64)

// delayedResult is a mock's result that is on its way.
type delayedResult struct {
	due   journal.Time
	event *journal.Event
	// isAwaited is false once something else has ended the step.
	isAwaited func() bool
	// unsent is a call that is to be marked as sent just before the event.
	unsent *machine.Call
}

// nowOrAfter returns an event that takes no time. It keeps any other for later, and returns nil.
func (e *mockEvents) nowOrAfter(after time.Duration, event *journal.Event, isAwaited func() bool) *journal.Event {
	if after == 0 {
		return event
	}
	due := neverDue
	if after != Never {
		due = e.machine.Now().Add(after)
	}
	e.delay(delayedResult{due: due, event: event, isAwaited: isAwaited})
	return nil
}

// delayTimeoutOf lets a call run into its own timeout. Until then, one that isn't
// sent stands for a call that waits for its source, and so holds up no block that ends.
func (e *mockEvents) delayTimeoutOf(call *machine.Call, isSent bool) {
	m := e.machine
	failure := journal.Failuref(journal.CodeTimeout, "no answer came within %s", call.Timeout)
	result := delayedResult{
		due:       m.Now().Add(call.Timeout),
		event:     &journal.Event{Kind: journal.Returned, Step: call.Address, Delivery: journal.Unanswered, Error: failure},
		isAwaited: func() bool { return m.Awaits(call) },
	}
	if isSent {
		m.MarkSent(call, call.Pinned.IsIdempotentIn(call.Step))
	} else {
		result.unsent = call
	}
	e.delay(result)
}

// delay puts a result after all that are due no later.
func (e *mockEvents) delay(result delayedResult) {
	i := sort.Search(len(e.delayed), func(i int) bool { return e.delayed[i].due > result.due })
	e.delayed = slices.Insert(e.delayed, i, result)
}

// nextOnClock returns the earliest timer or delayed result. It returns nil if only a person could bring the run further.
func (e *mockEvents) nextOnClock() *journal.Event {
	m := e.machine
	for len(e.delayed) > 0 && !e.delayed[0].isAwaited() {
		e.delayed = e.delayed[1:]
	}
	if len(e.delayed) == 0 && m.Status() != machine.Waiting {
		return nil
	}
	resultDue := neverDue
	if len(e.delayed) > 0 {
		resultDue = e.delayed[0].due
	}
	if address, due := m.NextTimer(); due != 0 && due <= resultDue {
		return &journal.Event{Kind: journal.Woke, Step: address, At: due}
	}
	if resultDue == neverDue {
		return nil
	}

	result := e.delayed[0]
	e.delayed = e.delayed[1:]
	if call := result.unsent; call != nil {
		m.MarkSent(call, call.Pinned.IsIdempotentIn(call.Step))
	}
	result.event.At = result.due
	return result.event
}
