package console_test

import "testing"

func TestAQueuedRunShowsTheRunThatItWaitsFor(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "order", "concurrency": {"key": "<b>ann</b>"}, "steps": [{"id": "nap", "sleep": "1h"}]}`)
	const start = `{"deployment": "order.default", "wait_seconds": 0}`
	first := s.do("run.start", start).ID
	p := s.browse()
	p.open("/runs/" + s.do("run.start", start).ID)
	p.see(".heading .badge|Queued", "main|waits for its turn", "code|<b>ann</b>", "main a[href$="+first+"]|another run")

	s.do("run.cancel", `{"id": %q}`, first)
	p.see(".heading .badge|Waiting", step("nap", "waiting"))
	p.lacks("main|waits for its turn")
}
