package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

var approvalLink = regexp.MustCompile(`http://\S+/answer/[\w.]+`)

// visitLink opens a link or, given the names and values of entries, sends its form. It expects a status and a text.
func visitLink(t *testing.T, link string, status int, text string, entries ...string) {
	t.Helper()
	method := http.MethodGet
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(entries); i += 2 {
		method = http.MethodPost
		_ = form.WriteField(entries[i], entries[i+1]) // A buffer takes everything.
	}
	if method == http.MethodPost {
		_ = form.Close()
	}
	request, err := http.NewRequestWithContext(t.Context(), method, link, &body)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	if response.StatusCode != status || !strings.Contains(string(page), text) {
		t.Fatalf("got %s, want %d and %q in:\n%s", response.Status, status, text, page)
	}
}

func TestExpenseApproval(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "expense_approval")
	inbox := harness.StartMailpit(t)
	config := strings.Replace(p.Read(harness.ConfigName), `"port": 1025`, fmt.Sprint(`"port": `, inbox.SMTPPort), 1)
	p.Write(harness.ConfigName, strings.Replace(config, `"sources"`, `"log": {"level": "debug"}, "sources"`, 1))
	server := p.Serve()
	latestLink := func() string { return approvalLink.FindString(inbox.Get("message/latest").At("Text").String()) }
	approve := []string{"form", "0", "button", "approved", "0/amount", "150"}

	_, reply := followReadme(t, p)
	run := reply("publish").Want(t, "diagnostics", "[]", "run/status", "interrupted").At("run/id").String()
	link := latestLink()
	server.Kill()
	log := server.Log()
	server.Restart()
	visitLink(t, link, 200, "Pay back 184.5 EUR to ada@example.com?")
	visitLink(t, link[:len(link)-4], 404, "altered or cut short", approve...)
	visitLink(t, link, 422, "at least 0", "form", "0", "button", "approved", "0/amount", "-1")
	p.WF("run", "inspect", run).Reply(t, 0).Want(t, "status", "interrupted", "trace_count", "1")

	visitLink(t, link, 200, "recorded: approved", approve...)
	visitLink(t, link, 410, "has been used", "form", "1", "button", "rejected", "1/reason", "Too late")
	p.WF("run", "inspect", run, "--wait-seconds", "60").Reply(t, 0).Want(t, "output/approved", "true", "resumed_by", "link")
	wantText(t, inbox.Get("message/latest").Want(t, "To/0/Address", "ada@example.com").At("Text").String(), "You will get 150 EUR.")
	trace := p.WF("run", "trace", run, "--full").Reply(t, 0).Want(t, "items/0/step", "review.ask", "items/1/by", "link")
	if shown := trace.String() + log + server.Log(); strings.Contains(shown, link[len(link)-32:]) {
		t.Errorf("the token is in:\n%s", shown)
	}

	start := []string{"run", "start", "expense.default", "--input-file", "input.json"}
	run = p.WF(start...).Reply(t, 0).At("id").String()
	visitLink(t, latestLink(), 200, "recorded: rejected", "form", "1", "button", "rejected", "1/reason", "No receipt")
	p.WF("run", "inspect", run, "--wait-seconds", "60").Reply(t, 0).Want(t, "output/approved", "false")
	wantText(t, inbox.Get("message/latest").At("Text").String(), "No receipt")

	p.WF("run", "cancel", p.WF(start...).Reply(t, 0).At("id").String())
	visitLink(t, latestLink(), 410, "has expired", approve...)
	inbox.Get("messages").Want(t, "total", "5")
}

func TestALinkThatASourcePrintsOrRaisesIsHidden(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{"server": {"public_url": "https://wf.example.com",
		"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "webhook_http", "port": 8765}],
		"sources": [{"kind": "python", "id": "chat", "path": ".", "module": "chat"}]}}`)
	p.Write("chat.py", `from pathlib import Path
from wf_authoring import node

@node
def post(text: str) -> None:
    Path("posted.txt").write_text(text)
    print("posting", text, flush=True)
    raise ValueError("can't post " + text)

registry = [post]
`)
	const publish = `{"input": {}, "workflow": {"name": "ask", "steps": [{"id": "ask", "interrupt": {"message": "Go?", "notify": {"steps": [
		{"id": "code", "code": "return input", "input": "${interrupt.url}"},
		{"id": "post", "use": "chat.post", "input": {"text": "${steps.code}"}}]}}}]}}`
	server := p.Serve()
	published := server.Call("publish", publish).Want(t, "run/interrupts/0/notify_error/step", "ask.post")
	path, isPublic := strings.CutPrefix(p.Read("posted.txt"), "https://wf.example.com")
	if !isPublic {
		t.Fatalf("the source was sent %s", path)
	}
	server.AwaitLog("posting https://wf.example.com/hooks/answer/")
	visitLink(t, p.URL(path), 200, "recorded: submitted", "form", "0", "button", "submitted")

	trace := p.WF("run", "trace", published.At("run/id").String(), "--full").Reply(t, 0)
	if shown := published.String() + trace.String() + server.Log(); strings.Contains(shown, path[len(path)-32:]) {
		t.Errorf("the token is in:\n%s", shown)
	}
}
