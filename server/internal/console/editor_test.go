package console_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wf/wf/core"
)

// node is the target for a step in the editor's graph, and spot that for a place to add one.
func node(id string) string    { return fmt.Sprintf(`.step[data-step=%q]`, id) }
func spot(where string) string { return fmt.Sprintf(`.spot[aria-label="Add a step %s"]`, where) }

const saved = ".save-status|Saved"

// storedDraft is a draft as the server has it, with the bytes of its workflow.
type storedDraft struct {
	Revision int
	Workflow json.RawMessage
}

func (s *site) storedDraft(id string) (draft storedDraft) {
	s.t.Helper()
	ctx := core.WithPrincipal(s.t.Context(), core.Principal{Role: core.Viewer})
	raw := must(s.api.Invoke(ctx, "draft.inspect", fmt.Appendf(nil, `{"id": %q, "full": true}`, id)))
	if err := json.Unmarshal(raw, &draft); err != nil {
		s.t.Fatal(err)
	}
	return draft
}

// hasSaved waits until the editor has saved, and compares the draft's steps. In want, ' stands for ".
func (p *tab) hasSaved(id, want string) {
	p.t.Helper()
	p.see(saved)
	var workflow struct{ Steps json.RawMessage }
	if err := json.Unmarshal(p.site.storedDraft(id).Workflow, &workflow); err != nil {
		p.t.Fatal(err)
	}
	got := string(must(json.Marshal(workflow.Steps)))
	want = string(must(json.Marshal(json.RawMessage(strings.ReplaceAll(want, "'", `"`)))))
	if got != want {
		p.t.Fatalf("the draft has the steps\n%s\nwant\n%s", got, want)
	}
}

// pick chooses the first match in the search for a step, and waits until the new step has the focus.
func (p *tab) pick(query, id string) {
	p.t.Helper()
	p.enter(".picker input", query+"\r")
	p.see(node(id) + "[aria-current]:focus")
}

func (p *tab) pressWith(modifier chromedp.Modifier, key string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(key, chromedp.KeyModifiers(modifier)))
}

func TestAWorkflowIsBuiltByKeyboard(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.browse()
	p.open("/drafts")
	p.tabTo("button|New workflow")
	p.press("\r")
	p.enter("label|Name", "my flow\r")
	p.tabTo(spot("at the start"))
	p.inspect("editor-empty")
	p.press("\r")
	p.see(".choice|helpdesk.list_tickets")
	p.inspect("editor-picker")
	p.pick("list_tickets", "list_tickets")
	p.see(step("list_tickets", "problem"), ".checked|1 problem")
	p.press("a")
	p.pick("approval", "ask")
	p.press("a")
	p.pick("loop", "each")
	p.press(kb.ArrowRight + "\r")
	p.pick("pause", "each.pause")

	// A step on the way of "rejected" leaves that of "approved" as it was.
	p.press(kb.ArrowUp + kb.ArrowUp + kb.ArrowRight + kb.ArrowRight)
	p.see(spot("after ask, on rejected") + ":focus")
	p.press("\r")
	p.pick("work out", "value")
	const list = `{'id': 'list_tickets', 'use': 'helpdesk.list_tickets', 'input': {}}`
	const question = `'interrupt': {'message': 'Do you approve?', 'outcomes': ['approved', 'rejected']}`
	p.hasSaved("my_flow", `[`+list+`, {'id': 'ask', `+question+`, 'next': {'rejected': 'value', 'approved': 'each'}},
		{'id': 'value', 'value': '', 'next': '$end'}, {'id': 'each', 'foreach': '${[]}', 'steps': [{'id': 'pause', 'sleep': '1m'}]}]`)
	p.inspect("editor-built")

	p.press(kb.Delete)
	p.until(`all('` + node("value") + `').length == 0`)
	p.see(node("each") + ":focus")
	p.press("d")
	p.see(node("each_2.pause_2"), node("each_2")+":focus")
	p.press(kb.ArrowDown + "m" + kb.Home + "\r")
	p.see(node("pause_2")+":focus", spot("in each_2"))
	p.pressWith(chromedp.ModifierAlt, kb.ArrowDown)
	p.see(`.edge[data-from="list_tickets"][data-to="pause_2"] .tip`)
	p.press("r")
	p.inspect("editor-routes")
	p.routeErrorTo("each_2")
	p.hasSaved("my_flow", `[`+list+`, {'id': 'pause_2', 'sleep': '1m', 'next': {'error': 'each_2'}},
		{'id': 'ask', `+question+`, 'next': {'rejected': '$end', 'approved': 'each'}},
		{'id': 'each', 'foreach': '${[]}', 'steps': [{'id': 'pause', 'sleep': '1m'}]}, {'id': 'each_2', 'foreach': '${[]}', 'steps': []}]`)

	// The history outlasts a reload.
	p.open("/drafts/my_flow/edit", saved)
	for p.count("button[aria-disabled]|Undo") == 0 {
		p.pressWith(chromedp.ModifierCtrl, "z")
	}
	p.hasSaved("my_flow", `[]`)
	p.pressWith(chromedp.ModifierCtrl, "y")
	p.hasSaved("my_flow", `[`+list+`]`)
}

func TestAGraphIsEditedByPointer(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"steps": [{"id": "a", "value": 1},
		{"id": "pick", "switch": [{"when": "${steps.a > 1}", "next": "b"}, {"when": "${steps.a > 0}"}]}, {"id": "b", "value": "${steps.a}"}]}}`)
	p := s.browse()
	p.open("/drafts/d")
	p.click("button|Edit")
	p.click(node("a"))
	p.click("button|Rename")
	p.enter("label|Name", "b\r")
	p.see("dialog [role=alert]")
	p.enter("label|Name", "one\r")
	p.see(node("one") + "[aria-current]")
	p.click(spot("after pick, on steps.one > 1"))
	p.click(".choice|Pause for a time")
	p.see(node("pick.pause"))

	centre := func(target string) []float64 {
		return eval[[]float64](p, `((box) => [box.x + box.width / 2, box.y + box.height / 2])(all(%s)[0].getBoundingClientRect())`, quote(target))
	}
	drag := func(from, to []float64) {
		held := chromedp.ButtonLeft
		p.do(chromedp.MouseEvent(chromedp.MousePressed, from[0], from[1], held, chromedp.ClickCount(1)),
			chromedp.MouseEvent(chromedp.MouseMoved, to[0], to[1], held), chromedp.MouseEvent(chromedp.MouseReleased, to[0], to[1], held))
	}
	drag(centre(node("pick.pause")), centre(spot("in pick, steps.one > 0")))
	p.hasSaved("d", `[{'id': 'one', 'value': 1}, {'id': 'pick', 'switch': [{'when': '${steps.one > 1}', 'next': 'b', 'steps': []},
		{'when': '${steps.one > 0}', 'steps': [{'id': 'pause', 'sleep': '1m'}]}]}, {'id': 'b', 'value': '${steps.one}'}]`)

	before := centre(node("one"))
	drag([]float64{20, 400}, []float64{60, 430})
	if after := centre(node("one")); int(after[0]-before[0]+0.5) != 40 || int(after[1]-before[1]+0.5) != 30 {
		t.Errorf("a drag of the background by 40, 30 has moved a step from %v to %v", before, after)
	}
	p.click(`[aria-label="Zoom out"]`)
	p.until(`all('` + node("one") + `')[0].getBoundingClientRect().width < 200`)
}

func TestEditingADeploymentLeavesOtherDraftsAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(sample("close_stale"))
	p := s.browse()
	p.open("/deployments")
	p.click("button|New workflow")
	p.enter("label|Name", "close_stale\r")
	p.see("dialog|There is a workflow named close_stale already")

	p.open("/deployments/close_stale.default")
	p.click("button|Edit")
	p.see(".toolbar h1|close_stale", ".checked|No problems")
	p.click(".viewport .step")
	p.inspect("editor")
	p.click("button|Delete")
	p.see(saved, ".checked|problem")
	theirs := s.storedDraft("close_stale")

	p.open("/deployments/close_stale.default")
	p.click("button|Edit")
	p.click("button|New draft from version 1")
	p.see(".toolbar h1|close_stale-2", ".checked|No problems")
	if now := s.storedDraft("close_stale"); now.Revision != 2 || string(now.Workflow) != string(theirs.Workflow) {
		t.Errorf("the other draft has become %s, at revision %d", now.Workflow, now.Revision)
	}
}
