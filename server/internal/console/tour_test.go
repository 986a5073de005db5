package console_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var shots = flag.String("shots", "", "a directory for screenshots of every page")

// inspect checks that a page fits a wide and a phone's screen, and that each of its controls has a name.
func (p *tab) inspect(name string) {
	p.t.Helper()
	if nameless := eval[[]string](p, `all("a, button, input, select, textarea, [role=button]")
		.filter((e) => !(e.ariaLabel || e.labels?.length || (e.matches("a, button") && e.textContent))).map((e) => e.outerHTML)`); len(nameless) > 0 {
		p.t.Errorf("%s has controls without a name: %q", name, nameless)
	}
	for _, screen := range []struct {
		name  string
		width int64
	}{{"narrow", 360}, {"wide", 1280}} {
		p.do(chromedp.EmulateViewport(screen.width, 900))
		if excess := eval[int](p, `new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() =>
			resolve(Math.max(...all("html, .card").map((e) => e.scrollWidth - e.clientWidth))))))`); excess > 1 {
			p.t.Errorf("%s is %d pixels too wide for a %s screen", name, excess, screen.name)
		}
		if *shots != "" {
			p.photograph(name + "-" + screen.name)
		}
	}
}

func (p *tab) photograph(name string) {
	eval[bool](p, "(scrollTo(0, 0), true)")
	for _, scheme := range []string{"dark", "light"} {
		must(chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}))
		if err := os.WriteFile(filepath.Join(*shots, name+"-"+scheme+".png"), must(chromedp.Run(p.ctx, chromedp.FullScreenshot(100))), 0o600); err != nil {
			p.t.Fatal(err)
		}
	}
}

func TestEmptyPages(t *testing.T) {
	t.Parallel()
	p := serve(t, "").browse()
	p.open("", ".notice|Nothing needs you", ".empty|No runs yet")
	p.inspect("empty-home")
	for _, page := range [][2]string{
		{"Approvals", ".empty|Nothing waits"}, {"Deployments", ".empty|No deployments yet"}, {"Drafts", ".empty|No drafts"}, {"Admin sign-in", "p|admin.token"},
	} {
		p.click("header a|" + page[0])
		p.see(page[1])
		p.inspect("empty-" + strings.ToLower(strings.ReplaceAll(page[0], " ", "-")))
	}
	p.open("/runs/nope", "h1|Not found", `p|There is no run "nope"`)
	p.inspect("empty-run")
	p.open("/no/such/page", "p|There is no page at this address")
}

func TestHomeKeepsUpAndSaysWhenItCannot(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "quick", "steps": [{"id": "one", "value": 1}]}`)
	s.publish(sample("weekly_report"))
	oldest := s.run("weekly_report", `{}`)
	p := s.browse()
	p.open("/", "td|weekly_report.default")
	eval[bool](p, `(window.online = fetch, window.fetch = () => Promise.reject(new TypeError("offline")), true)`)
	p.see(".outage|out of date")
	for range 20 {
		s.run("quick", `{}`)
	}
	eval[bool](p, `(window.fetch = online, true)`)
	p.see(".chip|Completed 21", ".outage:empty")
	p.lacks("td|weekly_report.default")
	p.click("button|Older")
	p.see(`a[href$="` + oldest + `"]`)
	p.enter(`[aria-label="Deployment"]`, "quick")
	p.until(`all("tbody tr").length == 20 && all("button|Older").length == 0`)
}

func TestFullPages(t *testing.T) {
	t.Parallel()
	s := serve(t, `"sources": [{"kind": "mcp", "id": "calendar.work", "transport": {"kind": "stdio", "command": "calendar-server-not-installed"}}],`)
	s.publish(strings.NewReplacer(`"48h"`, `"24h"`, `"default": 90`, `"default": 60`, `"id": "tell"`, `"id": "announce"`).Replace(sample("close_stale")))
	s.publish(sample("close_stale"))
	s.publish(sample("weekly_report"))
	s.do("source.refresh", `{"id": "calendar.work"}`)
	s.do("trigger.save", `{"id": "leap_day", "deployment": "close_stale.default", "input": {"team": "support"}, "cron": "30 8 29 2 *", "timezone": "Europe/Berlin"}`)
	s.do("trigger.save", `{"id": "from_chat", "deployment": "close_stale.default", "webhook": true}`)
	s.do("draft.create", `{"id": "close_faster", "workflow": %s}`, strings.NewReplacer("helpdesk.close_ticket", "helpdesk.close_tickets", "${input.team} team", "${input.tean} team").Replace(sample("close_stale")))
	done := s.run("close_stale", `{"team": "platform", "notify": false}`)
	s.do("run.resume", `{"id": %q, "outcome": "approved", "payload": {"comment": "All three are duplicates."}}`, done)
	s.run("weekly_report", `{}`)
	failed, doubtful, asking := s.run("weekly_report", `{"channel": "gone"}`), s.run("weekly_report", `{"channel": "lost"}`), s.run("close_stale", `{"team": "billing"}`)

	p := s.browse()
	p.open("/", ".attention a|close_stale.default needs an answer", ".attention a|has been archived", ".attention a|calendar.work isn't working")
	p.inspect("home")
	p.click(".chip|Failed")
	p.until(`all("tbody tr").length == 1 && location.search == "?status=failed"`)
	p.click("tbody a")
	p.see("code|"+failed, ".notice|It failed at post", step("post", "error"), step("gather.billing.billing_tickets", "ok"), taken("worth_it", "post"), ".panel .notice|has been archived")
	p.lacks(taken("worth_it", "$end"), taken("post", "$end"))
	p.inspect("run-failed")

	p.open("/runs/"+asking, step("ask", "interrupted"), step("each.close", "unreached"), ".approval td|Refund for a double charge")
	p.inspect("run-asking")
	p.open("/runs/"+done, step("tell", "skipped"), taken("tell", "$end"), step("each.close", "ok")+"|×3")
	p.lacks(taken("ask", "$end"))
	p.click(".timeline summary|ask")
	p.see(".timeline p|answered by agent", ".timeline dd|All three are duplicates.")
	p.inspect("run-completed")

	p.open("/approvals", ".approval|Close 3 stale tickets", ".approval|Did this call go through?", `.approval a[href$="`+doubtful+`"]`)
	p.click("label|It went through")
	p.inspect("approvals")

	p.open("/deployments", "tr|Find idle tickets")
	p.inspect("deployments")
	p.click("a|close_stale.default")
	p.see("li|30 8 29 2 * (Europe/Berlin)", "li|/hooks/from_chat")
	p.click(".step[data-step=ask]")
	p.see(".panel dd|48h")
	p.click("button|Pause")
	p.see("li .badge|Paused")
	p.inspect("deployment")
	p.click("a|Compare versions")
	p.see("h2|3 changes", "del|24h", "ins|48h", "del|60", "del|announce", "ins|tell", step("tell", "added"), step("ask", "changed"))
	p.inspect("changes")

	p.open("/drafts")
	p.inspect("drafts")
	p.click("a|close_faster")
	p.see(".badge|2 problems", step("each.close", "problem"), step("ask", "problem"))
	p.click("button|Step close")
	p.see(".panel dd|helpdesk.close_tickets")
	p.inspect("draft")

	p.open("/sources", "tr|calendar-server-not-installed", ".catalog summary|wf.std.parse_csv")
	p.put("input[type=search]", "open tickets") // Typed slowly, its first word would start a search of its own.
	p.until(`all(".catalog summary|wf.std.uuid").length == 0`)
	p.click(".catalog summary|helpdesk.list_tickets")
	p.see("p|Safe to repeat", "dd|Only those idle for longer.")
	p.inspect("sources")

	tools := helpdeskTools()
	tools[0].InputSchema = []byte(`{"type": "object", "required": ["team", "region"], "properties": {"team": {"type": "string"}, "region": {"type": "string"}}}`)
	p.open("/deployments/weekly_report.default", ".badge|Ready", ".value .number|1")
	s.desk.offer(tools...)
	p.click("button|Check its sources")
	p.see(".badge|Can't run", "li|changed in a way that breaks", "li|region", step("gather.billing.billing_tickets", "problem"))
	p.click("button|Start run")
	p.see("[role=alert]|Nothing was started")
	p.inspect("drift")
}
