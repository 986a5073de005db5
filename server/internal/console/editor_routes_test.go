package console_test

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// editSteps makes a draft with these steps, in which ' stands for ", and opens it.
func (p *tab) editSteps(id, steps string) {
	p.t.Helper()
	p.site.do("draft.create", `{"id": %q, "workflow": {"name": "w", "steps": %s}}`, id, strings.ReplaceAll(steps, "'", `"`))
	p.open("/drafts/"+id+"/edit", saved)
}

func (p *tab) selectStep(id string) {
	p.t.Helper()
	p.click(node(id))
	p.see(node(id) + "[aria-current]")
}

func TestAnEditLeavesTheOtherRoutesAsTheyAre(t *testing.T) {
	t.Parallel()
	p := serve(t, "").browse()
	const ask = `'id': 'ask', 'if': '${input.big}', 'interrupt': {'message': 'Pay?', 'outcomes': ['approved', 'rejected']}`
	const jump = `{'id': 'ask_skipped', 'next': '$end'}`
	p.editSteps("d", `[{`+ask+`, 'next': {'rejected': '$end'}}]`)

	// What is put on an answer's line doesn't run when the question is skipped.
	p.see(spot("after ask, on skipped"))
	p.click(spot("after ask, on approved"))
	p.pick("pause", "pause")
	const asksFirst = `{` + ask + `, 'next': {'rejected': '$end', 'approved': 'pause'}}, ` + jump
	p.hasSaved("d", `[`+asksFirst+`, {'id': 'pause', 'sleep': '1m'}]`)

	p.press("r")
	p.click(`dialog [aria-label="Add a step after pause, on error"]`)
	p.pick("work out", "value")
	const handled = `{'id': 'pause', 'sleep': '1m', 'next': {'error': 'value', 'ok': '$end'}}, {'id': 'value', 'value': ''}`
	p.hasSaved("d", `[`+asksFirst+`, `+handled+`]`)
	p.inspect("editor-skip")

	// Neither a swap nor a deletion puts the error's handler on another route.
	p.pressWith(chromedp.ModifierAlt, kb.ArrowUp)
	p.see(".board [role=alert]|Swapping pause and value would change")
	p.selectStep("ask_skipped")
	p.press(kb.Delete)
	p.see(".board [role=alert]|in the Routes of ask")
	p.selectStep("pause")
	p.press(kb.Delete)
	p.hasSaved("d", `[{`+ask+`, 'next': {'rejected': '$end', 'approved': '$end'}}, `+jump+`, {'id': 'value', 'value': ''}]`)
	p.pressWith(chromedp.ModifierCtrl, "z")
	p.see(node("pause"))

	// The jump goes when the skip leads to the following step.
	p.selectStep("ask")
	p.press("r")
	p.see("label|When skipped")
	p.inspect("editor-routes-skip")
	eval[bool](p, `(([menu]) => (menu.value = "Go to pause", menu.dispatchEvent(new Event("change"))))(all("label|When skipped"))`)
	p.hasSaved("d", `[{`+ask+`, 'next': {'rejected': '$end', 'approved': 'pause'}}, `+handled+`]`)
	p.see(".skip-notice|pause runs on approved, and also when ask is skipped")

	p.editSteps("first", `[`+handled+`]`)
	p.selectStep("pause")
	p.press(kb.Delete)
	p.hasSaved("first", `[{'id': 'begin', 'next': '$end'}, {'id': 'value', 'value': ''}]`)

	// Without its last step, one answer's way doesn't run on into the other's.
	p.editSteps("fails", `[{`+ask+`, 'next': {'approved': 'pay', 'rejected': 'no'}}, `+jump+`, {'id': 'no', 'fail': 'No'}, {'id': 'pay', 'value': 1}]`)
	p.selectStep("no")
	p.press(kb.Delete)
	p.hasSaved("fails", `[{`+ask+`, 'next': {'approved': 'pay', 'rejected': '$end'}}, `+jump+`, {'id': 'pay', 'value': 1}]`)

	// A step with one outcome has one line, which its skip takes too.
	p.editSteps("plain", `[{'id': 'a', 'if': '${input.big}', 'value': 1}]`)
	p.click(spot("after a"))
	p.pick("pause", "pause")
	p.hasSaved("plain", `[{'id': 'a', 'if': '${input.big}', 'value': 1}, {'id': 'pause', 'sleep': '1m'}]`)

	onEveryLine := strings.TrimSuffix(string(must(os.ReadFile("testdata/routes.js"))), ";\n")
	for _, problem := range eval[[]string](p, "(%s)(100)", onEveryLine) {
		t.Error(problem)
	}
}
