package console_test

import "testing"

func TestARunLinksToItsChildrenAndItsParent(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "child", "steps": [{"id": "one", "value": 1}]}`)
	s.publish(`{"name": "parent", "steps": [
		{"id": "ask", "interrupt": {"message": "Begin?"}},
		{"id": "first", "start": "child.default"},
		{"id": "each", "foreach": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], "steps": [{"id": "more", "start": "child.default"}]}]}`)
	id := s.run("parent", "{}")
	p := s.browse()
	p.open("/runs/"+id, step("ask", "interrupted"))
	p.lacks("h2|Runs that it started")

	s.do("run.resume", `{"id": %q}`, id)
	p.see("h2|Runs that it started", step("first", "ok"))
	p.until(`all("td a|child.default").length == 10`)
	p.click("button|Older")
	p.until(`all("td a|child.default").length == 1`)

	p.click(step("first", "ok"))
	p.click("a|the run that it started")
	p.see("h1|child.default")
	p.click("a|started from another run")
	p.see("h1|parent.default")
}
