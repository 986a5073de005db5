package core_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

const oneCallsUsage = `"usage": {"input_tokens": 100, "output_tokens": 7, "cost": 0.1}`

// markedHost has a source with the markers of a model. Its prompt chooses what a call of extract does.
// Its capability lookalike has a "usage" without the marker.
func markedHost(t *testing.T, tune ...func(*core.Options)) *host {
	extract := func(_ context.Context, call capability.Call) capability.Result {
		switch input := string(call.Input); {
		case strings.Contains(input, "fail"):
			result := capability.Failed(capability.Answered, capability.CallFailed, "no")
			result.Error.Data = []byte(`{` + oneCallsUsage + `}`)
			return result
		case strings.Contains(input, "negative"):
			return capability.Result{Output: []byte(`{"value": 1, "usage": {"input_tokens": -1, "output_tokens": 1}}`)}
		}
		return capability.Result{Output: []byte(`{"value": {"team": "bugs"}, ` + oneCallsUsage + `}`)}
	}
	source := newSource(
		tool{
			name: "extract", idempotent: true, do: extract,
			input: `{"type": "object", "x-wf-one-of": ["prompt", "messages"],
				"properties": {"prompt": {"type": "string"}, "messages": {"type": "array"}, "schema": {"type": "object"}}}`,
			output: `{"type": "object", "required": ["value", "usage"], "properties": {"value": {"x-wf-typed-by": "schema"},
				"usage": {"type": "object", "x-wf-usage": true, "required": ["input_tokens", "output_tokens"]}}}`,
		},
		tool{name: "lookalike", do: extract, output: `{"type": "object", "properties": {"usage": {"type": "object"}}}`},
	)
	return newHost(t, map[string]capability.Source{"ai": source}, tune...)
}

const teamSchema = `{"type": "object", "required": ["team"],
	"properties": {"team": {"enum": ["billing", "bugs"]}, "tags": {"type": "array", "uniqueItems": true}}}`

func triageFlow(input, output string) string {
	return `{"name": "w", "steps": [{"id": "triage", "use": "ai.extract", "input": ` + input + `}], "output": "` + output + `"}`
}

func TestASchemaInTheInputTypesTheOutput(t *testing.T) {
	h := markedHost(t)
	check := func(schema, output string) reply {
		return h.do("publish", object{"workflow": triageFlow(`{"prompt": "p", "schema": `+schema+`}`, output)})
	}
	check(teamSchema, "${steps.triage.value.team}").is("/diagnostics", "[]")
	check(teamSchema, "${steps.triage.value.taem}").is("/valid", "false").is("/diagnostics/0/fix/0/value", `"${steps.triage.value.team}"`)
	check(`{"type": "array", "items": {"type": "string"}}`, "${steps.triage.value[0] * 2}").is("/valid", "false")

	check(`{"properties": {"team": {"type": "strng"}}}`, "${steps.triage.value.team}").is("/diagnostics/1", "null").
		is("/diagnostics/0/path", `"/steps/0/input/schema/properties/team/type"`).is("/diagnostics/0/step", `"triage"`).
		is("/diagnostics/0/fix/0/value", `"string"`)
	check(`{"type": "object", "requierd": ["team"]}`, "${steps.triage.value}").is("/valid", "false").
		is("/diagnostics/0/path", `"/steps/0/input/schema/requierd"`)

	check(`"${input.schema}"`, "${steps.triage.value.any}").is("/diagnostics", "[]")
	check(`{"properties": {"team": {"enum": "${input.teams}"}}}`, "${steps.triage.value.any}").is("/diagnostics", "[]")
}

func TestAnInputTakesExactlyOneOfItsAlternatives(t *testing.T) {
	h := markedHost(t)
	check := func(input string) reply { return h.do("publish", object{"workflow": triageFlow(input, "")}) }
	check(`{}`).is("/diagnostics/0/message", `"input: \"prompt\" or \"messages\" is required"`)
	check(`{"prompt": "p", "messages": []}`).is("/valid", "false").is("/diagnostics/0/path", `"/steps/0/input/messages"`)
	check(`{"prompt": "${input.?prompt}", "messages": "${input.?messages}"}`).is("/diagnostics", "[]")
	check(`"${input}"`).is("/diagnostics", "[]")
}

func TestAMockFitsTheSchemaInTheInput(t *testing.T) {
	h := markedHost(t)
	h.do("draft.create", object{"id": "d", "workflow": triageFlow(`{"prompt": "p", "schema": `+teamSchema+`}`, "${steps.triage.value.team}")})
	test := func(value string) string {
		return `{"id": "d", "mocks": {"triage": {"output": {"value": ` + value + `}}}}`
	}
	h.do("draft.test", test(`{"team": "bugs"}`)).is("/output", `"bugs"`)
	h.refused("draft.test", test(`{"team": "sales"}`), diag.InvalidParams, "triage.output.value.team")
	h.refused("draft.test", test(`{"team": "bugs", "tags": [1, 1]}`), diag.InvalidParams, "triage.output.value", "uniqueItems")
	if advice := h.do("draft.test", `{"id": "d"}`).text("/error/message"); !strings.Contains(advice, "value: {team:") {
		t.Errorf("the advice for a missing mock lacks the value's type: %s", advice)
	}
}

func TestARunSumsUpItsUsage(t *testing.T) {
	var reported atomic.Int64
	h := markedHost(t, func(o *core.Options) {
		o.OnUsage = func(_ string, usage core.Usage) { reported.Add(usage.InputTokens) }
	})
	h.publish(`{"name": "child", "steps": [{"id": "inner", "use": "ai.extract", "input": {"prompt": "p"}}]}`)
	// The foreach is long enough for a snapshot.
	run := h.run(`{"name": "w", "steps": [
		{"id": "each", "foreach": "${lists.range(70)}", "steps": [{"id": "sub", "workflow": "child"}]},
		{"id": "twice", "use": "ai.extract", "input": {"prompt": "fail"}, "retry": {"attempts": 2, "backoff": "1ms"}, "next": {"error": "unfit"}},
		{"id": "unfit", "use": "ai.extract", "input": {"prompt": "p"}, "output_schema": {"required": ["other"]}, "next": {"error": "absurd"}},
		{"id": "absurd", "use": "ai.extract", "input": {"prompt": "negative"}},
		{"id": "plain", "use": "ai.lookalike"},
		{"id": "ask", "interrupt": {"message": "Go on?"}},
		{"id": "last", "use": "ai.extract", "input": {"prompt": "p"}}], "output": 1}`, `{}`)
	run.is("/status", `"interrupted"`).is("/usage", `{"input_tokens": 7300, "output_tokens": 511, "cost": 7.3}`)
	id := run.text("/id")
	h.do("run.trace", object{"id": id, "step": "twice"}).is("/items/1/usage/output_tokens", "7")
	h.do("run.trace", object{"id": id, "within": "each[6]"}).is("/items/0/step", `"each[6].sub.inner"`).is("/items/2", "null")

	h.restart()
	h.do("run.trace", object{"id": id, "tally": true}).is("/steps/4/step", `"each.sub.inner"`).is("/steps/4/usage/cost", "7")
	h.do("run.resume", object{"id": id}).is("/status", `"completed"`).is("/usage", `{"input_tokens": 7400, "output_tokens": 518, "cost": 7.4}`)
	h.do("run.rerun", object{"id": id}).is("/status", `"completed"`).is("/usage", `{"input_tokens": 300, "output_tokens": 21, "cost": 0.3}`)
	h.do("cap.call", `{"name": "ai.extract", "input": {"prompt": "p"}}`)
	if got := reported.Load(); got != 7800 {
		t.Errorf("OnUsage was told of %d tokens, want 7800", got)
	}
	h.run(`{"name": "plain", "steps": [{"id": "plain", "use": "ai.lookalike"}]}`, `{}`).is("/usage", "null")
}
