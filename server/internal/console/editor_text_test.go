package console_test

import (
	"fmt"
	"strings"
	"testing"
)

// sheet is the editor of the text view, as a script reaches it.
const sheet = `all(".text-sheet wf-code")[0]`

func (p *tab) textHas(part string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`%s?.value.includes(%s)`, sheet, quote(part)))
}

// typeOver selects a part of the text, and types in its place.
func (p *tab) typeOver(part, keys string) {
	p.t.Helper()
	p.textHas(part)
	eval[bool](p, `((box, part) => {
		const anchor = box.value.indexOf(part);
		box.view.dispatch({selection: {anchor, head: anchor + part.length}});
		box.focus();
		return true;
	})(%s, %s)`, sheet, quote(part))
	p.press(keys)
}

func TestTheTextViewEditsTheSameDraft(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	const values = `{"9": 9223372036854775807, "1": "007", "n": 1}`
	s.do("draft.create", `{"id": "d", "workflow": {"name": "d", "steps": [{"id": "first", "value": %s}, {"id": "z", "value": "${steps.first.n}"}]}}`, values)
	p := s.browse()
	p.open("/drafts/d/edit")
	p.click(".toolbar button|Text")
	p.textHas(`"9": 9223372036854775807`)
	p.see(".at-lines|No problems", ".text-side|Comments and layout aren't stored")

	p.typeOver(`"007"`, "0012 # stays text")
	p.stores("/steps/0/value", strings.Replace(values, "007", "0012", 1))
	p.typeOver("steps.first", "steps.frist")
	p.see(".at-lines li|Line 9", ".at-lines li|frist")
	p.textHas("# stays text")
	p.inspect("editor-text")
	p.click(".at-lines button|Fix")
	p.textHas("steps.first")

	// A text that can't be read outlasts the page, and joins what a colleague has changed meanwhile.
	p.see(saved)
	before := s.storedDraft("d")
	p.typeOver("z", "'")
	p.see(".text-side|can't be read yet", ".toolbar|Text not saved")
	p.lacks(saved)
	p.inspect("editor-text-unread")
	s.do("draft.patch", `{"id": "d", "revision": %d, "patch": [{"op": "add", "path": "/description", "value": "Theirs"}]}`, before.Revision)
	p.click(".toolbar a|Drafts")
	p.see("h1|Drafts")
	eval[bool](p, "(history.back(), true)")
	p.see(".text-side|can't be read yet")
	if now := s.storedDraft("d"); now.Revision != before.Revision+1 {
		t.Errorf("a text that can't be read has been sent: %s", now.Workflow)
	}
	p.typeOver("'", "last")
	p.textHas("description: Theirs")
	p.stores("/steps/1/id", `"last"`)

	p.click(".text-side button|JSON")
	p.typeOver(`"n": 1`, `"m": 2`)
	p.see(".at-lines li|Line 14")
	p.stores("/steps/0/value", `{"9": 9223372036854775807, "1": "0012", "m": 2}`)
	p.click("button|Undo")
	p.textHas(`"n": 1`)
}
