package console_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
)

const refund = `{"name": "refund", "title": "Refund ${input.n}", "input_schema": {"required": ["n"], "properties": {"n": {"type": "integer"}}},
	"steps": [{"id": "ask", "next": {"rejected": "$end"}, "interrupt": {"message": "Pay refund ${input.n}?", "outcomes": ["approved", "rejected"],
			"resume_schema": {"type": "object", "required": ["cost_centre"], "properties": {"cost_centre": {"type": "string"}, "note": {"type": "string"}}}}},
		{"id": "pay", "use": "helpdesk.post_message", "input": {"channel": "${steps.ask.cost_centre}"}}]}`

// refunds starts runs that each wait for an answer, and returns their ids, oldest first.
func (s *site) refunds(count int) []string {
	s.t.Helper()
	s.publish(refund)
	var ids []string
	for n := range count {
		ids = append(ids, s.run("refund", fmt.Sprintf(`{"n": %d}`, n+1)))
	}
	return ids
}

// approveAsAgent answers a run's first question, as a colleague would.
func (s *site) approveAsAgent(id string) {
	s.t.Helper()
	s.do("run.resume", `{"id": %q, "interrupt": "i1", "outcome": "approved", "payload": {"cost_centre": "shop"}, "wait_seconds": 300}`, id)
}

// cardOf is the target for something in a run's card on the approvals page.
func cardOf(id, target string) string { return `.approval:has(a[href$="` + id + `"]) ` + target }

// openWithoutPolls opens a page that reads the server again only after its own changes, and at each nextPoll.
func (p *tab) openWithoutPolls(path string, targets ...string) {
	p.t.Helper()
	p.open("/drafts")
	eval[bool](p, `{
		const [start, stop] = [setTimeout, clearTimeout];
		window.heldPolls = new Map();
		window.setTimeout = (work, pause) => {
			if (work.name != "refreshWhenVisible") return start(work, pause);
			const id = start(() => {});
			heldPolls.set(id, work);
			return id;
		};
		window.clearTimeout = (id) => heldPolls.delete(id) || stop(id);
		history.pushState(null, "", %q);
		dispatchEvent(new PopStateEvent("popstate"))
	}`, "/ui"+path)
	p.see(targets...)
}

// nextPoll lets the page read the server once, and waits until it has.
func (p *tab) nextPoll() {
	p.t.Helper()
	p.until("heldPolls.size > 0")
	eval[bool](p, `{ const due = [...heldPolls.values()]; heldPolls.clear(); due.forEach((poll) => poll()); true }`)
	p.until("heldPolls.size > 0")
}

// restOn puts the pointer on a target. The function that it returns clicks there, whatever is there by then.
func (p *tab) restOn(target string) (click func()) {
	p.t.Helper()
	p.until("aim(" + quote(target) + ")")
	point := eval[[]float64](p, "(aimed = null, point)")
	return func() { p.do(chromedp.MouseClickXY(point[0], point[1])) }
}

// wantOpenQuestions first waits for the answers that the page has sent.
func (p *tab) wantOpenQuestions(want int) {
	p.t.Helper()
	p.until(`all(".approval [aria-busy]").length == 0`)
	if got := len(p.site.do("run.list", `{"asking": true, "limit": 100}`).Items); got != want {
		p.t.Errorf("%d runs ask, want %d", got, want)
	}
}

func TestACardStaysWhenItsQuestionIsClosed(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens())
	ids := s.refunds(6)
	p := s.browse()
	p.open("/")
	p.signIn(tokenOf("operator"))
	p.see(".who|the-operator")
	p.openWithoutPolls("/approvals", ".lead|6 questions wait")
	for _, id := range ids[:3] {
		p.enter(cardOf(id, "label|Cost centre"), "typed")
	}
	places := func() []float64 {
		return eval[[]float64](p, `all(".approval").map((card) => Math.round(card.getBoundingClientRect().y + scrollY))`)
	}
	before := places()

	click := p.restOn(cardOf(ids[0], "button|Approve"))
	s.approveAsAgent(ids[0])
	p.nextPoll()
	p.see(cardOf(ids[0], ".verdict|Approved by agent"), ".lead|5 questions wait")
	p.see(cardOf(ids[0], ".value dd|shop"), cardOf(ids[0], "summary|Your form (not sent)"))
	p.lacks(cardOf(ids[0], "label|Cost centre"))
	click()
	p.wantOpenQuestions(5)

	tap := p.restOn(cardOf(ids[1], "button|Approve"))
	tap()
	p.see(cardOf(ids[1], ".verdict:focus|Approved by you"), cardOf(ids[1], ".value dd|typed"), ".lead|4 questions wait")
	tap()
	p.wantOpenQuestions(4)

	s.approveAsAgent(ids[2])
	p.click(cardOf(ids[2], "button|Reject"))
	tooLate := cardOf(ids[2], "[role=alert]|Already approved by agent; your answer was not used")
	p.see(tooLate, cardOf(ids[2], ".value dd|shop"), cardOf(ids[2], "summary|Your form (not used)"))

	p.click(cardOf(ids[3], "button|Reject")) // Its required field is empty.
	p.see(cardOf(ids[3], ".verdict|Rejected by you"))
	s.do("run.cancel", `{"id": %q}`, ids[4])
	p.nextPoll()
	if p.count(".approval:not(.closed)") != 1 {
		t.Error("a cancelled run's card is still open after the count has changed")
	}
	p.see(cardOf(ids[4], ".verdict|The run was cancelled"), tooLate, ".lead|1 question waits")
	if after := places(); !slices.Equal(before, after) {
		t.Errorf("the cards have moved from %v to %v", before, after)
	}
	p.click(cardOf(ids[0], "summary|Your form"))
	p.until(`all(".closed label|Cost centre")[0]?.value == "typed"`)
	p.inspect("approvals-closed")
	p.click("button|Clear the closed questions")
	p.until(`all(".approval").length == 1`)

	p.do(chromedp.EmulateViewport(375, 750))
	p.until(`all("button|Approve")[0].getBoundingClientRect().bottom + scrollY < innerHeight`)
	p.until(`all("nav a").every((link) => link.getBoundingClientRect().right <= all("nav")[0].getBoundingClientRect().right + 1)`)

	s.wantOutput(ids[3], `{}`)
	p.click("nav a|Overview")
	rejected := `tr:has(a[href$="` + ids[3] + `"]) `
	p.see(rejected+".badge.warn|Rejected", rejected+".badge.quiet|Completed")
	p.lacks(rejected + ".good")
	p.inspect("home-rejected")
}

func TestALoopThatAsksAgainGetsANewCard(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "loop", "steps": [{"id": "ask", "interrupt": {"message": "Pay once more?", "outcomes": ["approved", "rejected"]},
		"next": {"approved": "ask", "rejected": "$end"}}]}`)
	p := s.browse()
	for _, page := range []string{"run", "approvals"} {
		id := s.run("loop", `{}`)
		path := map[string]string{"run": "/runs/" + id, "approvals": "/approvals"}[page]
		approve := func(interrupt string) {
			s.do("run.resume", `{"id": %q, "interrupt": %q, "outcome": "approved", "wait_seconds": 300}`, id, interrupt)
		}
		p.openWithoutPolls(path, "button|Approve")
		p.nextPoll()
		click := p.restOn("button|Approve")
		approve("i1")
		p.nextPoll()
		p.see(".approval:nth-child(1) .verdict|Approved by agent", ".approval:nth-child(2) button|Approve")
		click()

		// The page still shows the second question, which the click is meant for.
		approve("i2")
		p.click("button|Reject")
		p.see(".approval:nth-child(2) .verdict|Already approved by agent", ".approval:nth-child(3) button|Reject")
		p.inspect("loop-" + page)

		// The summary has forgotten who answered the third by the time that the page looks.
		for n := 3; n < 25; n++ {
			approve(fmt.Sprint("i", n))
		}
		p.nextPoll()
		p.see(".approval:nth-child(3) .verdict|Approved by agent")
		s.do("run.resume", `{"id": %q, "interrupt": "i25", "outcome": "rejected", "wait_seconds": 300}`, id)
	}
}

func TestApprovalsAreCountedAndShownOldestFirst(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "late", "steps": [{"id": "go", "wait": {"event": "go"}},
		{"id": "each", "foreach": [1, 2], "concurrency": 2, "steps": [{"id": "ask", "interrupt": {"message": "Late?"}}]}]}`)
	s.do("run.start", `{"deployment": "late.default", "wait_seconds": 0}`)
	ids := s.refunds(20)
	p := s.browse()
	p.openWithoutPolls("/approvals", ".lead|20 questions wait", ".approval:first-child h2|Pay refund 1?")
	p.enter(cardOf(ids[0], "label|Note"), "The oldest.")
	p.enter(cardOf(ids[19], "label|Note"), "The newest.")

	// Neither a newer run nor an older one that begins to ask takes a card's place.
	s.run("refund", `{"n": 21}`)
	s.do("event.send", `{"name": "go"}`)
	for p.count(".lead|23 questions wait") == 0 {
		p.nextPoll()
	}
	p.see("span|2 more runs wait")
	p.until(`all(".approval").length == 20`)
	p.click("button|Show 2 more")
	p.see(".approval:nth-child(21) h2|Late?", ".approval:nth-child(23) h2|Pay refund 21?")
	if notes := eval[[]string](p, `all("label|Note").map((field) => field.value).filter(Boolean)`); len(notes) != 2 {
		t.Errorf("the notes are %q, want both", notes)
	}
	p.lacks("button|more")
}

func TestALostReplyToAnAnswerIsFollowedUp(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	ids := s.refunds(2)
	p := s.browse()
	p.openWithoutPolls("/approvals", ".lead|2 questions wait")
	reject := func(id string, arrives bool) (restore func()) {
		restore = p.cutAt("run.resume", arrives)
		p.click(cardOf(id, "button|Reject"))
		p.see(".receipt|may have counted")
		return restore
	}

	reject(ids[0], false)()
	p.see(cardOf(ids[0], "[role=alert]|the server shows no sign of it"))
	reject(ids[0], true)()
	p.see(".receipt|Your answer to Refund 1 has counted", cardOf(ids[0], ".verdict|Rejected by you"))
	p.lacks("[role=alert]")

	restore := reject(ids[1], false)
	s.approveAsAgent(ids[1])
	restore()
	p.see(cardOf(ids[1], "[role=alert]|Already approved by agent; your answer was not used"), ".empty|Nothing waits")
	p.lacks(".receipt")
}

func TestARejectionWhosePayloadIsReadSaysThatItNeedsTheForm(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "w", "output": "${steps.ask.why}", "steps": [{"id": "ask", "next": {"rejected": "$end"},
		"interrupt": {"outcomes": ["approved", "rejected"], "resume_schema": {"required": ["why"], "properties": {"why": {"type": "string"}}}}}]}`)
	p := s.browse()
	p.open("/runs/" + s.run("w", `{}`))
	p.click("button|Reject")
	p.see(".mistake|This is needed", "p|needs a valid form also when the request is rejected")
	p.enter("label|Why", "Too late.")
	p.click("button|Reject")
	p.see(".heading .badge|Rejected", ".whole|Too late.")
}
