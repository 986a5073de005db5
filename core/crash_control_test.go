package core_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

func TestAKeyReturnsTheFirstRun(t *testing.T) {
	r := crashSetUp(t)
	r.deploy("a", `{"id": "a", "use": "s.send"}`)
	r.deploy("b", `{"id": "b", "use": "s.send"}`)
	first := r.do("run.start", `{"deployment": "a.default", "idempotency_key": "k", "input": {"x": 1, "y": 2}}`).text("/id")
	r.restart()
	r.do("run.start", `{"deployment": "a.default", "idempotency_key": "k", "input": {"y": 2, "x": 1}}`).is("/id", `"`+first+`"`).is("/status", `"completed"`)
	r.refused("run.start", `{"deployment": "a.default", "idempotency_key": "k", "input": {"x": 2}}`, diag.Conflict, first)
	r.do("run.start", `{"deployment": "b.default", "idempotency_key": "k"}`)
	r.wantCalls("a b")

	r.do("run.delete", object{"id": first, "confirm": true})
	r.do("run.start", `{"deployment": "a.default", "idempotency_key": "k"}`)
	r.wantCalls("a b a")
}

func TestCancelReachesCallsInFlight(t *testing.T) {
	for name, canceller := range map[string]func(*crashRig) *crashRig{
		"its own process": func(r *crashRig) *crashRig { return r },
		"another process": func(r *crashRig) *crashRig { return r.beside(crashLocal) },
	} {
		t.Run(name, func(t *testing.T) {
			r := crashSetUp(t)
			id := r.begin(r.deploy("w", `{"id": "p", "parallel": {"a": {"steps": [{"id": "a", "use": "s.hold"}]}, "b": {"steps": [{"id": "b", "use": "s.peek"}]}}},
				{"id": "never", "use": "s.send"}`))
			calls := []crashCall{r.next(), r.next()}
			other := canceller(r)
			first := other.do("run.cancel", object{"id": id}).is("/status", `"cancelled"`)
			other.do("run.cancel", object{"id": id}).is("", string(first.raw))
			for _, call := range calls {
				r.eventually("the call to be cancelled", func() bool { return call.ctx.Err() != nil })
			}
			r.do("run.trace", object{"id": id}).is("/items/0/outcome", `"in_doubt"`).is("/items/1/outcome", `"error"`)
			if calls := r.source.called(); len(calls) != 2 {
				t.Errorf("the calls were %v", calls)
			}
		})
	}
}

func TestCancelEndsARunThatHasNoOwner(t *testing.T) {
	r := crashSetUp(t, crashSlots(1))
	const then = `{"id": "never", "use": "s.send"}`
	runs := map[string]string{
		"waiting":     r.begin(r.deploy("sleep", `{"id": "a", "sleep": "1h"}, `+then)),
		"interrupted": r.begin(r.deploy("ask", `{"id": "a", "interrupt": {}}, `+then)),
	}
	busy := r.begin(r.deploy("busy", `{"id": "busy", "use": "s.hold"}`))
	call := r.next()
	runs["queued"] = r.begin(r.deploy("queue", then))
	for status, id := range runs {
		r.inspect(id).is("/status", `"`+status+`"`)
		r.do("run.cancel", object{"id": id}).is("/status", `"cancelled"`).is("/interrupts", `[]`)
		r.refused("run.resume", object{"id": id}, diag.Conflict, "cancelled")
	}
	call.finish()
	r.settled(busy, "completed")
	r.refused("run.cancel", object{"id": busy}, diag.Conflict, "completed")
	r.stop()
	r.wantCalls("busy")
}

func TestDeleteTakesOnlyAnEndedRun(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", `{"id": "a", "interrupt": {}}`))
	r.refused("run.delete", object{"id": id, "confirm": true}, diag.InUse, "interrupted")
	r.do("run.cancel", object{"id": id})
	r.refused("run.delete", object{"id": id}, diag.ConfirmationRequired, id)
	r.do("run.delete", object{"id": id, "confirm": true})
	for _, operation := range strings.Fields("run.inspect run.trace run.cancel run.resume run.rerun run.delete") {
		r.refused(operation, object{"id": id}, diag.NotFound, id)
	}
	r.do("status", `{}`).is("/runs/cancelled", `0`)
}

func TestRetentionDeletesOnlyOldEndedRuns(t *testing.T) {
	r := crashSetUp(t, func(o *core.Options) { o.Retention = time.Hour })
	open := r.begin(r.deploy("ask", `{"id": "a", "interrupt": {}}`))
	ended := r.begin(r.deploy("quick", `{"id": "a", "value": 1}`))
	r.restart()
	r.begin("quick.default") // A start waits for the scheduler's first pass.
	r.inspect(ended).is("/status", `"completed"`)

	r.options.Retention = time.Millisecond
	r.restart()
	r.eventually("the sweep", func() bool { return r.do("status", `{}`).at("/runs/completed") == int64(0) })
	r.refused("run.trace", object{"id": ended}, diag.NotFound)
	r.inspect(open).is("/status", `"interrupted"`)
}

func TestARunKeepsItsWorkflowAndBindings(t *testing.T) {
	r := crashSetUp(t)
	other := newSource(tool{name: "send"})
	r.sources["other"] = other
	r.deploy("child", `{"id": "a", "use": "s.send", "input": {"version": 1}}`)
	const parent = `{"id": "ask", "interrupt": {}}, {"id": "sub", "workflow": "child"}`
	id := r.begin(r.deploy("w", parent))
	r.deploy("child", `{"id": "a", "use": "s.send", "input": {"version": 2}}`)
	r.deploy("w", parent)
	r.restart()
	r.do("deploy.save", `{"id": "w.default", "artifact": "w", "bindings": [{"logical_source": "s", "concrete_source": "other"}]}`).is("/version", `2`)
	r.resume(id, "submitted", `{}`)
	r.settled(id, "completed").is("/output", `{"version": 1}`)
	r.wantCalls("sub.a")
}

func TestALateAnswerApprovesNoLaterPass(t *testing.T) {
	r := crashSetUp(t)
	id := r.begin(r.deploy("w", `{"id": "ask", "interrupt": {"outcomes": ["again", "stop"]}, "next": {"again": "ask", "stop": "$end"}}`))
	answer := object{"id": id, "interrupt": "i1", "outcome": "again"}
	r.do("run.resume", answer)
	r.restart()
	r.refused("run.resume", answer, diag.Conflict, "i2")
	r.inspect(id).is("/trace_count", `1`)
}

func TestASummarySaysWhatItsRunWaitsFor(t *testing.T) {
	r := crashSetUp(t, crashSlots(1))
	id := r.begin(r.deploy("w", `{"id": "p", "parallel": {
		"a": {"steps": [{"id": "call", "use": "s.hold"}, {"id": "nap", "sleep": "1h"}]},
		"b": {"steps": [{"id": "ask", "interrupt": {}}]}}}`))
	call := r.next()
	r.inspect(id).is("/waiting_for", `[{"kind": "call"}, {"kind": "answer"}]`)
	queued := r.begin(r.deploy("next", `{"id": "a", "use": "s.hold"}`))
	r.inspect(queued).is("/status", `"queued"`).is("/waiting_for", `null`)

	r.resume(id, "submitted", `{}`)
	r.inspect(id).is("/waiting_for", `[{"kind": "call"}]`)
	call.finish()
	r.next() // The queued run has the slot, so the first is parked.
	parked := r.inspect(id)
	parked.is("/waiting_for", `[{"kind": "timer", "step": "p.a.nap", "until": "`+parked.text("/wake_at")+`"}]`)
	r.do("run.cancel", object{"id": id}).is("/waiting_for", `null`)
}
