package console_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// fitsPhone is inspect for a public page, whose controls must also be easy to touch. It leaves the screen as narrow as a phone's.
func (p *tab) fitsPhone(name string) {
	p.t.Helper()
	p.inspect(name)
	p.do(chromedp.EmulateViewport(360, 740))
	const controls = "button, select, textarea, input:not([type=checkbox]), .check"
	if small := eval[int](p, `[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility() && e.offsetHeight < 44).length`, controls); small > 0 {
		p.t.Errorf("%d controls are less than 44 pixels high", small)
	}
}

func TestAFormIsFilledInOnAPhone(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "claim", "input_schema": {"title": "Claim an expense", "description": "We pay within a week.", "type": "object",
		"required": ["name", "email", "amount", "receipt", "team"], "properties": {
			"name": {"type": "string", "maxLength": 100}, "email": {"type": "string", "format": "email"},
			"amount": {"type": "number", "minimum": 1, "description": "In euros."}, "kind": {"enum": ["travel", "meal"]},
			"receipt": {"$ref": "wf:file"}, "guests": {"type": "array", "items": {"type": "string"}},
			"note": {"type": "string", "maxLength": 2000}, "urgent": {"type": "boolean", "default": false}, "team": {"type": "string"}}},
		"steps": [{"id": "read", "use": "wf.file.read", "input": {"file": "${input.receipt}"}}],
		"output": "${[input.name, input.amount, input.kind, input.guests, input.note, input.urgent, input.team, steps.read.text]}"}`)
	s.do("trigger.save", `{"id": "claims", "deployment": "claim.default", "form": true, "input": {"team": "ops"}}`)
	p := s.browse()
	p.expected = []string{"422"}
	p.open("/deployments/claim.default", "p|When this form is sent")
	address := eval[string](p, `all("a|/form/claims/")[0].href`)

	p.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(address))
	p.see("h1|Claim an expense", "p|We pay within a week.")
	p.lacks("label|Team")
	p.fitsPhone("form")
	markup := `</textarea>"><img src=x onerror=alert(1)>` + strings.Repeat("w", 55)
	p.enter("label|Name", markup+"\r") // Enter sends nothing.
	p.enter("label|Email", "ann at example.com")
	p.enter("label|Amount", "12,50")
	p.enter("label|Kind", "m")
	p.enter("label|Note", markup)
	p.choose("label|Receipt", "<b>taxi.txt", "12.50 paid")
	p.enter("label|Guests 1", "Bo")
	p.submit("button|Add another")
	p.until(`document.activeElement === all("label|Guests 2")[0]`)
	p.press("Cy")
	p.click("label|Urgent")
	p.submit("button|Send")

	p.see(".field:has([type=email][aria-invalid]) .mistake|Must be an email address", ".field:has([aria-invalid]) .mistake|Enter a number", "label|Keep <b>taxi.txt")
	p.lacks("img", "b")
	p.fitsPhone("form-mistakes")
	if runs := s.do("run.list", `{}`).Items; len(runs) > 0 {
		t.Fatalf("a form with mistakes has started %v", runs)
	}
	p.enter("label|Email", "ann@example.com")
	p.enter("label|Amount", "12.5")
	p.submit("button|Send")
	p.see("h1|Thank you")
	must(chromedp.RunResponse(p.ctx, chromedp.Reload())) // This sends the form again.
	p.see("h1|Thank you")

	runs := s.do("run.list", `{}`).Items
	if len(runs) != 1 {
		t.Fatalf("there are %d runs", len(runs))
	}
	var got []any
	output := s.do("run.inspect", `{"id": %q, "wait_seconds": 300}`, runs[0].ID).Output
	if err := json.Unmarshal(output, &got); err != nil {
		t.Fatal(err)
	}
	if want := fmt.Sprint([]any{markup, 12.5, "meal", []any{"Bo", "Cy"}, markup, true, "ops", "12.50 paid"}); fmt.Sprint(got) != want {
		t.Errorf("the run has given %s", output)
	}
	p.open("/runs/"+runs[0].ID, "main|<img src=x")
	p.lacks("main img")
}

func TestGoingBackToAFormSendsItAgainOnlyIfItHasChanged(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "note", "input_schema": {"type": "object", "properties": {"text": {"type": "string"}}}, "steps": []}`)
	s.do("trigger.save", `{"id": "leave_a_note", "deployment": "note.default", "form": true}`)
	p := s.browse()
	p.open("/deployments/note.default", "a|/form/")
	p.submit("a|/form/")
	p.see("h1|Leave a note")
	for _, press := range []struct {
		text string
		runs int
	}{{"one", 1}, {"one", 1}, {"two", 2}} {
		p.enter("label|Text", press.text)
		p.submit("button|Send")
		if runs := s.do("run.list", `{}`).Items; len(runs) != press.runs {
			t.Fatalf("after %v there are %d runs", press, len(runs))
		}
		p.do(chromedp.NavigateBack())
	}
}

func TestEachOutcomeHasItsFormAndARefusalNeedsNoValues(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	const text = `{"type": "object", "required": ["text"], "properties": {"text": {"type": "string", "minLength": 3}}}`
	s.publish(`{"name": "reply", "steps": [{"id": "ask", "next": {"rejected": "$end", "dropped": "$end"}, "interrupt": {
		"message": "Send this?", "defaults": {"text": "${input.draft}"},
		"outcomes": {"approved": ` + text + `, "dropped": {}, "rejected": {"required": ["why"], "properties": {"why": {"type": "string"}}}}}}]}`)
	s.publish(`{"name": "list", "steps": [{"id": "ask", "next": {"rejected": "$end"},
		"interrupt": {"outcomes": ["approved", "rejected"], "resume_schema": ` + text + `}}]}`)
	p := s.browse()
	wantOutput := func(id, want string) {
		t.Helper()
		p.see(".notice strong| by ")
		if got := s.do("run.inspect", `{"id": %q, "wait_seconds": 300}`, id).Output; string(got) != want {
			t.Errorf("the output is %s, want %s", got, want)
		}
	}

	id := s.run("reply", `{"draft": "<b>Dear Ann"}`)
	p.open("/runs/"+id, "button|Dropped")
	p.until(`all("label|Text")[0].value === "<b>Dear Ann"`)
	p.click("button|Reject")
	p.see(".mistake|This is needed")
	p.inspect("outcome-forms")
	p.enter("label|Text", "Dear Ms Ann")
	p.click("button|Approve")
	wantOutput(id, `{"text":"Dear Ms Ann"}`)

	for typed, want := range map[string]string{"": `{}`, "no": `{}`, "too dear": `{"text":"too dear"}`} {
		id = s.run("list", `{}`)
		p.open("/runs/" + id)
		p.enter("label|Text", typed)
		p.click("button|Reject")
		if typed == "no" { // It is too short to be sent.
			p.click("dialog button|Go back")
			p.see(".mistake|at least 3")
			p.click("button|Reject")
			p.click("dialog button|Answer without them")
		}
		wantOutput(id, want)
	}

	s.publish(`{"name": "pay", "steps": [{"id": "ask", "next": {"rejected": "$end"}, "interrupt": {"outcomes": ["approved", "rejected"],
		"resume_schema": {"properties": {"amount": {"type": "number", "multipleOf": 0.01},
			"size": {"oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]}}}}}]}`)
	id = s.run("pay", `{}`)
	p.open("/runs/" + id)
	p.until(`all("label|Size")[0].options[1].text === "Small"`)
	p.enter("label|Amount", "1.500")
	p.click("button|Approve")
	p.see(".mistake|Write 1500")
}
