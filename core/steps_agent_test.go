package core_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/core"
)

const answerSchema = `"schema": {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer", "minimum": 1}}}`

func TestAgents(t *testing.T) {
	const tools = `"tools": ["t.act", "t.peek", "t.find"]`
	text := func(step string) string { return `"steps": [` + step + `], "output": "${steps.?a.text}"` }
	timed := func(lines ...string) string {
		return text(withKeys(agentStep(tools, lines...), `"timeout": "3s", "next": {"timeout": "$end"}`))
	}
	const counter = `{"name": "count", "input_schema": {"type": "object", "properties": {"n": {"default": 5}, "s": {"default": 0}}},
		"state_schema": {"type": "object", "properties": {"seen": {"type": "array", "default": [], "reducer": "append", "persist": true}}},
		"steps": [{"id": "in", "use": "t.act", "input": {"s": "${input.s}"}, "set": {"seen": ["${input.n}"]}}], "output": "${state.seen}"}`
	stepsCases(t, []stepsCase{
		{name: "the output has the whole conversation", flow: `"steps": [` + agentStep(tools, `call t.act {"value": 7}`, "done") + `]`,
			trace: "a.turn[0] a.turn[0].tool[0] a.turn[1] a",
			output: `{"text": "done", "turns": 2, "usage": {"input_tokens": 20, "output_tokens": 2, "cost": 0.2}, "messages": [
				{"role": "user", "content": "p"},
				{"role": "assistant", "content": "", "tool_calls": [{"id": "c0_0", "name": "t.act", "input": {"value": 7}}]},
				{"role": "tool", "tool_call_id": "c0_0", "content": "{\"value\":7}"},
				{"role": "assistant", "content": "done"}]}`},
		{name: "calls run at once, and go back in the model's order", output: `"{\"value\":1} | {\"value\":2}"`,
			flow:  text(agentStep(tools, `call t.act {"value": 1, "s": 2} & t.act {"value": 2, "s": 1}`, "results")),
			trace: "a.turn[0] a.turn[0].tool[1]@0..1 a.turn[0].tool[0]@0..2 a.turn[1]@2..2 a@0..2"},
		{name: "the model is told of what went wrong",
			flow: `"steps": [` + agentStep(`"tools": ["t.act"]`, `call t.peek {} & t.act {oops & t.act {"s": "x"} & t.act {"fail": "no"}`, "done") + `],
				"output": "${steps.a.messages.filter(m, m.?is_error.orValue(false)).map(m, m.content.split('\"')[5])}"`,
			output: `["unknown_capability", "invalid_input", "invalid_input", "call_failed"]`,
			trace:  "a.turn[0] a.turn[0].tool[0]=error a.turn[0].tool[1]=error a.turn[0].tool[2]=error a.turn[0].tool[3]=error a.turn[1] a"},
		{name: "a tool with several outcomes names its own", output: `"{\"outcome\":\"missing\",\"output\":{\"value\":null}}"`,
			flow: text(agentStep(tools, `call t.find {"outcome": "missing"}`, "results"))},
		{name: "a long result is cut between characters", output: `"{\"value\":\"ää\n[cut: these are the first 14 of 32 bytes]"`,
			flow: text(agentStep(tools+`, "max_result_bytes": 15`, `call t.act {"value": "ääääääääää"}`, "results"))},
		{name: "what a model or a tool says is no template", output: `"{\"value\":\"${run.id}\"}"`,
			flow: text(agentStep(tools, `call t.act {"value": "${run.id}"}`, "results"))},
		{name: "a tool has its own retries and timeout",
			flow: text(agentStep(`"tools": [{"use": "t.act", "retry": {"attempts": 2, "max_backoff": "1s"}, "idempotent": true, "timeout": "2s"}]`,
				`call t.act {"s": 9}`, "done")), output: `"done"`,
			trace: "a.turn[0] a.turn[0].tool[0]=error@0..2 a.turn[0].tool[0]=error@3..5 a.turn[1]@5..5 a@0..5"},
		{name: "a turn's failure is the step's", flow: text(withKeys(agentStep(tools, "fail"), `"retry": {"attempts": 2, "max_backoff": "1s"}`)),
			failure: "call_failed at a.turn[0]: the model is down", trace: "a.turn[0]=error a.turn[0]=error@1..1 a=error@0..1"},
		{name: "the last turn's calls are not made", flow: text(agentStep(tools+`, "max_turns": 2`, `call t.act {}`)),
			failure: `too_large at a: the model has no answer after "max_turns" (2)`, trace: "a.turn[0] a.turn[0].tool[0] a.turn[1] a=error"},
		{name: "tokens are limited", flow: text(agentStep(tools+`, "max_total_tokens": 30`, `call t.act {}`)),
			failure: `too_large at a: the model has no answer after 33 tokens`},
		{name: "turns and calls are steps of the run", flow: text(agentStep(tools, `call t.act {} & t.act {} & t.act {}`)),
			limits: core.Limits{MaxRunSteps: 3}, failure: "too_large at a.turn[0].tool[1]: the run exceeds max_run_steps"},
		{name: "the conversation is a value", flow: text(agentStep(tools, `call t.act {"value": "`+strings.Repeat("x", 400)+`"}`)),
			limits: core.Limits{MaxValueBytes: 3000}, failure: "too_large at a: the conversation of a exceeds max_value_bytes"},
		{name: "an answer is corrected", flow: `"steps": [` + agentStep(answerSchema, "seven", `{"n": 0}`, `{"n": 7}`) + `], "output": "${steps.a.value.n}"`,
			output: "7", trace: "a.turn[0] a.turn[0].answer=error a.turn[1] a.turn[1].answer=error a.turn[2] a"},
		{name: "but only twice", flow: text(agentStep(answerSchema, `{"n": 0}`)),
			failure: "invalid_output at a: after two corrections, the answer breaks its schema: n:"},
		{name: "an answer that is no JSON", flow: text(agentStep(answerSchema, "seven")),
			failure: "invalid_output at a: after two corrections, the answer is not JSON: invalid character 's'"},
		{name: "a slow turn names its limit", flow: text(agentStep(`"turn_timeout": "1s"`, "hang")),
			failure: `timeout at a.turn[0]: no answer came within 1s (too late); the agent's "turn_timeout" sets that limit`},
		{name: "a timeout drops an idempotent call", flow: timed(`call t.peek {"s": 5}`), output: "null",
			trace: "a.turn[0] a.turn[0].tool[0]=error@0..3 a=timeout@0..3"},
		{name: "a timeout lets an effect finish", flow: timed(`call t.act {"s": 5}`), output: "null",
			trace: "a.turn[0] a.turn[0].tool[0]@0..5 a=timeout@0..5"},
		{name: "a failure beside the agent stops it", failure: "failed at p.y.no",
			flow: `"steps": [{"id": "p", "parallel": {"x": {"steps": [` + agentStep(tools, `call t.act {"s": 2}`) + `]},
				"y": {"steps": [{"id": "wait", "sleep": "1s"}, {"id": "no", "fail": "no"}]}}}]`,
			trace: "p.x.a.turn[0] p.y.wait@0..1 p.y.no=error@1..1 p.x.a.turn[0].tool[0]@0..2 p.x.a=error@0..2 p=error@0..2"},
		{name: "workflows write their state in the model's order", children: []string{counter}, output: `"[1] | [2] | [1,2,5]"`,
			flow: text(agentStep(`"tools": [{"workflow": "count"}]`, `call count {"n": 1, "s": 2} & count {"n": 2}`, `call count {}`, "results"))},
		{name: "a second agent continues the conversation", output: `["user", "assistant", "user", "assistant"]`,
			flow: `"steps": [` + agentStep(tools, "one") + `, {"id": "b", "agent": {"model": "t", "messages": "${steps.a.messages}", "prompt": "more"}}],
				"output": "${steps.b.messages.map(m, m.role)}"`},
		{name: "a fixed input that fails costs no turn", failure: "expression_error at a", trace: "a=error",
			flow: text(agentStep(`"tools": [{"use": "t.act", "input": {"value": "${dyn(input).x}"}}]`, "done"))},
	})
}
