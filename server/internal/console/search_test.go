package console_test

import "testing"

func TestARunIsFoundByItsTitle(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "order", "title": "Order ${input.order}", "input_schema": {"type": "object", "additionalProperties": true},
		"steps": [{"id": "ask", "interrupt": {"message": "Ship?", "outcomes": ["ship", "hold"]}, "next": {"hold": "$end"}}]}`)
	s.run("order", `{"order": "<b>A-1042</b>"}`)
	s.do("run.resume", `{"id": %q, "outcome": "hold"}`, s.run("order", `{"order": "B-7"}`))
	p := s.browse()
	p.open("/", "strong|Order <b>A-1042</b> needs an answer", "td a|Order B-7", "td|last answer: hold")

	p.enter("input[type=search]", "a-1042")
	p.until(`all("td a|Order").length == 1`)
	p.click("td a|A-1042")
	p.see("h1|Order <b>A-1042</b>")
	p.open("/?query=absent", "main|No run matches")
}
