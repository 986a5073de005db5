package core_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const tickFlow = `{"name": "tick", "input_schema": {"type": "object", "properties": {"count": {"type": "integer", "default": 1}}},
	"steps": [{"id": "a", "use": "s.send", "input": {"due": "${run.scheduled_at}"}}], "output": {"due": "${run.scheduled_at}", "count": "${input.count}"}}`

// triggerTest gives a test a rig that has tick.default, on a fake clock that begins at 2000-01-01T00:00:00Z.
func triggerTest(t *testing.T, test func(t *testing.T, r *crashRig), tune ...func(*core.Options)) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T) {
		r := crashSetUp(t, tune...)
		r.publish(tickFlow)
		test(t, r)
	})
}

// elapse moves the fake clock on, and lets all that is due by then happen.
func elapse(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *crashRig) downFor(d time.Duration) {
	r.stop()
	elapse(d)
	r.start()
	synctest.Wait()
}

func (r *crashRig) schedule(id, deployment, rest string) reply {
	r.t.Helper()
	return r.do("trigger.save", fmt.Sprintf(`{"id": %q, "deployment": %q, %s}`, id, deployment, rest))
}

// items returns a list's elements.
func (r reply) items(pointer string) (items []reply) {
	list, _ := r.at(pointer).([]any)
	for _, item := range list {
		items = append(items, reply{r.t, encode(item), item})
	}
	return items
}

// runsOf returns the summaries of a deployment's runs, oldest first.
func (r *crashRig) runsOf(deployment string) (runs []reply) {
	for _, item := range slices.Backward(r.do("run.list", object{"deployment": deployment}).items("/items")) {
		runs = append(runs, r.inspect(item.text("/id")))
	}
	return runs
}

// wantEach expects the texts at a pointer of the replies, joined by spaces. The fake clock's first day is left out.
func wantEach(t testing.TB, replies []reply, pointer, want string) {
	t.Helper()
	var got []string
	for _, r := range replies {
		got = append(got, strings.TrimPrefix(r.text(pointer), "2000-01-01T"))
	}
	if got := strings.Join(got, " "); got != want {
		t.Fatalf("%s:\n got %s\nwant %s", pointer, got, want)
	}
}

func (r reply) says(pointer, part string) {
	r.t.Helper()
	if !strings.Contains(r.text(pointer), part) {
		r.t.Fatalf("%s lacks %q in %s", pointer, part, r.raw)
	}
}

func (r *crashRig) trigger(id string) reply { return r.do("trigger.inspect", object{"id": id}) }

func TestATriggerFiresOnceOnTheDayOfAClockChange(t *testing.T) {
	// The server is up for a few seconds around each time at which a firing could come.
	for day, c := range map[string]struct{ due, next string }{
		"2027-03-28": {"01:00", "2027-03-29T00:15:00.000Z"},
		"2027-10-31": {"00:15", "2027-11-01T01:15:00.000Z"},
	} {
		t.Run(day, func(t *testing.T) {
			triggerTest(t, func(t *testing.T, r *crashRig) {
				midnight, _ := time.Parse(time.DateOnly, day)
				r.downFor(time.Until(midnight))
				r.schedule("night", "tick.default", `"cron": "15 2 * * *", "timezone": "Europe/Berlin"`)
				for _, minutes := range []time.Duration{15, 60, 75, 120, 135, 22 * 60} {
					r.downFor(time.Until(midnight.Add(minutes*time.Minute - time.Second)))
					elapse(2 * time.Second)
				}
				wantEach(t, r.runsOf("tick.default"), "/started_at", day+"T"+c.due+":00.000Z")
				r.trigger("night").is("/next_times/0", `"`+c.next+`"`).is("/firings/1", "null")
			})
		})
	}
}

func TestAfterDowntimeATriggerFiresOnceAndThenAsUsual(t *testing.T) {
	for name, c := range map[string]struct {
		down           time.Duration
		more, due, why string
	}{
		"one time":   {61 * time.Minute, "", "01:00:00Z 02:00:00Z", "due since 2000-01-01T01:00"},
		"five times": {301 * time.Minute, "", "05:00:00Z 06:00:00Z", "due since 2000-01-01T01:00"},
		"skip":       {time.Hour + time.Second, `, "missed": "skip"`, "02:00:00Z", "missed"},
	} {
		t.Run(name, func(t *testing.T) {
			triggerTest(t, func(t *testing.T, r *crashRig) {
				r.schedule("t", "tick.default", `"cron": "@hourly"`+c.more)
				r.downFor(c.down)
				r.trigger("t").says("/firings/0/reason", c.why)
				r.downFor(time.Hour - c.down%time.Hour - time.Second)
				elapse(2 * time.Second)
				wantEach(t, r.runsOf("tick.default"), "/output/due", c.due)
				r.trigger("t").is("/firings/0/reason", "null")
			})
		})
	}
}

func TestATriggerStartsRunsOnTimeWithItsInput(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		elapse(700 * time.Millisecond)
		r.schedule("t", "tick.default", `"cron": "@every 2s", "input": {"count": 9007199254740993}`).is("/updated_by", `"tester"`).
			is("/next_times", `["2000-01-01T00:00:02.000Z", "2000-01-01T00:00:04.000Z", "2000-01-01T00:00:06.000Z"]`)
		elapse(4 * time.Second)
		runs := r.runsOf("tick.default")
		wantEach(t, runs, "/started_at", "00:00:02.000Z 00:00:04.000Z")
		runs[1].is("/started_by", `"trigger:t"`).is("/output", `{"due": "2000-01-01T00:00:04Z", "count": 9007199254740993}`)
		r.do("trigger.list", `{}`).is("/items/0/firings/0",
			`{"at": "2000-01-01T00:00:04.000Z", "scheduled_at": "2000-01-01T00:00:04.000Z", "outcome": "started", "run": "`+runs[1].text("/id")+`"}`)

		// A rerun is for the same time, so it finds its call made. A start by hand is for now.
		r.do("run.rerun", object{"id": runs[0].text("/id")}).is("/output/due", `"2000-01-01T00:00:02Z"`)
		r.wantCalls("a a")
		r.do("run.start", `{"deployment": "tick.default"}`).is("/output/due", `"2000-01-01T00:00:04Z"`)

		elapse(time.Minute)
		r.trigger("t").is("/firings/19/outcome", `"started"`).is("/firings/20", "null")
	})
}

func TestATimeIsSkippedWhileThePreviousRunHasNotEnded(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		slow := r.deploy("slow", `{"id": "z", "sleep": "5s"}`)
		r.schedule("one", slow, `"cron": "@every 2s"`)
		r.schedule("many", slow, `"cron": "@every 2s", "overlap": "allow"`)
		elapse(8 * time.Second)
		wantEach(t, r.trigger("many").items("/firings"), "/outcome", "started started started started")
		one := r.trigger("one")
		wantEach(t, one.items("/firings"), "/outcome", "started skipped skipped started")
		one.says("/firings/1/reason", one.text("/firings/3/run")+" is still waiting")
		status := r.do("status", `{}`)
		wantEach(t, status.items("/attention"), "/id", "one")
		status.says("/attention/0/message", "skipped: overlap")
	})
}

func TestSavingAgainKeepsTheScheduleAndPausingDropsItsTimes(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"cron": "@every 10s"`)
		elapse(7 * time.Second)
		r.schedule("t", "tick.default", `"cron": "@every 10s", "input": {"count": 2}`)
		elapse(4 * time.Second)
		r.do("trigger.pause", `{"id": "t"}`).is("/next_times", "[]")
		r.schedule("t", "tick.default", `"cron": "@every 10s"`).is("/status", `"paused"`)
		elapse(24 * time.Second)
		r.do("trigger.resume", `{"id": "t"}`).is("/status", `"active"`)
		elapse(10 * time.Second)
		r.schedule("t", "tick.default", `"cron": "* * * * *"`)
		elapse(15 * time.Second)
		r.refused("deploy.delete", `{"id": "tick.default"}`, diag.InUse, "trigger t")
		r.refused("trigger.delete", `{"id": "t"}`, diag.ConfirmationRequired)
		r.do("trigger.delete", `{"id": "t", "confirm": true}`)
		elapse(time.Minute)
		wantEach(t, r.runsOf("tick.default"), "/output/due", "00:00:10Z 00:00:45Z 00:01:00Z")
		r.do("deploy.delete", `{"id": "tick.default", "confirm": true}`)
	})
}

func TestABadTriggerIsRefused(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		for rest, says := range map[string]string{
			`"timezone": "UTC"`:                         "exactly one",
			`"cron": "@daily", "webhook": true`:         "exactly one",
			`"cron": "daily"`:                           "five fields",
			`"cron": "@daily", "timezone": "Berlin"`:    "IANA",
			`"cron": "@daily", "rotate": true`:          "no secret",
			`"cron": "@daily", "input": {"count": "1"}`: "count: expected integer",
			`"cron": "@daily", "input": {"cont": 1}`:    `"count"`,
			`"webhook": true, "overlap": "skip"`:        "go with cron",
			`"webhook": true, "input": {"count": "1"}`:  "count: expected integer",
			`"webhook": true, "input": [1]`:             "an object",
		} {
			r.refused("trigger.save", `{"id": "t", "deployment": "tick.default", `+rest+`}`, diag.InvalidParams, says)
		}
		r.refused("trigger.save", `{"id": "a/b", "deployment": "tick.default", "webhook": true}`, diag.InvalidParams, "trigger's id")
		r.refused("trigger.save", `{"id": "t", "deployment": "tick.defualt", "webhook": true}`, diag.NotFound, `"tick.default"`)
		r.refused("trigger.pause", `{"id": "t"}`, diag.NotFound, "no trigger")
		r.do("trigger.list", `{}`).is("/items", "[]")
	})
}

func TestAFiringThatCannotRunIsRecordedAndTheNextIsTried(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"cron": "@every 1s", "input": {"count": 1}`)
		r.do("deploy.save", `{"id": "tick.default", "artifact": "tick", "bindings": []}`)
		elapse(time.Second)
		r.trigger("t").is("/diagnostics/0/code", `"binding_missing"`).says("/firings/0/reason", "has no binding")
		wantEach(t, r.do("status", `{}`).items("/attention"), "/kind", "unrunnable trigger")

		changed := strings.Replace(tickFlow, `"type": "integer", "default": 1`, `"type": "string", "default": ""`, 1)
		r.do("publish", object{"workflow": changed}).is("/status", `"runnable"`).says("/diagnostics/0/message", "save the trigger t again")
		elapse(time.Second)
		r.trigger("t").is("/diagnostics/0/path", `"/input/count"`).says("/firings/0/reason", "expected string")

		r.schedule("t", "tick.default", `"cron": "@every 1s"`).is("/diagnostics", "[]")
		elapse(time.Second)
		wantEach(t, r.trigger("t").items("/firings"), "/outcome", "started refused unrunnable")
		r.do("status", `{}`).is("/attention", "[]")
	})
}

// stallingSource gives no listing while it is stalled, and an error while it is down.
type stallingSource struct {
	*goSource
	stalled, down atomic.Bool
	listed        atomic.Int64
}

func (s *stallingSource) List(ctx context.Context) (*capability.Listing, error) {
	for s.listed.Add(1); s.stalled.Load() && ctx.Err() == nil; {
		time.Sleep(time.Second)
	}
	if s.down.Load() {
		return nil, fmt.Errorf("the line is down")
	}
	return s.goSource.List(ctx)
}

// addStalling restarts the rig with one more source, "far", and deploys far.default on it.
func (r *crashRig) addStalling() *stallingSource {
	far := &stallingSource{goSource: newSource(tool{name: "send"})}
	r.sources["far"] = far
	r.restart()
	r.deploy("far", `{"id": "a", "use": "far.send"}`)
	return far
}

func TestASlowSourceDelaysNoOtherTrigger(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		far := r.addStalling()
		defer far.stalled.Store(false)
		for i := range 100 {
			r.schedule(fmt.Sprint("far", i), "far.default", `"cron": "@every 1s"`)
		}
		r.schedule("near", "tick.default", `"cron": "@every 2s"`)
		far.stalled.Store(true)
		r.restart()
		elapse(4 * time.Second)
		wantEach(t, r.runsOf("tick.default"), "/started_at", "00:00:02.000Z 00:00:04.000Z")

		r.trigger("far7").is("/firings/3/outcome", `"started"`).is("/firings/3/at", `"2000-01-01T00:00:01.000Z"`)

		// A stop doesn't wait for the source.
		r.stop()
	})
}

func TestServersOnOneStoreFireEachTimeOnceAndALocalProcessNever(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"cron": "@every 2s", "overlap": "allow"`)
		elapse(3 * time.Second)
		r.wantCalls("")
		for range 3 {
			r.beside(func(o *core.Options) { o.Background = true })
		}
		for range 5 {
			time.Sleep(time.Second) // With no wait after it, so that the save races with the firing.
			r.schedule("t", "tick.default", `"cron": "@every 2s", "overlap": "allow"`)
		}
		elapse(time.Second)
		wantEach(t, r.runsOf("tick.default"), "/output/due", "00:00:02Z 00:00:04Z 00:00:06Z 00:00:08Z")
	}, crashLocal)
}

func TestAFiringThatCannotBeWrittenIsStillOwed(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		var full atomic.Bool
		r.through(func(s *record.Store) {
			s.Journal = crashJournal{Journal: s.Journal, commit: func(record.Commit) error {
				if full.Load() {
					return record.ErrUnavailable
				}
				return nil
			}}
		})
		r.schedule("t", "tick.default", `"cron": "@every 10s"`)
		full.Store(true)
		elapse(13 * time.Second)
		r.wantCalls("")
		full.Store(false)
		elapse(time.Second)
		wantEach(t, r.runsOf("tick.default"), "/output/due", "00:00:10Z")
	})
}

// watchedTriggers has only the two methods that an idle server needs: any other panics.
type watchedTriggers struct {
	record.Triggers
	inner              record.Triggers
	looks, rows, scans atomic.Int64
}

// appointedNode is a cluster in which this process leads when it is told to.
type appointedNode struct {
	record.Cluster
	leads atomic.Bool
}

func (n *appointedNode) Leads() bool                               { return n.leads.Load() }
func (n *appointedNode) Serve(string, func(), func(string)) func() { return func() {} }

func (w *watchedTriggers) Due(ctx context.Context, by time.Time) ([]record.Due, error) {
	due, err := w.inner.Due(ctx, by)
	w.looks.Add(1)
	w.rows.Add(int64(len(due)))
	return due, err
}

func (w *watchedTriggers) List(ctx context.Context, deployment string, page record.Page) ([]record.Trigger, error) {
	w.scans.Add(1)
	return w.inner.List(ctx, deployment, page)
}

func TestTenThousandTriggersCostAnIdleServerTwoEmptyLooksASecond(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		watched, node := &watchedTriggers{}, &appointedNode{}
		r.through(func(s *record.Store) { watched.inner, s.Triggers, s.Cluster = s.Triggers, watched, node })
		var savers []func() (reply, *diag.Error)
		for i := range 10_000 {
			savers = append(savers, func() (reply, *diag.Error) {
				trigger := record.Trigger{ID: fmt.Sprint("t", i), Deployment: "tick.default", Cron: "@daily", DueAt: time.Now().Add(24 * time.Hour)}
				if err := watched.inner.Put(t.Context(), trigger); err != nil {
					t.Error(err)
				}
				return reply{}, nil
			})
		}
		for batch := range slices.Chunk(savers, 500) {
			crashRace(batch...)
		}
		for _, leads := range []bool{false, true} {
			synctest.Wait()
			node.leads.Store(leads)
			watched.looks.Store(0)
			elapse(time.Minute)
			if looks, rows := watched.looks.Load(), watched.rows.Load(); looks != 120 || rows != 0 {
				t.Fatalf("leads=%v: %d looks in a minute found %d rows", leads, looks, rows)
			}
		}
		if scans := watched.scans.Load(); scans != 1 {
			t.Fatalf("in a minute as a follower and one as the leader, all triggers were read %d times", scans)
		}
	})
}

func TestAStepBeyondItsFieldIsRefusedButAStoredOneGoesOn(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		_, err := r.try("trigger.save", `{"id": "old", "deployment": "tick.default", "cron": "*/90 * * * *"}`)
		if err == nil || !strings.Contains(err.Error(), `"@every 90m"`) {
			t.Fatalf("saving gave %v", err)
		}
		r.schedule("old", "tick.default", `"cron": "@hourly"`)
		stored := r.storedTrigger("old")
		stored.Cron = "*/90 * * * *"
		other := r.newerWf()
		other.must(other.store.Triggers.Put(t.Context(), stored))
		r.do("trigger.pause", `{"id": "old"}`)
		r.do("trigger.resume", `{"id": "old"}`)
		r.downFor(time.Hour + time.Minute)
		elapse(time.Second)
		wantEach(t, r.runsOf("tick.default"), "/output/due", "01:00:00Z")
	})
}

func TestAStepToSundayIsKeptFromAnOlderWf(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"cron": "0 0 * * 5-7/2"`)
		if needs := r.storedTrigger("t").Needs; !slices.Equal(needs, []string{"trigger.step_to_sunday"}) {
			t.Errorf("it needs %v", needs)
		}
		r.downFor(24*time.Hour + time.Minute) // The clock begins on a Saturday.
		elapse(time.Second)
		wantEach(t, r.runsOf("tick.default"), "/status", "completed")
		r.schedule("t", "tick.default", `"cron": "0 0 * * 5-7"`)
		if needs := r.storedTrigger("t").Needs; len(needs) > 0 {
			t.Errorf("without the step it needs %v", needs)
		}
	})
}
