package console_test

import (
	"testing"

	"github.com/wf/wf/core"
)

func (s *site) wantRuns(count int) {
	s.t.Helper()
	if runs := s.do("run.list", `{}`).Items; len(runs) != count {
		s.t.Errorf("there are %d runs, want %d", len(runs), count)
	}
}

// cutAt breaks the page's connection at its next call of an operation, before or after the server has got that.
// It stays broken for that operation, and for those that inspect a run or a trigger.
// The function that it returns waits for the page to say that it is in doubt, and restores the connection.
func (p *tab) cutAt(operation string, arrives bool) (restore func()) {
	p.t.Helper()
	eval[bool](p, `{
		window.connected ??= fetch;
		let isCut = false;
		window.fetch = async (url, request) => {
			const {method = ""} = JSON.parse(request.body ?? "{}");
			const isAffected = method == %q || isCut && ["run.inspect", "trigger.inspect"].includes(method);
			if (!isAffected) return connected(url, request);
			if (!isCut && %t) await connected(url, request);
			isCut = true;
			throw new TypeError("the connection is cut");
		};
		true
	}`, operation, arrives)
	return func() {
		p.t.Helper()
		p.see(".receipt|may have counted")
		eval[bool](p, `(window.fetch = connected, all(".receipt button")[0].click(), true)`)
	}
}

func TestALostReplyIsFollowedUp(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "pay", "steps": [{"id": "ask", "interrupt": {}}]}`)
	p := s.browse()
	p.open("/deployments/pay.default")

	restore := p.cutAt("run.start", true)
	p.click("button|Start run")
	p.see(".receipt|Starting the run may have counted")
	p.inspect("lost-reply")
	p.click("nav a|Deployments")
	p.click("tbody a|pay.default")
	p.click("button|Start run")
	p.see("[role=alert]|You have sent the same before")
	restore()
	p.see(".receipt|You started a run of", step("ask", "interrupted"))
	s.wantRuns(1)

	cancel := func(arrives bool) {
		restore := p.cutAt("run.cancel", arrives)
		p.click("button|Cancel run")
		p.click("dialog button|Cancel the run")
		restore()
	}
	cancel(false)
	p.see("[role=alert]|the server shows no sign of it")
	p.lacks(".receipt")
	cancel(true)
	p.see(".receipt|You cancelled", ".heading .badge|Cancelled")
	p.inspect("receipt")

	restore = p.cutAt("run.rerun", true)
	p.click("button|Run again")
	p.click("dialog button|Run again")
	p.see(".receipt|Running it again may have counted")
	p.click("nav a|Drafts") // The doubt goes along, and its end doesn't take the person elsewhere.
	restore()
	p.see(".receipt|You started a rerun of")
	if path := eval[string](p, "location.pathname"); path != "/ui/drafts" {
		t.Errorf("the page is %s", path)
	}
	s.wantRuns(2)

	s.do("trigger.save", `{"id": "in", "deployment": "pay.default", "webhook": true, "verify": "none"}`)
	must(s.api.(*core.WorkflowApi).Receive(t.Context(), core.WebhookCall{Trigger: "in", Method: "POST", Body: []byte(`{}`)}))
	p.open("/deployments/pay.default")
	p.click("summary|Delivery")
	p.click("button|Replay")
	p.see("dialog|already started the run")
	restore = p.cutAt("trigger.replay", true)
	p.click("button|Replay anyway")
	restore()
	p.see(".receipt|You replayed the delivery")
	s.wantRuns(4)

	restore = p.cutAt("trigger.pause", true)
	p.click("button|Pause")
	restore()
	p.see(".receipt|You paused in", "button|Resume")
}

func TestAStartFormStartsOnlyItsOwnVersion(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "pay", "steps": [], "input_schema": {"properties": {"to": {"type": "string"}, "euros": {"type": "integer"}}}}`)
	p := s.browse()
	p.open("/deployments/pay.default")
	p.enter("label|To", "Ada")
	p.enter("label|Euros", "5")
	s.publish(`{"name": "pay", "steps": [], "output": "${input}",
		"input_schema": {"properties": {"to": {"type": "string"}, "cents": {"type": "integer", "default": 100}}}}`)
	p.click("button|Start run")
	p.see("form [role=alert]|Version 2 was deployed while this form was open", ".heading|version 2")
	p.inspect("start-outdated")
	s.wantRuns(0)
	p.enter("label|Cents", "500")
	p.click("button|Start run")
	s.wantOutput(p.runID(), `{"cents":500,"to":"Ada"}`)
}

func TestEveryTabFollowsASignIn(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens())
	s.publish(sample("close_stale"))
	id := s.run("close_stale", `{"team": "billing"}`)
	answering := s.browse()
	answering.open("/approvals")
	answering.signIn(tokenOf("operator"))
	answering.enter("label|Comment", "Checked with billing.")
	starting := answering.newTab()
	starting.open("/deployments/close_stale.default", ".who|the-operator")
	starting.enter("label|Note", "Closed as stale.")
	for _, p := range []*tab{answering, starting} {
		p.expected = []string{"status of 401", "status of 412"}
	}

	starting.click("button|Sign out")
	answering.signIn(tokenOf("viewer"))
	starting.see(".who|the-viewer", "h1|close_stale.default")
	starting.click("button|Sign out")
	starting.signIn(tokenOf("admin"))
	answering.see(".who|the-admin")
	answering.until(`all("label|Comment")[0]?.value == "Checked with billing."`)
	starting.until(`all("label|Note")[0]?.value == "Closed as stale."`)

	// The cookie changes as a change leaves, so that no message and no poll can come first.
	starting.enter("label|Team", "bil")
	eval[bool](starting, `{
		const send = fetch;
		window.fetch = async (url, request) => {
			if (request.body?.includes('"run.start"')) await send("/ui/session", {method: "POST", body: '{"token": %q}'});
			return send(url, request);
		};
		true
	}`, tokenOf("operator"))
	starting.click("button|Start run")
	starting.see(".receipt|has not counted: this browser's sign-in has changed", ".who|the-operator")
	s.wantRuns(1)

	answering.click("nav a|Approvals") // This tab finds it out with its next call.
	answering.see(".who|the-operator")
	answering.click("button|Approve")
	answering.until(`all("button|Approve").length == 0`)
	answering.open("/runs/"+id, ".heading .badge|Completed", ".answers|the-operator", "dd|Checked with billing.")
}
