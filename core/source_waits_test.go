package core_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/sources"
)

// limitedCatalog gives the source s limits, which a source that a Go program adds can't have.
type limitedCatalog struct {
	*sources.Catalog
	limits core.SourceLimits
}

func (c limitedCatalog) Prepared(id, run string) (core.SourceLimits, bool) {
	limits, isPrepared := c.Catalog.Prepared(id, run)
	if id == "s" {
		limits = c.limits
	}
	return limits, isPrepared
}

// moodySource is the capability s.api, which gives the result that the test has set, and notes when it is called.
type moodySource struct {
	mu      sync.Mutex
	refusal *capability.Result
	calls   []time.Time
	effects int
}

func (m *moodySource) call(_ context.Context, call capability.Call) capability.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, time.Now())
	if m.refusal != nil {
		refusal := *m.refusal
		refusal.Error = new(*refusal.Error)
		return refusal
	}
	m.effects++
	return capability.Result{Output: call.Input}
}

func (m *moodySource) refuseWith(refusal *capability.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusal = refusal
}

func (m *moodySource) seen() (calls []time.Time, effects int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls, m.effects
}

var connectionRefused = new(capability.Failed(capability.Unsent, diag.SourceUnavailable, "connection refused"))

func tooManyRequests(retryAfter time.Duration) *capability.Result {
	result := capability.Failed(capability.Answered, capability.CallFailed, "429")
	result.Throttled, result.RetryAfter = true, retryAfter
	return &result
}

const apiStep = `{"id": "a", "use": "s.api"}`

// sourceTest gives a test a rig on a fake clock, whose source has the limits and also s.api.
func sourceTest(t *testing.T, limits core.SourceLimits, test func(t *testing.T, r *crashRig, api *moodySource), tune ...func(*core.Options)) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T) {
		r, api := crashSetUp(t, tune...), &moodySource{}
		r.source.offer(r.source.tools["send"], r.source.tools["hold"], r.source.tools["peek"], tool{name: "api", do: api.call})
		r.wrapCatalog = func(c *sources.Catalog) core.Catalog { return limitedCatalog{c, limits} }
		r.through(func(s *record.Store) {
			if limits.Spacing > 0 {
				s.Turns = nil // PostgreSQL spaces the turns that nodes share by its own clock, which is not the fake one.
			}
		})
		test(t, r, api)
	})
}

func (r *crashRig) beginMany(deployment string, n int) (ids []string) {
	for range n {
		ids = append(ids, r.begin(deployment))
	}
	synctest.Wait()
	return ids
}

func (r *crashRig) wantRuns(status string, n int) {
	r.t.Helper()
	r.do("status", `{}`).is("/runs/"+status, fmt.Sprint(n))
}

const waitsForS = `[{"kind": "source", "source": "s"}]`

func TestRunsTakeTurnsInTheirOrderAndHoldNothingMeanwhile(t *testing.T) {
	sourceTest(t, core.SourceLimits{MaxConcurrent: 2}, func(t *testing.T, r *crashRig, _ *moodySource) {
		deployment := r.deploy("w", `{"id": "a", "use": "s.hold", "timeout": "1m"}`)
		var ids []string
		for range 30 {
			ids = append(ids, r.beginMany(deployment, 1)...)
		}
		r.wantRuns("running", 2)
		r.wantRuns("waiting", 28)
		r.inspect(ids[29]).is("/waiting_for", waitsForS)
		stacks := make([]byte, 1<<24)
		all := string(stacks[:runtime.Stack(stacks, true)])
		bubble := all[strings.Index(all, "synctest bubble"):strings.Index(all, "]")] + "]"
		var goroutines int
		for stack := range strings.SplitSeq(all, "\n\n") {
			if strings.Contains(stack, bubble) && strings.Contains(stack, "driver.(*run).own") {
				goroutines++
			}
		}
		if goroutines != 2 {
			t.Errorf("%d runs have a goroutine", goroutines)
		}
		r.do("run.start", object{"deployment": r.deploy("other", `{"id": "a", "value": 1}`)}).is("/status", `"completed"`)
		r.do("run.cancel", object{"id": ids[10]}).is("/status", `"cancelled"`).is("/trace_count", `0`)

		out := []crashCall{r.next(), r.next()}
		for i, id := range ids {
			if i == 10 {
				continue
			}
			if out[0].Run != id || len(r.held) > 0 {
				t.Fatalf("%s had the turn of run %d, with %d more calls out", out[0].Run, i, len(r.held))
			}
			elapse(20 * time.Second) // The waits add up to far more than the step's timeout.
			out[0].finish()
			if out = out[1:]; i < len(ids)-2 {
				out = append(out, r.next())
			}
			synctest.Wait()
		}
		r.wantRuns("completed", 30)
	}, crashSlots(3))
}

func TestARateSpreadsCallsEvenly(t *testing.T) {
	sourceTest(t, core.SourceLimits{Spacing: 10 * time.Second}, func(t *testing.T, r *crashRig, api *moodySource) {
		r.beginMany(r.deploy("w", `{"id": "each", "foreach": [1, 2, 3], "concurrency": 3, "steps": [`+apiStep+`]}`), 2)
		elapse(51 * time.Second)
		r.wantRuns("completed", 2)
		calls, _ := api.seen()
		for i := 1; i < len(calls); i++ {
			if gap := calls[i].Sub(calls[i-1]); gap != 10*time.Second {
				t.Errorf("call %d came %v after the one before", i, gap)
			}
		}
	})
}

func TestASlowSourceLeavesATenthOfTheSlots(t *testing.T) {
	sourceTest(t, core.SourceLimits{}, func(t *testing.T, r *crashRig, _ *moodySource) {
		r.beginMany(r.deploy("w", `{"id": "a", "use": "s.hold"}`), 25)
		r.wantRuns("running", 9)
		r.wantRuns("waiting", 16)
		r.do("run.start", object{"deployment": r.deploy("other", `{"id": "a", "use": "wf.std.uuid"}`)}).is("/status", `"completed"`)
		for range 25 {
			r.next().finish()
		}
		synctest.Wait()
		r.wantRuns("completed", 26)
	}, crashSlots(10))
}

func TestAnOutageIsWaitedOutWithOneProbeAtATime(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: 15 * time.Minute}, func(t *testing.T, r *crashRig, api *moodySource) {
		deployment := r.deploy("w", `{"id": "nap", "sleep": "1s"}, `+apiStep)
		ids := r.beginMany(deployment, 40)
		api.refuseWith(connectionRefused)
		elapse(5 * time.Minute)
		r.downFor(time.Minute)
		elapse(time.Minute)
		before, _ := api.seen()
		elapse(5 * time.Minute)
		r.wantRuns("waiting", 40)
		r.inspect(ids[0]).is("/waiting_for", waitsForS)
		if after, _ := api.seen(); len(after)-len(before) > 30 {
			t.Errorf("five minutes gave %d probes", len(after)-len(before))
		}

		api.refuseWith(nil)
		elapse(time.Minute)
		r.wantRuns("completed", 40)
		if _, effects := api.seen(); effects != 40 {
			t.Errorf("40 runs had %d effects", effects)
		}
	})
}

func TestEveryRunGivesUpAfterOutageWait(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: 2 * time.Minute}, func(t *testing.T, r *crashRig, api *moodySource) {
		api.refuseWith(tooManyRequests(0))
		deployment := r.deploy("w", apiStep)
		ids := r.beginMany(deployment, 1)
		ids = append(ids, r.beginMany(deployment, 50)...) // Most of these are never the probe.
		elapse(119 * time.Second)
		r.wantRuns("waiting", 51)
		elapse(2 * time.Second)
		for _, id := range ids {
			r.inspect(id).is("/error/code", `"call_failed"`).says("/error/message", "gave up after waiting 2m0s")
		}
	})
}

func TestAWaitForASourceGoesOnAcrossARestart(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: 2 * time.Minute}, func(t *testing.T, r *crashRig, api *moodySource) {
		api.refuseWith(tooManyRequests(0))
		id := r.begin(r.deploy("w", apiStep))
		elapse(time.Minute)
		r.crash()
		r.start()
		elapse(59 * time.Second)
		r.inspect(id).is("/status", `"waiting"`)
		elapse(2 * time.Second)
		r.inspect(id).is("/status", `"failed"`)
	})
}

func TestOnlyAFailureThatWouldFailAnUnattendedRunWaits(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: time.Hour}, func(t *testing.T, r *crashRig, api *moodySource) {
		api.refuseWith(tooManyRequests(time.Minute))
		patient := r.begin(r.deploy("plain", apiStep))
		synctest.Wait()
		began := time.Now()
		r.do("run.start", object{"deployment": "plain.default"}).is("/status", `"failed"`).is("/error/message", `"429"`)
		for name, steps := range map[string]string{
			"route":   `{"id": "a", "use": "s.api", "next": {"error": "$end"}}`,
			"block":   `{"id": "b", "steps": [` + apiStep + `], "next": {"error": "$end"}}`,
			"foreach": `{"id": "b", "foreach": [1], "on_error": "continue", "steps": [` + apiStep + `]}`,
		} {
			r.settled(r.begin(r.deploy(name, steps)), "completed")
		}
		if took := time.Since(began); took > time.Second {
			t.Errorf("those took %v", took)
		}

		retrying := r.begin(r.deploy("retry", `{"id": "a", "use": "s.api", "retry": {"attempts": 2}}`))
		synctest.Wait()
		r.inspect(retrying).is("/waiting_for/0/kind", `"timer"`)
		elapse(61 * time.Second)
		r.inspect(retrying).is("/waiting_for", waitsForS) // Its last attempt waits.
		api.refuseWith(nil)
		elapse(2 * time.Minute)
		r.inspect(retrying).is("/status", `"completed"`)
		r.do("run.trace", object{"id": patient}).is("/items/0/error/message", `"429"`).is("/items/1/attempt", `2`)

		// A test that replays the run takes the answer, and not the refusals before it.
		r.do("draft.create", `{"id": "d", "artifact": "plain"}`)
		r.do("draft.test", object{"id": "d", "replay": patient}).is("/status", `"completed"`)
	})
}

func TestOutageWaitZeroFailsAtOnce(t *testing.T) {
	sourceTest(t, core.SourceLimits{}, func(t *testing.T, r *crashRig, api *moodySource) {
		api.refuseWith(connectionRefused)
		r.inspect(r.beginMany(r.deploy("w", apiStep), 1)[0]).is("/error/code", `"source_unavailable"`)
	})
}

func TestRetryAfterHoldsBackTheSourcesOtherCalls(t *testing.T) {
	sourceTest(t, core.SourceLimits{Spacing: time.Second, OutageWait: time.Hour}, func(t *testing.T, r *crashRig, api *moodySource) {
		api.refuseWith(tooManyRequests(time.Minute))
		r.beginMany(r.deploy("w", apiStep), 1)
		api.refuseWith(nil)
		r.beginMany(r.deploy("routed", `{"id": "a", "use": "s.api", "next": {"error": "$end"}}`), 3)
		elapse(59 * time.Second)
		if calls, _ := api.seen(); len(calls) != 1 {
			t.Errorf("%d calls went out", len(calls))
		}
		elapse(10 * time.Second)
		r.wantRuns("completed", 4)
	})
}

func TestALongRetryAfterHoldsOtherRunsOnlyUntilOneGetsThrough(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: time.Minute}, func(t *testing.T, r *crashRig, api *moodySource) {
		deployment := r.deploy("w", apiStep)
		api.refuseWith(tooManyRequests(50 * time.Minute))
		r.beginMany(deployment, 1)
		api.refuseWith(nil)
		r.beginMany(deployment, 1)
		elapse(59 * time.Second)
		r.wantRuns("waiting", 1)
		elapse(2 * time.Second)
		r.beginMany(deployment, 2)
		r.wantRuns("completed", 3)
	})
}

func TestOutageWaitBoundsAHoldThatAnEarlierCallHasOutlived(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: time.Minute}, func(t *testing.T, r *crashRig, api *moodySource) {
		r.begin(r.deploy("slow", `{"id": "a", "use": "s.hold"}`))
		earlier := r.next()
		deployment := r.deploy("w", apiStep)
		api.refuseWith(tooManyRequests(50 * time.Minute))
		r.beginMany(deployment, 1)
		api.refuseWith(nil)
		earlier.finish()
		synctest.Wait()
		r.beginMany(deployment, 1)
		elapse(59 * time.Second)
		r.wantRuns("waiting", 1)
		elapse(2 * time.Second)
		r.wantRuns("completed", 2)
	})
}

func TestARetryAfterOfAYearIsNotWaitedFor(t *testing.T) {
	sourceTest(t, core.SourceLimits{OutageWait: 15 * time.Minute}, func(t *testing.T, r *crashRig, api *moodySource) {
		api.refuseWith(tooManyRequests(365 * 24 * time.Hour))
		failed := r.inspect(r.beginMany(r.deploy("w", apiStep), 1)[0]).is("/status", `"failed"`)
		failed.says("/error/message", "a longer wait than its outage_wait (15m0s)")
		retrying := r.beginMany(r.deploy("retry", `{"id": "a", "use": "s.api", "retry": {"attempts": 2}}`), 1)[0]
		r.inspect(retrying).is("/wake_at", `"2000-01-02T00:00:00.000Z"`)
	})
}

func TestTimersAndAnswersReachARunThatWaitsForASource(t *testing.T) {
	sourceTest(t, core.SourceLimits{MaxConcurrent: 1}, func(t *testing.T, r *crashRig, _ *moodySource) {
		r.begin(r.deploy("hog", `{"id": "a", "use": "s.hold", "timeout": "1h"}`))
		hog := r.next()
		id := r.begin(r.deploy("w", `{"id": "p", "parallel": {
			"a": {"steps": [{"id": "b", "timeout": "1m", "steps": [{"id": "late", "use": "s.send"}], "next": {"timeout": "$end"}}]},
			"c": {"steps": [{"id": "ask", "interrupt": {}}, {"id": "after", "use": "s.send"}]}}}`))
		synctest.Wait()
		r.inspect(id).is("/waiting_for", `[{"kind": "answer"}, {"kind": "source", "source": "s"}]`)
		r.resume(id, "submitted", `{}`)
		elapse(61 * time.Second)
		hog.finish()
		r.settled(id, "completed")
		r.wantCalls("a p.c.after")
	})
}

func TestAStopThatCutsAReadIsNoCrash(t *testing.T) {
	r := crashSetUp(t)
	read := r.begin(r.deploy("read", `{"id": "a", "use": "s.peek"}`))
	write := r.begin(r.deploy("write", `{"id": "a", "use": "s.hold"}`))
	r.next()
	for range 5 {
		r.next()
		r.stopWithoutGrace()
		r.start()
	}
	r.next().finish()
	r.settled(read, "completed")
	r.do("run.trace", object{"id": read}).says("/items/4/error/message", "was stopped")
	r.settled(write, "interrupted").is("/interrupts/0/kind", `"in_doubt"`)
}
