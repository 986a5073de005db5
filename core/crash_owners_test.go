package core_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/sources"
)

const crashThreeSteps = `{"id": "a", "use": "s.send"}, {"id": "b", "use": "s.peek"}, {"id": "c", "use": "s.send"}`

func TestAServerAdoptsTheOrphansOfAnotherProcess(t *testing.T) {
	server := crashSetUp(t)
	local := server.beside(crashLocal)
	id := local.begin(server.deploy("w", crashThreeSteps))
	local.next()
	local.crash()
	server.next().finish()
	server.settled(id, "completed")
	server.wantCalls("a b b c")
}

func TestALocalProcessAdvancesOnlyTheRunsItIsAskedAbout(t *testing.T) {
	r := crashSetUp(t, crashLocal)
	deployment := r.deploy("w", crashThreeSteps)
	orphan, other := r.begin(deployment), r.begin(deployment)
	r.next()
	r.next()
	r.crash()
	r.start()
	r.settled(r.begin(r.deploy("nap", `{"id": "a", "sleep": "600ms"}`)), "completed") // A server would have polled twice.
	if calls := r.source.called(); len(calls) != 4 {
		t.Fatalf("the calls were %v", calls)
	}
	waited := make(chan []crashResult)
	go func() { waited <- crashRace(r.racer("run.inspect", object{"id": orphan, "wait_seconds": 120})) }()
	r.next().finish()
	(<-waited)[0].is("/status", `"completed"`)
	r.inspect(other).is("/status", `"running"`).is("/trace_count", `1`)
}

func TestAResumeReachesTheProcessThatOwnsTheRun(t *testing.T) {
	for name, serve := range map[string]bool{"a server": true, "a local command": false} {
		t.Run(name, func(t *testing.T) {
			owner := crashSetUp(t, crashLocal)
			owner.options.Background = serve
			owner.restart()
			id := owner.begin(owner.deploy("w", `{"id": "p", "parallel": {"a": {"steps": [{"id": "a", "use": "s.hold"}]},
				"b": {"steps": [{"id": "ask", "interrupt": {}}, {"id": "b", "use": "s.hold", "input": "${steps.ask}"}]}}}`))
			first := owner.next()
			other := owner.beside(crashLocal)
			other.resume(id, "submitted", `{"n": 1}`)
			other.refused("run.resume", object{"id": id, "interrupt": "i1"}, diag.Conflict)
			other.stop()
			owner.next().finish()
			first.finish()
			owner.settled(id, "completed").is("/output/b", `{"n": 1}`)
		})
	}
}

// drain stops the host, and finishes the call once new runs are refused.
func (r *crashRig) drain(call crashCall) {
	r.t.Helper()
	probe := r.deploy("probe", `{"id": "a", "value": 1}`)
	go r.stop()
	r.eventually("new runs to be refused", func() bool {
		_, err := r.try("run.start", object{"deployment": probe})
		return err != nil && err.Code == diag.Unavailable
	})
	call.finish()
	r.stop()
}

func TestADrainLetsCallsFinishAndStartsNothing(t *testing.T) {
	r := crashSetUp(t)
	deployment := r.deploy("w", `{"id": "a", "use": "s.hold"}, {"id": "b", "use": "s.send"}`)
	id := r.begin(deployment)
	call := r.next()
	r.drain(call)
	r.options.Background = false
	r.start()
	r.inspect(id).is("/status", `"queued"`).is("/trace_count", `1`)
	r.wantCalls("a")
	r.settled(id, "completed")
	r.wantCalls("a b")
}

func TestAParkedRunHoldsNoGoroutineAndNoSlot(t *testing.T) {
	r := crashSetUp(t, crashSlots(1))
	deployments := []string{r.deploy("ask", `{"id": "a", "use": "s.send"}, {"id": "b", "interrupt": {"timeout": "1h"}}`),
		r.deploy("nap", `{"id": "a", "use": "s.send"}, {"id": "b", "sleep": "1h"}`)}
	for i := range 100 {
		r.begin(deployments[i%2])
	}
	r.settled(r.begin(r.deploy("last", `{"id": "a", "use": "s.send"}`)), "completed")
	r.do("status", `{}`).is("/runs/interrupted", `50`).is("/runs/waiting", `50`)
	stacks := make([]byte, 1<<22)
	r.eventually("the runs' goroutines to end", func() bool {
		// Other tests' runs may be alive, but not one for each of these.
		return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "driver.(*run).own") < 10
	})
}

// preparedCatalog keeps a run from giving up its slot while its source starts, which would let the next run pass it.
type preparedCatalog struct{ *sources.Catalog }

func (preparedCatalog) Prepared(string, string) (core.SourceLimits, bool) {
	return core.SourceLimits{}, true
}

func TestTheQueueKeepsItsOrderAcrossARestart(t *testing.T) {
	for _, stop := range []string{"none", "drain", "crash"} {
		t.Run(stop, func(t *testing.T) {
			r := crashSetUp(t, crashSlots(1))
			r.wrapCatalog = func(c *sources.Catalog) core.Catalog { return preparedCatalog{c} }
			r.pollForDueRuns()
			deployment := r.deploy("w", `{"id": "a", "use": "s.peek"}, {"id": "b", "use": "s.peek"}`)
			var ids []string
			for range 6 {
				ids = append(ids, r.begin(deployment))
			}
			call := r.next()
			r.do("status", `{}`).is("/runs/running", `1`).is("/runs/queued", `5`)
			switch stop {
			case "drain":
				r.drain(call)
				r.start()
			case "crash":
				r.crash()
				r.start()
			default:
				call.finish()
			}
			if ids = append(ids, r.begin(deployment)); stop == "crash" {
				call = r.next()
				call.finish()
			}
			for i, id := range ids {
				for range min(i+1, 2) {
					if call = r.next(); call.Run != id {
						t.Fatalf("%s went before %s, in %v", call.Run, id, ids)
					}
					call.finish()
				}
				r.settled(id, "completed")
			}
		})
	}
}

func TestANewRunNeverPassesTheQueue(t *testing.T) {
	r := crashSetUp(t, crashSlots(1))
	r.pollForDueRuns()
	deployment := r.deploy("w", `{"id": "a", "use": "s.hold"}`)
	ids := []string{r.begin(deployment), r.begin(deployment)}
	for i := range 50 {
		call := r.next()
		if call.Run != ids[i] {
			t.Fatalf("%s went before %s", call.Run, ids[i])
		}
		call.finish()
		r.settled(call.Run, "completed")
		ids = append(ids, r.begin(deployment))
	}
}

func TestAFormerOwnerSendsNothing(t *testing.T) {
	r := crashSetUp(t)
	var deposed atomic.Bool
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, commit: func(c record.Commit) error {
			if c.Create == nil && deposed.Load() {
				return record.ErrConflict
			}
			return nil
		}}
	})
	r.begin(r.deploy("w", `{"id": "p", "parallel": {"a": {"steps": [{"id": "a", "use": "s.hold"}, {"id": "next", "use": "s.send"}]},
		"b": {"steps": [{"id": "b", "use": "s.hold"}, {"id": "then", "use": "s.send"}]}}}`))
	first, second := r.next(), r.next()
	deposed.Store(true)
	first.finish()
	r.eventually("the other call to be dropped", func() bool { return second.ctx.Err() != nil })
	if r.stop(); len(r.source.called()) != 2 {
		t.Errorf("the calls were %v", r.source.called())
	}
}

// Runs move between processes that come and go, while clients start, resume and cancel them anywhere.
func TestRollingRestartsLeaveNothingStuckOrInDoubt(t *testing.T) {
	r := crashSetUp(t, crashSlots(2))
	deployment := r.deploy("w", `{"id": "a", "use": "s.send"}, {"id": "p", "parallel": {
		"x": {"steps": [{"id": "nap", "sleep": "3ms"}, {"id": "b", "use": "s.send"}]},
		"y": {"steps": [{"id": "ask", "interrupt": {}}, {"id": "c", "use": "s.send"}]}}}, {"id": "d", "use": "s.send"}`)
	var hosts [3]atomic.Pointer[crashRig]
	roll := func(i int) {
		if old := hosts[i].Swap(r.beside(func(o *core.Options) { o.Background = i > 0 })); old != nil {
			old.stop()
		}
	}
	for i := range hosts {
		roll(i)
	}
	r.stop()
	insist := func(operation string, params object) reply {
		for {
			got, err := hosts[rand.N(len(hosts))].Load().try(operation, params)
			if err == nil || err.Code == diag.Conflict && operation != "run.start" {
				return got
			} else if err.Code != diag.Unavailable {
				t.Errorf("%s: %v", operation, err)
				return got
			}
		}
	}
	const clients, runsEach = 6, 8
	ended := make(chan reply)
	for client := range clients {
		go func() {
			for n := range runsEach {
				run := insist("run.start", object{"deployment": deployment, "idempotency_key": fmt.Sprint(client, n), "wait_seconds": 0})
				id := run.text("/id")
				if insist("run.resume", object{"id": id, "interrupt": "i1", "wait_seconds": 0}); n%4 == 3 {
					insist("run.cancel", object{"id": id})
				}
				for deadline := time.Now().Add(crashTimeout); run.at("/ended_at") == nil && time.Now().Before(deadline) && !t.Failed(); {
					if run = insist("run.inspect", object{"id": id, "wait_seconds": 0.3}); run.text("/interrupts/0/id") == "i1" {
						insist("run.resume", object{"id": id, "interrupt": "i1", "wait_seconds": 0})
					}
				}
				ended <- run
			}
		}()
	}
	for i := range clients * runsEach {
		if run := <-ended; run.text("/status") != "cancelled" && (run.text("/status") != "completed" || run.at("/trace_count") != int64(7)) {
			t.Errorf("a run ended as %s", run.raw)
		}
		roll(i % len(hosts))
	}
	r.source.mu.Lock()
	defer r.source.mu.Unlock()
	sent := map[string]bool{}
	for _, call := range r.source.calls {
		if sent[call.Run+call.Step] {
			t.Errorf("%s of %s was sent twice", call.Step, call.Run)
		}
		sent[call.Run+call.Step] = true
	}
}
