package core_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// exportPasses exports a run, and gives the case to draft.test as wf test would. It returns the case.
func exportPasses(h *host, id string) reply {
	h.t.Helper()
	exported := h.do("run.export", object{"id": id}).is("/diagnostics", "[]")
	draft := "export." + id
	h.do("draft.create", object{"id": draft, "artifact": exported.text("/artifact"), "version": exported.at("/version")})
	params := object{"id": draft, "full": true}
	for _, key := range []string{"input", "vars", "state", "run", "mocks"} {
		if given := exported.at("/case/" + key); given != nil {
			params[key] = json.RawMessage(value.Encode(given))
		}
	}
	tested := h.do("draft.test", params)
	for _, path := range []string{"/status", "/output", "/error/code", "/error/step", "/calls"} {
		if got, want := tested.at(path), exported.at("/case/expect"+path); !value.Equal(got, want) {
			h.t.Errorf("%s is %s, want %s, in the test of %s", path, value.Encode(got), value.Encode(want), exported.raw)
		}
	}
	if strings.Contains(string(tested.raw), diag.MockUnused) {
		h.t.Errorf("a mock is not used: %s", tested.raw)
	}
	return reply{t: h.t, raw: value.Encode(exported.at("/case")), v: exported.at("/case")}
}

func TestAnExportHasWhatTheRunTookFromOutside(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		h.publish(`{"name": "child", "steps": [{"id": "act", "use": "t.find", "input": {"outcome": "missing"}, "next": {"missing": "$end"}}], "output": {}}`)
		const flow = `{"name": "w",
			"state_schema": {"properties": {"runs": {"type": "integer", "default": 0, "reducer": "add", "persist": true}}},
			"steps": [
				{"id": "act", "use": "t.peek", "input": {"fail": "busy", "times": 1, "value": 9007199254740993}, "retry": {"attempts": 2}, "set": {"runs": 1}},
				{"id": "sub", "workflow": "child"},
				{"id": "now", "use": "wf.std.now"},
				{"id": "uuid", "use": "wf.std.uuid"},
				{"id": "json", "use": "wf.std.parse_json", "input": {"text": "1"}},
				{"id": "ask", "interrupt": {"outcomes": ["yes", "no"]}, "next": {"no": "paid"}},
				{"id": "paid", "wait": {"event": "paid", "since": "1h"}}],
			"output": {"all": "${[steps.act, steps.now, steps.uuid, steps.paid, state.runs, run.id, run.started_at]}"}}`
		var exported reply
		for range 2 {
			id := h.run(flow, "{}").text("/id")
			h.do("event.send", `{"name": "paid", "payload": {"n": 1}}`)
			h.do("run.resume", object{"id": id, "outcome": "no"}).is("/status", `"completed"`)
			exported = exportPasses(h, id)
		}
		exported.is("/state", `{"runs": 1}`).is("/mocks/sub.act/outcome", `"missing"`).is("/mocks/ask/outcome", `"no"`).is("/mocks/json", "null")
		if strings.Contains(string(exported.raw), `"after"`) {
			t.Errorf("a run without a race has times: %s", exported.raw)
		}
	})
}

func TestAnExportOfARunThatHasNotEnded(t *testing.T) {
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		id := h.run(`{"name": "w", "steps": [{"id": "a", "use": "t.act"}, {"id": "ask", "interrupt": {"timeout": "1d"}}]}`, "{}").text("/id")
		exportPasses(h, id).is("/expect/status", `"interrupted"`)
		h.do("run.cancel", object{"id": id})
		h.refused("run.export", object{"id": id}, diag.Conflict, "is cancelled")
	})
}

func TestAMockCanTakeTime(t *testing.T) {
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		h.do("draft.create", `{"id": "w", "workflow": {"steps": [
			{"id": "all", "timeout": "1h", "next": {"ok": "$end", "timeout": "late"}, "steps": [
				{"id": "peek", "use": "t.peek", "timeout": "10s"},
				{"id": "ask", "interrupt": {}}]},
			{"id": "late", "value": 1}]}}`)
		test := func(peek, ask string) string {
			return `{"id": "w", "full": true, "mocks": {"peek": ` + peek + `, "ask": ` + ask + `}}`
		}
		const quick = `{"after": "9s", "output": {"value": 1}}`
		h.do("draft.test", test(quick, `{"after": "59m"}`)).is("/status", `"completed"`).is("/unreached", `["late"]`)
		h.do("draft.test", test(quick, `{"after": "1h"}`)).is("/status", `"completed"`).is("/unreached", "null")
		h.do("draft.test", test(quick, `{"after": "never"}`)).is("/status", `"completed"`).is("/unreached", "null")
		h.do("draft.test", test(`{"after": "11s", "output": {"value": 1}}`, `{}`)).is("/error/code", `"timeout"`).is("/unreached", `["ask", "late"]`)
		h.do("draft.test", test(`{"after": "never"}`, `{}`)).is("/error/code", `"timeout"`)
		h.refused("draft.test", test(quick, `{"after": "soon"}`), diag.InvalidParams, "a length of time")
		h.refused("draft.test", `{"id": "w", "state": {"seen": []}}`, diag.InvalidParams, `persists no state property "seen"`)
		h.refused("draft.test", `{"id": "w", "run": {"started_at": "today"}}`, diag.InvalidParams, "is not a time")

		h.do("draft.create", `{"id": "idle", "workflow": {"steps": [{"id": "paid", "wait": {"event": "paid"}}]}}`)
		h.do("draft.test", `{"id": "idle", "mocks": {"paid": {"after": "never"}}}`).is("/status", `"waiting"`)
	})
}

func TestAnExportHasNoApprovalLink(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		id := r.finish(r.deploy("w", notifyingStep("", tellStep("send"))))
		token := r.tokens()[0]
		r.answerByLink(token, "yes")
		r.settled(id, "completed")
		exported := exportPasses(r.host, id).is("/expect/calls/0/input/text", `"Pay? https://approval-link.invalid/test"`)
		if strings.Contains(string(exported.raw), token) {
			t.Errorf("the test has the link: %s", exported.raw)
		}
	}, withLinks)
}
