package core_test

import "testing"

func TestRouting(t *testing.T) {
	const find = `"steps": [
		{"id": "look", "use": "t.find", "input": "${input}", "next": {"missing": "none", "error": "broken"}},
		{"id": "some", "value": "${steps.look.value}", "next": "$end"},
		{"id": "none", "value": "nothing", "next": "$end"},
		{"id": "broken", "value": {"error": "${errors.look}", "output": "${has(steps.look)}"}}]`
	const choose = `"steps": [
		{"id": "pick", "switch": [
			{"when": "${input.n < 0}", "next": "negative"},
			{"when": "${input.n < 10}", "steps": [{"id": "double", "value": "${input.n * 2}"}]},
			{"when": "${input.n < 100}", "steps": [{"id": "half", "value": "${input.n / 2.0}"}], "output": ["${steps.half}"]}]},
		{"id": "after", "value": ["${steps.pick}", "${has(steps.double)}"], "next": "$end"},
		{"id": "negative", "value": "below zero"}]`
	stepsCases(t, []stepsCase{
		{name: "the first outcome goes on", flow: find, input: `{"value": 1}`, output: `1`, trace: "look=found some"},
		{name: "another outcome is routed", flow: find, input: `{"outcome": "missing"}`, output: `"nothing"`, trace: "look=missing none"},
		{name: "an error is routed", flow: find, input: `{"fail": "no", "value": {"status": 404}}`, trace: "look=error broken",
			output: `{"error": {"code": "call_failed", "message": "no", "data": {"status": 404}}, "output": false}`},
		{name: "an undeclared outcome is an error", flow: find, input: `{"outcome": "odd"}`,
			output: `{"error": {"code": "invalid_output", "message": "the call gave the outcome \"odd\", which it doesn't declare"}, "output": false}`},
		{name: "a string routes no error", failure: "call_failed at a: no", trace: "a=error",
			flow: `"steps": [{"id": "a", "use": "t.act", "input": {"fail": "no"}, "next": "b"}, {"id": "b", "value": 1}]`},
		{name: "a failed expression is an error", input: `{"n": 0}`, output: `"expression_error"`, trace: "a=error b",
			flow: `"steps": [{"id": "a", "value": "${1 / input.n}", "next": {"ok": "$end", "error": "b"}}, {"id": "b", "value": "${errors.a.code}"}]`},
		{name: "if skips set and next", input: `{"go": false}`, output: `[0, false, 2]`, trace: "b",
			flow: `"state_schema": {"properties": {"n": {"default": 0}}}, "output": ["${state.n}", "${has(steps.a)}", "${steps.?b}"],
				"steps": [{"id": "a", "if": "${input.go}", "value": 1, "set": {"n": 1}, "next": "$end"}, {"id": "b", "value": 2}]`},
		{name: "if takes no truthy value", input: `{"go": "yes"}`, failure: `expression_error at a: "if" must give true or false, not "yes"`,
			flow: `"steps": [{"id": "a", "if": "${input.go}", "value": 1}]`},
		{name: "a skipped last step gives null", input: `{"go": false}`, output: `null`, trace: "a",
			flow: `"steps": [{"id": "a", "value": 1}, {"id": "b", "if": "${input.go}", "value": 2}]`},
		{name: "a loop sees its previous pass", output: `8`, trace: "a again a#2 again#2 a#3 again#3",
			flow: `"steps": [{"id": "a", "use": "t.act", "input": {"value": "${steps.?a.value.orValue(1) * 2}"}},
				{"id": "again", "switch": [{"when": "${steps.a.value < 8}", "next": "a"}]}], "output": "${steps.a.value}"`},
		{name: "a later pass clears what it doesn't reach", output: `[false, false, false]`,
			flow: `"state_schema": {"properties": {"n": {"type": "integer", "reducer": "add"}}}, "steps": [
				{"id": "once", "if": "${state.n == 0}", "value": 1},
				{"id": "block", "steps": [{"id": "leave", "if": "${state.n > 0}", "next": "$end"}, {"id": "inner", "value": 1}]},
				{"id": "flaky", "value": "${1 / state.n}", "next": {"error": "count"}},
				{"id": "count", "set": {"n": 1}}, {"id": "again", "if": "${state.n < 2}", "next": "once"}],
				"output": ["${has(steps.once)}", "${has(steps.inner)}", "${has(errors.flaky)}"]`},
		{name: "a case jumps", flow: choose, input: `{"n": -1}`, output: `"below zero"`, trace: "pick negative"},
		{name: "the first case that matches runs", flow: choose, input: `{"n": 4}`, output: `[8, true]`, trace: "pick.double pick after"},
		{name: "a case has an output", flow: choose, input: `{"n": 11}`, output: `[[5.5], false]`, trace: "pick.half pick after"},
		{name: "no case matches", flow: choose, input: `{"n": 100}`, output: `[null, false]`, trace: "pick after"},
		{name: "fail", input: `{"id": 7}`, failure: "failed at block.stop: no owner for 7", trace: "block.stop=error block=error",
			flow: `"steps": [{"id": "block", "steps": [{"id": "stop", "fail": "no owner for ${input.id}"}]}, {"id": "never", "value": 1}]`},
		{name: "sleep", input: `{"d": "1m30s"}`, output: `null`, trace: "a@0..0.1 b@0.1..90.1",
			flow: `"steps": [{"id": "a", "sleep": "100ms"}, {"id": "b", "sleep": "${input.d}"}]`},
		{name: "sleep for no length of time", input: `{"d": "soon"}`, failure: `expression_error at a: "soon" is not a length of time`,
			flow: `"steps": [{"id": "a", "sleep": "${input.d}"}]`},
		{name: "sleep until", input: `{"at": "Sat, 01 Jan 2000 01:01:30 +0100"}`, output: `null`, trace: "a@0..30 b@30..90 c@90..90 d@90..90",
			flow: `"steps": [{"id": "a", "sleep": {"until": "${timestamp(run.started_at) + duration('30s')}"}}, {"id": "b", "sleep": {"until": "${input.at}"}},
				{"id": "c", "sleep": {"until": "1970-01-01"}}, {"id": "d", "sleep": {"until": "2000-01-01 00:01"}}]`},
		{name: "sleep until no time", input: `{"at": "03/04/2026"}`, failure: `expression_error at a: "03/04/2026" is ambiguous`,
			flow: `"steps": [{"id": "a", "sleep": {"until": "${input.at}"}}]`},
		{name: "sleep until too late", failure: `expression_error at a: 9999-01-01T00:00:00Z is more than 100 years ahead`,
			flow: `"steps": [{"id": "a", "sleep": {"until": "9999-01-01"}}]`},
		{name: "input defaults and the run", output: `[3, true, "2000-01-01T00:00:00Z", "2000-01-01T00:00:00Z"]`,
			flow: `"input_schema": {"properties": {"n": {"default": 3}}},
				"steps": [{"id": "a", "value": ["${input.n}", "${run.id.startsWith('run_')}", "${run.started_at}", "${run.scheduled_at}"]}]`},
		{name: "the output is held to its schema", input: `{"n": "x"}`, failure: "invalid_output at : the output of w breaks its output_schema",
			flow: `"output_schema": {"type": "integer"}, "steps": [{"id": "a", "value": "${input.n}"}]`},
	})
}

func TestDataIsNeverEvaluated(t *testing.T) {
	const text = `"${1 / 0} $${x} a\u0000é"`
	stepsCases(t, []stepsCase{{
		name: "through calls, state, items, subworkflows and errors", input: `{"text": ` + text + `, "big": 9007199254740993}`,
		children: []string{`{"name": "child", "steps": [{"id": "v", "value": "${input.x}"}]}`},
		flow: `"steps": [
			{"id": "call", "use": "t.act", "input": {"value": "${input.text}"}, "set": {"kept": "${steps.call.value}"}},
			{"id": "each", "foreach": ["${state.kept}"], "steps": [{"id": "sub", "workflow": "child", "input": {"x": "${item}"}}]},
			{"id": "block", "steps": [{"id": "stop", "fail": "${steps.each[0]}"}], "next": {"error": "end"}},
			{"id": "end", "value": ["${errors.?block.message}", "$${literal}", "${input.big + 2}", "n=${input.big}"]}]`,
		output: `[` + text + `, "${literal}", 9007199254740995, "n=9007199254740993"]`,
	}})
}

func TestCallOptions(t *testing.T) {
	call := func(options string) string { return `"steps": [{"id": "a", "input": "${input}", ` + options + `}]` }
	const counted = `"use": "t.act", "retry": {}, "output_schema": {"properties": {"value": {"type": "integer"}}}`
	// A max_backoff that equals the backoff leaves no room for jitter.
	stepsCases(t, []stepsCase{
		{name: "attempts are counted in all", flow: call(`"use": "t.act", "retry": {"max_backoff": "1s"}`), input: `{"fail": "busy"}`,
			failure: "call_failed at a: busy", trace: "a=error a=error@1..1 a=error@2..2"},
		{name: "the source's wait is the least", flow: call(`"use": "t.act", "retry": {"attempts": 4, "max_backoff": "2s"}`), input: `{"fail": "busy", "times": 3, "retry_after": 3}`,
			output: `{"value": null}`, trace: "a=error a=error@3..3 a=error@6..6 a@9..9"},
		{name: "no retry for an invalid input", flow: call(counted), input: `{"s": "x"}`, failure: "invalid_input at a: the input of t.act is not valid: s", trace: "a=error"},
		{name: "no retry for an invalid output", flow: call(counted), input: `{"value": "x"}`, failure: "invalid_output at a: the output breaks its schema: value", trace: "a=error"},
		{name: "output_schema passes what fits", flow: call(counted), input: `{"value": 3.0}`, output: `{"value": 3}`},
		{name: "an idempotent call that times out is retried", flow: call(`"use": "t.peek", "timeout": "2s", "retry": {"attempts": 2, "max_backoff": "1s"}`), input: `{"s": 9}`,
			failure: "timeout at a: no answer came within 2s", trace: "a=error@0..2 a=error@3..5"},
		{name: "the step says that it is idempotent", flow: call(`"use": "t.act", "timeout": "2s", "idempotent": true`), input: `{"s": 9}`,
			failure: "timeout at a", trace: "a=error@0..2"},
		{name: "any other is in doubt", input: `{"s": 9}`, output: `"in_doubt"`, trace: "a=in_doubt@0..2 b@2..2",
			flow: `"steps": [{"id": "a", "use": "t.peek", "input": "${input}", "idempotent": false, "timeout": "2s", "retry": {}, "next": {"ok": "$end", "in_doubt": "b"}},
				{"id": "b", "value": "${errors.a.code}"}]`},
	})
}

func TestBlocks(t *testing.T) {
	timed := func(inner string) string {
		return `"state_schema": {"properties": {"made": {"type": "array", "reducer": "append"}}}, "steps": [
			{"id": "block", "timeout": "5s", "steps": [` + inner + `, {"id": "last", "value": "in time"}], "next": {"ok": "$end", "timeout": "late"}},
			{"id": "late", "value": ["${errors.block.code}", "${has(steps.a)}", "${state.made}"]}]`
	}
	stepsCases(t, []stepsCase{
		{name: "$end leaves only the block", output: `[1, 1]`, trace: "block.a block after",
			flow: `"steps": [{"id": "block", "steps": [{"id": "a", "value": 1, "next": "$end"}, {"id": "b", "value": 2}]},
				{"id": "after", "value": ["${steps.block}", "${steps.a}"]}]`},
		{name: "a block catches, and shows what was done", output: `["no", 1, false]`, trace: "block.a block.b=error block=error undo",
			flow: `"steps": [{"id": "block", "next": {"ok": "$end", "error": "undo"},
					"steps": [{"id": "a", "value": 1}, {"id": "b", "use": "t.act", "input": {"fail": "no"}}, {"id": "c", "value": 1}]},
				{"id": "undo", "value": ["${errors.block.message}", "${steps.?a}", "${has(steps.c)}"]}]`},
		{name: "in time", flow: timed(`{"id": "a", "sleep": "4s"}`), output: `"in time"`, trace: "block.a@0..4 block.last@4..4 block@0..4"},
		{name: "a timeout closes a sleep", flow: timed(`{"id": "a", "sleep": "1h"}`),
			output: `["timeout", false, []]`, trace: "block.a=error@0..5 block=timeout@0..5 late@5..5"},
		{name: "a timeout drops an idempotent call", flow: timed(`{"id": "a", "use": "t.peek", "input": {"s": 9}}`),
			output: `["timeout", false, []]`, trace: "block.a=error@0..5 block=timeout@0..5 late@5..5"},
		{name: "a timeout lets an effect finish, and shows it", flow: timed(`{"id": "a", "use": "t.act", "input": {"s": 9, "value": "vm"}, "set": {"made": "${steps.a.value}"}}`),
			output: `["timeout", true, ["vm"]]`, trace: "block.a@0..9 block=timeout@0..9 late@9..9"},
		{name: "a timeout ends a retry's wait", flow: timed(`{"id": "a", "use": "t.act", "input": {"fail": "no"}, "retry": {"attempts": 9, "backoff": "3s", "max_backoff": "3s"}}`),
			output: `["timeout", false, []]`, trace: "block.a=error block.a=error@3..3 block=timeout@0..5 late@5..5"},
		{name: "an unrouted timeout fails", failure: "timeout at outer.inner: the block inner did not end within its timeout",
			flow: `"steps": [{"id": "outer", "timeout": "9s", "steps": [{"id": "inner", "timeout": "1s", "steps": [{"id": "a", "sleep": "1h"}]}]}]`},
		{name: "an inner route doesn't catch an outer timeout", failure: "timeout at outer", trace: "outer.inner.a=error@0..1 outer.inner=error@0..1 outer=timeout@0..1",
			flow: `"steps": [{"id": "outer", "timeout": "1s", "steps": [
				{"id": "inner", "steps": [{"id": "a", "sleep": "1h"}], "next": {"error": "caught"}}, {"id": "caught", "value": 1}]}]`},
	})
}

func TestForeach(t *testing.T) {
	each := func(options string) string {
		return `"state_schema": {"properties": {"log": {"type": "array", "reducer": "append"}}}, "steps": [
			{"id": "e", "foreach": "${input.items}", "next": {"ok": "done", "error": "failed"}, ` + options + `
				"steps": [{"id": "a", "use": "t.act", "input": "${item}", "set": {"log": "${index}"}}], "output": "${state.log}"},
			{"id": "done", "value": ["${steps.e}", "${state.log}"], "next": "$end"},
			{"id": "failed", "value": ["${errors.e.message}", "${state.log}"]}]`
	}
	const mixed = `{"items": [{"s": 2}, {"s": 1, "fail": "no"}, {"s": 3}]}`
	stepsCases(t, []stepsCase{
		{name: "no items", flow: each(""), input: `{"items": []}`, output: `[[], []]`, trace: "e done"},
		{name: "no list", flow: each(""), input: `{"items": {"a": 1}}`, output: `["\"foreach\" must give a list, not {\"a\":1}", []]`},
		{name: "one at a time sees earlier writes", flow: each(""), input: `{"items": [{"s": 2}, {"s": 1}]}`,
			output: `[[[0], [0, 1]], [0, 1]]`, trace: "e[0].a@0..2 e[1].a@2..3 e@0..3 done@3..3"},
		{name: "two at a time, joined in item order", flow: each(`"concurrency": 2,`), input: `{"items": [{"s": 7}, {"s": 1}, {"s": 2}, {"s": 3}]}`,
			output: `[[[0], [1], [2], [3]], [0, 1, 2, 3]]`, trace: "e[1].a@0..1 e[2].a@1..3 e[3].a@3..6 e[0].a@0..7 e@0..7 done@7..7"},
		{name: "a failure keeps earlier items' writes", flow: each(""), input: mixed,
			output: `["no", [0]]`, trace: "e[0].a@0..2 e[1].a=error@2..3 e=error@0..3 failed@3..3"},
		{name: "a concurrent failure starts nothing, lets calls finish and drops writes", flow: each(`"concurrency": 2,`), input: mixed,
			output: `["no", []]`, trace: "e[1].a=error@0..1 e[0].a@0..2 e=error@0..2 failed@2..2"},
		{name: "the first failure in order counts", flow: each(`"concurrency": 3,`),
			input: `{"items": [{"s": 3}, {"s": 2, "fail": "slow"}, {"s": 1, "fail": "quick"}]}`, output: `["slow", []]`},
		{name: "on_error continue", flow: each(`"concurrency": 2, "on_error": "continue",`), input: mixed,
			output: `[[{"ok": true, "output": [0]}, {"ok": false, "error": {"code": "call_failed", "message": "no"}}, {"ok": true, "output": [2]}], [0, 2]]`},
		{name: "nested, with names", output: `[["a0", "a1"], ["b0", "b1"]]`,
			flow: `"steps": [{"id": "rows", "foreach": ["a", "b"], "as": "row", "concurrency": 2, "steps": [
				{"id": "name", "value": "${row}"}, {"id": "cells", "foreach": [7, 8], "steps": [{"id": "cell", "value": "${steps.name}${index}"}]}]}]`},
		{name: "an item sees nothing of the one before", output: `[true, false]`,
			flow: `"steps": [{"id": "e", "foreach": [0, 1], "steps": [{"id": "a", "if": "${item == 0}", "value": 1}], "output": "${has(steps.a)}"}]`},
	})
}

func TestParallel(t *testing.T) {
	const both = `"state_schema": {"properties": {"log": {"type": "array", "reducer": "append", "default": ["-"]}}}, "steps": [
		{"id": "p", "next": {"ok": "done", "error": "failed"}, "parallel": {
			"z": {"steps": [{"id": "quick", "use": "t.act", "input": "${input.z}", "set": {"log": "z"}}], "output": "${state.log}"},
			"a": {"steps": [{"id": "slow", "use": "t.act", "input": {"s": 2, "value": "booked"}, "set": {"log": "a"}}, {"id": "more", "value": "${state.log}"}]}}},
		{"id": "done", "value": ["${steps.p}", "${state.log}", "${steps.slow.value}"], "next": "$end"},
		{"id": "failed", "value": ["${errors.p.message}", "${state.log}", "${steps.?slow.value}"]}]`
	stepsCases(t, []stepsCase{
		{name: "joined in name order", flow: both, input: `{"z": {"s": 1}}`, trace: "p.z.quick@0..1 p.a.slow@0..2 p.a.more@2..2 p@0..2 done@2..2",
			output: `[{"a": ["-", "a"], "z": ["-", "z"]}, ["-", "a", "z"], "booked"]`},
		{name: "a failure shows what the others did", flow: both, input: `{"z": {"s": 1, "fail": "no"}}`,
			output: `["no", ["-"], "booked"]`, trace: "p.z.quick=error@0..1 p.a.slow@0..2 p=error@0..2 failed@2..2"},
		{name: "a failure closes interrupts and sleeps, and withdraws a retry", failure: "call_failed at p.d.boom: no",
			trace: "p.c.again=error p.d.boom=error@0..1 p.a.ask=error@0..1 p.b.nap=error@0..1 p=error@0..1",
			flow: `"steps": [{"id": "p", "parallel": {
				"a": {"steps": [{"id": "ask", "interrupt": {"message": "?"}}]},
				"b": {"steps": [{"id": "nap", "sleep": "1h"}]},
				"c": {"steps": [{"id": "again", "use": "t.act", "input": {"fail": "busy"}, "retry": {"backoff": "1h"}}]},
				"d": {"steps": [{"id": "boom", "use": "t.act", "input": {"s": 1, "fail": "no"}}]}}}]`},
		{name: "a call that has not left stays home", failure: "failed at p.b.stop: no", trace: "p.b.stop=error p=error",
			flow: `"steps": [{"id": "p", "parallel": {"a": {"steps": [{"id": "send", "use": "t.act"}]}, "b": {"steps": [{"id": "stop", "fail": "no"}]}}}]`},
	})
}

func TestRecipes(t *testing.T) {
	const table = `"steps": [{"id": "a", "use": "wf.recipes.markdown_table", "input": "${input}"}], "output": "${steps.a.markdown}"`
	stepsCases(t, []stepsCase{
		{name: "every key, sorted", flow: table, input: `{"rows": [{"b": 9007199254740993, "a": true}, {"c": {"x": 1.5}, "a": null}]}`,
			output: `"| a | b | c |\n| --- | --- | --- |\n| true | 9007199254740993 |  |\n|  |  | {\"x\":1.5} |\n"`},
		{name: "cells stay text", flow: table, input: `{"columns": ["a|b"], "rows": [{"a|b": "*x* _y_ ~z~ <i> [l](u) &lt; \\\r\n$1"}]}`,
			output: `"| a\\|b |\n| --- |\n| \\*x\\* \\_y\\_ \\~z\\~ \\<i> \\[l](u) \\&lt; \\\\<br>$1 |\n"`},
		{name: "no rows", flow: table, input: `{"rows": []}`, output: `""`},
		{name: "a bad input", flow: table, input: `{"rows": [1]}`, failure: "invalid_input at a: the input of markdown_table is not valid: rows[0]"},
	})
}
