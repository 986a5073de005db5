package console_test

import (
	"encoding/json"
	"fmt"
	"testing"
)

// everyKind has steps of many kinds, and need not be valid.
const everyKind = `{"name": "all", "description": "d", "steps": [
	{"id": "call", "use": "helpdesk.post_message", "input": {}, "if": "${true}", "next": {"error": "stop"}, "undo": {"use": "helpdesk.close_ticket"}},
	{"id": "route", "switch": [{"when": "${true}", "next": "stop"}, {"steps": [{"id": "nap", "sleep": "1s"}]}]},
	{"id": "both", "parallel": {"a": {"steps": [{"id": "sub", "workflow": "other"}]}, "b": {"steps": [{"id": "hear", "wait": {"event": "e"}}]}}},
	{"id": "each", "foreach": [1], "steps": [{"id": "group", "steps": [{"id": "s1", "value": 1, "next": "$end"}]}]},
	{"id": "ask", "interrupt": {"message": "?", "outcomes": ["yes", "no"], "notify": {"steps": [{"id": "tell", "value": 1}]}}, "next": {"no": "call"}},
	{"id": "help", "agent": {"model": "ai", "prompt": "p", "tools": [{"use": "helpdesk.close_ticket", "approve": true, "notify": {"steps": [{"id": "ping"}]}}]}},
	{"id": "stop", "fail": "no"}], "output": {"a": "${steps.call}"}}`

func TestAHalfWrittenDraftIsShown(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "half", "workflow": {"name": "half", "steps": [{"id": "call", "use": ""}, {"id": "sum", "value": 1}],
		"output": {"lines": [1, "Total: ${steps.summ}"]}}}`)
	p := s.browse()
	p.open("/drafts/half", ".findings li|In output › lines › item 2, at character", ".excerpt|Total: ${steps.summ}", ".findings li|In use")
	p.lacks(".findings li|character 0")
	p.click("button|Step call")
	p.see(".panel h2|Step call", ".panel dt|use")
	p.inspect("draft-half-written")

	var whole object
	if err := json.Unmarshal([]byte(everyKind), &whole); err != nil {
		t.Fatal(err)
	}
	drafts := []any{object{}, object{"steps": "none"}, object{"steps": []any{nil, 1, object{}, object{"id": "a"}, object{"id": "a"}}}}
	for seed := range uint64(30) {
		if draft, isObject := newGenerator(seed).damage(whole, 9).(object); isObject {
			drafts = append(drafts, draft)
		}
	}
	for i, draft := range drafts {
		id := fmt.Sprint("d", i)
		s.do("draft.create", `{"id": %q, "workflow": %s}`, id, encode(draft))
		// An exception in a listener reaches the browser's console, which fails the test too.
		failure := eval[string](p, `import("/ui/static/pages/drafts.js").then(async ({draftPage}) => {
			const page = document.createElement("div");
			page.append(...await draftPage(null, %q));
			for (const step of page.querySelectorAll(".step, .findings button")) step.dispatchEvent(new MouseEvent("click"));
			return page.innerHTML.match(/.{0,60}(undefined|NaN|\[object ).{0,60}/)?.[0] ?? "";
		}).catch((error) => error.stack)`, id)
		if failure != "" {
			t.Errorf("%s\nfor the draft %s", failure, encode(draft))
		}
	}
}
