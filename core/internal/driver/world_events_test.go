package driver_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/record"
)

// sentEvents is the part of a moment that has the events. An event's Seq is its index plus one.
type sentEvents struct {
	stored []record.Event
	// underWay has those that a call has asked for, and that have yet to arrive.
	underWay []record.Event
	// woken has a key for each wait of the run.
	woken map[record.Topic]bool
}

func (e sentEvents) clone() sentEvents {
	woken := map[record.Topic]bool{}
	maps.Copy(woken, e.woken)
	return sentEvents{stored: slices.Clone(e.stored), underWay: slices.Clone(e.underWay), woken: woken}
}

// These say when an event has arrived.
const (
	beforeTheWait      = "before its wait"
	afterAnEmptyRead   = "between the run's read and its commit"
	whileTheRunIsOwned = "while its run had an owner"
	whileTheRunIsAway  = "while its run had no owner"
)

// orderEvents answers the call s.order. Later, an event that fits no wait arrives for the input's key, and then one that does.
func (w *world) orderEvents(call capability.Call) capability.Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.effects[call.Step] == "" {
		w.effects[call.Step] = string(call.Input)
		topic := record.Topic{Name: "e", Key: cmp.Or(keyOf(call), call.Step)}
		w.events.underWay = append(w.events.underWay,
			record.Event{Topic: topic, Payload: []byte(`"unfit"`)},
			record.Event{Topic: topic, Payload: fmt.Appendf(nil, `{"for": %q}`, call.Step)})
	}
	w.maybeLetEventsArrive("")
	return capability.Result{Output: fmt.Appendf(nil, `{"key": %q}`, call.Step)}
}

func keyOf(call capability.Call) string {
	var input struct {
		Key string `json:"key"`
	}
	_ = journal.Unmarshal(call.Input, &input)
	return input.Key
}

// letEventsArriveSlowly returns when ctx ends.
func (w *world) letEventsArriveSlowly(ctx context.Context) {
	for {
		select {
		case <-time.After(300 * time.Millisecond):
		case <-ctx.Done():
			return
		}
		w.mu.Lock()
		w.letEventsArrive(2, "")
		w.mu.Unlock()
	}
}

// maybeLetEventsArrive is called with w.mu held, at each point where an event could slip through.
func (w *world) maybeLetEventsArrive(when string) {
	if len(w.events.underWay) > 0 && w.random.IntN(4) == 0 {
		w.letEventsArrive(1+w.random.IntN(2), when)
	}
}

// letEventsArrive does what a store's Send does.
func (w *world) letEventsArrive(count int, when string) {
	e := &w.events
	for ; count > 0 && len(e.underWay) > 0; count-- {
		event := e.underWay[0]
		e.underWay = e.underWay[1:]
		event.Seq = int64(len(e.stored) + 1)
		event.SentAt = w.now()
		e.stored = append(e.stored, event)

		_, isAwaited := e.woken[event.Topic]
		if !isAwaited {
			w.arrivals[cmp.Or(when, beforeTheWait)]++
			continue
		}
		e.woken[event.Topic] = true
		if w.row.Owned {
			w.arrivals[whileTheRunIsOwned]++
		} else {
			w.arrivals[whileTheRunIsAway]++
			w.row.WakeAt = w.now()
		}
	}
}

// commitEventWaits is called with w.mu held, after the row has been written.
func (w *world) commitEventWaits(changes *record.EventWaits) {
	e := &w.events
	for _, topic := range changes.Remove {
		delete(e.woken, topic)
	}
	for _, wait := range changes.Set {
		e.woken[wait.Topic] = e.next(wait.Topic, wait.Seen) != nil
	}
	if w.row.Status.Ended() {
		clear(e.woken)
	}
	if !w.row.Owned && len(e.wokenTopics()) > 0 {
		w.row.WakeAt = w.row.UpdatedAt
	}
}

func (e *sentEvents) next(topic record.Topic, after int64) *record.Event {
	for _, event := range e.stored[after:] {
		if event.Topic == topic {
			return &event
		}
	}
	return nil
}

func (e *sentEvents) wokenTopics() (topics []record.Topic) {
	for topic, isWoken := range e.woken {
		if isWoken {
			topics = append(topics, topic)
		}
	}
	return topics
}

// worldEvents is the part of record.Events that a driver uses.
type worldEvents struct {
	record.Events
	w *world
}

func (worldEvents) Latest(context.Context) (int64, error) { return 0, nil }

func (s worldEvents) Next(_ context.Context, topic record.Topic, after int64) (record.Event, error) {
	s.w.mu.Lock()
	defer s.w.mu.Unlock()
	if event := s.w.events.next(topic, after); event != nil {
		return *event, nil
	}
	s.w.maybeLetEventsArrive(afterAnEmptyRead)
	return record.Event{}, record.ErrNotFound
}

func (s worldEvents) WokenRuns(context.Context) ([]string, error) {
	s.w.mu.Lock()
	defer s.w.mu.Unlock()
	if !s.w.row.Owned || len(s.w.events.wokenTopics()) == 0 {
		return nil, nil
	}
	return []string{s.w.row.ID}, nil
}

func (s worldEvents) WokenTopics(context.Context, string) ([]record.Topic, error) {
	s.w.mu.Lock()
	defer s.w.mu.Unlock()
	topics := s.w.events.wokenTopics()
	s.w.maybeLetEventsArrive("")
	return topics, nil
}
