package console_test

import "testing"

func TestADraftIsTheSameAsWhatWasPublishedFromIt(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "child", "steps": []}`)
	const call = `"use": "wf.std.parse_json", "input": {"text": "1"}`
	const workflow = `{"name": "w", "steps": [{"id": "sub", "workflow": "child"}, {"id": "n", "value": 1},
		{"id": "each", "foreach": [1], "steps": [{"id": "parse", ` + call + `, "undo": {` + call + `}}]}]}`
	s.do("draft.create", `{"id": "w", "workflow": %s}`, workflow)
	s.publish(workflow)
	p := s.browse()
	p.open("/deployments/w.default")
	p.click("button|Edit")
	p.see(".toolbar h1|w")
	p.click("button|Publish")
	p.see("dialog|Nothing changes")

	// A draft of the published version has its names in two parts.
	s.do("draft.create", `{"id": "d", "artifact": "w"}`)
	p.open("/drafts/d/edit?step=parse", saved)
	p.until(`all(".side .named input")[0]?.value == "wf.std.parse_json"`)
	s.agentPatches(`{"op": "replace", "path": "/steps/@n/id", "value": "one"},
		{"op": "add", "path": "/steps/-", "value": {"id": "more", "value": {"to": "ann"}}}`)
	p.see(node("more"))
	p.click("button|Publish")
	p.see("dialog h2|2 changes", "dialog dt|id", "dialog dt|value › to")
	p.inspect("editor-publish-added")
}
