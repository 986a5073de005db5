package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

func TestAnInterruptTakesOnlyAnAnswerThatFits(t *testing.T) {
	const flow = `{"name": "w", "steps": [
		{"id": "ask", "role": "author", "next": {"send": "$end", "edit": "ask"}, "interrupt": {
			"message": "Send ${input.n}?", "request": {"n": "${input.n}", "note": "${steps.?ask.note}"}, "outcomes": ["send", "edit"],
			"resume_schema": {"type": "object", "required": ["note"], "properties": {"note": {"type": "string"}, "copies": {"default": 1}}}}}]}`
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		run := h.run(flow, `{"n": 9007199254740993}`).is("/status", `"interrupted"`).is("/interrupts/0/kind", `"interrupt"`).
			is("/interrupts/0/message", `"Send 9007199254740993?"`).is("/interrupts/0/request", `{"n": 9007199254740993}`).is("/interrupts/0/outcomes", `["send", "edit"]`)
		id, first := run.text("/id"), run.text("/interrupts/0/id")
		good := object{"id": id, "interrupt": first, "outcome": "edit", "payload": object{"note": "${x}"}}

		h.refused("run.resume", object{"id": id}, diag.InvalidParams, "needs an outcome")
		h.refused("run.resume", object{"id": id, "outcome": "timeout"}, diag.InvalidParams, "send, edit")
		h.refused("run.resume", object{"id": id, "outcome": "send"}, diag.InvalidParams, "note")
		h.refused("run.resume", object{"id": id, "outcome": "send", "payload": object{"note": 1}}, diag.InvalidParams, "note")
		operator := core.WithPrincipal(context.Background(), core.Principal{Role: core.Operator})
		if _, err := h.api.Invoke(operator, "run.resume", encode(good)); err == nil || diag.AsError(err).Code != diag.Forbidden {
			t.Fatalf("an operator's answer: %v", err)
		}
		h.do("run.inspect", object{"id": id}).is("/interrupts/0/id", `"`+first+`"`).is("/trace_count", "0")

		h.do("run.resume", good).is("/interrupts/0/step", `"ask#2"`).is("/interrupts/0/request/note", `"${x}"`)
		elapse(time.Second) // PostgreSQL's notices go out meanwhile, so that the restart takes no time.
		h.restart()
		h.refused("run.resume", good, diag.Conflict, "not open")
		h.do("run.resume", object{"id": id, "outcome": "send", "payload": object{"note": "ok", "extra": true}}).is("/output", `{"note": "ok", "copies": 1, "extra": true}`)
		h.refused("run.resume", good, diag.Conflict, "completed")
		stepsTrace(h, run, "ask=edit ask#2=send@0..1")
		h.do("run.trace", object{"id": id}).is("/items/0/by", `"tester"`).is("/items/0/output", `{"note": "${x}", "copies": 1}`)
	})
}

func TestAnInterruptTimesOut(t *testing.T) {
	const flow = `{"name": "w", "steps": [
		{"id": "ask", "interrupt": {"timeout": "5s"}, "next": {"submitted": "$end", "timeout": "again"}},
		{"id": "again", "timeout": "2s", "interrupt": {"message": "${errors.ask.message}"}}]}`
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		answered := h.run(flow, `{}`).is("/interrupts/0/expires_at", `"2000-01-01T00:00:05Z"`).is("/interrupts/0/role", `"operator"`)
		h.do("run.resume", object{"id": answered.text("/id")}).is("/status", `"completed"`).is("/output", `{}`)

		run := h.run(flow, `{}`)
		h.restart()
		stepsPass(h, "6s")
		h.refused("run.resume", object{"id": run.text("/id"), "interrupt": run.text("/interrupts/0/id")}, diag.Conflict, "(again)")
		stepsPass(h, "6s")
		stepsFailed(h.do("run.inspect", object{"id": run.text("/id")}).is("/interrupts", "[]"), "timeout at again: nobody answered again within its timeout")
		stepsTrace(h, run, "ask=timeout@0..5 again=timeout@5..7")
	})
}

// stepsPass lets time go by.
func stepsPass(h *host, duration string) {
	h.run(`{"name": "pass", "steps": [{"id": "nap", "sleep": "${input.d}"}]}`, `{"d": "`+duration+`"}`).is("/status", `"completed"`)
}

func TestInterruptsInSubworkflowsInAConcurrentForeachOutliveRestarts(t *testing.T) {
	const child = `{"name": "review", "steps": [
		{"id": "before", "use": "t.act", "input": {"value": "${input.name}"}},
		{"id": "ask", "use": "wf.recipes.approve", "input": {"message": "Keep ${steps.before.value}?", "request": "${input}"}},
		{"id": "after", "if": "${steps.ask.approved}", "use": "t.act"}], "output": "${steps.ask}"}`
	const parent = `{"name": "w", "state_schema": {"properties": {"order": {"reducer": "append"}}}, "output": ["${steps.e}", "${state.order}"],
		"steps": [{"id": "e", "foreach": ["a", "b", "c"], "concurrency": 2, "steps": [{"id": "sub", "workflow": "review", "input": {"name": "${item}"}, "set": {"order": "${item}"}}]}]}`
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		h.publish(child)
		run := h.run(parent, `{}`).is("/interrupts/2", "null")
		ids := map[string]bool{}
		answer := func(name, outcome string, payload object) {
			h.restart()
			for _, open := range run.at("/interrupts").([]any) {
				if open := (reply{t: t, v: open}); open.text("/message") == "Keep "+name+"?" {
					ids[open.is("/request", `{"name": "`+name+`"}`).text("/id")] = true
					run = h.do("run.resume", object{"id": run.text("/id"), "interrupt": open.text("/id"), "outcome": outcome, "payload": payload})
				}
			}
		}
		h.refused("run.resume", object{"id": run.text("/id"), "outcome": "approved"}, diag.InvalidParams, "e[0].sub.ask.ask", "e[1].sub.ask.ask")
		answer("b", "rejected", object{"comment": "no"})
		answer("c", "approved", object{})
		answer("a", "approved", object{"comment": "yes"})
		run.is("/output", `[[{"approved": true, "comment": "yes"}, {"approved": false, "comment": "no"}, {"approved": true, "comment": ""}], ["a", "b", "c"]]`)
		if got := fmt.Sprint(source.called()[2:]); len(ids) != 3 || got != "[e[2].sub.before e[2].sub.after e[0].sub.after]" {
			t.Errorf("interrupts %v, later calls %s", ids, got)
		}
	})
}

func TestAFailureKeepsOpenTheQuestionOfACallInDoubt(t *testing.T) {
	const flow = `{"name": "w", "steps": [{"id": "p", "parallel": {
		"a": {"steps": [{"id": "pay", "use": "t.act", "input": {"s": 9}, "timeout": "1s"}, {"id": "never", "use": "t.act"}]},
		"b": {"steps": [{"id": "boom", "use": "t.act", "input": {"s": 2, "fail": "no"}}]}}}]}`
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		run := h.run(flow, `{}`).is("/status", `"interrupted"`).is("/interrupts/0/kind", `"in_doubt"`)
		stepsFailed(h.do("run.resume", object{"id": run.text("/id"), "outcome": "done", "payload": object{"value": 1}}), "call_failed at p.b.boom: no")
		stepsTrace(h, run, "p.a.pay=in_doubt@0..1 p.b.boom=error@0..2 p.a.pay@0..2 p=error@0..2")
	})
}

func TestASubworkflowIsPinnedAndBringsItsSources(t *testing.T) {
	const child = `{"name": "child", "input_schema": {"properties": {"n": {"type": "integer", "default": 1}}}, "state_schema": {"properties": {"calls": {"reducer": "add"}}},
		"steps": [{"id": "a", "use": "t.act", "input": {"value": "one ${input.n}"}, "set": {"calls": 1}}], "output": "${steps.a.value}, call ${state.calls}"}`
	const parent = `{"name": "parent", "steps": [{"id": "a", "workflow": "child"}, {"id": "b", "workflow": "child", "input": "${input}"}], "output": ["${steps.a}", "${steps.b}"]}`
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		h.publish(child)
		start := object{"deployment": h.publish(parent), "input": object{"n": 2}}
		h.publish(strings.Replace(child, "one", "two", 1))
		stepsTrace(h, h.do("run.start", start).is("/output", `["one 1, call 1", "one 2, call 1"]`), "a.a a b.a b")
		h.do("artifact.inspect", `{"id": "parent"}`).is("/workflow/steps/0/version", "1").is("/required_sources", `["t"]`)
		h.do("deploy.save", `{"id": "bare", "artifact": "parent"}`).is("/diagnostics/0/code", `"binding_missing"`)
		h.refused("artifact.delete", `{"id": "child", "version": 1, "confirm": true}`, diag.InUse, "parent")

		h.run(parent, `{"n": 2}`).is("/version", "2").is("/output", `["two 1, call 1", "two 2, call 1"]`)
		stepsFailed(h.run(parent, `{"n": "x"}`), "invalid_input at b: the input of child is not valid: n")
	})
}
