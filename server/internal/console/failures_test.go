package console_test

import (
	"fmt"
	"strings"
	"testing"
)

// charges posts to eight channels side by side. The sixth fails.
const charges = `{"name": "charges", "title": "March charges", "steps": [
	{"id": "each", "foreach": ["c1", "c2", "c3", "c4", "c5", "gone", "c7", "c8"], "concurrency": 8, "steps": [
		{"id": "charge", "use": "helpdesk.post_message", "input": {"channel": "${item}", "text": "order ${index + 1}"}}]}]}`

func TestAFailedItemIsShownAndRunAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(charges)
	id := s.run("charges", `{}`)
	s.publish(strings.Replace(charges, `"gone"`, `"c6"`, 1))
	p := s.browse()
	p.open("/runs/"+id, ".notice|It failed at charge, in item 6 of each")
	p.click(".step[data-step=each] text")
	p.click("button|Show the step")
	p.see(".panel h3|item 6 of each", ".panel dd|order 6", ".panel .notice|has been archived", ".panel|1 failed")

	// The version that the person has agreed to is the one that runs.
	p.click("button|Run again from here")
	p.see("dialog strong|charge, in item 6 of each", "dialog label:has(:checked)|Use version 2")
	p.inspect("rerun-from-item")
	s.publish(strings.Replace(charges, `"gone"`, `"sixth"`, 1))
	p.click("dialog button|Run again")
	p.see("[role=alert]|another version has been deployed")

	p.click("button|Run again from here")
	p.click("dialog button|Run again")
	p.see(".heading .badge|Completed", ".heading a|version 3")
	if posts := s.desk.posts.Load(); posts != 9 {
		t.Errorf("%d messages were posted, want one for each item and a second for item 6", posts)
	}
	link := `a[href$="` + p.runID() + `"]`
	p.click("a|repeats an earlier run")
	p.see(".heading .badge|Failed", ".reruns "+link, ".reruns .badge|Completed")
	p.inspect("run-rerun")
	p.open("/?status=failed", "td "+link+"|Rerun: completed")
}

func TestASubworkflowsFailedStepIsShownAndRunAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "ship", "steps": [{"id": "book", "use": "helpdesk.post_message", "input": {"channel": "carrier"}},
		{"id": "tell", "use": "helpdesk.post_message", "input": {"channel": "gone", "text": "It has shipped"}}]}`)
	s.publish(`{"name": "order", "steps": [{"id": "send", "workflow": "ship"}]}`)
	id := s.run("order", `{}`)
	p := s.browse()
	p.open("/runs/" + id)
	p.click("button|Show the step")
	p.see(".panel h3|It failed at send.tell", ".panel dd|It has shipped")
	p.click("button|Run again from here")
	p.click("dialog button|Run again")
	p.see("a|repeats an earlier run", ".heading .badge|Failed")
	if posts := s.desk.posts.Load(); posts != 3 {
		t.Errorf("%d messages were posted, want one booking and two tries to tell", posts)
	}

	// A rerun by someone else shows while the page is open.
	s.do("run.rerun", `{"id": %q}`, p.runID())
	p.see(".reruns .badge|Failed")
}

func TestFailedItemsAreCountedOnce(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "mail", "vars_schema": {"type": "object", "properties": {"sender": {"type": "string", "default": "billing desk"}}}, "steps": [
		{"id": "each", "foreach": "${lists.range(30)}", "on_error": "continue", "steps": [
			{"id": "post", "use": "helpdesk.post_message", "retry": {"attempts": 2, "backoff": "1ms"},
				"input": {"channel": "${item == 3 || item == 17 ? 'gone' : 'open'}"}}]}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("mail", `{}`), ".heading .badge|2 items failed", ".notice|went on without them", ".input dd|billing desk")
	p.see(".panel|28 succeeded", ".panel h3|post, in item 4 of each", ".panel p|attempt 2")
	p.click("button|List the 2 failed")
	p.until(`all(".timeline summary").length == 2`)
	p.see(".timeline summary|item 4 of each, attempt 2", ".timeline summary|item 18 of each, attempt 2", ".timeline summary|has been archived")
	p.inspect("run-failed-items")

	p.click("button|Run again from here")
	p.click("dialog button|Run again")
	p.see("a|repeats an earlier run", ".heading .badge|Completed")
	if posts := s.desk.posts.Load(); posts != 32+4 {
		t.Errorf("%d messages were posted, want 32 and the attempts of the two failed items", posts)
	}
	p.open("/", "td|2 items failed", "td a|Rerun: completed", "td|Repeats")
}

func TestAYesCoversOnlyTheWarningThatWasShown(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	const bill = `{"name": "bill", "state_schema": {"properties": {"total": {"type": "integer", "reducer": "add", "persist": true}}}, "steps": [
		{"id": "each", "foreach": ["c1", "gone"], "on_error": "continue", "steps": [
			{"id": "charge", "use": "helpdesk.post_message", "input": {"channel": "${item}"}, "set": {"total": 10}}]}]}`
	s.publish(bill)
	id := s.run("bill", `{}`)
	s.publish(strings.Replace(bill, "gone", "c2", 1))
	p := s.browse()
	p.open("/runs/" + id)
	p.click("button|Run again")
	p.click("dialog label|Use version 2")
	p.click("dialog button|Run again")
	p.see("dialog p|add to total", "dialog .notice|take what was added twice out of total")

	s.do("run.rerun", `{"id": %q, "latest": true, "confirm": true}`, id)
	p.click("dialog button|Run again anyway")
	p.see("dialog .notice|the risks have changed", "dialog p|charge (item 2 of each)", "dialog .reruns .badge|Completed")
	p.inspect("rerun-warned-again")
	p.click("dialog a|See the rerun")
	p.see("a|repeats an earlier run")
	p.until(`all("dialog").length == 0`)
	s.wantRuns(2)
}

func TestManyRunsAreRerunAndCancelled(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	const order = `{"name": "order", "title": "Order ${input.n}", "input_schema": {"type": "object", "additionalProperties": true}, "steps": [
		{"id": "charge", "if": "${input.n == 7}", "use": "helpdesk.post_message", "input": {"channel": "cards"}},
		{"id": "stock", "fail": "no stock"}]}`
	s.publish(`{"name": "quiet", "steps": [{"id": "f", "fail": "the disk is full"}]}`)
	s.publish(order)
	s.run("quiet", `{}`)
	var ids []string
	for n := range 24 {
		ids = append(ids, s.run("order", fmt.Sprintf(`{"n": %d}`, n)))
	}
	s.do("run.rerun", `{"id": %q}`, ids[0])
	// Order 7's charge has another input in this version, so its rerun needs a confirmation of its own.
	fixed := strings.NewReplacer(`"fail": "no stock"`, `"sleep": "24h"`, "cards", "bank").Replace(order)
	s.publish(fixed)

	p := s.browse()
	p.open("/", ".attention a|24 runs of order.default failed in the same way", ".attention a|the disk is full")
	p.until(`all(".attention > li").length == 2`)
	p.click("a|List failures like these")
	p.see(".chip|Error code: failed")
	p.click("label|Select these runs")
	p.see("label|20 selected")
	p.inspect("home-selected")
	p.click("button|Select all that match")
	p.click("button|Rerun…")
	p.see("dialog h2|Rerun 24 runs?", "dialog li|Order 23", "dialog p|Left out: 1 already rerun.")
	p.click("dialog label|newest version")
	p.see("dialog h2|Rerun 23 of 24 runs?", "dialog .notice|1 run will be skipped", "dialog .notice a|Order 7")
	p.inspect("many-preview")
	s.publish(order)
	unseen := s.run("order", `{"n": 99}`)
	s.publish(fixed)
	p.click("dialog button|Rerun 23 of 24 runs")
	p.see(".report|23 of 24 runs rerun, 1 skipped", `.report li:has(a[href$="`+ids[7]+`"])|would repeat the effect of 1 call`, "td a|Rerun: waiting")
	p.see(`tr:has(a[href$="` + unseen + `"]):not(:has(.small a))`)
	p.inspect("many-report")
	p.click("button|Dismiss")

	p.click(".chip|Waiting")
	p.until(`all("tbody .badge|Waiting").length == 20`)
	p.click(`[aria-label="Select Order 23"]`)
	p.click(`[aria-label="Select Order 21"]`)
	p.lacks("button|Rerun…")
	p.click("button|Cancel…")
	p.click("dialog button|Cancel 2 runs")
	p.see(".report|2 of 2 runs cancelled")
	p.click(".chip|Cancelled")
	p.until(`all("tbody strong").map((e) => e.innerText).join() == "Order 23,Order 21"`)
	if posts := s.desk.posts.Load(); posts != 1 {
		t.Errorf("%d charges were made, want 1", posts)
	}
}

func TestActingOnManyCanBeStoppedAndSurvivesALostReply(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "nap", "steps": [{"id": "nap", "sleep": "24h"}]}`)
	for range 13 {
		s.do("run.start", `{"deployment": "nap.default", "wait_seconds": 0}`)
	}
	p := s.browse()
	p.open("/")
	// The reply to the first batch is held until window.go is called, and is lost if that is given true.
	holdBatch := func() {
		eval[bool](p, `(window.online ??= fetch, window.go = undefined, window.fetch = async (url, options) => {
			const reply = await online(url, options);
			if (!options.body?.includes('"confirm":true')) return reply;
			window.fetch = online;
			if (await new Promise((resolve) => window.go = resolve)) throw new TypeError("lost");
			return reply;
		}, true)`)
	}
	cancelAll := func(count string) {
		holdBatch()
		p.click("label|Select these runs")
		p.click("button|Cancel…")
		p.click("dialog button|Cancel " + count)
		p.until("window.go")
	}
	cancelAll("13 runs")
	p.see(".report progress")
	p.inspect("many-progress")
	p.click(".report button|Stop")
	eval[bool](p, "(go(false), true)")
	p.see(".report|10 of 13 runs cancelled, stopped with 3 left")
	p.click(".report button|Dismiss")
	p.until(`all("tbody .badge|Cancelled").length == 10`)

	cancelAll("3 runs")
	eval[bool](p, "(go(true), true)")
	p.see(".report p|A reply was lost")
	p.until(`all("tbody .badge|Cancelled").length == 13`)
}
