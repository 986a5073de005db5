package console_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
)

// submit presses a button of a page that has no script, and waits for the next page.
func (p *tab) submit(target string) {
	p.t.Helper()
	p.until("aim(" + quote(target) + ")")
	point := eval[[]float64](p, "point")
	must(chromedp.RunResponse(p.ctx, chromedp.MouseClickXY(point[0], point[1])))
}

func TestAMailedLinkIsAnsweredOnAPhone(t *testing.T) {
	t.Parallel()
	inbox := harness.StartMailpit(t)
	s := serve(t, fmt.Sprintf(`"sources": [{"kind": "smtp", "id": "mail", "host": "127.0.0.1", "port": %d, "tls": "none", "from": "wf@example.com"}],`,
		inbox.SMTPPort))
	s.publish(string(must(os.ReadFile("../../../examples/expense_approval/workflow.json"))))
	const name = `<img src=x onerror=alert(1)>`
	purpose := `</p><script>alert(2)</script><a href="//example.com">` + strings.Repeat("x", 200)
	run := s.run("expense", fmt.Sprintf(`{"employee": %s, "purpose": %s, "amount": 184.5}`, quote(`"`+name+`" <ada@example.com>`), quote(purpose)))
	link := regexp.MustCompile(`http://\S+`).FindString(inbox.Get("message/latest").At("Text").String())

	p := s.browse()
	p.expected = []string{"status of 422", "status of 410"}
	p.do(chromedp.EmulateViewport(360, 740))
	p.do(chromedp.Navigate(link))
	p.see("h1|"+name, ".about|"+purpose, "button|Reject")
	p.lacks("img", "script", "a")
	p.until(`document.documentElement.scrollWidth <= 360 && all("label|Amount")[0].value == "184.5"`)
	p.enter("label|Amount", name)
	p.submit("button|Approve")
	p.see(".mistake")
	p.until(`all("label|Amount")[0].value == ` + quote(name))
	p.lacks("img")
	p.inspect("link")
	p.do(chromedp.EmulateViewport(360, 740))
	p.enter("label|Amount", "150")
	p.submit("button|Approve")
	p.see("h1|Thank you")
	p.do(chromedp.Navigate(link))
	p.see("h1|This link has been used")

	s.do("run.inspect", `{"id": %q, "wait_seconds": 300}`, run)
	if text := inbox.Get("message/latest").At("Text").String(); !strings.Contains(text, "You will get 150 EUR.") {
		t.Errorf("the employee is told: %s", text)
	}
	p.open("/runs/"+run, "strong|Approved by link", step("review.ask", "ok"))
}

func TestTheConsoleWarnsOfAQuestionWhoseNotifyHasFailed(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "ask", "steps": [{"id": "ask", "interrupt": {"message": "Close them?", "notify": {"steps": [
		{"id": "list", "use": "helpdesk.list_tickets", "input": {"team": "web"}},
		{"id": "post", "use": "helpdesk.post_message", "input": {"channel": "gone", "text": "${interrupt.url}"}}]}}}]}`)
	release := s.desk.hold()
	run := s.do("run.start", `{"deployment": "ask.default", "wait_seconds": 0}`).ID
	p := s.browse()
	p.open("/runs/"+run, ".approval|can also be answered by its link", step("ask.list", "running"))
	release()
	p.see(".approval|notification of this question has failed", ".approval|has been archived", step("ask.post", "error"), step("ask", "interrupted"))
	p.inspect("notify-failed")
}

func TestTheGraphShowsAToolsNotify(t *testing.T) {
	t.Parallel()
	s := serveWithModel(t, modeltest.InOrder(modeltest.Calling("helpdesk_close_ticket", `{"id": 4182}`)))
	s.publish(`{"name": "tidy", "steps": [{"id": "help", "agent": {"model": "ai", "prompt": "Close what is stale.", "tools": [
		{"use": "helpdesk.close_ticket", "approve": true, "notify": {"steps": [
			{"id": "post", "use": "helpdesk.post_message", "input": {"text": "${interrupt.url}"}}]}}]}}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("tidy", "{}"), step("help.turn.tool.approve.post", "ok"), ".tool-call|Waits for approval")
	p.inspect("tool-notify")
}
