package core_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// undoable is a call that gives its id, and whose undo is given that back.
func undoable(id string, keys ...string) string {
	all := append([]string{`"id": "` + id + `", "use": "t.act"`, `"undo": {"use": "t.act", "input": {"value": "${steps.` + id + `.value}"}}`}, keys...)
	if !strings.Contains(strings.Join(keys, ""), `"input"`) {
		all = append(all, `"input": {"value": "`+id+`"}`)
	}
	return "{" + strings.Join(all, ", ") + "}"
}

const undoFail = `{"id": "f", "fail": "no"}`

func TestWhatAFailureUndoes(t *testing.T) {
	a, b := undoable("a"), undoable("b")
	stepsCases(t, []stepsCase{
		{name: "nothing in a run that completes", flow: `"steps": [` + a + `], "output": 1`, output: `1`, trace: "a"},
		{
			name: "the workflow, last first", flow: `"steps": [` + a + `, ` + b + `, ` + undoFail + `]`,
			failure: "failed at f: no", trace: "a b f=error b.undo a.undo",
		},
		{
			name:   "only the block whose error is routed, before the route",
			flow:   `"steps": [` + a + `, {"id": "g", "steps": [` + b + `, ` + undoFail + `], "next": {"ok": "$end", "error": "h"}}, {"id": "h", "value": 1}]`,
			output: `1`, trace: "a g.b g.f=error g=error g.b.undo h",
		},
		{
			name:   "nothing for a call whose error is routed",
			flow:   `"steps": [` + a + `, ` + undoable("b", `"input": {"fail": "no"}, "next": {"ok": "$end", "error": "h"}`) + `, {"id": "h", "value": 1}]`,
			output: `1`, trace: "a b=error h",
		},
		{
			name: "a block that times out, after its call has ended",
			flow: `"steps": [{"id": "g", "timeout": "1s", "next": {"timeout": "$end"}, "steps": [` +
				undoable("a", `"idempotent": true, "input": {"s": 3}`) + `, ` + b + `]}]`,
			output: `null`, trace: "g.a@0..3 g=timeout@0..3 g.a.undo@3..3",
		},
		{
			name:    "a block's own undo in place of those inside",
			flow:    `"steps": [{"id": "g", "steps": [` + a + `], "undo": {"steps": [{"id": "u", "value": "${steps.a.value}"}]}}, ` + undoFail + `]`,
			failure: "failed at f", trace: "g.a g f=error g.undo.u g.undo",
		},
		{
			name:    "the steps of a block that has failed, and not the block",
			flow:    `"steps": [{"id": "g", "steps": [` + a + `, ` + undoFail + `], "undo": {"use": "t.act"}}]`,
			failure: "failed at g.f", trace: "g.a g.f=error g=error g.a.undo",
		},
		{
			name:   "an item that fails under continue",
			flow:   `"steps": [{"id": "e", "foreach": [0, 1], "on_error": "continue", "steps": [` + a + `, {"id": "f", "if": "${item == 0}", "fail": "no"}]}], "output": 1`,
			output: `1`, trace: "e[0].a e[0].f=error e[0].a.undo e[1].a e",
		},
		{
			name: "a subworkflow's steps, and by a subworkflow", children: []string{`{"name": "c", "steps": [` + a + `]}`},
			flow:    `"steps": [{"id": "s", "workflow": "c", "input": {}}, {"id": "v", "value": 1, "undo": {"workflow": "c"}}, ` + undoFail + `]`,
			failure: "failed at f", trace: "s.a s v f=error v.undo.a v.undo s.a.undo",
		},
		{
			name: "a call whose set fails", flow: `"steps": [` + undoable("a", `"set": {"n": "${1 / size([])}"}`) + `]`,
			failure: "expression_error at a", trace: "a=error a.undo",
		},
		{
			name:   "a write whose output is refused",
			flow:   `"steps": [{"id": "a", "use": "t.act", "output_schema": {"required": ["id"]}, "undo": {"use": "t.act"}, "next": {"error": "$end"}}]`,
			output: `null`, trace: "a=error a.undo",
		},
		{
			name: "a run that exceeds its steps", limits: core.Limits{MaxRunSteps: 2},
			flow:    `"steps": [` + a + `, ` + b + `, {"id": "c", "value": 1}]`,
			failure: "too_large at c", trace: "a b b.undo a.undo",
		},
		{
			name: "no step whose undo has a false if", flow: `"steps": [{"id": "a", "value": 1, "undo": {"if": "${steps.a == 2}", "use": "t.act"}}, ` + undoFail + `]`,
			failure: "failed at f", trace: "a f=error",
		},
	})
}

func TestAnUndoSeesTheVariablesAsTheyWere(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		run := h.run(`{"name": "w", "state_schema": {"properties": {"seen": {"type": "object", "reducer": "merge"}}}, "steps": [
			{"id": "e", "foreach": ["x", "y"], "steps": [
				{"id": "v", "value": "${item + item}"},
				{"id": "a", "use": "t.act", "input": {"value": "${index}"}, "set": {"seen": "${{item: 1}}"},
				 "undo": {"value": ["${item}", "${steps.v}", "${steps.a.value}", "${state.seen}"]}}]}, `+undoFail+`]}`, `{}`)
		run.is("/undone", `["e[1].a", "e[0].a"]`)
		h.do("run.trace", object{"id": run.text("/id"), "from": 6}).
			is("/items/0/output", `["y", "yy", 1, {"x": 1, "y": 1}]`).is("/items/1/output", `["x", "xx", 0, {"x": 1}]`)
	})
}

func TestAnUndoThatFailsAsksAPerson(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		run := h.run(`{"name": "w", "steps": [`+undoable("a")+`,
			{"id": "b", "use": "t.act", "input": {"value": 1}, "output_schema": {"required": ["id"]}, "undo": {"use": "t.act", "input": {"value": "${steps.b.value}"}},
			 "if": "${input.refused}"},
			{"id": "c", "use": "t.act", "undo": {"steps": [{"id": "one", "use": "t.act"}, {"id": "two", "use": "t.act", "input": {"fail": "down", "times": 1}}]}},
			`+undoFail+`], "input_schema": {"type": "object", "properties": {"refused": {"type": "boolean", "default": false}}}}`, `{}`)
		id := run.text("/id")
		run.is("/status", `"interrupted"`).is("/undoing", `true`).is("/interrupts/0/kind", `"undo_failed"`).
			is("/interrupts/0/step", `"c.undo"`).is("/interrupts/0/outcomes", `["retry", "skip"]`).is("/interrupts/0/cause", `"down"`)
		h.restart()
		stepsFailed(h.do("run.resume", object{"id": id, "outcome": "retry"}).is("/undone", `["c", "a"]`).is("/undoing", `null`), "failed at f")
		if got := strings.Join(source.called(), " "); got != "a c c.undo.one c.undo.two c.undo.two a.undo" {
			t.Errorf("the calls are %s", got)
		}

		// The output of b is lost, so its undo can't be evaluated.
		run = h.do("run.start", object{"deployment": "w.default", "input": object{"refused": true}}).is("/interrupts/0/step", `"b.undo"`)
		run = h.do("run.resume", object{"id": run.text("/id"), "outcome": "skip"}).is("/undone", `["a"]`).is("/not_undone", `["b"]`)
		stepsTrace(h, run, "a b=error b.undo=error b.undo=skip a.undo")
		h.refused("run.rerun", object{"id": run.text("/id")}, diag.ConfirmationRequired, ": b;")
	})
}

func TestACallInDoubtIsSettledBeforeAnythingIsUndone(t *testing.T) {
	for _, isIdempotent := range []string{"false", "true"} {
		t.Run(isIdempotent, func(t *testing.T) {
			stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
				slow := undoable("b", `"input": {"s": 9}, "timeout": "2s", "idempotent": `+isIdempotent)
				run := h.run(`{"name": "w", "steps": [{"id": "p", "parallel": {"x": {"steps": [`+undoable("a")+`, `+undoFail+`]}, "y": {"steps": [`+slow+`]}}}]}`, `{}`)
				run.is("/interrupts/0/kind", `"in_doubt"`).is("/undone", `null`)
				h.do("run.resume", object{"id": run.text("/id"), "outcome": "done", "payload": object{"value": 1}}).is("/undone", `["p.y.b", "p.x.a"]`)
			})
		})
	}
}

func TestACancelUndoesOnlyIfAsked(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		deployment := h.publish(`{"name": "w", "steps": [` + undoable("a") + `, ` + undoable("b", `"input": {"s": 5}`) + `, {"id": "ask", "interrupt": {}}]}`)
		start := func(wait int) string {
			return h.do("run.start", object{"deployment": deployment, "wait_seconds": wait}).text("/id")
		}
		for _, wait := range []int{1, 10} { // The first finds b in flight.
			id := start(wait)
			h.do("run.cancel", object{"id": id, "undo": true}).is("/status", `"cancelled"`).is("/undone", `["b", "a"]`).is("/interrupts", `[]`)
			h.do("run.cancel", object{"id": id, "undo": true}).is("/undone", `["b", "a"]`)
		}
		h.do("run.cancel", object{"id": start(10)}).is("/status", `"cancelled"`).is("/undone", `null`).is("/not_undone", `["b", "a"]`)
	})
}

func TestARerunNeverBuildsOnWhatWasUndone(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		first := h.run(`{"name": "w", "steps": [{"id": "log", "use": "t.act"},
			{"id": "g", "steps": [{"id": "reserve", "use": "t.act"}], "undo": {"use": "t.act"}}, `+undoable("charge")+`,
			{"id": "ship", "use": "t.act", "input": {"fail": "no van", "times": 2}}]}`, `{}`).text("/id")
		second := h.do("run.rerun", object{"id": first}).is("/undone", `["charge", "g"]`).text("/id")
		h.do("run.rerun", object{"id": second}).is("/status", `"completed"`)
		const failed = "g.reserve charge ship charge.undo g.undo "
		if got := strings.Join(source.called(), " "); got != "log "+failed+failed+"g.reserve charge ship" {
			t.Errorf("the calls are %s", got)
		}
		h.refused("run.rerun", object{"id": first}, diag.ConfirmationRequired, "charge")
	})
}

func TestARerunOfAnEarlierRunKnowsWhatALaterOneUndid(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		first := h.run(`{"name": "w", "steps": [`+undoable("charge")+`, {"id": "ask", "interrupt": {}}, `+undoFail+`]}`, `{}`).text("/id")
		h.do("run.cancel", object{"id": first})
		second := h.do("run.rerun", object{"id": first}).text("/id")
		h.do("run.resume", object{"id": second}).is("/undone", `["charge"]`)
		h.do("run.rerun", object{"id": first}).is("/status", `"interrupted"`)
		if got := strings.Join(source.called(), " "); got != "charge charge.undo charge" {
			t.Errorf("the calls are %s", got)
		}
	})
}

func TestARerunThatStopsForAConfirmationUndoesNothing(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		flow := `{"name": "w", "steps": [` + undoable("charge") + `, NEW {"id": "ship", "use": "t.act", "input": {"value": N}}]}`
		first := h.run(strings.NewReplacer("NEW", "", "N", "1").Replace(flow), `{}`).text("/id")
		h.publish(strings.NewReplacer("NEW", `{"id": "look", "use": "t.peek"},`, "N", "2").Replace(flow))
		stopped := h.do("run.rerun", object{"id": first, "latest": true}).is("/undone", `null`).is("/not_undone", `["charge"]`)
		stepsFailed(stopped, "confirmation_required at ship")
		if message := stopped.text("/error/message"); !strings.Contains(message, "Rerun this run, "+stopped.text("/id")) {
			t.Errorf("the message is %s", message)
		}
	})
}

func TestATestMocksUndos(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		flow := `{"name": "w", "steps": [{"id": "e", "foreach": [0, 1], "steps": [` + undoable("a") + `]}, {"id": "b", "use": "t.act"}]}`
		run := h.run(strings.Replace(flow, `"t.act"}]}`, `"t.act", "input": {"fail": "no"}}]}`, 1), `{}`)
		h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(flow)})
		made := object{"output": object{"value": 1}}
		test := func(mocks object) reply { return h.do("draft.test", object{"id": "d", "mocks": mocks}) }

		test(object{"a": made}).is("/status", `"failed"`).is("/error/step", `"b"`)
		test(object{"a": made, "b": object{"error": "no"}}).is("/error/code", `"mock_missing"`).is("/error/step", `"e[1].a.undo"`)
		test(object{"a": made, "b": object{"error": "no"}, "a.undo": made}).is("/error/step", `"b"`).is("/undone", `["e[1].a", "e[0].a"]`)
		test(object{"a": made, "b": object{"error": "no"}, "a.undo": made, "e[0].a.undo": object{"error": "no"}}).
			is("/interrupts/0/kind", `"undo_failed"`).is("/undone", `["e[1].a"]`)
		h.do("draft.test", object{"id": "d", "replay": run.text("/id")}).is("/undone", `["e[1].a", "e[0].a"]`)
	})
}

func TestAnUndoIsPinnedAndJudgedForDrift(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		deployment := h.publish(`{"name": "w", "steps": [{"id": "a", "use": "t.act", "undo": {"use": "t.peek"}}]}`)
		h.do("artifact.inspect", object{"id": "w"}).is("/workflow/steps/0/undo/use", `{"source": "t", "capability": "peek"}`)
		source.offer(tool{name: "act", input: `{}`, output: `{}`, do: answer(`{}`)})
		h.restart()
		h.do("run.start", object{"deployment": deployment}).is("/status", `"unrunnable"`).is("/diagnostics/0/path", `"/steps/0/undo/use"`)
	})
}

func TestTheStepsOfAnAgentsToolsAreUndone(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		h.publish(`{"name": "good", "steps": [` + undoable("x") + `]}`)
		h.publish(`{"name": "bad", "steps": [` + undoable("y") + `, ` + undoFail + `]}`)
		agent := agentStep(`"tools": [{"workflow": "good"}, {"workflow": "bad"}]`, `call good {}`, `call bad {}`, "done")
		h.run(`{"name": "w", "steps": [`+agent+`]}`, `{}`).is("/status", `"completed"`).is("/undone", `["a.turn[1].tool[0].y"]`)
		h.run(`{"name": "w", "steps": [`+agent+`, `+undoFail+`]}`, `{}`).is("/undone", `["a.turn[1].tool[0].y", "a.turn[0].tool[0].x"]`)
	})
}

func TestARunWhoseStateCantBeStoredIsUndone(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		deployment := h.publish(`{"name": "w", "state_schema": {"properties": {"n": {"type": "integer", "maximum": 1, "reducer": "add", "persist": true}}},
			"steps": [` + undoable("a", `"set": {"n": 1}`) + `, {"id": "ask", "interrupt": {}}]}`)
		first := h.do("run.start", object{"deployment": deployment}).text("/id")
		second := h.do("run.start", object{"deployment": deployment}).text("/id")
		h.do("run.resume", object{"id": first}).is("/status", `"completed"`)
		stepsFailed(h.do("run.resume", object{"id": second}).is("/undone", `["a"]`), "invalid_state")
	})
}

func TestAnUndoThatNeverEndsFailsByItself(t *testing.T) {
	stepsTest(t, core.Limits{MaxRunSteps: 20}, func(t *testing.T, h *host, _ *goSource) {
		run := h.run(`{"name": "w", "steps": [`+undoable("a")+`,
			{"id": "b", "value": 1, "undo": {"steps": [{"id": "again", "if": "${steps.b == 1}", "next": "again"}]}}, `+undoFail+`]}`, `{}`)
		run.is("/interrupts/0/request/error/code", `"too_large"`)
		h.do("run.cancel", object{"id": run.text("/id")}).is("/status", `"cancelled"`).is("/not_undone", `["b", "a"]`)
	})
}
