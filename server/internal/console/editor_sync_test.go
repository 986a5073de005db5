package console_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// agentPatches changes the draft d past the console.
func (s *site) agentPatches(operations string) {
	s.t.Helper()
	s.do("draft.patch", `{"id": "d", "revision": %d, "patch": [%s]}`, s.storedDraft("d").Revision, operations)
}

// disconnect makes the page's calls fail. With afterPatch, that begins with the reply to the next patch.
func (p *tab) disconnect(afterPatch bool) (reconnect func()) {
	p.t.Helper()
	eval[bool](p, `(window.connected ??= fetch, window.isCut = !%t, window.fetch = async (url, request) => {
		if (isCut) throw new TypeError("no connection");
		const response = await connected(url, request);
		if (!request.body?.includes('"draft.patch"')) return response;
		isCut = true;
		throw new TypeError("no reply");
	}, true)`, afterPatch)
	return func() { eval[bool](p, `(window.fetch = connected, dispatchEvent(new Event("online")))`) }
}

// routeErrorTo chooses in the open dialog of routes, and closes it.
func (p *tab) routeErrorTo(target string) {
	p.t.Helper()
	p.see("label|On error")
	eval[bool](p, `(([menu]) => (menu.value = "Go to %s", menu.dispatchEvent(new Event("change"))))(all("label|On error"))`, target)
	p.press(kb.Escape)
}

func (p *tab) routeError(id, target string) {
	p.t.Helper()
	p.click(node(id))
	p.press("r")
	p.routeErrorTo(target)
}

func (p *tab) decide(choice string) {
	p.t.Helper()
	p.click("dialog.clash strong|" + choice)
	p.click("dialog.clash button|Continue")
}

const offline = ".save-status|Offline"

func TestTheEditorLosesNothingWithoutAConnection(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"steps": [{"id": "a", "value": 1}, {"id": "b", "value": 2}]}}`)
	p := s.browse()
	p.open("/drafts/d/edit", saved)
	addPause := func() {
		p.click(node("a"))
		p.press("a")
		p.enter(".picker input", "pause\r")
	}

	// A patch whose reply is lost counts once, though an agent has gone on from it.
	reconnect := p.disconnect(true)
	addPause()
	p.until("isCut")
	p.see(offline)
	s.agentPatches(`{"op": "add", "path": "/steps/0", "value": {"id": "first", "value": 0}}`)
	reconnect()
	p.see(node("first"))
	const upToA, b = `[{'id': 'first', 'value': 0}, {'id': 'a', 'value': 1}, `, `{'id': 'b', 'value': 2}]`
	p.hasSaved("d", upToA+`{'id': 'pause', 'sleep': '1m'}, `+b)

	// If the agent has taken it back, it isn't made again unasked.
	reconnect = p.disconnect(true)
	addPause()
	p.until("isCut")
	s.agentPatches(`{"op": "remove", "path": "/steps/@pause_2"}`)
	reconnect()
	p.decide("Leave it out")
	p.hasSaved("d", upToA+`{'id': 'pause', 'sleep': '1m'}, `+b)

	// Edits that never left the page outlast a reload.
	p.disconnect(false)
	p.click(node("pause"))
	p.press(kb.Delete)
	p.see(offline)
	p.routeError("a", "b")
	if eval[bool](p, `dispatchEvent(new Event("beforeunload", {cancelable: true}))`) {
		t.Error("the page doesn't warn of its unsaved edits")
	}
	eval[bool](p, `(BeforeUnloadEvent.prototype.preventDefault = () => {}, true)`) // Nobody could answer that warning here.
	p.open("/drafts/d/edit")
	const edited = `[{'id': 'first', 'value': 0}, {'id': 'a', 'value': 1, 'next': {'error': 'b'}}, ` + b
	p.hasSaved("d", edited)

	s.do("draft.delete", `{"id": "d", "confirm": true}`)
	p.click("button|Save it again")
	p.hasSaved("d", edited)
}

func TestTheEditorAndAnAgentShareADraft(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.do("draft.create", `{"id": "d", "workflow": {"steps": [{"id": "a", "value": 1}, {"id": "b", "value": 2}, {"id": "c", "value": 3}]}}`)
	p := s.browse()
	p.open("/drafts/d/edit", saved)

	// Edits to different places both survive, though the step has shifted. So does the agent's, after an undo.
	reconnect := p.disconnect(false)
	p.routeError("b", "c")
	s.agentPatches(`{"op": "remove", "path": "/steps/0"}, {"op": "replace", "path": "/steps/@b/value", "value": 20}`)
	reconnect()
	p.hasSaved("d", `[{'id': 'b', 'value': 20, 'next': {'error': 'c'}}, {'id': 'c', 'value': 3}]`)
	p.click("button|Undo")
	p.hasSaved("d", `[{'id': 'b', 'value': 20}, {'id': 'c', 'value': 3}]`)

	// At one place, the person decides.
	reconnect = p.disconnect(false)
	p.routeError("b", "c")
	s.agentPatches(`{"op": "add", "path": "/steps/@b/next", "value": {"error": "$end"}}, {"op": "replace", "path": "/steps/@c/value", "value": 30}`)
	reconnect()
	p.see("dialog.clash legend|Step b › next › error", "dialog.clash pre|$end")
	p.inspect("editor-clash")
	p.decide("Keep mine")
	p.hasSaved("d", `[{'id': 'b', 'value': 20, 'next': {'error': 'c'}}, {'id': 'c', 'value': 30}]`)

	// The page follows, and an undo asks before it overwrites.
	s.agentPatches(`{"op": "replace", "path": "/steps/@b/next/error", "value": "b"}, {"op": "add", "path": "/steps/-", "value": {"id": "e", "value": 4}}`)
	p.see(node("e"))
	p.click("button|Undo")
	p.decide("Keep theirs")
	p.hasSaved("d", `[{'id': 'b', 'value': 20, 'next': {'error': 'b'}}, {'id': 'c', 'value': 30}, {'id': 'e', 'value': 4}]`)
}

func TestAClashDoesNotInterruptTyping(t *testing.T) {
	t.Parallel()
	p := serve(t, "").browse()
	p.editSteps("d", `[{'id': 'ask', 'interrupt': {'message': 'Old'}}]`)
	agentWrites := func(text string) {
		p.site.agentPatches(`{"op": "replace", "path": "/steps/0/interrupt/message", "value": "` + text + `"}`)
	}
	wantMessage := func(text string) { p.hasSaved("d", `[{'id': 'ask', 'interrupt': {'message': '`+text+`'}}]`) }
	// The page's clock stands still between these two, so the person counts as typing.
	startTyping := func() { eval[bool](p, `(performance.now = ((now) => () => now)(performance.now()), true)`) }
	pause := func() { eval[bool](p, `delete performance.now`) }
	p.selectStep("ask")

	startTyping()
	p.enter("label|Message", "Mine")
	wantMessage("Mine")
	agentWrites("Theirs")
	pause()
	p.see("dialog.clash pre|Mine", "dialog.clash pre|Theirs")
	p.decide("Take theirs")
	p.until(`all("label|Message")[0].value == "Theirs"`)
	wantMessage("Theirs")

	startTyping()
	reconnect := p.disconnect(false)
	p.enter("label|Message", "I am")
	agentWrites("Again")
	reconnect()
	p.see(".save-status|Needs your choice")
	p.press(" typing")
	pause()
	p.see("dialog.clash pre|I am typing")
	p.decide("Keep mine")
	wantMessage("I am typing")
}
