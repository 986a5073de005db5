package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// stepsLoop repeats a step for as long as the run lets it.
func stepsLoop(step string) string {
	return `"steps": [{"id": "a", ` + step + `}, {"id": "again", "if": "${!has(input.never)}", "next": "a"}]`
}

func TestRunsStopAtTheirLimits(t *testing.T) {
	small := core.Limits{MaxValueBytes: 4000, MaxRunSteps: 3000, MaxDepth: 20}
	const list, merged = `"state_schema": {"properties": {"v": {"reducer": "append", "default": [0]}}}, `, `"state_schema": {"properties": {"v": {"reducer": "merge"}}}, `
	stepsCases(t, []stepsCase{
		{name: "an endless loop", limits: small, flow: stepsLoop(`"value": 1`), failure: "too_large at a#1501: the run exceeds max_run_steps (3000)"},
		{name: "that no route catches", limits: small, failure: "too_large at e[0].again#1500: the run exceeds max_run_steps",
			flow: `"steps": [{"id": "e", "foreach": [1, 2], "on_error": "continue", "next": {"error": "$end"}, ` + stepsLoop(`"value": 1`) + `}]`},
		{name: "a fan-out too wide to begin", limits: small, failure: "too_large at e[3].f: the run exceeds max_run_steps",
			flow: `"steps": [{"id": "e", "foreach": "${lists.range(700)}", "concurrency": 700, "steps": [
				{"id": "f", "foreach": "${lists.range(700)}", "concurrency": 700, "steps": [{"id": "v", "value": 1}]}]}]`},
		{name: "a runaway expression", limits: core.Limits{MaxExpressionCost: 10_000},
			flow:    `"steps": [{"id": "a", "value": "${lists.range(999).map(x, lists.range(999).map(y, y))}"}]`,
			failure: "too_large at a: in ${lists.range(999).map(x, lists.range(999).map(y, y))}: the expression exceeds the limit max_expression_cost (10000)"},
		{name: "a doubling text", limits: small, flow: stepsLoop(`"value": "x${steps.?a}${steps.?a}"`), failure: "too_large at a#12: the text exceeds the limit max_value_bytes (4000)"},
		{name: "a doubling list", limits: small, flow: stepsLoop(`"value": [1, "${steps.?a}", "${steps.?a}"]`),
			failure: "too_large at a#10: the value of /steps/0/value exceeds max_value_bytes (4000)"},
		{name: "a deepening value", limits: small, flow: stepsLoop(`"value": ["${steps.?a}"]`),
			failure: "too_large at a#21: the value of /steps/0/value is nested deeper than max_depth (20)"},
		{name: "a doubling state", limits: small, flow: list + stepsLoop(`"set": {"v": "${state.v}"}`), failure: "too_large at a#11: state.v exceeds max_value_bytes (4000)"},
		{name: "a doubling state in a branch", limits: small, failure: "too_large at p.b.a#11: state.v exceeds max_value_bytes",
			flow: list + `"steps": [{"id": "p", "parallel": {"b": {` + stepsLoop(`"set": {"v": "${state.v}"}`) + `}}}]`},
		{name: "a refused write takes no room", limits: small, output: `1024`, flow: list + `"output": "${size(state.v)}",
			"steps": [{"id": "e", "foreach": "${lists.range(20)}", "on_error": "continue", "steps": [{"id": "a", "set": {"v": "${state.v}"}}]}]`},
		{name: "a key that is written again takes no room", limits: small, output: `{"k": 699}`,
			flow: merged + `"output": "${state.v}", "steps": [{"id": "e", "foreach": "${lists.range(700)}", "steps": [{"id": "a", "set": {"v": {"k": "${item}"}}}]}]`},
		{name: "a foreach stops once its output can't fit", limits: small, input: `{"text": "` + strings.Repeat("x", 2500) + `"}`, trace: "e[0].a e[1].a e=error",
			flow:    `"steps": [{"id": "e", "foreach": [1, 2, 3, 4], "steps": [{"id": "a", "use": "t.act", "input": {"value": "${input.text}"}}]}]`,
			failure: "too_large at e: the output of e exceeds max_value_bytes (4000)"},
		{name: "a long journal", limits: core.Limits{MaxRunBytes: 20_000}, flow: stepsLoop(`"use": "t.act"`), failure: "too_large at : the run's journal exceeds max_run_bytes (20000)"},
	})
}

func TestALoopOfRunawayExpressionsCanBeCancelled(t *testing.T) {
	stepsTest(t, core.Limits{MaxExpressionCost: 10_000}, func(_ *testing.T, h *host, _ *goSource) {
		deployment := h.publish(`{"name": "w", "steps": [{"id": "a", "value": "${lists.range(999).map(x, lists.range(999))}", "next": {"error": "a"}}]}`)
		run := h.do("run.start", object{"deployment": deployment, "wait_seconds": 0}).is("/status", `"running"`).is("/trace_count", "1")
		h.do("run.cancel", object{"id": run.text("/id")}).is("/status", `"cancelled"`)
	})
}

func TestRequestsStopAtTheirLimits(t *testing.T) {
	limits := core.Limits{MaxRequestBytes: 8000, MaxValueBytes: 4000, MaxWorkflowSteps: 2}
	stepsTest(t, limits, func(_ *testing.T, h *host, source *goSource) {
		const ask = `{"name": "w", "steps": [{"id": "a", "interrupt": {"message": "?"}}]}`
		text := func(n int) object { return object{"text": strings.Repeat("x", n)} }
		h.refused("run.start", object{"deployment": h.publish(ask), "input": text(9000)}, diag.TooLarge, "max_request_bytes")
		h.refused("run.start", object{"deployment": h.publish(ask), "input": text(5000)}, diag.TooLarge, "max_value_bytes")
		h.refused("run.resume", object{"id": h.run(ask, `{}`).text("/id"), "payload": text(5000)}, diag.TooLarge, "max_value_bytes")
		h.refused("publish", `{"workflow": {"name": "w", "steps": [{"id": "a", "steps": [{"id": "b", "value": 1}, {"id": "c", "value": 1}]}]}}`, diag.TooLarge, "max_workflow_steps")

		source.offer(tool{name: "big", do: answer(string(encode(text(5000))))})
		run := h.run(`{"name": "w", "steps": [{"id": "a", "use": "t.big", "retry": {}}]}`, `{}`).is("/trace_count", "1")
		stepsFailed(run, "too_large at a: the output exceeds max_value_bytes (4000)")
	})
}

func TestPersistedStateCountsTowardsItsLimit(t *testing.T) {
	const flow = `{"name": "w", "state_schema": {"properties": {"log": {"reducer": "append", "persist": true}}}, "steps": [{"id": "a", "set": {"log": "${input.text}"}}]}`
	stepsTest(t, core.Limits{MaxValueBytes: 4000}, func(_ *testing.T, h *host, _ *goSource) {
		input := `{"text": "` + strings.Repeat("x", 2500) + `"}`
		h.run(flow, input).is("/status", `"completed"`)
		stepsFailed(h.run(flow, input), "too_large at a: state.log exceeds max_value_bytes")
	})
}

func TestRunsPastMaxActiveRunsAreQueued(t *testing.T) {
	stepsTest(t, core.Limits{MaxActiveRuns: 1}, func(_ *testing.T, h *host, _ *goSource) {
		h.run(`{"name": "parked", "steps": [{"id": "a", "interrupt": {"message": "?"}}]}`, `{}`).is("/status", `"interrupted"`)
		start := object{"deployment": h.publish(`{"name": "w", "steps": [{"id": "a", "use": "t.act", "input": {"s": 3}}]}`), "wait_seconds": 0}
		h.do("run.start", start).is("/status", `"running"`)
		second := h.do("run.start", start).is("/status", `"queued"`)
		h.do("run.inspect", object{"id": second.text("/id"), "wait_seconds": 60}).is("/status", `"completed"`)
		stepsTrace(h, second, "a@3..6")
	})
}

func TestNestingAndRecursionStop(t *testing.T) {
	stepsTest(t, core.Limits{MaxRunSteps: 2000}, func(t *testing.T, h *host, _ *goSource) {
		refusedForDepth := func(workflow string) {
			t.Helper()
			r, err := h.try("publish", object{"workflow": workflow})
			if err != nil {
				r.v = object{"diagnostics": []any{object{"code": err.Code, "message": err.Message}}}
			}
			if r.text("/diagnostics/0/code") != diag.TooLarge || !strings.Contains(r.text("/diagnostics/0/message"), "max_depth") {
				t.Errorf("got %v", r.v)
			}
		}
		step := `{"id": "v", "value": 1}`
		for i := range 33 {
			step = fmt.Sprintf(`{"id": "b%d", "steps": [%s]}`, i, step)
		}
		refusedForDepth(`{"name": "deep", "steps": [` + step + `]}`)

		// Each version runs the one before it twice.
		const twice = `{"name": "self", "steps": [{"id": "a", "workflow": "self"}, {"id": "b", "workflow": "self"}]}`
		h.do("publish", object{"workflow": twice}).is("/diagnostics/0/code", `"unknown_workflow"`)
		h.publish(`{"name": "self", "steps": [{"id": "v", "use": "wf.std.constant", "input": {"value": 1}}]}`)
		for range 32 {
			h.publish(twice)
		}
		refusedForDepth(twice)
		h.restart()
		run := h.do("run.start", `{"deployment": "self.default"}`).is("/error/code", `"too_large"`)
		if !strings.Contains(run.text("/error/message"), "max_run_steps") {
			t.Errorf("got %s", run.raw)
		}
	})
}
