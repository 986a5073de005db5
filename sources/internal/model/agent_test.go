package model_test

import (
	"testing"

	"github.com/wf/wf/internal/modeltest"
)

// The tests of the agent step, in core, have a model of their own. This one joins the step to the real source.
func TestAnAgentSendsItsFilesAndReasoningInEachTurn(t *testing.T) {
	forBothAPIs(t, func(t *testing.T, api string) {
		call := modeltest.Calling("find_order", `{"id": 7}`)
		call.Thinking = "The order will tell."
		f := open(t, api, "", call, reply{Text: `{"team": "sales"}`}, reply{Text: `{"team": "billing", "note": null}`})
		f.do("publish", `{"workflow": {"name": "find", "steps": [], "output": "Order ${input.id} was paid twice."}}`)
		f.do("publish", `{"input": {}, "wait_seconds": 60, "workflow": {"name": "w", "output": "${steps.a.value}", "steps": [
			{"id": "mail", "use": "wf.file.write", "input": {"name": "mail.txt", "text": "About order 7"}},
			{"id": "a", "agent": {"model": "ai", "prompt": "Which team?", "files": ["${steps.mail}"], "schema": %s,
				"tools": [{"workflow": "find", "name": "find order"}]}}]}}`, triageSchema).
			Want(t, "run/output", `{"team":"billing"}`, "run/usage", `{"input_tokens":30,"output_tokens":15}`)
		f.wantRequests(3)
		wantParts(t, f.sent(), "About order 7", "The order will tell.", "Order 7 was paid twice.", "the answer breaks its schema")
	})
}
