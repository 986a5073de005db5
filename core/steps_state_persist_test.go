package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core"
)

// boundedFlow writes to a persisted property, and may then wait for an answer.
const boundedFlow = `{"name": "bounded", "state_schema": {"properties": {"v": {%s, "persist": true}}}, "steps": [
	{"id": "write", "set": {"v": 1}}, {"id": "ask", "if": "${has(input.ask)}", "interrupt": {"message": "?"}}]}`

func TestTheSecondOfTwoOverlappingRunsFailsIfTheyBreakTheSchema(t *testing.T) {
	for name, c := range map[string]struct{ property, stored string }{
		"maximum":     {`"type": "integer", "reducer": "add", "maximum": 1`, `1`},
		"uniqueItems": {`"type": "array", "reducer": "append", "uniqueItems": true`, `[1]`},
	} {
		t.Run(name, func(t *testing.T) {
			stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
				flow := fmt.Sprintf(boundedFlow, c.property)
				slow := object{"id": h.run(flow, `{"ask": true}`).text("/id")}
				h.run(flow, `{}`).is("/status", `"completed"`)
				stepsFailed(h.do("run.resume", slow), "invalid_state at : the write was not stored")
				h.do("deploy.inspect", `{"id": "bounded.default"}`).is("/state/v", c.stored).is("/status", `"runnable"`)

				// A rerun replays the journal, in which the run completed before it failed.
				h.restart()
				h.do("run.rerun", slow).is("/error/code", `"invalid_state"`)
			})
		})
	}
}

func TestARunOfAnEarlierVersionStoresNothingThatTheDeployedOneRefuses(t *testing.T) {
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		old := h.run(fmt.Sprintf(boundedFlow, `"type": "integer", "reducer": "add", "default": 5`), `{"ask": true}`)
		h.publish(fmt.Sprintf(boundedFlow, `"type": "integer", "reducer": "add", "maximum": 3`))
		h.do("run.resume", object{"id": old.text("/id")}).says("/error/message", "the version that is deployed now")
		h.do("run.start", `{"deployment": "bounded.default"}`).is("/status", `"completed"`)
		h.do("deploy.inspect", `{"id": "bounded.default"}`).is("/state/v", `1`)
	})
}

// eachStepFlow remembers each item with its call, and counts it in a step that makes no call. Its third call fails once.
const eachStepFlow = `{"name": "each", "state_schema": {"properties": {
		"sent": {"type": "array", "reducer": "append", "persist": "step"},
		"count": {"type": "integer", "reducer": "add", "persist": "step", "maximum": 100},
		"runs": {"type": "integer", "reducer": "add", "persist": true}}},
	"steps": [{"id": "note", "set": {"runs": 1}}, {"id": "e", "foreach": [0, 1, 2, 3], "concurrency": 1, "steps": [
		{"id": "send", "use": "t.act", "input": {"s": "${item + 1}", "fail": "${item == 2 ? 'no' : ''}", "times": 1}, "set": {"sent": "${item}"}},
		{"id": "tally", "set": {"count": 1}}]}],
	"output": "${state}"}`

func TestPersistStepRemembersWhatAFailedRunDid(t *testing.T) {
	for _, concurrency := range []string{"1", "2"} {
		t.Run(concurrency, func(t *testing.T) {
			stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
				stored := func(want string) { h.do("deploy.inspect", `{"id": "each.default"}`).is("/state", want) }
				flow := strings.NewReplacer(`"concurrency": 1`, `"concurrency": `+concurrency, `[0, 1, 2, 3]`, `[0, 1, 2]`).Replace(eachStepFlow)
				failed := h.run(flow, `{}`).is("/status", `"failed"`)
				stored(`{"sent": [0, 1], "count": 2}`)

				h.restart()
				const all = `{"sent": [0, 1, 2], "count": 3, "runs": 1}`
				rerun := h.do("run.rerun", object{"id": failed.text("/id")}).is("/output", all)
				stored(all)

				// The rerun's own rerun copies every step. With from_step, steps run again, and so store again.
				again := h.do("run.rerun", object{"id": rerun.text("/id"), "confirm": true})
				stored(`{"sent": [0, 1, 2], "count": 3, "runs": 2}`)
				h.do("run.rerun", object{"id": again.text("/id"), "confirm": true, "from_step": "e[2].send"})
				stored(`{"sent": [0, 1, 2, 2], "count": 4, "runs": 3}`)
			})
		})
	}
}

func TestPersistStepStoresEachWriteOnceOverARestart(t *testing.T) {
	const flow = `{"name": "w", "state_schema": {"properties": {"n": {"type": "integer", "reducer": "add", "persist": "step"}}},
		"steps": [{"id": "a", "set": {"n": 1}}, {"id": "ask", "interrupt": {"message": "?"}, "set": {"n": 10}}]}`
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		run := h.run(flow, `{}`)
		h.do("deploy.inspect", `{"id": "w.default"}`).is("/state/n", `1`)
		h.restart()
		h.do("run.resume", object{"id": run.text("/id")}).is("/status", `"completed"`)
		h.do("deploy.inspect", `{"id": "w.default"}`).is("/state/n", `11`)
	})
}

func TestAStepWhoseWriteIsRefusedEndsTheRunBeforeItsNextCall(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		failed := h.run(strings.Replace(eachStepFlow, `"maximum": 100`, `"maximum": 1`, 1), `{}`)
		stepsFailed(failed, "invalid_state at e[1].tally: the write was not stored")
		h.do("deploy.inspect", `{"id": "each.default"}`).is("/state", `{"sent": [0, 1], "count": 1}`).is("/status", `"runnable"`)
		if called := source.called(); len(called) != 2 {
			t.Errorf("the calls are %v, and not those of two items", called)
		}

		// With a higher bound, a rerun stores the write that was refused, and none of the others again.
		h.publish(strings.Replace(eachStepFlow, `'no'`, `''`, 1))
		h.do("run.rerun", object{"id": failed.text("/id"), "latest": true}).is("/status", `"completed"`)
		h.do("deploy.inspect", `{"id": "each.default"}`).is("/state", `{"sent": [0, 1, 2, 3], "count": 4, "runs": 1}`)
	})
}
