package sources_test

import (
	"context"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources"
)

func (c catalog) prepared(id, run string) bool {
	_, ok := c.Prepared(id, run)
	return ok
}

func (c catalog) limits(id string) core.SourceLimits {
	limits, _ := c.Prepared(id, "")
	return limits
}

func (c catalog) prepare(id, run string) {
	c.t.Helper()
	if failure := c.Prepare(c.t.Context(), id, run); failure != nil {
		c.t.Fatalf("%s: %s", failure.Code, failure.Message)
	}
}

func TestLimitsAreReported(t *testing.T) {
	t.Parallel()
	opts := withStore(t, t.TempDir(), source("plain", stdio()))
	opts.Custom = map[string]capability.Source{"custom": struct{ capability.Source }{}}
	c := openWith(t, opts)
	equal(t, c.limits("plain"), core.SourceLimits{OutageWait: 15 * time.Minute})
	equal(t, c.limits("custom"), core.SourceLimits{OutageWait: 15 * time.Minute})
	equal(t, c.limits("wf.std"), core.SourceLimits{})
	for rate, spacing := range map[string]time.Duration{
		"100/1m": 600 * time.Millisecond, "100/m": 600 * time.Millisecond, "5/s": 200 * time.Millisecond,
		"1/10s": 10 * time.Second, "24 / day": time.Hour,
	} {
		limits := object{"max_concurrent": 4, "rate": rate, "outage_wait": "0s"}
		must(0, c.AddSource(t.Context(), source("stored", stdio(), "limits", limits)))
		equal(t, c.limits("stored"), core.SourceLimits{MaxConcurrent: 4, Spacing: spacing})
		must(0, c.DeleteSource(t.Context(), "stored"))
	}
}

func TestBadLimitsAreRefused(t *testing.T) {
	t.Parallel()
	for _, bad := range []object{
		{"max_concurrent": 0}, {"max_concurrent": "4"}, {"max_concurent": 4}, {"outage_wait": "-1s"}, {"outage_wait": "15"},
		{"rate": 5}, {"rate": ""}, {"rate": "5"}, {"rate": "0/s"}, {"rate": "0.5/s"}, {"rate": "5/0s"}, {"rate": "5/week"},
	} {
		_, err := sources.New(t.Context(), sources.Options{Specs: []core.SourceSpec{source("s", stdio(), "limits", bad)}})
		for key := range bad {
			equal(t, len(refused(t, err, diag.InvalidParams, "/server/sources/0/limits/"+key).Diagnostics), 1)
		}
	}
	platform := specOf(`{"kind": "stdlib", "id": "wf.std", "limits": {"rate": "5/s"}}`)
	_, err := sources.New(t.Context(), sources.Options{Specs: []core.SourceSpec{platform}})
	refused(t, err, diag.InvalidParams, `takes no "limits"`)
}

// It is not parallel, since it counts allocations.
func TestPrepareStartsTheSourceAndTheSession(t *testing.T) {
	events, env := watch(t)
	c := open(t, source("shared", stdio()), source("own", stdio(env), "session", "run"),
		source("off", stdio(), "enabled", false), source("down", object{"kind": "stdio", "command": "./absent"}))
	for _, id := range []string{"shared", "own"} {
		equal(t, c.prepared(id, "r"), false)
		c.prepare(id, "r")
	}
	for _, id := range []string{"shared", "own", "off", "unknown", "wf.std"} {
		equal(t, c.prepared(id, "r"), true)
		equal(t, testing.AllocsPerRun(100, func() { c.prepared(id, "r") }), 0)
	}
	equal(t, c.prepared("shared", "other"), true)
	equal(t, c.prepared("own", "other"), false)
	equal(t, c.callAs("r", "own", "get", "").SessionReopened, false)
	events.await(t, "initialize", 2)

	for _, id := range []string{"down", "off", "unknown"} {
		failure := c.Prepare(t.Context(), id, "r")
		equal(t, failure.Code, diag.SourceUnavailable)
		equal(t, failure.Message, c.callAs("r", id, "get", "").Error.Message)
	}
	equal(t, c.prepared("down", "r"), false)
}

func TestPrepareLeavesALostSessionToTheCall(t *testing.T) {
	t.Parallel()
	c := open(t, source("s", stdio(), "session", "run"))
	c.callAs("r", "s", "die", "")
	c.prepare("s", "r")
	equal(t, c.prepared("s", "r"), true)
	failed(t, c.callAs("r", "s", "get", ""), capability.Unsent, capability.SessionLost)
	equal(t, c.prepared("s", "r"), false)
	c.prepare("s", "r")
	equal(t, c.callAs("r", "s", "get", "").SessionReopened, true)

	c.prepare("s", "moved")
	moved := capability.Call{Capability: "get", Run: "moved", Resumed: true}
	failed(t, c.within(deadline, "s", moved), capability.Unsent, capability.SessionLost)
}

func TestASessionThatWasOnlyPreparedIsNoLoss(t *testing.T) {
	t.Parallel()
	c := open(t, source("s", stdio(), "session", "run", "idle_timeout", "200ms"))
	c.prepare("s", "r")
	eventually(t, "the session has closed", func() bool { return c.log.count("session ended") == 2 })
	result := c.callAs("r", "s", "get", "")
	output(t, result)
	equal(t, result.SessionReopened, false)
}

func TestPrepareWaitsForASessionUntilItsRunEnds(t *testing.T) {
	t.Parallel()
	waiting := &record{}
	c := openWith(t, sources.Options{
		Specs: []core.SourceSpec{source("s", stdio(), "session", "run", "max_sessions", 1)},
		RunEnded: func(context.Context, string) bool {
			must(waiting.Write([]byte("full")))
			return false
		},
	})
	c.prepare("s", "holder")
	outcome := make(chan *capability.Failure)
	go func() { outcome <- c.Prepare(t.Context(), "s", "ended") }()
	eventually(t, "a run waits", func() bool { return waiting.count("full") > 0 })
	c.EndRun("ended")
	equal(t, (<-outcome).Code, "cancelled")
	c.EndRun("holder")
	c.prepare("s", "next")
	equal(t, c.prepared("s", "ended"), false)
}
