package console_test

import "testing"

func TestACancelUndoesAndAFailedUndoIsSkipped(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "news", "steps": [
		{"id": "post", "use": "helpdesk.post_message", "input": {"text": "Hello"},
		 "undo": {"use": "helpdesk.post_message", "input": {"text": "Never mind"}}},
		{"id": "pin", "value": 1, "undo": {"use": "helpdesk.post_message", "input": {"channel": "gone", "text": "Unpinned"}}},
		{"id": "ask", "interrupt": {"message": "Go on?"}}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("news", "{}"), step("post", "ok"), step("post.undo", "unreached"))
	p.click("button|Cancel run")
	p.click("dialog label|undo the steps")
	p.click("dialog button|Cancel the run")
	p.see(".approval|The undo of pin has failed", ".approval|has been archived", step("pin.undo", "interrupted"))
	p.inspect("undo-failed")
	p.click(".approval button|Skip")
	p.see(".heading .badge|Cancelled", "strong|These steps were undone", "strong|These steps were not undone", step("post.undo", "ok"), step("pin.undo", "skip"))
	p.inspect("undone")
}
