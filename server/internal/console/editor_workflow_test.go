package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestTheWorkflowAsAWholeHasAForm(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"name": "d", "steps": [{"id": "a", "value": 1}]}}`)
	p := s.browse()
	p.open("/drafts/d/edit", ".triggers|Once the workflow is published")
	p.inspect("editor-workflow-empty")
	p.enter("label|Description", "Counts")
	p.enter(named("Add field: Inputs"), "\rteam\t\t ")
	p.enter("label|Title of a run", "For ${input.taem}")
	p.see(saved, ".entry .found|taem")
	p.click(".entry button|Fix")
	p.enter(named("Add field: Vars"), "\rlimit\tW")
	p.enter(named("Add field: State"), "\rcount\tW\t\t\t\r")
	p.enter("label|Reducer", "add")
	p.enter("label|Keep from run to run", "Y")
	p.enter("label|Output", "${state.count}")
	p.enter(".workflow-form summary|more settings", "\r")
	p.enter(named("Add: Concurrency"), "\r${input.team}")
	p.enter("label|When full", "s")
	p.stores("", `{"name": "d", "steps": [{"id": "a", "value": 1}], "description": "Counts",
		"input_schema": {"type": "object", "properties": {"team": {"type": "string"}}, "required": ["team"]}, "title": "For ${input.team}",
		"vars_schema": {"type": "object", "properties": {"limit": {"type": "integer"}}},
		"state_schema": {"type": "object", "properties": {"count": {"type": "integer", "reducer": "add", "persist": true}}},
		"output": "${state.count}", "concurrency": {"key": "${input.team}", "when_full": "skip"}}`)
	p.inspect("editor-workflow")
}

// wantHook compares the verify, secret_env, methods, reply and event of the trigger "hook".
func (p *tab) wantHook(want string) {
	p.t.Helper()
	got := eval[string](p, `import("/ui/static/lib/api.js").then(({call}) => call("trigger.inspect", {id: "hook"}))
		.then(({verify, secret_env, methods, reply, event}) => JSON.stringify([verify, secret_env, methods, reply, event]))`)
	if got != want {
		p.t.Errorf("the webhook has %s, want %s", got, want)
	}
}

func TestTriggersAreMadeAndChangedInForms(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens())
	const workflow = `{"name": "d", "steps": [{"id": "a", "value": "${input.team}"}],
		"input_schema": {"type": "object", "required": ["team"], "properties": {"team": {"type": "string"}, "days": {"type": "integer", "default": 3}}}}`
	s.publish(workflow)
	s.do("draft.create", `{"id": "e", "workflow": %s}`, workflow)
	p := s.browse()
	p.open("/drafts/e/edit")
	p.signIn(tokenOf("admin"))

	p.click("button|Add a schedule")
	p.enter("dialog label|Repeat", "Every Tu")
	p.enter("dialog label|Time zone", "Mars")
	p.see(".next-times|no timezone")
	p.enter("dialog label|Time zone", "Asia/Tokyo")
	p.until(`all(".next-times li|Tuesday").length == 3`)
	p.click("dialog button|Save")
	p.see("dialog .mistake|This is needed")
	p.enter("dialog label|Team", "ops")
	p.inspect("trigger-schedule")
	p.click("dialog button|Save")
	p.see(".trigger-list|Every Tuesday at 09:00 (Asia/Tokyo)")

	p.click("button|Add a webhook")
	p.enter("dialog label|Name", "d-schedule\r")
	p.see("dialog|There is a trigger named d-schedule already")
	p.enter("dialog label|Name", "hook")
	p.enter(named("Add to Inputs from the request"), "\r${request.body.group}")
	p.enter("dialog label|Seconds to wait", "60")
	p.inspect("trigger-webhook")
	p.click("dialog button|Save")
	p.see("dialog|shown only this once")
	p.inspect("trigger-secret")
	shown := eval[[]string](p, `all(".copyable code").map((e) => e.textContent)`)
	address, secret := shown[0], shown[1]
	deliver := func(method string) int {
		request := must(http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(`{"group": "ops"}`)))
		request.Header.Set("Authorization", "Bearer "+secret)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		return response.StatusCode
	}
	if status := deliver(http.MethodPost); status != http.StatusOK {
		t.Errorf("a delivery with the secret got %d", status)
	}
	p.click("dialog button|Done")

	// A save keeps the secret, which it doesn't show again, and the settings that have no field.
	s.do("trigger.save", `{"id": "hook", "deployment": "d.default", "webhook": true, "methods": ["PUT"], "wait_seconds": 60, "map": "${{'team': request.body.group}}"}`)
	p.open("/deployments/d.default")
	p.click(named("Change hook"))
	p.enter("dialog label|Seconds to wait", kb.Backspace+"\r")
	p.see("dialog|is saved")
	p.lacks("body|" + secret)
	if status := deliver(http.MethodPut); status != http.StatusAccepted {
		t.Errorf("after the change, a delivery got %d", status)
	}
	p.click("dialog button|Done")

	// The sender's own proof, the methods, the reply and the variable with the secret have fields.
	p.click(named("Change hook") + ":not([aria-busy])")
	p.enter("dialog label|Sender", kb.End)
	p.enter("dialog label|Header with the proof", "X-Proof")
	p.enter("dialog label|Variable with the secret", "HOOK_SECRET")
	p.enter("dialog label|Seconds to wait", kb.Backspace)
	p.enter(named("Add to Methods"), "\rG")
	p.enter(named("Add to Reply"), "\rN\t201")
	p.inspect("trigger-webhook-whole")
	p.click("dialog button|Save")
	p.click("dialog button|Done")
	p.wantHook(`[{"header":"X-Proof"},"HOOK_SECRET",["PUT","GET"],{"status":201},null]`)

	p.click(named("Change hook") + ":not([aria-busy])")
	p.enter("dialog label|The sender's secret", "a secret of the sender")
	p.enter(named("Remove from Reply"), "\r")
	p.enter(named("Add to Event"), "\rpaid")
	p.click("dialog button|Save")
	p.click("dialog button|Done")
	p.wantHook(`[{"header":"X-Proof"},null,["PUT","GET"],null,{"name":"paid"}]`)

	p.click("button|Add a form")
	p.enter("dialog label|Team", "ops")
	p.click("dialog button|Save")
	p.see(".copyable|/form/d-form/")
	p.click("dialog button|Done")
	p.click(named("Delete hook"))
	p.click("dialog button|Delete")
	p.until(`all(".trigger-list .lines > li").length == 2`)
	p.inspect("trigger-list")
}
