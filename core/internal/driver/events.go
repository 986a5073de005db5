package driver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Nobody hands a run the events that are sent to wf. It reads them from the store, when a wait begins and when
// the store has woken one, and only its journal says which it has taken. So no crash can lose one or repeat it.
//
// Each commit tells the store how far the run has read each topic. The store wakes the wait at once
// if there is more, which covers an event that came between the read and the commit: see record.Events.

// unread stands in mailbox.seen for a topic that has not been read to its end.
const unread = -1

// mailbox is what a run has to read of its topics, and to tell the store with the next commit.
type mailbox struct {
	// mayBeWoken says that the store is to be asked for woken waits. Any goroutine may set it.
	mayBeWoken atomic.Bool
	// seen has, for each topic whose waits have changed or been woken, the Seq up to which it was read.
	seen map[machine.Topic]int64
	// queue has the topics that are unread.
	queue []machine.Topic
	// bytes is the size of the payloads that have been read.
	bytes int
}

func (b *mailbox) markUnread(topics []machine.Topic) {
	for _, topic := range topics {
		if b.seen == nil {
			b.seen = map[machine.Topic]int64{}
		}
		if b.seen[topic] != unread {
			b.seen[topic] = unread
			b.queue = append(b.queue, topic)
		}
	}
}

// clear follows a commit. The store has woken the waits that are still unread.
func (b *mailbox) clear() {
	b.seen = nil
	b.queue = nil
	b.bytes = 0
}

// hasWaitSteps takes the needs of a program or a run.
func hasWaitSteps(needs []string) bool { return slices.Contains(needs, feature.Waits) }

// openEventWindow returns the Events of the start of a new run that has a wait step.
func (d *Driver) openEventWindow(now journal.Time, inherited journal.EventWindow) (journal.EventWindow, error) {
	if d.store.Events == nil {
		return inherited, diag.Errorf(diag.Unavailable, `this store keeps no events, so it can't run a workflow with a "wait" step`)
	}
	if inherited.OpenedAt != 0 {
		return inherited, nil
	}
	latest, err := d.store.Events.Latest(d.ctx)
	return journal.EventWindow{OpenedAt: now, Latest: latest}, err
}

// findWokenWaits asks the store which topics have new events, if any may have. It also asks
// when a timer is due, so that a timeout doesn't beat an event of which the run has yet to be told.
func (r *run) findWokenWaits() error {
	if !r.machine.AwaitsEvents() {
		return nil
	}
	mayBeWoken := r.mailbox.mayBeWoken.Swap(false)
	if !mayBeWoken && r.dueTimer() == "" {
		return nil
	}
	return r.readEvents(func() error {
		topics, err := r.driver.store.Events.WokenTopics(r.driver.ctx, r.row.ID)
		for _, topic := range topics {
			r.mailbox.markUnread([]machine.Topic{machine.Topic(topic)})
		}
		return err
	})
}

// takeEvents gives the machine all that its waits can take from the unread topics. It reports false if the commit is full first.
func (r *run) takeEvents(fuelBefore int) (isDone bool, err error) {
	b := &r.mailbox
	for {
		b.markUnread(r.machine.TakeChangedTopics())
		if len(b.queue) == 0 {
			return true, nil
		}
		if r.hasWorkedEnough(fuelBefore) || b.bytes >= maxLocalBytes {
			return false, nil
		}
		topic := b.queue[0]
		event, seen, err := r.nextEvent(topic)
		if err != nil {
			return false, err
		}
		if event == nil {
			b.seen[topic] = seen
			b.queue = b.queue[1:]
			continue
		}
		// The topic stays first, and is read anew: a wait that begins now may want an older event.
		if err := r.apply(*event); err != nil {
			return false, err
		}
	}
}

// nextEvent returns what to give the machine for the topic's oldest event that a wait may take.
// If there is none, it returns the Seq up to which that is so.
func (r *run) nextEvent(topic machine.Topic) (event *journal.Event, seen int64, err error) {
	d := r.driver
	seen, isAwaited := r.machine.EventCursor(topic)
	for isAwaited {
		var stored record.Event
		err := r.readEvents(func() (err error) {
			stored, err = d.store.Events.Next(d.ctx, record.Topic(topic), seen)
			return err
		})
		if errors.Is(err, record.ErrNotFound) {
			break
		}
		if err != nil {
			return nil, 0, err
		}
		seen = stored.Seq
		sentAt := min(journal.TimeOf(stored.SentAt), d.now()) // The sender's clock may be ahead.
		if wait := r.machine.WaitToOffer(topic, stored.Seq, sentAt); wait != nil {
			event, err := r.offer(stored, wait)
			return event, 0, err
		}
	}
	return nil, seen, nil
}

func (r *run) offer(stored record.Event, wait *machine.EventWait) (*journal.Event, error) {
	r.mailbox.bytes += len(stored.Payload)
	payload, err := value.Decode(stored.Payload)
	if err != nil {
		return nil, fmt.Errorf("%w: the event %s is damaged: %w", journal.ErrUnreadable, journal.EventID(stored.Seq), err)
	}
	event := wait.Judge(payload)
	event.EventSeq = stored.Seq
	event.By = stored.SentBy
	return &event, nil
}

// readEvents tries a read until the store answers. A new run is refused instead, since its caller can start it again.
func (r *run) readEvents(read func() error) error {
	retry := storeRetry{run: r, action: "reading events"}
	for {
		err := read()
		isAnswered := err == nil || errors.Is(err, record.ErrNotFound)
		if isAnswered || r.isNew || !retry.pause(err, r.driver.draining) {
			return err
		}
	}
}

// eventWaitsToCommit returns nil for a run that has no wait step.
func (r *run) eventWaitsToCommit(state record.RunState) *record.EventWaits {
	if !hasWaitSteps(state.Needs) {
		return nil
	}
	changes := &record.EventWaits{}
	if r.isNew {
		changes.Holds = r.machine.EventHolds()
	}
	r.mailbox.markUnread(r.machine.TakeChangedTopics())
	for topic, seen := range r.mailbox.seen {
		if after, isAwaited := r.machine.EventCursor(topic); isAwaited {
			changes.Set = append(changes.Set, record.EventWait{Topic: record.Topic(topic), Seen: max(seen, after)})
		} else {
			changes.Remove = append(changes.Remove, record.Topic(topic))
		}
	}
	return changes
}

// watchForEvents has the scheduler poll for a run that this process keeps while it waits for an event.
func (r *run) watchForEvents() {
	if !r.machine.AwaitsEvents() {
		return
	}
	d := r.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitingEvents[r.row.ID] = true
}

// wakeForEvents passes the store's wakes on to the runs of this process. It asks only while one of them may wait for an event.
func (d *Driver) wakeForEvents() error {
	d.mu.Lock()
	maps.DeleteFunc(d.awaitingEvents, func(id string, _ bool) bool { return d.live[id] == nil && d.suspended[id] == nil })
	isNeeded := len(d.awaitingEvents) > 0
	d.mu.Unlock()
	if !isNeeded {
		return nil
	}
	woken, err := d.store.Events.WokenRuns(d.ctx)
	for _, id := range woken {
		if r := d.liveRun(id); r != nil {
			r.mailbox.mayBeWoken.Store(true)
		}
		d.wake(id)
	}
	return err
}
