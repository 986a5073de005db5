package console_test

import (
	"fmt"
	"strings"
	"testing"
)

// bounded checks what a page has cost so far, and logs when it was complete.
func (p *tab) bounded(what string, elements, calls int) {
	p.t.Helper()
	cost := eval[[]int](p, `[document.querySelectorAll("*").length, calls(), Math.round(performance.now())]`)
	p.t.Logf("%s: %d elements, %d calls, %d ms after the page was asked for", what, cost[0], cost[1], cost[2])
	if cost[0] > elements || cost[1] > calls {
		p.t.Errorf("that is past %d elements or %d calls", elements, calls)
	}
}

func TestARunOf100000Items(t *testing.T) {
	s := serve(t, "")
	s.publish(`{"name": "long", "steps": [
		{"id": "each", "foreach": "${lists.range(100000)}", "steps": [
			{"id": "divide", "value": "${item * 1 / (item == 77777 ? 0 : 1)}", "next": {"error": "$end"}}], "output": "${index}"},
		{"id": "ask", "interrupt": {"message": "Keep them?"}}], "output": "${steps.each}"}`)
	id := s.run("long", `{}`)
	p := s.browse()
	p.open("/runs/"+id, ".pager|99,952–100,001 of 100,001", step("each.divide", "mixed")+"|×100K", step("ask", "interrupted"))
	p.bounded("waiting for an answer", 1000, 40) // It polls while the test looks.
	p.click("button|Submit")
	p.see(".badge|Completed")

	p.open("/runs/"+id, ".pager|1–50 of 100,002", step("ask", "ok"), ".panel p|took", ".answers strong|Submitted by")
	p.bounded("completed", 1000, 7)
	p.click(".step[data-step='each.divide']")
	p.click("button|List the 1 failed")
	p.click(".timeline summary|divide in item 77,778 of each")
	p.see(".timeline .notice|zero")
	p.click("button|Only each.divide")
	p.enter(`[aria-label="Outcome"]`, "All")
	p.see(".pager|1–50 of")
	p.click("button|Later")
	p.see(".pager|51–100 of", ".timeline summary|divide in item 100 of each")
	p.click("button|Latest")
	p.see(".timeline summary|ask", "button:focus|Latest")
	p.click(".news button|Show it")
	p.click(".news button|Show more (99,980 left)")
	p.see(".news li|219")
	p.bounded("after paging, and with its output", 1500, 16)
	p.inspect("run-100000")
}

func TestAWorkflowOf200Steps(t *testing.T) {
	s := serve(t, "")
	var steps []string
	for i := range 199 {
		steps = append(steps, fmt.Sprintf(`{"id": "step_%d", "value": "${1 / (150 - %[1]d)}", "next": {"error": "give_up"}}`, i))
	}
	s.publish(`{"name": "tall", "steps": [` + strings.Join(steps, ",") + `, {"id": "give_up", "fail": "a step has failed"}]}`)
	id := s.run("tall", `{}`)
	p := s.browse()
	p.open("/runs/"+id, step("give_up", "error"), step("step_149", "ok"), step("step_151", "unreached"), taken("step_150", "give_up"), ".panel .notice")
	p.bounded("200 steps", 4000, 6)
	// The chosen step is in the canvas's view, at its full size.
	inView := `(([e], [canvas]) => {
		const [box, frame] = [e, canvas].map((each) => each.getBoundingClientRect());
		return box.top >= frame.top && box.bottom <= frame.bottom && box.left >= frame.left && box.right <= frame.right && box.height >= 35;
	})(all(".step[aria-current]"), all(".canvas"))`
	p.until(inView)
	p.enter(`[aria-label="Find a step"]`, "step_150\r")
	p.see(".panel h2|step_150", ".panel .notice|zero")
	p.until(inView)
	p.inspect("run-200")
}
