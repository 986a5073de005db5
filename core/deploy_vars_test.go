package core_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const channelVars = `"vars_schema": {"type": "object", "required": ["channel"],
	"properties": {"channel": {"type": "string"}, "days": {"type": "integer", "default": 30}}}`

const postFlow = `{"name": "post", ` + channelVars + `, "title": "To ${vars.channel}", "concurrency": {"key": "${vars.channel}"},
	"steps": [
		{"id": "ask", "if": "${has(input.ask)}", "interrupt": {"message": "?"}},
		{"id": "say", "value": "${vars.channel} ${vars.days + 1}"}]}`

// publishing returns the parameters of publish. Vars is JSON, or "" for none.
func publishing(workflow, vars string) object {
	params := object{"workflow": json.RawMessage(workflow)}
	if vars != "" {
		params["vars"] = json.RawMessage(vars)
	}
	return params
}

func TestVarsAreCheckedAndKept(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	h.refused("publish", publishing(postFlow, ""), diag.InvalidParams, "give vars", "channel")
	h.refused("publish", publishing(postFlow, `{"chanel": "#a"}`), diag.InvalidParams, `did you mean "channel"`)
	h.refused("publish", publishing(postFlow, `{"channel": 1}`), diag.InvalidParams, "channel: expected string")
	h.refused("publish", publishing(postFlow, `["#a"]`), diag.InvalidParams, "object")
	h.refused("publish", publishing(postFlow, `{"channel": "`+strings.Repeat("a", 70_000)+`"}`), diag.TooLarge, "vars")
	h.do("artifact.list", `{}`).is("/items", `[]`)

	id := h.do("publish", publishing(postFlow, `{"channel": "#a"}`)).text("/deployment")
	start := object{"deployment": id}
	h.do("publish", publishing(postFlow, "")).is("/vars", `{"channel": "#a"}`)
	h.do("deploy.save", object{"id": id, "artifact": "post"}).is("/vars", `{"channel": "#a"}`)
	h.do("run.start", start).is("/output", `"#a 31"`).is("/title", `"To #a"`)

	// The server has the deployment cached by now, and only its vars change.
	h.do("deploy.save", object{"id": id, "artifact": "post", "vars": object{"channel": "#b", "days": 1}})
	h.do("run.start", start).is("/output", `"#b 2"`)
	h.refused("deploy.save", object{"id": id, "artifact": "post", "vars": object{}}, diag.InvalidParams, "channel")
	h.do("deploy.inspect", object{"id": id}).is("/vars", `{"channel": "#b", "days": 1}`).is("/vars_schema/required", `["channel"]`)

	const withoutVars = `{"name": "post", "steps": [{"id": "say", "value": 1}]}`
	h.refused("publish", publishing(withoutVars, `{"channel": "#a"}`), diag.InvalidParams, "takes no vars")
	h.do("publish", publishing(withoutVars, "")).is("/vars", `null`)
	h.do("deploy.rollback", object{"id": id})
	h.do("run.start", start).is("/output", `"#b 2"`)
}

func TestARunPinsItsVars(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	id := h.do("publish", publishing(postFlow, `{"channel": "#old"}`)).text("/deployment")
	asks := object{"deployment": id, "input": object{"ask": true}}
	run := h.do("run.start", asks).is("/status", `"interrupted"`).text("/id")
	h.do("publish", publishing(postFlow, `{"channel": "#new"}`))
	h.do("run.start", object{"deployment": id}).is("/output", `"#new 31"`) // It has another key, and so doesn't wait.
	h.restart()

	const pinned = `{"channel": "#old", "days": 30}`
	h.do("run.resume", object{"id": run}).is("/output", `"#old 31"`)
	h.do("run.inspect", object{"id": run}).is("/vars", pinned)
	h.do("run.trace", object{"id": run, "tally": true}).is("/vars", pinned)
	h.do("run.rerun", object{"id": run}).is("/output", `"#old 31"`)
	h.do("run.rerun", object{"id": run, "latest": true}).is("/output", `"#new 31"`)

	h.do("draft.create", object{"id": "d", "artifact": "post"})
	h.do("draft.test", object{"id": "d"}).is("/output", `"#new 31"`)
	h.do("draft.test", object{"id": "d", "replay": run}).is("/output", `"#old 31"`)
	h.do("draft.test", object{"id": "d", "replay": run, "vars": object{"channel": "#x"}}).is("/output", `"#x 31"`)
}

func TestASubworkflowGetsTheVarsThatItDeclares(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	h.do("publish", publishing(`{"name": "child", `+channelVars+`, "steps": [{"id": "all", "value": "${vars}"}]}`, `{"channel": "#own"}`))
	parent := func(properties string) string {
		return `{"name": "parent", "vars_schema": {"type": "object", "properties": {` + properties + `}},
			"steps": [{"id": "sub", "workflow": "child"}]}`
	}
	for _, properties := range []string{``, `"channel": {"type": "integer", "default": 1}`} {
		h.do("publish", publishing(parent(properties), "")).is("/valid", `false`).is("/diagnostics/0/path", `"/steps/0/workflow"`)
	}
	h.run(parent(`"channel": {"type": "string", "default": "#parent"}, "other": {"default": 1}`), `{}`).
		is("/output", `{"channel": "#parent", "days": 30}`)
}

func TestTheCheckTypesVars(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	for members, message := range map[string]string{
		channelVars + `, "steps": [{"id": "a", "value": "${vars.chanel}"}]`:                                        `did you mean "channel"`,
		channelVars + `, "steps": [{"id": "a", "value": "${channel}"}]`:                                            `did you mean "vars.channel"`,
		channelVars + `, "steps": [{"id": "a", "value": "${vars.channel * 2}"}]`:                                   "string",
		channelVars + `, "title": "${vars.day}", "steps": [{"id": "a", "value": 1}]`:                               `did you mean "days"`,
		channelVars + `, "steps": [{"id": "a", "foreach": [1], "as": "vars", "steps": [{"id": "b", "value": 1}]}]`: "can't name the item",
		`"steps": [{"id": "a", "value": "${vars.channel}"}]`:                                                       `has a "vars_schema"`,
		`"vars_schema": {"type": "string"}, "steps": [{"id": "a", "value": 1}]`:                                    "vars are an object",
		`"vars": {"a": 1}, "steps": [{"id": "a", "value": 1}]`:                                                     `"vars_schema"`,
	} {
		checked := h.do("publish", publishing(`{"name": "w", `+members+`}`, "")).is("/valid", `false`)
		if !strings.Contains(checked.text("/diagnostics/0/message"), message) {
			t.Errorf("%s: want %q in %s", members, message, checked.raw)
		}
	}
}

func TestAWorkflowWithoutVarsMayUseTheName(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	h.publish(`{"name": "named", "steps": [
		{"id": "vars", "value": [{"n": 1}, {"n": 2}]},
		{"id": "each", "foreach": "${steps.vars}", "as": "vars", "steps": [{"id": "n", "value": "${vars.n}"}]}]}`)
	h.run(`{"name": "parent", "vars_schema": {"properties": {"n": {"default": 9}}}, "steps": [{"id": "vars", "workflow": "named"}],
		"output": "${steps.vars.map(vars, vars * 2) + [vars.n]}"}`, `{}`).is("/output", `[2, 4, 9]`)
}

func TestAStoreWithoutHistoryTakesNoVars(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	h.stop()
	h.start(func(s *record.Store) { s.History = nil })
	h.refused("publish", publishing(postFlow, `{"channel": "#a"}`), diag.Unavailable, "vars")
	id := h.publish(`{"name": "plain", "steps": [{"id": "a", "value": 1}]}`)
	h.refused("deploy.rollback", object{"id": id}, diag.Unavailable, "no history")
}

func TestAFileInVarsLastsAsLongAsTheHistory(t *testing.T) {
	r := crashSetUp(t)
	const flow = `{"name": "w", "vars_schema": {"properties": {"logo": {"$ref": "wf:file"}}}, "steps": [{"id": "a", "value": 1}]}`
	logo := r.storeFile("logo")
	withLogo := publishing(flow, string(encode(object{"logo": logo})))
	r.do("publish", withLogo)
	r.do("publish", publishing(flow, `{}`))
	r.wantAfterAWeek("logo", logo.ID)
	r.do("deploy.delete", object{"id": "w.default", "confirm": true})
	r.wantAfterAWeek("not_found", logo.ID)
	r.refused("publish", withLogo, diag.InvalidParams, "a file in the vars")
}
