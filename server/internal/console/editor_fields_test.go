package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// replaceText types into the control of a step's form that holds a text.
func (p *tab) replaceText(text, keys string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`all(".step-form :is(input, textarea)").some((e) => e.value === %s && (e.focus(), e.select(), true))`, quote(text)))
	p.press(keys)
}

func TestReferencesFollowAnOutcomeAndABranchAsTheyAreRenamed(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"name": "d", "output": "${steps.?both.first}", "steps": [
		{"id": "ask", "interrupt": {"message": "Go?", "outcomes": ["yes", "no", "later"]}, "next": {"no": "$end", "later": "ask", "error": "both"}},
		{"id": "form", "interrupt": {"message": "Sure?", "outcomes": {"yes": {}, "no": {}}}, "next": {"no": "$end"}},
		{"id": "both", "parallel": {"first": {"steps": [], "output": 1}, "second": {"steps": [], "output": 2}}, "next": {"error": "both"}}]}}`)
	p := s.browse()
	p.openPanel("ask")
	p.inspect("editor-loops")
	p.until(`all(".edge[data-from=ask][data-to=ask]").some((edge) => {
		const step = all(".step[data-step=ask] > rect")[0].getBoundingClientRect();
		const line = edge.querySelector(".line").getBoundingClientRect();
		return Math.abs(line.left - step.right) < 2 && line.top > step.top && line.bottom < step.bottom;
	})`)

	// On its way, the name is empty, another outcome's, and that of a failure.
	p.replaceText("later", kb.Backspace+"no"+kb.Backspace+kb.Backspace+"errors")
	p.stores("/steps/0/next", `{"no": "$end", "errors": "ask", "error": "both"}`)
	p.click("button|Undo")
	p.stores("/steps/0/next", `{"no": "$end", "later": "ask", "error": "both"}`)

	// The first outcome needs no route only while it is the first.
	p.click(named("Move this up"))
	p.stores("/steps/0/next", `{"no": "$end", "later": "ask", "error": "both", "yes": "form"}`)
	p.click(named("Remove this outcome"))
	p.stores("/steps/0/next", `{"later": "ask", "error": "both", "yes": "form"}`)
	p.click("button|Undo")
	p.stores("/steps/0/interrupt/outcomes", `["no", "yes", "later"]`)
	p.stores("/steps/0/next/no", `"$end"`)

	p.openPanel("form")
	p.see(".side h2|form")
	p.replaceText("no", "never")
	p.stores("/steps/1/next", `{"never": "$end"}`)

	p.openPanel("both")
	p.replaceText("first", "second-try")
	p.stores("/output", `"${steps.?both['second-try']}"`)
	p.click("button|Undo")
	p.stores("/output", `"${steps.?both.first}"`)
	p.stores("/steps/2/parallel/first/output", "1")
}

func TestAnOutdatedFixSaysSoAndAMissingFieldIsMarked(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"name": "d", "steps": [
		{"id": "first", "value": 1}, {"id": "list", "use": "helpdesk.list_tickets", "input": {"idle_days": "${steps.frist}"}}]}}`)
	p := s.browse()
	p.openPanel("list", ".entry .found|frist")
	p.until(`all("label|Team")[0]?.ariaInvalid === "true"`)

	eval[bool](p, `(window.connected = fetch, window.held = Promise.withResolvers(),
		window.fetch = (...request) => held.promise.then(() => connected(...request)), true)`)
	p.enter("label|Idle days", "2")
	eval[bool](p, `(all(".found li|frist")[0].querySelector("button").click(), held.resolve(), true)`)
	p.see(".notice|The fix was not applied", saved)
	p.stores("/steps/1/input/idle_days", `"${2}"`)
	p.enter("label|Team", "ops")
	p.lacks(".notice|The fix was not applied")
}

func TestAResultInALoopStandsBesideTheInputThatItWasGivenFor(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"name": "d", "steps": [{"id": "each", "foreach": ["billing", "sales"],
		"steps": [{"id": "find", "use": "helpdesk.list_tickets", "input": {"team": "${item}"}}]}]}}`)
	p := s.browse()
	p.openPanel("find")
	p.click(".toolbar button|Test")
	p.click(".outcome button|Call it for real")
	p.click("dialog button|Call it for real")
	p.see(".sample|from a real call", ".sample|item 1 of each", ".sample|billing")
	p.lacks(".sample|sales")
	p.click(".sample button|Call it for real")
	p.see("dialog .sent|billing")
}
