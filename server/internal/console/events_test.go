package console_test

import "testing"

func TestARunShowsTheEventThatItWaitsFor(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "order", "steps": [
		{"id": "paid", "wait": {"event": "payment", "key": "<b>1042</b>", "timeout": "3d", "schema": {"type": "object", "required": ["amount"]}}}]}`)
	id := s.do("run.start", `{"deployment": "order.default", "wait_seconds": 0}`).ID
	p := s.browse()
	p.open("/runs/" + id)
	p.see(".heading .badge|Waiting", step("paid", "waiting"), "code|payment", "code|<b>1042</b>", "main|waits for the event", "main|and times out")

	s.do("event.send", `{"name": "payment", "key": "<b>1042</b>"}`)
	p.see(".timeline [data-status=passed_over]", step("paid", "waiting"))
	s.do("event.send", `{"name": "payment", "key": "<b>1042</b>", "payload": {"amount": 49.9}}`)
	p.see(".heading .badge|Completed", step("paid", "ok"))
	p.lacks("main|waits for the event")
}
