package e2e_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func browse(t *testing.T, address string) string {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

// login plays the browser, and returns the page that it ends on.
func (d discreet) login(args ...string) (harness.Result, string) {
	d.t.Helper()
	process := harness.Start(d.t, d.Command("wf", append([]string{"auth", "login", "--no-browser"}, args...)...))
	process.AwaitLog("Waiting for the browser")
	visit, _ := url.Parse(regexp.MustCompile(`http://\S+`).FindString(process.Log()))
	wantText(d.t, browse(d.t, visit.Query().Get("redirect_uri")+"?code=stale&state=other"), "not the answer")
	page := browse(d.t, visit.String())
	result := process.Wait()
	d.clean("the login", page+result.Stdout+result.Stderr)
	return result, page
}

func TestLoginThroughAServer(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t)
	p := discreet{projectWithSources(t, upstream.source("fixed", "null")), t}
	s, target := p.Serve(), "--url="+p.URL("/rpc")
	added := p.reply(0, target, "source", "add", "--source", upstream.source("s", "null"))
	wantText(t, added.At("diagnostics/0/message").String(), "wf auth login s")

	result, page := p.login(target, "s", "--scopes", "everything")
	wantText(t, page+result.Reply(t, 1).String(), "The login failed", "invalid_scope")
	p.reply(0, target, "auth", "list").Want(t, "items", "[]")

	result, page = p.login(target, "s")
	wantText(t, page, "You are logged in")
	result.Reply(t, 0).Want(t, "id", "s.login", "kind", "oauth_refresh_token", "sources/0/status", "ready")
	s.Kill()
	s.Restart()
	for refreshes := range 3 {
		s.Call("cap.call", `{"name": "s.show", "input": {}}`).Want(t, "output/text", "got [secret]")
		if got := upstream.revoke("access-"); got != refreshes {
			t.Fatalf("%d refreshes, want %d", got, refreshes)
		}
	}

	wantText(t, p.wf("", target, "auth", "login", "fixed").Stderr, `"auth": {"kind": "record", "id": "fixed.login"}`)
	wantText(t, p.wf("", target, "auth", "login", "wf.std").Stderr, "reached over HTTP")
	s.Token = p.AdminToken()
	s.Call("auth.login", `{"source": "s", "redirect_uri": "http://127.0.0.1:1/unfinished"}`)
	_, err := s.Try("auth.login", `{"source": "s", "scopes": ["more"], "callback": "http://127.0.0.1:1/unfinished?code=c"}`)
	wantText(t, fmt.Sprint(err), "scopes go with redirect_uri")
	_, err = s.Try("auth.login", `{"source": "s", "callback": "http://127.0.0.1:1/unfinished?code=c&state=other"}`)
	wantText(t, fmt.Sprint(err), "awaits this callback")
	p.clean("the log", s.Terminate().Stderr)
	p.cleanFiles(".wf_store")
}

func TestLoginLocallyWithARegisteredClient(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t)
	p := discreet{projectWithSources(t, upstream.source("s", recordNamed("a")), strings.Replace(upstream.source("open", recordNamed("b")), "/mcp", "/open", 1)), t}
	upstream.mu.Lock()
	upstream.closed, upstream.brief, upstream.clients["known"] = true, true, p.URL("/back")
	upstream.mu.Unlock()
	wantText(t, p.wf("", "auth", "login", "s").Stderr, "--client-id")
	wantText(t, p.wf("", "auth", "login", "open").Stderr, "may have no OAuth")

	p.wf(`{"kind": "headers", "headers": {"X-Team": "blue", "Authorization": "Bearer stale"}, "plain": ["X-Team"]}`, "auth", "set", "a").Reply(t, 0)
	p.Write("client.txt", "\uFEFFclient-s3cret\r\n")
	p.Write("browser.py", "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1]).read()\n")
	p.Env = []string{"BROWSER=python3 browser.py", "no_proxy=*"}
	p.reply(0, "auth", "login", "s", "--client-id=known", "--client-secret-file=client.txt", "--redirect-uri="+p.URL("/back")).
		Want(t, "id", "a", "kind", "bearer", "sources/0/status", "ready")
	p.reply(0, "cap", "call", "s.show", "--input={}").Want(t, "output/text", "got [secret] blue")
}

func TestLoginToAnHTTPAPI(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t)
	source := fmt.Sprintf(`{"kind": "http", "id": "crm", "base_url": %q, "auth": %s}`, upstream.URL, recordNamed("a"))
	p := discreet{projectWithSources(t, source), t}
	upstream.mu.Lock()
	upstream.plain = true
	upstream.clients["known"] = p.URL("/back")
	upstream.mu.Unlock()
	p.Write("client.txt", "client-s3cret")

	result, page := p.login("crm", "--client-id=known", "--client-secret-file=client.txt", "--redirect-uri="+p.URL("/back"),
		"--scopes=read", "--auth-url="+upstream.URL+"/as/authorize", "--token-url="+upstream.URL+"/as/token")
	wantText(t, page, "You are logged in")
	result.Reply(t, 0).Want(t, "id", "a", "kind", "oauth_refresh_token")
	for range 2 {
		p.reply(0, "cap", "call", "crm.get", `--input={"path": "/api"}`).Want(t, "output/body", "got [secret]")
		upstream.revoke("access-")
	}
	p.cleanFiles(".wf_store")
}

func TestAnMCPServerTakesBasicAndClientRecords(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("ada:the-s3cret")))
	p := discreet{projectWithSources(t, upstream.source("s", recordNamed("a"))), t}
	upstream.mu.Lock()
	upstream.plain = true
	upstream.mu.Unlock()
	client := fmt.Sprintf(`{"kind": "oauth_client_credentials", "token_url": "%s/as/token", "client_id": "known", "client_secret": "client-s3cret"}`, upstream.URL)
	for _, record := range []string{`{"kind": "basic", "user": "ada", "password": "the-s3cret"}`, client} {
		p.wf(record, "auth", "set", "a").Reply(t, 0).Want(t, "sources/0/status", "ready")
		upstream.revoke("access-")
		wantText(t, p.reply(0, "cap", "call", "s.show", "--input={}").At("output/text").String(), "[secret]")
	}
	p.cleanFiles(".wf_store")
}
