package store

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

var (
	paid   = record.Topic{Name: "paid", Key: string(binary)}
	anyone = record.Topic{Name: "paid"}
)

func (f *fixture) send(event record.Event) record.Event {
	f.t.Helper()
	if event.SentAt.IsZero() {
		event.SentAt = noon
	}
	stored, _, err := f.Events.Send(f.t.Context(), event)
	ok(f.t, err)
	return stored
}

func waitFor(topic record.Topic, seen int64) *record.EventWaits {
	return &record.EventWaits{Set: []record.EventWait{{Topic: topic, Seen: seen}}}
}

func (f *fixture) listedSeqs(filter record.Topic) (seqs []int64) {
	f.t.Helper()
	listed, _, err := f.Events.List(f.t.Context(), filter, math.MaxInt64, 100)
	ok(f.t, err)
	for _, event := range listed {
		seqs = append(seqs, event.Seq)
	}
	return seqs
}

// useEvents runs each statement on events once, for the tests of their plans.
func (f *fixture) useEvents(key string) error {
	ctx := f.t.Context()
	topic := record.Topic{Name: "paid", Key: key}
	id := key + " waits"
	waits := waitFor(topic, 0)
	waits.Holds = map[string]int64{topic.Name: 0}
	ok(f.t, f.commit(record.Commit{Create: newRun(id, parked(record.Waiting)), EventWaits: waits}))
	event := f.send(record.Event{Topic: topic, OnceKey: key})
	for _, filter := range []record.Topic{{}, {Name: "rare"}, topic} {
		_, _, err := f.Events.List(ctx, filter, math.MaxInt64, 5)
		ok(f.t, err)
	}
	return errors.Join(
		errOf(f.Owners.Claim(ctx, id)),
		errOf(f.Events.WokenRuns(ctx)),
		errOf(f.Events.WokenTopics(ctx, id)),
		errOf(f.Events.Next(ctx, topic, 0)),
		f.commit(record.Commit{Run: id, Epoch: 2, EventWaits: &record.EventWaits{Remove: []record.Topic{topic}}}),
		f.commit(record.Commit{Run: id, Epoch: 2, State: new(parked(record.Completed)), EventWaits: &record.EventWaits{}}),
		f.Events.DeleteExpired(ctx, time.UnixMicro(event.Seq+1)),
	)
}

func TestEventsKeepTheirOrderAndTopic(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		first := f.send(record.Event{Topic: paid, Payload: binary, SentBy: "ann", OnceKey: "once"})
		keyless := f.send(record.Event{Topic: anyone})
		other := f.send(record.Event{Topic: record.Topic{Name: "shipped", Key: paid.Key}})
		afterClockStep := f.send(record.Event{Topic: paid, SentAt: noon.Add(-time.Hour)})
		equal(t, must(f.Events.Latest(ctx)), first.Seq+3)

		first.OnceKey = ""
		equal(t, must(f.Events.Next(ctx, paid, 0)), first)
		equal(t, must(f.Events.Next(ctx, paid, first.Seq)), afterClockStep)
		equal(t, must(f.Events.Next(ctx, anyone, 0)), keyless)
		is(t, errOf(f.Events.Next(ctx, anyone, keyless.Seq)), record.ErrNotFound)

		repeat, isRepeat, err := f.Events.Send(ctx, record.Event{Topic: anyone, OnceKey: "once"})
		ok(t, err)
		equal(t, isRepeat, true)
		equal(t, repeat, first)

		equal(t, f.listedSeqs(record.Topic{}), []int64{afterClockStep.Seq, other.Seq, keyless.Seq, first.Seq})
		equal(t, f.listedSeqs(anyone), []int64{afterClockStep.Seq, keyless.Seq, first.Seq})
		equal(t, f.listedSeqs(paid), []int64{afterClockStep.Seq, first.Seq})
	})
}

func TestAnEventMakesItsRunDueWheneverItComes(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		waiting := parked(record.Waiting)
		ok(t, f.commit(record.Commit{Create: newRun("parked", waiting), EventWaits: waitFor(paid, 0)}))
		ok(t, f.commit(record.Commit{Create: newRun("other key", waiting), EventWaits: waitFor(anyone, 0)}))
		ok(t, f.commit(record.Commit{Create: newRun("owned", running()), EventWaits: waitFor(paid, 0)}))
		equal(t, must(f.Events.WokenRuns(ctx)), nil)

		event := f.send(record.Event{Topic: paid})
		equal(t, event.Woke, 2)
		equal(t, must(f.Events.WokenRuns(ctx)), []string{"owned"})
		equal(t, must(f.Events.WokenTopics(ctx, "parked")), []record.Topic{paid})
		equal(t, ids(f.Owners.ClaimDue(ctx, noon, 9)), []string{"parked"})

		// One run has seen the event, one lets go without a look, and one begins to wait just too late.
		ok(t, f.commit(record.Commit{Run: "parked", Epoch: 2, State: &waiting, EventWaits: waitFor(paid, event.Seq)}))
		ok(t, f.commit(record.Commit{Run: "owned", Epoch: 1, State: &waiting, EventWaits: &record.EventWaits{}}))
		ok(t, f.commit(record.Commit{Create: newRun("late", waiting), EventWaits: waitFor(paid, 0)}))
		equal(t, ids(f.Owners.ClaimDue(ctx, noon, 9)), []string{"owned", "late"})

		ok(t, f.commit(record.Commit{Run: "owned", Epoch: 2, EventWaits: &record.EventWaits{Remove: []record.Topic{paid}}}))
		ok(t, f.commit(record.Commit{Run: "late", Epoch: 2, State: new(parked(record.Cancelled)), EventWaits: &record.EventWaits{}}))
		equal(t, f.send(record.Event{Topic: paid}).Woke, 1)
	})
}

func TestAnOldEventIsKeptWhileARunCouldTakeItOrSendItAgain(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		beforeRun := f.send(record.Event{Topic: paid})
		holds := &record.EventWaits{Holds: map[string]int64{"paid": beforeRun.Seq}}
		ok(t, f.commit(record.Commit{Create: newRun("r", running()), EventWaits: holds}))
		takeable := f.send(record.Event{Topic: paid})
		f.send(record.Event{Topic: record.Topic{Name: "shipped"}})
		own := f.send(record.Event{Topic: record.Topic{Name: "shipped"}, Run: "r"})
		young := f.send(record.Event{Topic: paid, SentAt: noon.Add(time.Hour)})

		ok(t, f.Events.DeleteExpired(ctx, noon.Add(time.Minute)))
		equal(t, f.listedSeqs(record.Topic{}), []int64{young.Seq, own.Seq, takeable.Seq})

		ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, State: new(parked(record.Completed)), EventWaits: &record.EventWaits{}}))
		ok(t, f.Events.DeleteExpired(ctx, noon.Add(2*time.Hour)))
		equal(t, f.listedSeqs(record.Topic{}), nil)
		equal(t, f.send(record.Event{Topic: paid}).Seq, young.Seq+1)
	})
}
