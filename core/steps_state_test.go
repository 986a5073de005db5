package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

func TestReducers(t *testing.T) {
	var cases []stepsCase
	for _, c := range []struct{ name, property, writes, output, failure string }{
		{"append", `"reducer": "append"`, `[1, [2, 3], [], [[4]], null]`, `[1, 2, 3, [4], null]`, ""},
		{"append to a default", `"reducer": "append", "default": [0]`, `[1]`, `[0, 1]`, ""},
		{"union", `"reducer": "union", "default": [2]`, `[1, [2, 1.0, "1"], {"a": 1, "b": 2}, {"b": 2, "a": 1}]`, `[2, 1, "1", {"a": 1, "b": 2}]`, ""},
		{"merge", `"reducer": "merge", "default": {"d": 0}`, `[{"a": {"x": 1}, "b": 1}, {"a": {"y": 2}, "b": null}]`, `{"a": {"y": 2}, "b": null, "d": 0}`, ""},
		{"add", `"reducer": "add"`, `[1, 0.5, 1.5]`, `3`, ""},
		{"add is exact", `"reducer": "add", "default": 1`, `[9007199254740992]`, `9007199254740993`, ""},
		{"min", `"reducer": "min"`, `[3, 1.5, 2]`, `1.5`, ""},
		{"max", `"reducer": "max"`, `[9007199254740992, 9007199254740993, -1]`, `9007199254740993`, ""},
		{"max of text", `"reducer": "max", "type": "string", "default": ""`, `["2027-01-02", "2027-03-01", "2026-12-31"]`, `"2027-03-01"`, ""},
		{"a write of the wrong type", `"reducer": "append", "type": "array", "items": {"type": "integer"}`, `[1, "x"]`, "", "invalid_state at e[1].a: the value written to state.v"},
		{"a bound is for the result", `"reducer": "add", "type": "integer", "minimum": 5`, `[2, 3]`, `5`, ""},
		{"a result past its bound", `"reducer": "add", "type": "integer", "maximum": 4`, `[2, 3]`, "", "invalid_state at : the state breaks state_schema: v"},
		{"min of things apart", `"reducer": "min"`, `[1, "x"]`, "", "invalid_state at e"},
	} {
		for _, concurrency := range []int{1, 3} {
			cases = append(cases, stepsCase{
				name: fmt.Sprint(c.name, " ", concurrency), input: `{"writes": ` + c.writes + `}`, output: c.output, failure: c.failure,
				flow: fmt.Sprintf(`"state_schema": {"properties": {"v": {%s}}}, "output": "${state.?v}", "steps": [{"id": "e", "foreach": "${input.writes}", "concurrency": %d,
					"steps": [{"id": "a", "use": "t.act", "input": {"s": "${9 - index}"}, "set": {"v": "${item}"}}]}]`, c.property, concurrency),
			})
		}
	}
	stepsCases(t, cases)
}

func TestState(t *testing.T) {
	const schema = `"state_schema": {"properties": {"list": {"reducer": "append"}, "map": {"reducer": "merge"}, "n": {"reducer": "add"},
		"once": {"reducer": "union"}, "x": {}, "y": {}, "z": {"reducer": "min"}}}, `
	const first = `{"id": "first", "set": {"list": 1, "map": {"a": 1}, "n": 1, "once": 1, "x": 1, "z": 1}}`
	const second = `{"list": 2, "map": {"a": 2, "b": 2}, "n": 2, "once": 2, "z": "${input.text}"}`
	const last = `{"id": "last", "set": {"once": 2}}], "output": "${state}"`
	const untouched = `{"list": [1], "map": {"a": 1}, "n": 1, "once": [1, 2], "x": 1, "z": 1}`
	stepsCases(t, []stepsCase{
		{name: "a set reads the state before it", output: `[2, 1]`, flow: schema + `"output": ["${state.x}", "${state.y}"],
			"steps": [{"id": "a", "set": {"x": 1, "y": 2}}, {"id": "swap", "set": {"x": "${state.y}", "y": "${state.x}"}}]`},
		{name: "an absent value writes nothing", output: `1`, flow: schema + `"output": "${state.x}",
			"steps": [{"id": "a", "set": {"x": 1}}, {"id": "b", "set": {"x": "${input.?none}"}}]`},
		{name: "what was read stays as it was", output: `[[[1], {"a": 1}], [1, 2], {"a": 1, "b": 2}]`,
			flow: schema + `"steps": [` + first + `, {"id": "read", "value": "${[state.list, state.map]}"}, {"id": "b", "set": {"list": 2, "map": {"b": 2}}}],
				"output": ["${steps.read}", "${state.list}", "${state.map}"]`},
		{name: "a failed set writes nothing", input: `{"text": "x"}`, output: untouched, trace: "first b=error last",
			flow: schema + `"steps": [` + first + `, {"id": "b", "set": ` + second + `, "next": {"error": "last"}}, ` + last},
		{name: "a failed join writes nothing", input: `{"text": "x"}`, output: untouched, trace: "first e[0].b e[1].b e=error last",
			flow: schema + `"steps": [` + first + `, {"id": "e", "foreach": [0, 1], "concurrency": 2, "steps": [{"id": "b", "set": ` + second + `}], "next": {"error": "last"}}, ` + last},
		{name: "forks nest", output: `[[[1, "a0", "a1"], [1, "b0", "b1"]], [1, "a0", "a1", "b0", "b1"]]`,
			flow: schema + `"steps": [` + first + `, {"id": "e", "foreach": ["a", "b"], "as": "row", "concurrency": 2, "output": "${state.list}",
				"steps": [{"id": "f", "foreach": [0, 1], "concurrency": 2, "steps": [{"id": "w", "set": {"list": "${row}${item}"}}]}]}], "output": ["${steps.e}", "${state.list}"]`},
	})
}

// stepsMemory adds its input's id to what it has seen, waits, and may then fail.
const stepsMemory = `{"name": "memory",
	"state_schema": {"properties": {
		"seen": {"type": "array", "reducer": "union", "persist": true, "maxItems": 4},
		"runs": {"type": "integer", "reducer": "add", "persist": true, "default": 100},
		"here": {"type": "integer", "reducer": "add"}}},
	"steps": [
		{"id": "note", "set": {"seen": "${input.id}", "runs": 1, "here": 1}},
		{"id": "ask", "if": "${has(input.ask)}", "interrupt": {"message": "?"}},
		{"id": "stop", "if": "${has(input.fail)}", "fail": "no"}],
	"output": "${state}"}`

func TestPersist(t *testing.T) {
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		stored := func(want string) { h.do("deploy.inspect", `{"id": "memory.default"}`).is("/state", want) }
		h.run(stepsMemory, `{"id": "a"}`).is("/output", `{"seen": ["a"], "runs": 101, "here": 1}`)
		h.run(stepsMemory, `{"id": "failed", "fail": true}`).is("/status", `"failed"`)
		h.do("run.cancel", object{"id": h.run(stepsMemory, `{"id": "cancelled", "ask": true}`).text("/id")})
		stored(`{"seen": ["a"], "runs": 101}`)

		slow := h.run(stepsMemory, `{"id": "slow", "ask": true}`)
		h.restart()
		h.run(stepsMemory, `{"id": "quick"}`).is("/output", `{"seen": ["a", "quick"], "runs": 102, "here": 1}`)
		h.do("run.resume", object{"id": slow.text("/id")}).is("/output", `{"seen": ["a", "slow"], "runs": 102, "here": 1}`)
		stored(`{"seen": ["a", "quick", "slow"], "runs": 103}`)

		h.do("publish", object{"workflow": stepsMemory, "deployment": "other", "input": object{"id": "b"}}).is("/run/output/seen", `["b"]`)

		retyped := strings.NewReplacer(`"type": "integer", "reducer": "add", "persist": true, "default": 100`, `"type": "string", "persist": true`, `"runs": 1`, `"runs": "x"`)
		h.do("draft.create", object{"id": "retyped", "workflow": retyped.Replace(stepsMemory)})
		h.do("draft.save", `{"id": "retyped"}`)
		h.do("deploy.save", `{"id": "memory.default", "artifact": "memory"}`)
		h.do("run.start", `{"deployment": "memory.default", "input": {"id": "c"}}`).is("/status", `"unrunnable"`).
			is("/diagnostics/0/code", `"`+diag.StateConflict+`"`).is("/diagnostics/0/path", `"/state_schema/properties/runs"`)
		h.run(stepsMemory, `{"id": "a"}`).is("/output/runs", "104")
	})
}

func TestPersistInASubworkflow(t *testing.T) {
	const parent = `{"name": "parent", "state_schema": {"properties": {"seen": {"persist": true}}}, "steps": [
		{"id": "e", "foreach": "${input.items}", "concurrency": 2, "on_error": "continue", "steps": [{"id": "old", "workflow": "memory", "version": 1, "input": "${item}"}]},
		{"id": "new", "workflow": "memory", "version": 2, "input": {"id": "z"}, "set": {"seen": "its own"}}]}`
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		h.publish(stepsMemory)
		h.publish(strings.Replace(stepsMemory, `"no"`, `"not now"`, 1))
		h.run(parent, `{"items": [{"id": "a"}, {"id": "failed", "fail": true}, {"id": "b"}]}`).is("/output", `{"seen": ["a", "b", "z"], "runs": 103, "here": 1}`)
		const stored = `{"seen": "its own", "memory/seen": ["a", "b", "z"], "memory/runs": 103}`
		h.do("deploy.inspect", `{"id": "parent.default"}`).is("/state", stored)
		h.do("deploy.inspect", `{"id": "memory.default"}`).is("/state/seen", "null")

		stepsFailed(h.run(parent, `{"items": [{"id": "c"}, {"id": "d"}]}`), "invalid_state at : the persisted memory/seen breaks its state_schema")
		h.do("deploy.inspect", `{"id": "parent.default"}`).is("/state", stored).is("/status", `"runnable"`)
	})
}
