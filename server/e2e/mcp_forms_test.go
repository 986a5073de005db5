package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// refundFlow asks twice. Its first question has every kind of field that a form can have.
const refundFlow = `{"name": "refund", "steps": [
	{"id": "ask", "next": {"rejected": "$end"}, "interrupt": {"message": "Refund order 7?", "request": {"customer": "Ann", "paid": 40},
		"defaults": {"amount": 40}, "outcomes": {"rejected": {}, "approved": {"type": "object", "required": ["amount", "code"], "properties": {
			"amount": {"type": "number", "minimum": 1}, "code": {"type": "string", "pattern": "^R[0-9]+$"}, "urgent": {"type": "boolean"},
			"on": {"type": "string", "format": "date"}, "via": {"oneOf": [{"const": "card", "title": "The card"}, {"const": "bank"}]},
			"tell": {"type": "array", "items": {"enum": ["ann", "bob"]}}}}}}},
	{"id": "confirm", "interrupt": {"message": "Is the money out?"}}],
	"output": "${has(steps.confirm) ? steps.ask : null}"}`

const formCalls = `{
	"answered": {"name": "publish", "arguments": {"input": {}, "tool": true, "workflow": ` + refundFlow + `}, "answers": [
		{"action": "accept", "content": {"outcome": "approved", "amount": 25.5, "code": "wrong"}},
		{"action": "accept", "content": {"outcome": "approved", "amount": 25.5, "code": "R1", "via": "card", "tell": ["bob"]}},
		{"action": "accept", "content": {}}]},
	"rejected": {"name": "flow_refund_default", "arguments": {}, "answers": [{"action": "accept", "content": {"outcome": "rejected", "amount": 40}}]},
	"declined": {"name": "run_start", "arguments": {"deployment": "refund.default"}, "answers": [{"action": "decline"}]},
	"cancelled": {"name": "run_start", "arguments": {"deployment": "refund.default"}, "answers": [{"action": "cancel"}]},
	"nested": {"name": "publish", "arguments": {"input": {}, "workflow": {"name": "nested", "steps": [{"id": "ask", "interrupt": {"message": "Where?",
		"resume_schema": {"type": "object", "properties": {"to": {"type": "object", "properties": {"city": {"type": "string"}}}}}}}]}}},
	"for admins": {"name": "publish", "arguments": {"input": {}, "workflow": {"name": "drop", "steps": [{"id": "ask", "interrupt": {"message": "Drop it?", "role": "admin"}}]}}},
	"runs": {"name": "run_list", "arguments": {}}}`

func TestTheOfficialClientShowsQuestionsAsForms(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile(filepath.Join("testdata", "elicit.mts"))
	if err != nil {
		t.Fatal(err)
	}
	for _, transport := range []string{"http", "stdio"} {
		for _, era := range []string{"legacy", "modern"} {
			t.Run(transport+"/"+era, func(t *testing.T) {
				t.Parallel()
				p := harness.New(t, `{"version": 1}`)
				p.Write("elicit.mts", string(script))
				if err := os.Symlink(filepath.Dir(harness.NPMFile(t, "@modelcontextprotocol")), filepath.Join(p.Dir, "node_modules")); err != nil {
					t.Fatal(err)
				}
				server := harness.Binary(t, "wf")
				if transport == "http" {
					p.Serve()
					server = p.URL("/mcp")
				}
				seen := harness.Start(t, p.Command(npmProgram(t, "node"), "elicit.mts", server, era, formCalls)).Wait().Reply(t, 0)

				seen.At("answered").Want(t, "count", "3", "reply/deployment", "refund.default", "reply/run/status", "completed",
					"reply/run/output", `{"amount":25.5,"code":"R1","tell":["bob"],"via":"card"}`,
					"reply/asked_user/0", "The user answered ask with approved.",
					"forms/0/message", "refund.default asks: Refund order 7?\n\ncustomer: Ann\npaid: 40",
					"forms/0/requestedSchema/required", `["outcome"]`,
					"forms/0/requestedSchema/properties/amount/default", "40",
					"forms/1/requestedSchema/properties/amount/default", "25.5")
				wantText(t, seen.At("answered/forms/1/message").String(), "Your answer was not taken", "code")
				seen.At("rejected").Want(t, "count", "1", "reply/status", "completed", "reply/rejections", "1")
				for _, closed := range []string{"declined", "cancelled"} {
					seen.At(closed).Want(t, "count", "1", "reply/status", "interrupted", "reply/interrupts/0/step", "ask")
					wantText(t, seen.At(closed+"/reply/asked_user/0").String(), "still open")
				}
				for _, withoutForm := range []string{"nested", "for admins"} {
					seen.At(withoutForm).Want(t, "count", "0", "reply/run/status", "interrupted", "reply/next_actions/0/operation", "run_resume")
				}
				if runs := seen.At("runs/reply/items").List(); len(runs) != 6 {
					t.Errorf("six calls have started %d runs", len(runs))
				}
			})
		}
	}
}
