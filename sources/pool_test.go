package sources_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources"
)

func TestRunSessionsKeepRunsApart(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, connect func(...string) object) {
		events, env := watch(t)
		c := open(t, source("s", connect(env), "session", "run", "max_sessions", 2))
		output(t, c.call("s", "put", `{"value":"outside"}`))
		var runs sync.WaitGroup
		for i := range 6 {
			runs.Go(func() {
				run, value := fmt.Sprint("run", i), fmt.Sprintf(`{"value":%d}`, i)
				defer c.EndRun(run)
				var branches sync.WaitGroup
				for range 3 {
					branches.Go(func() { equal(t, string(c.callAs(run, "s", "get", "").Output), `{"value":null}`) })
				}
				branches.Wait()
				c.callAs(run, "s", "put", value)
				equal(t, string(c.within(deadline, "s", capability.Call{Capability: "get", Run: run, Resumed: true}).Output), value)
			})
		}
		runs.Wait()
		equal(t, output(t, c.call("s", "get", "")), `{"value":"outside"}`)
		events.await(t, "initialize", 7)
	})
}

func TestAFullPoolCountsAgainstTheTimeout(t *testing.T) {
	t.Parallel()
	events, env := watch(t)
	c := open(t, source("s", stdio(env), "session", "run", "max_sessions", 1))
	output(t, c.callAs("a", "s", "get", ""))
	failed(t, c.within(300*time.Millisecond, "s", capability.Call{Capability: "get", Run: "b"}), capability.Unsent, "timeout", "max_sessions")
	equal(t, c.info("s").Status, core.SourceReady)
	c.EndRun("a")
	output(t, c.callAs("b", "s", "get", ""))
	events.await(t, "ended", 1)
}

func TestARunThatEndedElsewhereGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	c := openWith(t, sources.Options{
		Specs:    []core.SourceSpec{source("s", stdio(), "session", "run", "max_sessions", 2)},
		RunEnded: func(_ context.Context, run string) bool { return run == "ended" },
	})
	output(t, c.callAs("parked", "s", "put", `{"value":1}`))
	output(t, c.callAs("ended", "s", "get", ""))
	output(t, c.callAs("new", "s", "get", ""))
	equal(t, output(t, c.callAs("parked", "s", "get", "")), `{"value":1}`)
}

func TestARunIsToldThatItsSessionIsLost(t *testing.T) {
	t.Parallel()
	c := open(t, source("s", stdio(), "session", "run"))
	output(t, c.callAs("other", "s", "put", `{"value":1}`))
	failed(t, c.callAs("r", "s", "die", `{"text":"out of memory"}`), capability.Unanswered, capability.ConnectionLost)
	failed(t, c.callAs("r", "s", "get", ""), capability.Unsent, capability.SessionLost, "out of memory")
	again := c.callAs("r", "s", "get", "")
	equal(t, output(t, again), `{"value":null}`)
	equal(t, again.SessionReopened, true)
	equal(t, output(t, c.callAs("other", "s", "get", "")), `{"value":1}`)

	// A run that comes from another process has no session here, even after it read a resource.
	output(t, c.within(deadline, "wf.source", capability.Call{
		Capability: "read_resource", Run: "moved", Bindings: map[string]string{"s": "s"},
		Input: []byte(`{"ref":{"logical_source":"s","uri":"fixture://value"}}`),
	}))
	moved := capability.Call{Capability: "get", Run: "moved", Resumed: true}
	failed(t, c.within(deadline, "s", moved), capability.Unsent, capability.SessionLost)
	output(t, c.within(deadline, "s", moved))
}

func TestEveryRunLearnsOfAReopenedSession(t *testing.T) {
	t.Parallel()
	c := open(t, source("s", stdio()))
	reopened := func(run string, resumed bool) bool {
		result := c.within(deadline, "s", capability.Call{Capability: "get", Run: run, Resumed: resumed})
		output(t, result)
		return result.SessionReopened
	}
	equal(t, fmt.Sprint(reopened("a", false), reopened("b", false), reopened("a", true)), "false false false")
	c.call("s", "die", "")
	c.list("s", core.Live)
	equal(t, fmt.Sprint(reopened("c", false), reopened("a", true), reopened("b", true)), "true true true")
	equal(t, fmt.Sprint(reopened("a", true), reopened("d", false)), "false false")
}

func TestIdleTimeout(t *testing.T) {
	t.Parallel()
	events, env := watch(t)
	c := open(t, source("s", stdio(env), "idle_timeout", "200ms"))
	output(t, c.call("s", "slow", `{"ms":600}`))
	eventually(t, "every process has ended", func() bool { return events.count("ended") == events.count("started") })
	equal(t, c.info("s").Status, core.SourceIdle)
	equal(t, c.call("s", "get", "").SessionReopened, true)
}
