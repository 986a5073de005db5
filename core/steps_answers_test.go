package core_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const amountSchema = `{'type': 'object', 'required': ['amount'], 'properties': {'amount': {'type': 'number'}, 'note': {'type': 'string'}}}`

func TestAnOutcomeOfAListNeedsAPayloadOnlyIfItsPathReadsIt(t *testing.T) {
	// ASK is an interrupt that lacks its "next" and its closing brace, and PAY reads its payload.
	expand := strings.NewReplacer(
		"ASK", `{'id': 'ask', 'interrupt': {'outcomes': ['yes', 'no', 'later'], 'resume_schema': `+amountSchema+`}`,
		"ENDS", `'next': {'no': '$end', 'later': '$end'}}`,
		"PAY", `{'id': 'pay', 'value': '${steps.ask.amount}'}`).Replace
	const both = `["no", "later"]`
	cases := []struct{ name, rest, optional string }{
		{"both end the run", `'steps': [ASK, ENDS, PAY]`, both},
		{"the first needs it though nothing reads it", `'steps': [ASK, ENDS]`, both},
		{"one leads to the reader", `'steps': [ASK, 'next': {'yes': 'pay', 'no': '$end', 'later': 'pay'}}, PAY]`, `["no"]`},
		{"the output reads it", `'steps': [ASK, ENDS, PAY], 'output': '${steps.ask.?note}'`, ``},
		{"the output only asks whether it is there", `'steps': [ASK, ENDS, PAY], 'output': '${has(steps.ask)}'`, both},
		{"the output reads all steps", `'steps': [ASK, ENDS, PAY], 'output': '${steps}'`, ``},
		{"it must fit output_schema", `'steps': [ASK, ENDS], 'output_schema': ` + amountSchema, ``},
		{"its own set reads it", `'state_schema': {'properties': {'n': {}}}, 'steps': [ASK, 'set': {'n': '${steps.ask.amount}'}, ENDS]`, ``},
		{"a loop reads it", `'steps': [{'id': 'draft', 'value': '${steps.?ask.note}'}, ASK, 'next': {'no': '$end', 'later': 'draft'}}, PAY]`, `["no"]`},
		{"it may be skipped", `'steps': [ASK, 'if': '${true}', ENDS, {'id': 'pay', 'value': '${steps.?ask.amount}'}]`, both},
		{"nothing reads its group", `'steps': [{'id': 'all', 'steps': [ASK, ENDS]}]`, both},
		{"its group is read", `'steps': [{'id': 'all', 'steps': [ASK, ENDS]}, {'id': 'pay', 'value': '${steps.all.amount}'}]`, ``},
		{"it is read after a join", `'steps': [{'id': 'all', 'parallel': {'a': {'steps': [ASK, ENDS], 'output': 1}, 'b': {'steps': []}}}, PAY]`, ``},
		{"a calling workflow gets it", `'steps': [{'id': 'sub', 'workflow': 'child'}]`, ``},
	}
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		h.publish(checkJSON(expand(`{'name': 'child', 'steps': [ASK, ENDS]}`)))
		for _, c := range cases {
			t.Log(c.name)
			run := h.run(checkJSON(expand(`{'name': 'w', `+c.rest+`}`)), `{}`).is("/interrupts/0/payload_optional", cmp.Or(c.optional, "null"))
			id := run.text("/id")
			h.refused("run.resume", object{"id": id, "outcome": "yes"}, diag.InvalidParams, "amount")
			h.refused("run.resume", object{"id": id, "outcome": "no", "payload": object{"note": "why"}}, diag.InvalidParams, "amount")
			if c.optional == "" {
				h.refused("run.resume", object{"id": id, "outcome": "no"}, diag.InvalidParams, "amount")
			} else {
				h.do("run.resume", object{"id": id, "outcome": "no"}).is("/status", `"completed"`)
			}
		}
	})
}

func TestARerunCopiesARefusalUnlessItsPayloadIsNowRead(t *testing.T) {
	flow := func(message string) string {
		return checkJSON(`{'name': 'w', 'steps': [
			{'id': 'ask', 'interrupt': {'outcomes': ['yes', 'no'], 'resume_schema': ` + amountSchema + `}, 'next': {'yes': '$end', 'no': 'stop'}},
			{'id': 'stop', 'fail': '` + message + `'}]}`)
	}
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		id := h.run(flow("refused"), `{}`).text("/id")
		h.do("run.resume", object{"id": id, "outcome": "no"}).is("/status", `"failed"`)
		again := h.do("run.rerun", object{"id": id}).is("/status", `"failed"`)
		h.publish(flow("${steps.ask.amount}"))
		h.do("run.rerun", object{"id": again.text("/id"), "latest": true}).is("/status", `"interrupted"`)
	})
}

var refundFlow = checkJSON(`{'name': 'w', 'steps': [
	{'id': 'ask', 'next': {'declined': 'tell', 'dropped': '$end'}, 'interrupt': {'defaults': {'amount': '${input.paid}', 'note': '${input.?note}'},
		'outcomes': {'refund': ` + amountSchema + `, 'dropped': {},
			'declined': {'type': 'object', 'required': ['why'], 'properties': {'why': {'type': 'string'}, 'polite': {'default': true}}}}}},
	{'id': 'pay', 'value': '${steps.ask.amount * 100}', 'next': '$end'},
	{'id': 'tell', 'value': ['${steps.ask.why}', '${steps.ask.polite}']}]}`)

func TestEachOutcomeHasItsOwnPayloadAndDefaultsStandForNone(t *testing.T) {
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, _ *goSource) {
		ask := func(input string) string { return h.run(refundFlow, input).text("/id") }
		run := h.run(refundFlow, `{"paid": 20}`).is("/interrupts/0/outcomes", `["refund", "declined", "dropped"]`).
			is("/interrupts/0/defaults", `{"amount": 20}`).is("/interrupts/0/outcome_schemas/declined/required", `["why"]`).
			is("/next_actions/0/params/payload", `"<for declined {why: string, polite?: any = true}>"`)
		id := run.text("/id")
		h.restart()
		h.refused("run.resume", object{"id": id, "outcome": "declined"}, diag.InvalidParams, "outcome declined", "why")
		h.refused("run.resume", object{"id": id, "outcome": "refund", "payload": object{"why": "x"}}, diag.InvalidParams, "amount")
		h.refused("run.resume", object{"id": id, "outcome": "refund", "payload": object{"amount": 1, "Note": "x"}}, diag.InvalidParams, `"note"`)
		h.do("run.resume", object{"id": id, "outcome": "declined", "payload": object{"why": "late"}}).is("/output", `["late", true]`)
		h.do("run.trace", object{"id": id}).is("/items/0/input/defaults", `{"amount": 20}`)

		h.do("run.resume", object{"id": ask(`{"paid": 20}`), "outcome": "refund"}).is("/output", `2000`)
		h.do("run.resume", object{"id": ask(`{"paid": 20}`), "outcome": "refund", "payload": object{"amount": 5}}).is("/output", `500`)
		h.do("run.resume", object{"id": ask(`{"paid": 20}`), "outcome": "dropped"}).is("/output", `{}`)
		h.refused("run.resume", object{"id": ask(`{"paid": "all"}`), "outcome": "refund"}, diag.InvalidParams, "amount: expected number")

		h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(refundFlow)})
		test := func(mock object) object {
			return object{"id": "d", "input": object{"paid": 3}, "mocks": object{"ask": mock}}
		}
		h.do("draft.test", test(object{"outcome": "refund"})).is("/output", `300`)
		h.do("draft.test", test(object{"outcome": "declined", "output": object{"why": "no"}})).is("/output", `["no", true]`)
		h.refused("draft.test", test(object{"outcome": "declined", "output": object{"amount": 1}}), diag.InvalidParams, "why")
	})
}
