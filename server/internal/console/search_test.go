package console_test

import (
	"fmt"
	"testing"
)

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
	p.open("/?query="+p.runID(), "td a|A-1042")
	p.open("/?query=absent", "main|No run matches")
}

func TestBackReturnsToTheSameSearchAndPage(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens())
	s.publish(`{"name": "order", "title": "Order ${input.n}", "input_schema": {"type": "object", "additionalProperties": true}, "steps": [{"id": "v", "value": 1}]}`)
	for n := range 42 {
		s.run("order", fmt.Sprintf(`{"n": %d}`, n))
	}
	p := s.browse()
	showsRows := func(count int) { t.Helper(); p.until(fmt.Sprintf(`all("tbody tr").length == %d`, count)) }
	back := func() { eval[bool](p, "(history.back(), true)") }
	p.open("/")
	p.signIn(tokenOf("viewer"))
	p.until(`all("td .date").filter((e) => /\d{4}/.test(e.innerText)).length == 20`)
	p.lacks("input[type=checkbox]")
	p.enter("input[type=search]", "order")
	p.until(`location.search == "?query=order"`)
	p.click("button|Older")
	p.see("td a|Order 21")
	p.click("button|Older")
	showsRows(2)
	p.click("td a|Order 0")
	p.see("h1|Order 0")
	back()
	showsRows(2)
	p.until(`all("input[type=search]")[0].value == "order"`)
	p.click("button|Newer")
	p.see("td a|Order 21")
	back()
	showsRows(2)

	p.enter(`[aria-label="Started"]`, "L") // Last hour
	p.until(`location.search == "?query=order&since=1h"`)
	showsRows(20)
	p.open("/?until=2001-02-03T04:05:00Z", ".empty|No run matches")
	p.until(`new Date(all("label|and before")[0].value).toJSON() == "2001-02-03T04:05:00.000Z"`)
	p.inspect("home-period")
	p.open("/?since=soon", "[role=alert]|must be a time")
}
