package console_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"
)

// inspect checks that the page has had no error, and that nothing is cut off: no card's content, and no step's text.
func (f *firefox) inspect(name string) {
	f.t.Helper()
	faults := f.eval(`[
		...errors,
		...all("html, .card").filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText),
		...all(".step text").filter((e) => e.getBoundingClientRect().right > e.closest(".step").querySelector("rect").getBoundingClientRect().right).map((e) => e.textContent),
	].join("; ")`)
	if faults != "" {
		f.t.Errorf("%s has: %s", name, faults)
	}
	if *shots != "" {
		picture := must(base64.StdEncoding.DecodeString(f.command("TakeScreenshot", object{"full": true}).(string)))
		must(0, os.WriteFile(filepath.Join(*shots, name+"-firefox.png"), picture, 0o600))
	}
}

func TestATourInFirefox(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens())
	s.publish(`{"name": "refund", "output": {"order": "${input.order}", "note": "${steps.ask.?note}"},
		"input_schema": {"required": ["order"], "properties": {
			"order": {"type": "integer"}, "reason": {"enum": ["damaged", "late"]}, "urgent": {"type": "boolean", "default": false}}},
		"steps": [
			{"id": "find", "use": "helpdesk.list_tickets", "input": {"team": "billing"}},
			{"id": "ask", "next": {"rejected": "$end"}, "interrupt": {"message": "Refund it?", "request": {"order": "${input.order}"},
				"outcomes": ["approved", "rejected"], "resume_schema": {"properties": {"note": {"type": "string"}}}}},
			{"id": "pay", "use": "helpdesk.close_ticket", "input": {"id": "${input.order}"}}]}`)
	const order = "9223372036854775807"
	const enterKey = "\uE007"
	const endKey = "\uE010"
	f := startFirefox(t)
	f.open(s.url + "/deployments/refund.default")
	f.enter("label|Access token", tokenOf("admin")+enterKey)

	f.click("button|Start run")
	f.see(".who|the-admin", ".mistake|This is needed")
	f.enter("label|Order", order)
	f.enter("label|Reason", "l")
	f.inspect("start")
	f.enter("label|Order", enterKey)

	f.see(".approval dd|"+order, step("ask", "interrupted"), taken("find", "ask"), ".input dd|late")
	f.enter("label|Note", "Fine by me.")
	f.click(".step[data-step=find]")
	f.see(".panel td|Invoice shows the old address")
	f.inspect("approval")
	f.click("button|Approve")
	f.see(".heading .badge|Completed", taken("pay", "$end"), ".whole dd|"+order)
	s.wantOutput(s.do("run.list", `{}`).Items[0].ID, `{"note":"Fine by me.","order":`+order+`}`)

	f.click("button|Run again")
	f.click("dialog button|Run again")
	f.see("a|repeats an earlier run")
	f.inspect("rerun")

	s.do("draft.create", `{"id": "d", "workflow": {"name": "d", "steps": [{"id": "sum", "value": "${1 + 2}"}]}}`)
	f.open(s.url + "/drafts/d/edit")
	f.click(node("sum"))
	f.enter(".side label|Value", endKey+" +")
	f.see(step("sum", "problem"), ".entry .found li", ".checked|1 problem")
	f.inspect("editor")
	f.enter(".side label|Value", endKey+" 3")
	f.see(".checked|No problems", saved)
	s.wantDraft("d", `{"name": "d", "steps": [{"id": "sum", "value": "${1 + 2 + 3}"}]}`)
}
