package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/wf/wf/internal/modeltest"
)

// openPanel selects a step of the draft "d", as a link does.
func (p *tab) openPanel(step string, targets ...string) {
	p.t.Helper()
	p.open("/drafts/d/edit?step="+step, append([]string{".step-form"}, targets...)...)
}

// stores waits until the server's draft "d" has this JSON at a pointer, with its keys in this order.
func (p *tab) stores(pointer, want string) {
	p.t.Helper()
	got := eval[string](p, `(async () => {
		const script = document.querySelector("script").src;
		const { call } = await import(new URL("lib/api.js", script));
		const { at, parse, stringify } = await import(new URL("lib/json.js", script));
		for (const end = performance.now() + %d; ; await new Promise((resolve) => setTimeout(resolve, 30))) {
			const got = stringify(at((await call("draft.inspect", {id: "d", full: true})).workflow, %s));
			if (got === stringify(parse(%s))) return "";
			if (performance.now() > end) return got ?? "nothing";
		}
	})()`, patience.Milliseconds(), quote(pointer), quote(want))
	if got != "" {
		p.t.Fatalf("%s has %s, want %s", pointer, got, want)
	}
}

// offers waits until the focused field's completion has an option that matches a selector and shows a text.
func (p *tab) offers(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.activeElement.shadowRoot?.querySelectorAll(%s) ?? []].some((e) => e.textContent.includes(%s))`,
		quote(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) "+selector), quote(text)))
}

// giveAs chooses from a field's menu. Typing several letters into a menu would depend on their timing.
func (p *tab) giveAs(label, mode string) {
	p.t.Helper()
	menu := named("How to give " + label)
	p.see(menu)
	eval[bool](p, `(([e]) => (e.value = %s, e.dispatchEvent(new Event("change"))))(all(%s))`, quote(mode), quote(menu))
}

func named(label string) string { return fmt.Sprintf("[aria-label=%q]", label) }

func TestAStepsFieldsTakeConstantsAndExpressions(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"name": "d",
		"input_schema": {"type": "object", "required": ["team", "days"], "properties": {"team": {"type": "string"}, "days": {"type": "integer"}}},
		"steps": [{"id": "list", "use": "helpdesk.list_tickets", "colour": "red", "next": "nowhere"}, {"id": "later", "value": 1}]}}`)
	p := s.browse()
	p.openPanel("list", ".entry:has(> .entry-head .needed)|Team", ".step-form > .found|nowhere")
	if got := eval[string](p, `all(".step-form input.name")[0].value`); got != "colour" {
		t.Errorf("the unknown key is shown as %q", got)
	}

	p.enter("label|Team", "Team ${input.te")
	p.offers("[aria-selected]", "teamstring")
	p.press("\r}!")
	p.stores("/steps/0/input", `{"team": "Team ${input.team}!"}`)

	// A colleague shifts the step and changes its neighbour while the cursor is in the middle of the text.
	p.press(kb.ArrowLeft)
	s.do("draft.patch", `{"id": "d", "revision": %d, "patch": [{"op": "add", "path": "/steps/0", "value": {"id": "first", "value": 1}},
		{"op": "add", "path": "/steps/1/input/idle_days", "value": 9007199254740993}]}`, s.do("draft.inspect", `{"id": "d"}`).Revision)
	p.until(`all("label|Idle days")[0].value == "9007199254740993"`)
	p.press("?")
	p.stores("/steps/1/input", `{"team": "Team ${input.team}?!", "idle_days": 9007199254740993}`)

	p.enter(named("How to give Team"), "F")
	p.stores("/steps/1/input/team", `"Team $${input.team}?!"`)
	p.enter("label|Team", "${HOME} $${x}")
	p.stores("/steps/1/input/team", `"$${HOME} $$${x}"`)

	p.enter("label|Idle days", "x")
	p.see(".mistake|whole number")
	p.enter(named("How to give Idle days"), "E")
	p.enter("label|Idle days", kb.Backspace+"st")
	p.offers("li", "steps.first")
	if eval[bool](p, `document.activeElement.shadowRoot.textContent.includes("steps.later")`) {
		t.Error("a later step is offered")
	}
	p.enter("label|Idle days", "input.dais")
	p.see(".entry .entry:has(.formula) > .found|dais")
	p.inspect("panel-diagnostic")
	p.click(".entry .entry:has(.formula) button|Fix")
	p.stores("/steps/1", `{"id": "list", "use": "helpdesk.list_tickets", "colour": "red", "next": "nowhere",
		"input": {"team": "$${HOME} $$${x}", "idle_days": "${input.days}"}}`)

	p.openPanel("list", "label|Team")
	if got := eval[string](p, `all("label|Team")[0].value`); got != "${HOME} $${x}" {
		t.Errorf("after a reload, the constant is shown as %q", got)
	}
	p.click(named("Remove this field"))
	p.enter("label|Team", kb.Backspace)
	p.see(".entry:has(> .entry-head .needed) > .found|team")

	s.do("draft.patch", `{"id": "d", "revision": %d, "patch": [{"op": "add", "path": "/steps/0", "value": {"id": "outer", "steps": []}},
		{"op": "move", "from": "/steps/2", "path": "/steps/0/steps/0"}]}`, s.do("draft.inspect", `{"id": "d"}`).Revision)
	p.see(`.step[data-step="outer.list"]`)
	p.press("ops")
	p.stores("/steps/0/steps/0/input/team", `"ops"`)
}

func TestEveryKindOfStepHasAForm(t *testing.T) {
	t.Parallel()
	crm := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(crm.Close)
	model := modeltest.Start(t, modeltest.InOrder()).Source("ai", modeltest.OpenAI)
	s := serve(t, fmt.Sprintf(`"sources": [%s, {"kind": "http", "id": "crm", "base_url": %q}],`, model, crm.URL))
	s.publish(sample("close_stale"))
	s.do("draft.create", `{"id": "d", "workflow": %s}`, sample("every_kind"))
	p := s.browse()
	p.openPanel("list")
	show := func(step, label string) {
		t.Helper()
		eval[bool](p, `document.querySelector('.step[data-step$=%q]').dispatchEvent(new MouseEvent("click", {bubbles: true}))`, step)
		p.until(fmt.Sprintf(`new URLSearchParams(location.search).get("step") == %q`, step))
		p.see(".step-form .entry-caption|" + label)
	}
	for _, form := range [][2]string{
		{"list", "Idle days"}, {"facts", "Value"}, {"triage", "Fields of the answer"}, {"route", "Jump to"}, {"stop", "Message"},
		{"ask", "Outcomes"}, {"each", "For each of"}, {"rest", "Wait"}, {"both", "Branches"}, {"later", "Until"}, {"group", "Note"},
		{"note", "seen"}, {"help", "Tools"}, {"script", "Code"}, {"sub", "Team"}, {"other", "Team"}, {"send", "Path"}, {"paid", "Event"},
	} {
		show(form[0], form[1])
	}
	p.stores("", sample("every_kind"))

	show("ask", "Outcomes")
	p.enter(named("Add outcome: Outcomes"), "\ryes")
	p.enter(named("Add outcome: Outcomes"), "\rno")
	p.enter(named("Add field: Form"), "\rnote\t\t \t")
	p.enter(named("Add field: Form"), "\rnotes\tL")
	p.enter(".schema-row .schema-row select.type", "C")
	p.enter(".schema-row textarea", "late")
	p.enter(".schema-row input.name", "why")
	p.enter(".schema-row summary", "\r")
	p.enter("label|Description", "In a few words")
	p.stores("/steps/4/interrupt", `{"message": "Close them?", "outcomes": ["yes", "no"], "resume_schema": {"type": "object",
		"properties": {"why": {"type": "string", "description": "In a few words"},
			"notes": {"type": "array", "items": {"type": "string", "enum": ["late"]}}}, "required": ["why"]}}`)
	p.inspect("panel-form")

	show("triage", "Fields of the answer")
	p.enter(named("Add field: Fields of the answer"), "\rrisk")
	p.stores("/steps/2/input/schema/required", `["urgency", "risk"]`)

	show("help", "Tools")
	p.enter(named("How to give Tool"), "W")
	p.enter(named("How to give Needs approval"), "Y")
	p.enter("label|Needs approval", "Y")
	p.stores("/steps/8/agent/tools", `[{"use": "helpdesk.list_tickets", "approve": true}]`)

	show("script", "Code")
	p.enter("label|Code", "const a = 2\rreturn `${a}`")
	p.enter(".step-form summary|more settings", "\r")
	p.giveAs("Undo", "Calls a capability of a source")
	p.enter("label|Capability", "helpdesk.list_tickets")
	p.enter("label|Team", "ops")
	p.stores("/steps/9", fmt.Sprintf(`{"id": "script", "code": ["const a = 2", %s], "input": {"n": 1},
		"undo": {"use": "helpdesk.list_tickets", "input": {"team": "ops"}}}`, quote("return `${a}`")))

	show("facts", "Value")
	p.enter(".step-form input.name", "10")
	p.click(named("Remove this item"))
	p.stores("/steps/1/value", `{"10": "$${HOME}", "1": [true, null], "count": "${size(steps.list.tickets)}"}`)

	show("send", "Path")
	p.enter("label|Path", "/notes")
	p.enter(named("Add field: Query"), "\rlimit\tN\t10")
	p.giveAs("Body", "Fields")
	p.enter(named("Add field: Body"), "\rteam\t\t${input.team}")
	p.stores("/steps/12/input", `{"path": "/notes", "query": {"limit": 10}, "body": {"team": "${input.team}"}}`)
	p.inspect("panel-http")

	show("route", "Cases")
	p.click(named("Move this up"))
	p.stores("/steps/3/switch/0", `{"next": "ask"}`)
}
