package machine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// In this file an event is one that was sent to wf, and that the store has numbered: see record.Event.
// The machine says which of them its waits could take. The driver fetches those, and offers them oldest first.

// listedEventWaits bounds the waits that a run's row names.
const listedEventWaits = 10

// Topic is what a wait is for. It converts to a record.Topic.
type Topic struct {
	Name string
	Key  string
}

// events holds a run's waits for events, and what it has taken.
type events struct {
	// open has the waits, oldest first, and byAddress the same.
	open      []*EventWait
	byAddress map[string]*EventWait
	readers   map[Topic][]*eventReader
	// taken has the Seq of each event that this run has taken, or the run that it reruns.
	taken map[int64]bool
	// changed has the topics for which a wait has begun or ended, until the driver takes them.
	changed []Topic
}

// eventReader is one step's place among the events of one topic. All the step's passes and
// items share it, so a loop neither passes over an event twice nor reads again what it has taken.
type eventReader struct {
	topic Topic
	// step is the address without item and pass numbers.
	step string
	// after is the Seq above which the step has been offered nothing.
	after int64
	// waits has those that are open, oldest first.
	waits []*EventWait
}

// EventWait is a task that waits for an event.
type EventWait struct {
	task   *task
	reader *eventReader
	// passedOver is that of a Wait.
	passedOver string
}

// Address is that of the wait's step.
func (w *EventWait) Address() string { return w.task.address }

// Step is the wait's step.
func (w *EventWait) Step() *workflow.Step { return w.task.step }

// Deadline is when the step's own timeout ends, or 0.
func (w *EventWait) Deadline() journal.Time {
	if w.task.timer == nil {
		return 0
	}
	return w.task.timer.due
}

func (w *EventWait) markOffered(seq int64) { w.reader.after = seq }

// hasTimedOutBy reports whether the step's timeout, or that of a step around it, ended before the time.
func (w *EventWait) hasTimedOutBy(at journal.Time) bool {
	for t := w.task; t != nil; t = cmp.Or(t.owner, t.frame.parent) {
		if t.timer != nil && t.timer.due < at {
			return true
		}
	}
	return false
}

func (t *task) awaitEvent(topic Topic) {
	all := &t.machine().events
	w := &EventWait{task: t, reader: t.eventReader(topic)}
	t.eventWait = w
	w.reader.waits = append(w.reader.waits, w)
	all.open = append(all.open, w)
	put(&all.byAddress, t.address, w)
	all.changed = append(all.changed, topic)
}

func (t *task) eventReader(topic Topic) *eventReader {
	m := t.machine()
	step := StepOf(t.address)
	for _, reader := range m.events.readers[topic] {
		if reader.step == step {
			return reader
		}
	}
	reader := &eventReader{topic: topic, step: step, after: m.start.Events.After(t.step.Awaited().Since)}
	put(&m.events.readers, topic, append(m.events.readers[topic], reader))
	return reader
}

func (t *task) closeEventWait() {
	w := t.eventWait
	if w == nil {
		return
	}
	all := &t.machine().events
	t.eventWait = nil
	w.reader.waits = withoutWait(w.reader.waits, w)
	all.open = withoutWait(all.open, w)
	delete(all.byAddress, t.address)
	all.changed = append(all.changed, w.reader.topic)
}

func withoutWait(waits []*EventWait, w *EventWait) []*EventWait {
	i := slices.Index(waits, w)
	if i == 0 { // A cancel or a timeout closes them all from the oldest on, which must not move the rest each time.
		waits[0] = nil
		return waits[1:]
	}
	return slices.Delete(waits, i, i+1)
}

// IsOpen reports whether the step still waits.
func (w *EventWait) IsOpen() bool { return w.task.eventWait == w }

// EventWaits returns the open waits for events, oldest first. The caller must not modify the list.
func (m *Machine) EventWaits() []*EventWait { return m.events.open }

// AwaitsEvents reports whether a step waits for an event.
func (m *Machine) AwaitsEvents() bool { return len(m.events.open) > 0 }

// TakeChangedTopics returns the topics for which a wait has begun or ended since the last call. One may stand several times.
func (m *Machine) TakeChangedTopics() []Topic {
	changed := m.events.changed
	m.events.changed = nil
	return changed
}

// EventCursor reports whether a step waits for the topic, and returns the Seq above which its events may be taken.
func (m *Machine) EventCursor(topic Topic) (after int64, isAwaited bool) {
	for _, reader := range m.events.readers[topic] {
		if len(reader.waits) > 0 && (!isAwaited || reader.after < after) {
			after = reader.after
			isAwaited = true
		}
	}
	return after, isAwaited
}

// WaitToOffer returns the longest wait that may take an event which was sent at the time, or nil.
// So an event that came before a timeout wins over it, and a later one loses, however late the run learns of both.
func (m *Machine) WaitToOffer(topic Topic, seq int64, sentAt journal.Time) *EventWait {
	if m.events.taken[seq] {
		return nil
	}
	var longest *EventWait
	for _, reader := range m.events.readers[topic] {
		i := slices.IndexFunc(reader.waits, func(w *EventWait) bool { return !w.hasTimedOutBy(sentAt) })
		if i < 0 || seq <= reader.after {
			continue
		}
		if w := reader.waits[i]; longest == nil || w.task.startedAt < longest.task.startedAt {
			longest = w
		}
	}
	return longest
}

// EventHolds returns, for each name that the workflow may wait for, the Seq above which it could take an event.
func (m *Machine) EventHolds() map[string]int64 {
	holds := map[string]int64{}
	for name, steps := range m.program.Waits() {
		var since time.Duration
		for _, step := range steps {
			since = max(since, step.Awaited().Since)
		}
		holds[name] = m.start.Events.After(since)
	}
	return holds
}

// EventsForRerun returns the start's Events for a rerun, which may take what this run could have taken and has not.
func (m *Machine) EventsForRerun() journal.EventWindow {
	window := m.start.Events
	window.Taken = slices.Sorted(maps.Keys(m.events.taken))
	return window
}

func (m *Machine) appendEventWaits(waits []Wait) []Wait {
	for _, w := range m.events.open[:min(len(m.events.open), listedEventWaits)] {
		topic := w.reader.topic
		waits = append(waits, Wait{
			Kind: ForEvent, Step: w.Address(), Until: w.Deadline(), Event: topic.Name, Key: topic.Key, PassedOver: w.passedOver,
		})
	}
	return waits
}
