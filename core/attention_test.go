package core_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const (
	failStep  = `{"id": "f", "fail": "no stock"}`
	askStep   = `{"id": "ask", "interrupt": {"message": "Ship it?"}}`
	alertFlow = `{"name": "alert", "steps": [{"id": "tell", "use": "s.send"}], "output": "${input}", "input_schema": {
		"type": "object", "additionalProperties": false, "required": ["id", "status"], "properties": {
			"id": {"type": "string"}, "status": {"type": "string"}, "message": {"type": "string"},
			"interrupts": {"type": "array", "items": {"type": "object", "additionalProperties": false, "properties": {"id": {"type": "string"}}}},
			"error": {"type": ["object", "null"], "additionalProperties": false, "properties": {"code": {"type": "string"}}}}}}`
)

func alerting(o *core.Options) { o.OnAttention = "alert.default" }

func (r *crashRig) finish(deployment string) string {
	return r.do("run.start", object{"deployment": deployment}).text("/id")
}

func (r *crashRig) attention() []reply { return r.do("status", `{}`).items("/attention") }

func TestStatusLeadsWithWhatNeedsAPersonAndReachesNoSource(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		far := r.addStalling()
		r.do("status", `{}`).is("/attention", "[]").is("/caller", `{"name": "tester", "role": "admin"}`)
		failed, asking := r.finish(r.deploy("bad", failStep)), r.finish(r.deploy("asks", askStep))
		far.down.Store(true)
		r.do("deploy.validate", `{"id": "far.default"}`)
		secret := r.schedule("t", "tick.default", `"webhook": true`).text("/secret")
		r.deliver("t", secret, "", `{"count": "one"}`)

		// A new process knows as much, and nothing of a source that nobody has used.
		r.stop()
		unused := &stallingSource{goSource: newSource()}
		r.sources["unused"], r.options.Background = unused, false
		r.start()
		before := far.listed.Load()
		status := r.do("status", `{}`)
		items := status.items("/attention")
		wantEach(t, items, "/kind", "interrupted failed unrunnable source trigger")
		wantEach(t, items, "/id", asking+" "+failed+" far.default far t")
		items[0].is("/message", `"awaits an answer at ask: Ship it?"`).is("/deployment", `"asks.default"`)
		items[0].is("/step", `"ask"`).is("/reason", `"Ship it?"`).is("/in_doubt", "null").is("/more_interrupts", "null")
		items[1].is("/message", `"failed at f: no stock"`).is("/step", `"f"`).is("/reason", `"no stock"`)
		items[3].is("/message", `"unavailable: the line is down"`).is("/reason", `"the line is down"`)
		if reached := far.listed.Load() - before + unused.listed.Load(); reached > 0 || !bytes.HasPrefix(status.raw, []byte(`{"attention":`)) {
			t.Fatalf("sources were reached %d times for %s", reached, status.raw)
		}
	})
}

func TestStatusShowsAQuestionWhileAnotherBranchSleeps(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		both := r.deploy("both", `{"id": "p", "parallel": {"a": {"steps": [{"id": "nap", "sleep": "1h"}]}, "b": {"steps": [`+askStep+`]}}}`)
		id, answered, cancelled := r.begin(both), r.begin(both), r.begin(both)
		naps := r.deploy("naps", `{"id": "nap", "sleep": "1h"}`)
		elapse(time.Second)
		for range 100 {
			r.begin(naps)
		}
		r.resume(answered, "", `{}`)
		r.do("run.cancel", object{"id": cancelled})
		elapse(time.Second)
		r.do("run.inspect", object{"id": id}).is("/status", `"waiting"`)
		wantEach(t, r.attention(), "/id", id)
		r.do("run.list", `{"asking": true}`).is("/items/0/id", `"`+id+`"`).is("/items/1", `null`)
	})
}

func TestStatusIsBoundedAndDropsWhatIsOldOrRerun(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		bad := r.deploy("bad", `{"id": "f", "fail": "`+strings.Repeat("long ", 5000)+`"}`)
		for range 12 {
			r.finish(bad)
		}
		if status := r.do("status", `{}`).is("/more_attention", `["failed"]`).is("/attention/10", "null"); len(status.raw) > 10_000 {
			t.Fatalf("status has %d bytes", len(status.raw))
		}
		r.downFor(73 * time.Hour)
		last := r.finish(bad)
		wantEach(t, r.attention(), "/id", last)
		r.deploy("bad", "")
		r.do("run.rerun", object{"id": last, "latest": true})
		r.do("status", `{}`).is("/attention", "[]")
	})
}

func TestStatusFindsTheUnrunnableAmongManyDeployments(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.addStalling().down.Store(true)
		r.do("deploy.validate", `{"id": "far.default"}`)
		elapse(time.Second)
		var savers []func() (reply, *diag.Error)
		for i := range 210 {
			savers = append(savers, r.racer("deploy.save", object{"id": fmt.Sprint("d", i), "artifact": "tick", "bindings": `[{"logical_source": "s", "concrete_source": "s"}]`}))
		}
		crashRace(savers...)
		elapse(time.Second)
		r.do("deploy.save", `{"id": "unbound", "artifact": "tick"}`)
		r.do("deploy.inspect", `{"id": "d209"}`)
		wantEach(t, r.attention(), "/id", "far.default unbound far")
	})
}

func TestAFailureOrAQuestionStartsTheAlertOnce(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.publish(alertFlow)
		r.beside()
		r.finish("tick.default")
		failed := r.finish(r.deploy("bad", failStep))
		elapse(time.Second)
		r.runsOf("alert.default")[0].is("/started_by", `"on_attention"`).is("/output", `{"id": "`+failed+`", "status": "failed",
			"error": {"code": "failed"}, "interrupts": [], "message": "The run `+failed+` of bad.default failed at f: no stock"}`)

		asking := r.finish(r.deploy("asks", `{"id": "each", "foreach": [1, 2], "concurrency": 2, "steps": [`+askStep+`]}, {"id": "last", "interrupt": {"message": "Sure?"}}`))
		for _, interrupt := range []string{"i2", "i1"} {
			elapse(time.Second)
			r.do("run.resume", object{"id": asking, "interrupt": interrupt})
		}
		r.do("run.cancel", object{"id": asking})
		r.downFor(time.Second)
		alerts := r.runsOf("alert.default")
		wantEach(t, alerts, "/output/status", "failed interrupted interrupted")
		alerts[1].is("/output/interrupts", `[{"id": "i1"}, {"id": "i2"}]`)
		alerts[2].is("/output/interrupts", `[{"id": "i3"}]`)
		elapse(time.Minute)
		wantEach(t, r.attention(), "/kind", "failed")
	}, alerting)
}

func TestAQuestionDoesNotAlertAgainWhenTheOtherBranchEnds(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.publish(alertFlow)
		id := r.begin(r.deploy("both", `{"id": "p", "parallel": {"a": {"steps": [{"id": "nap", "sleep": "5s"}]}, "b": {"steps": [`+askStep+`]}}}`))
		elapse(time.Second)
		alerts := r.runsOf("alert.default")
		wantEach(t, alerts, "/output/status", "waiting")
		r.do("run.delete", object{"id": alerts[0].text("/id"), "confirm": true}) // Its key would hide a second alert.
		elapse(10 * time.Second)
		r.do("run.inspect", object{"id": id}).is("/status", `"interrupted"`)
		wantEach(t, r.runsOf("alert.default"), "/id", "")
	}, alerting)
}

func TestAScheduleThatCannotRunAlertsOnceEachTimeItBreaks(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.publish(alertFlow)
		r.schedule("t", "tick.default", `"cron": "@every 1s"`)
		for range 2 {
			r.do("deploy.save", `{"id": "tick.default", "artifact": "tick", "bindings": []}`)
			elapse(4 * time.Second)
			r.publish(tickFlow)
			elapse(2 * time.Second)
		}
		alerts := r.runsOf("alert.default")
		wantEach(t, alerts, "/output/status", "unrunnable unrunnable")
		alerts[0].is("/output/id", `"t"`).says("/output/message", "has no binding")
	}, alerting)
}

func TestACallThatACrashLeavesInDoubtIsAlerted(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.publish(alertFlow)
		run := r.begin(r.deploy("w", `{"id": "pay", "use": "s.hold"}`))
		r.next()
		r.crash()
		r.start()
		elapse(time.Second)
		wantEach(t, r.runsOf("alert.default"), "/output/id", run)
		r.attention()[0].is("/step", `"pay"`).is("/in_doubt", "true")
	}, alerting)
}

func TestAnAlertNeverAlerts(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.finish(r.deploy("alert", failStep))
		r.finish(r.deploy("bad", failStep))
		elapse(5 * time.Second)
		wantEach(t, r.runsOf("alert.default"), "/started_by", "tester on_attention")
	}, alerting)
}

func TestAlertsWaitForAServerAndForTheirDeployment(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		held := func(why string) {
			t.Helper()
			items := r.attention()
			items[len(items)-1].is("/kind", `"alerts"`).says("/message", why)
		}
		held(`be started: there is no deployment "alert.default"`)
		asking := r.finish(r.deploy("asks", askStep))
		elapse(time.Second)
		failed := r.finish(r.deploy("bad", failStep))
		r.do("run.delete", object{"id": failed, "confirm": true})
		r.publish(strings.Replace(alertFlow, `["id", "status"]`, `["id", "error"]`, 1))
		elapse(11 * time.Second)
		held("2 waiting: no server")

		r.do("deploy.save", `{"id": "alert.default", "artifact": "alert", "bindings": []}`)
		r.beside(func(o *core.Options) { o.Background = true })
		elapse(time.Second)
		held("2 waiting: the workflow uses")

		r.do("deploy.save", `{"id": "alert.default", "artifact": "alert", "bindings": [{"logical_source": "s", "concrete_source": "s"}]}`)
		elapse(3 * time.Second)
		held(`1 waiting: the input doesn't fit the input schema of alert: the required field "error"`)

		r.publish(alertFlow)
		elapse(31 * time.Second)
		wantEach(t, r.runsOf("alert.default"), "/output/id", failed+" "+asking)
		wantEach(t, r.attention(), "/kind", "interrupted")
	}, alerting, crashLocal)
}

func TestWhoDidWhatIsShown(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		as := func(name, operation string, params object) {
			t.Helper()
			if _, err := r.api.Invoke(core.WithPrincipal(context.Background(), core.Principal{Name: name, Role: core.Author}), operation, encode(params)); err != nil {
				t.Fatal(err)
			}
		}
		flow := `{"name": "w", "steps": [` + askStep + `, {"id": "pay", "use": "s.lose"}]}`
		as("ada", "draft.create", object{"id": "w", "workflow": flow})
		r.do("draft.list", `{}`).is("/items/0/updated_by", `"ada"`)
		as("bo", "publish", object{"draft": "w"})
		as("cy", "run.start", object{"deployment": "w.default"})
		id := r.runsOf("w.default")[0].text("/id")
		as("di", "run.resume", object{"id": id})
		r.inspect(id).is("/resumed_by", `"di"`)
		as("ed", "run.resume", object{"id": id, "outcome": "retry"})
		r.downFor(time.Second)
		as("flo", "run.cancel", object{"id": id})
		as("gus", "run.rerun", object{"id": id, "confirm": true})

		r.do("artifact.inspect", `{"id": "w"}`).is("/created_by", `"bo"`)
		r.do("deploy.inspect", `{"id": "w.default"}`).is("/updated_by", `"bo"`)
		r.inspect(id).is("/resumed_by", `"ed"`).is("/cancelled_by", `"flo"`)
		r.do("run.trace", object{"id": id}).is("/items/0/by", `"di"`)
		wantEach(t, r.runsOf("w.default"), "/started_by", "cy gus")
	})
}
