package core_test

import (
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

// withTriggers starts the host again, and returns the triggers of its store.
func (r *crashRig) withTriggers() (triggers record.Triggers) {
	r.through(func(s *record.Store) { triggers = s.Triggers })
	return triggers
}

// fireAhead leaves the schedule t as a server does whose clock reads fired.
func fireAhead(t *testing.T, triggers record.Triggers, fired, next time.Time) {
	t.Helper()
	stored, err := triggers.Get(t.Context(), "t")
	if err != nil {
		t.Fatal(err)
	}
	advance := &record.Advance{Revision: stored.Revision, From: stored.DueAt, To: next}
	if err := triggers.Pass(t.Context(), record.Firing{Trigger: "t", DueAt: fired, At: fired, Advance: advance}); err != nil {
		t.Fatal(err)
	}
}

func TestAScheduleIsComputedAgainAfterTheClockWasSetFarBack(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		cron        string
		fired, next time.Duration
		want        string
	}{
		"a year":                     {"@hourly", 366 * day, 366*day + time.Hour, "2000-01-01T01:00:00.000Z"},
		"an hour, with an interval":  {"@every 5m", time.Hour, 65 * time.Minute, "2000-01-01T00:06:00.000Z"},
		"a small step":               {"* * * * *", 9 * time.Minute, 10 * time.Minute, "2000-01-01T00:10:00.000Z"},
		"to before the last firing":  {"0 9 * * *", 9 * time.Hour, day + 9*time.Hour, "2000-01-02T09:00:00.000Z"},
		"an interval that is longer": {"@every 2d", 0, 2 * day, "2000-01-03T00:00:00.000Z"},
	} {
		t.Run(name, func(t *testing.T) {
			triggerTest(t, func(t *testing.T, r *crashRig) {
				triggers := r.withTriggers()
				r.schedule("t", "tick.default", `"input": {"count": 7}, "cron": "`+c.cron+`"`)
				elapse(0)
				fireAhead(t, triggers, time.Now().Add(c.fired), time.Now().Add(c.next))
				elapse(time.Minute)
				r.trigger("t").is("/next_times/0", `"`+c.want+`"`).is("/input", `{"count": 7}`)
				wantEach(t, r.runsOf("tick.default"), "/output/due", "")
			})
		})
	}
}

func TestAResumeIgnoresAFiringFromAClockThatWasFarAhead(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		triggers := r.withTriggers()
		r.schedule("t", "tick.default", `"cron": "@every 2s"`)
		nextYear := time.Now().AddDate(1, 0, 0)
		fireAhead(t, triggers, nextYear, nextYear.Add(2*time.Second))
		r.do("trigger.pause", `{"id": "t"}`)
		r.do("trigger.resume", `{"id": "t"}`)
		elapse(4 * time.Second)
		wantEach(t, r.runsOf("tick.default"), "/output/due", "00:00:02Z 00:00:04Z")
	})
}

func TestATimeThatFiredUnderAClockFarAheadFiresAgain(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		triggers := r.withTriggers()
		r.schedule("t", "tick.default", `"cron": "*/2 * * * *"`)
		elapse(0)
		fireAhead(t, triggers, time.Now().Add(2*time.Minute), time.Now().Add(time.Hour))
		fireAhead(t, triggers, time.Now().Add(time.Hour), time.Now().Add(62*time.Minute))
		elapse(4 * time.Minute)
		wantEach(t, r.runsOf("tick.default"), "/output/due", "00:02:00Z 00:04:00Z")
	})
}
