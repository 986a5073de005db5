package console_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/wf/wf/core/capability"
)

// runID is that of the run whose page is open.
func (p *tab) runID() string {
	p.t.Helper()
	p.see(".crumbs code")
	return eval[string](p, `location.pathname.split("/").at(-1)`)
}

func (s *site) wantOutput(id, want string) {
	s.t.Helper()
	if run := s.do("run.inspect", `{"id": %q, "wait_seconds": 300, "full": true}`, id); string(run.Output) != want {
		s.t.Errorf("the run is %s, with the output\n%s, want\n%s", run.Status, run.Output, want)
	}
}

func TestStartWatchApproveAndRead(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(sample("close_stale"))
	release := s.desk.hold()
	p := s.browse()
	p.open("/deployments/close_stale.default")
	p.click("button|Start run")
	p.see(".mistake|This is needed")
	p.enter("label|Team", "bil")
	p.enter("label|Idle days", "3")
	p.click("button|Start run")
	p.see("input[aria-invalid]:focus + .mistake|7")
	if runs := s.do("run.list", `{}`).Items; len(runs) > 0 {
		t.Fatalf("a refused form started %v", runs)
	}
	p.enter("label|Idle days", " 120 ")
	p.click("button|Start run")

	p.see(".heading .badge|Running", step("find", "running"), step("ask", "unreached"), taken("$start", "find"), ".input dd|120")
	release()
	p.see(".heading .badge|Needs an answer", step("find", "ok"), step("ask", "interrupted"), "h2|Close 3 stale tickets of the billing team?")
	p.enter("label|Comment", "Fine by me.")
	asked := eval[int](p, "calls()")
	p.until(fmt.Sprintf("calls() > %d", asked+1)) // What was typed outlasts a refresh.
	p.click("button|Approve")
	p.see(".heading .badge|Completed", taken("ask", "each"), taken("tell", "$end"), ".whole td|4590", ".whole dd|Fine by me.", ".timeline summary|close in item 3 of each")
	p.until(`all(".approval").length == 0`)
	p.lacks("button|Cancel run")
	s.wantOutput(p.runID(), `{"closed":[{"id":4182},{"id":4407},{"id":4590}],"comment":"Fine by me."}`)

	p.click(".step[data-step=find]")
	p.see(".panel td|Invoice shows the old address", ".panel dd|billing")
	p.click("button|Run again from here")
	p.click("dialog button|Run again")
	p.click("dialog button|Run again anyway")
	p.see("a|repeats an earlier run", step("ask", "interrupted"))
	p.click("button|Cancel run")
	p.click("dialog button|Cancel the run")
	p.see(".heading .badge|Cancelled", step("ask", "stopped"))
	if posts := s.desk.posts.Load(); posts != 1 {
		t.Errorf("%d messages were posted, want 1", posts)
	}
}

func TestAStepShowsTheWarningsOfItsReply(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.desk.offer(capability.Capability{
		Name: "close_ticket", Lenient: true,
		OutputSchema: []byte(`{"type": "object", "properties": {"note": {"type": "string"}}}`),
	})
	s.do("source.refresh", `{"id": "helpdesk"}`)
	s.publish(`{"name": "w", "steps": [{"id": "close", "use": "helpdesk.close_ticket", "input": {"note": null}}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("w", "{}"), step("close", "ok"))
	p.click(".step[data-step=close]")
	p.see(".panel .notice.warn|note: expected string, found null")
}

func TestACodeStepShowsItsLogAndItsLine(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "w", "steps": [{"id": "rank", "code": ["console.log('<b>rows', [1])", "return input.a.b"]}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("w", "{}"), step("rank", "error"))
	p.click(".step[data-step=rank]")
	p.see(".panel .value|<b>rows [1]", ".panel .notice|Line 2: TypeError")
}

func TestKeyboardAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens())
	s.publish(sample("close_stale"))
	p := s.browse()
	p.open("/", "input:focus")
	p.press(tokenOf("operator") + "\r")
	p.see("h1:focus|Overview") // The bar is there sooner, and the page takes the focus when it comes.
	for _, stop := range [][2]string{
		{"nav a|Deployments", "\r"}, {"tbody a|close_stale.default", "\r"}, {"label|Team", "sup"}, {"label|Tell the team", " "}, {"button|Start run", "\r"},
		{"label|Comment", "No.\rNot yet."}, {"button|Reject", " "},
	} {
		p.tabTo(stop[0])
		p.press(stop[1])
	}
	p.see(".heading .badge|Completed", taken("ask", "$end"), "h1:focus")
	s.wantOutput(p.runID(), `{"closed":[],"comment":"No.\nNot yet."}`)

	p.tabTo("button|Run again")
	p.press("\r")
	p.see("dialog:modal")
	p.press(kb.Escape)
	p.see("button:focus|Run again")
	p.tabTo(".step[data-step=ask]")
	p.press(kb.ArrowUp + "\r")
	p.see(".panel h2|Step find", ".step[data-step=find]:focus")
	p.tabTo(".timeline summary|ask")
	p.press("\r")
	p.see(".timeline p|answered by the-operator")
}

func TestACallInDoubtIsSettledInPlainWords(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(sample("weekly_report"))
	done, given := s.run("weekly_report", `{"channel": "lost"}`), s.run("weekly_report", `{"channel": "lost"}`)
	p := s.browse()
	p.open("/approvals", cardOf(done, "p|the connection closed before the answer"), cardOf(done, "button:disabled|Continue"))
	p.lacks("p|payload")

	p.click(cardOf(given, "label|send it again"))
	p.click(cardOf(given, "button|Continue"))
	p.see(".verdict|Answered “It didn't: send it again” by you", cardOf(given, "button:disabled"))
	p.click(cardOf(given, ".controls:enabled label|Give up"))
	p.click(cardOf(given, "button|Continue"))
	p.see(".verdict|Give up")
	p.click(cardOf(done, "label|It went through"))
	p.enter(cardOf(done, "label|Message id"), "12")
	p.click(cardOf(done, "button|Continue"))
	p.see(".empty|Nothing waits")
	s.wantOutput(done, `{"open":6}`)
	if status, posts := s.do("run.inspect", `{"id": %q, "wait_seconds": 300}`, given).Status, s.desk.posts.Load(); status != "failed" || posts != 3 {
		t.Errorf("the run that was given up is %s, after %d posts in all; want failed, after 3", status, posts)
	}
	p.click(cardOf(done, "a"))
	p.see(step("post", "ok"), ".timeline summary|In doubt")
	p.lacks(step("post", "ok") + "|×")
}

func TestTheGraphShowsTheWayTaken(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "ways", "state_schema": {"properties": {"n": {"type": "integer", "default": 0, "reducer": "add"}}}, "steps": [
		{"id": "count", "set": {"n": 1}},
		{"id": "again", "switch": [{"when": "${state.n < 3}", "next": "count"}, {"when": "${state.n > 9}", "next": "pick"}]},
		{"id": "never", "if": "${false}", "value": 1, "next": "$end"},
		{"id": "pick", "switch": [{"when": "${false}", "steps": [{"id": "left", "value": 1}]}, {"steps": [{"id": "right", "value": 2}]}]},
		{"id": "each", "foreach": ["a", "gone", "b"], "steps": [
			{"id": "post", "use": "helpdesk.post_message", "input": {"channel": "${item}"}, "next": {"ok": "$end", "error": "note"}}, {"id": "note", "value": 0}]},
		{"id": "both", "parallel": {
			"a": {"steps": [{"id": "nap", "sleep": "24h"}]},
			"b": {"steps": [{"id": "sure", "use": "wf.recipes.approve", "input": {"message": "Sure?"}}]}}}]}`)
	id := s.do("run.start", `{"deployment": "ways.default", "wait_seconds": 0}`).ID
	p := s.browse()
	p.open("/runs/"+id, step("both", "waiting"), step("both.a.nap", "waiting"), step("both.b.sure", "interrupted"), step("count", "ok")+"|×3",
		step("never", "skipped"), step("pick.left", "unreached"), step("pick.right", "ok"), step("each.post", "mixed"), step("each", "ok"))
	got := eval[[]string](p, `[...document.querySelectorAll(".edge.taken")].map((e) => e.dataset.from + ">" + e.dataset.to).sort()`)
	if want := "$start>count again>count again>never count>again each.post>each.$end each.post>each.note each.note>each.$end each>both never>pick pick>each"; !sameWords(got, want) {
		t.Errorf("the lines taken are %q, want %s", got, want)
	}
	p.inspect("run-ways")
	s.publish(`{"name": "naps", "steps": [{"id": "nap", "sleep": "24h"}]}`)
	for range 25 { // A question isn't lost behind newer runs of its status.
		s.do("run.start", `{"deployment": "naps.default", "wait_seconds": 0}`)
	}
	p.click("nav a|Overview")
	p.see(".attention a|Sure?")
	p.click("nav a|Approvals")
	p.see("h2|Sure?")
	s.do("run.cancel", `{"id": %q}`, id)
	p.open("/runs/"+id, step("both", "stopped"), step("both.a.nap", "stopped"), step("both.b.sure", "stopped"))

	s.do("deploy.delete", `{"id": "ways.default", "confirm": true}`)
	s.do("artifact.delete", `{"id": "ways", "confirm": true}`)
	p.open("/runs/"+id, ".notice|has been deleted", ".timeline summary|post in item 2 of each")
}

func TestALineBesideTheStepsIsNotCutOff(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "beside", "steps": [
		{"id": "visit", "use": "wf.std.uuid", "next": {"ok": "$end", "error": "ask"}},
		{"id": "ask", "interrupt": {"message": "Tell them?", "outcomes": ["approved", "rejected"]}, "next": {"rejected": "$end"}},
		{"id": "notice", "value": 1}]}`)
	p := s.browse()
	p.open("/runs/"+s.do("run.start", `{"deployment": "beside.default"}`).ID, step("visit", "ok"))
	cutOff := eval[[]string](p, `[...document.querySelectorAll(".edge .line")].filter((line) => {
		const drawn = line.getBoundingClientRect(), frame = line.ownerSVGElement.getBoundingClientRect();
		return drawn.left < frame.left || drawn.right > frame.right;
	}).map((line) => line.parentNode.dataset.from)`)
	if len(cutOff) > 0 {
		t.Errorf("the lines from %q leave the drawing", cutOff)
	}
}

func sameWords(got []string, want string) bool {
	return slices.Equal(got, slices.Sorted(strings.FieldsSeq(want)))
}

func TestAStepShowsItsPages(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "paged", "steps": [{"id": "all", "use": "helpdesk.list_tickets", "input": {"team": "billing"},
		"pages": {"items": "${page.tickets}", "while": "${page_index < 2}", "next": {"idle_days": "${page_index}"}}}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("paged", `{}`), step("all", "ok"), ".panel|3 pages fetched", ".panel td|Invoice shows the old address")
	p.click("button|List the pages")
	p.see("button|Only all.page", ".timeline summary|all in page 1", ".timeline summary|all in page 3")
}

func TestARerunAfterAHandlerNamesTheStepToStartFrom(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "order", "steps": [{"id": "charge", "use": "helpdesk.post_message", "input": {"channel": "billing", "text": "charged"}},
		{"id": "ship", "use": "helpdesk.post_message", "input": {"channel": "gone", "text": "shipped"}, "next": {"ok": "$end", "error": "refund"}},
		{"id": "refund", "use": "helpdesk.post_message", "input": {"channel": "billing", "text": "refunded"}}]}`)
	id := s.do("run.start", `{"deployment": "order.default", "wait_seconds": 300}`).ID
	p := s.browse()
	p.open("/runs/"+id, step("refund", "ok"))
	p.click("button|Run again")
	p.click("dialog button|Run again")
	p.see("dialog p|which refund may have undone", "dialog strong|charge")
}
