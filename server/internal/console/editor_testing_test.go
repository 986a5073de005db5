package console_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestADraftIsTestedWithoutACallUnlessOneIsAskedFor(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": %s}`, sample("close_stale"))
	p := s.browse()
	p.open("/drafts/d/edit?step=tell", ".sample|Test the draft to see")
	p.click(".sample button|Call it for real")
	p.see(".sample [role=alert]|Run a test first")

	p.click(".toolbar button|Test")
	p.see(".drawer button:not([aria-busy])|Run the test")
	p.enter(".drawer label|Team", "billing")
	p.click("button|Run the test")
	p.see(".outcome|The test needs a result for find", ".outcome|billing", ".sample|has not come to this step")
	p.see(step("find", "waiting"))
	p.inspect("editor-test-missing")
	p.click(".outcome button|Call it for real")
	p.see("dialog|real effects", "dialog|helpdesk.list_tickets", "dialog .sent|billing")
	p.inspect("editor-test-call")
	p.click("dialog button|Call it for real")
	p.see(".outcome|Close 3 stale tickets of the billing team?", ".stand-ins|find from a real call")
	p.enter(".outcome label|Comment", "fine")
	p.inspect("editor-test-question")
	p.click(".outcome button|Approve")
	p.see(".outcome|close, in item 1 of each")
	p.click(".outcome button|Go on with this result")
	p.see(".outcome|a result for tell", ".sample|Closed 3 stale tickets.")

	p.click(".sample button|Call it for real")
	p.click("dialog button|Go back")
	p.enter(".outcome label|Message id", "9007199254740993")
	p.click(".outcome button|Go on with this result")
	p.see(".outcome|The test ran to the end", ".outcome|fine", ".sample|9007199254740993", ".sample|entered by you")
	p.see(step("each.close", "ok"))
	p.inspect("editor-test-done")
	if posts := s.desk.posts.Load(); posts != 0 {
		t.Fatalf("%d messages were posted", posts)
	}

	// The test follows an edit, and a real call sends what the draft says now.
	s.do("draft.patch", `{"id": "d", "revision": 1, "patch": [{"op": "replace", "path": "/steps/@tell/input/text", "value": "Done: ${size(steps.each)}"}]}`)
	p.see(".sample|Done: 3")
	p.click(".sample button|Call it for real")
	p.see("dialog .sent|Done: 3", "dialog|can't be taken back")
	p.click("dialog button|Call it for real")
	p.see(".sample|77031", ".sample|from a real call")

	p.open("/drafts/d/edit?step=tell")
	p.click(".toolbar button|Test")
	p.see(".outcome|The test ran to the end", ".sample|77031")
	p.click(`[aria-label="Remove the result of ask"]`)
	p.see(".outcome|The test asks at ask")
	if posts := s.desk.posts.Load(); posts != 1 {
		t.Errorf("%d messages were posted", posts)
	}
}

func TestPublishingShowsTheChangesAndPublishesOnlyThose(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("publish", `{"deployment": "notify.staging",
		"input": {"team": "billing"}, "wait_seconds": 300, "workflow": {"name": "notify",
		"input_schema": {"type": "object", "required": ["team"], "properties": {"team": {"type": "string"}}},
		"steps": [{"id": "tell", "use": "helpdesk.post_message", "input": {"channel": "${input.team}", "text": "Hello"}}]}}`)
	s.do("draft.create", `{"id": "d", "artifact": "notify"}`)
	patch := func(revision int, operations string) {
		s.do("draft.patch", `{"id": "d", "revision": %d, "patch": [%s]}`, revision, operations)
	}
	patch(1, `{"op": "replace", "path": "/steps/0/input/text", "value": "${vars.greeting}"}`)
	p := s.browse()
	p.open("/drafts/d/edit?step=tell", ".sample|From the latest run", ".sample|Hello", ".sample|77031")
	p.click(".toolbar button|Publish")
	p.see("dialog|Fix 1 problem first")
	p.lacks("dialog button|Publish to")
	p.click("dialog button|Go back")

	patch(2, `{"op": "add", "path": "/vars_schema", "value": {"type": "object", "required": ["greeting"], "properties": {"greeting": {"type": "string"}}}}`)
	p.click(".toolbar button|Test")
	p.see(".drawer button:not([aria-busy])|Run the test")
	p.enter(".drawer label|Greeting", "Good day")
	p.click("button|Run the test")
	p.see(".outcome|The test ran to the end", ".sample|Good day", ".sample|77031")

	p.click(".toolbar button|Publish")
	p.see("dialog|replaces version 1", "dialog del|Hello", "dialog ins|vars.greeting")
	p.enter("dialog label|Greeting", "Good morning")
	p.inspect("editor-publish")
	patch(3, `{"op": "add", "path": "/description", "value": "Unseen so far"}`)
	p.click("dialog button|Publish to notify.staging")
	p.see("dialog [role=alert]|agent has changed the draft meanwhile", "dialog|Unseen so far")
	p.click("dialog button|Publish to notify.staging")
	p.see(".receipt|Version 2 is published to notify.staging", "button|Start run", "main|Unseen so far")
	if posts := s.desk.posts.Load(); posts != 1 {
		t.Errorf("%d messages were posted", posts)
	}
}

func TestARealCallAndAPublishKeepToTheDeploymentsSources(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for _, id := range []string{"live", "sandbox"} {
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "answer of "+id)
		}))
		t.Cleanup(upstream.Close)
		s.do("source.add", `{"source": {"kind": "http", "id": %q, "base_url": %q}}`, id, upstream.URL)
	}
	s.publish(`{"name": "w", "steps": [{"id": "get", "use": "live.get", "input": {"path": "/x"}}]}`)
	s.do("deploy.save", `{"id": "w.trial", "artifact": "w", "version": 1, "bindings": [{"logical_source": "live", "concrete_source": "sandbox"}]}`)
	p := s.browse()
	p.open("/deployments/w.trial")
	p.click("button|Edit")
	p.click(".toolbar button|Test")
	p.click(".outcome button|Call it for real")
	p.see("dialog|sandbox.get")
	p.click("dialog button|Call it for real")
	p.see(".outcome|answer of sandbox")

	p.click(".toolbar button|Publish")
	p.see("dialog|Nothing changes")
	p.click("dialog button|Publish to w.trial")
	p.see(".receipt|is published to w.trial", "main|stands in for live")
}
