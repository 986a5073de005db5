package console_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

func TestSignInAndRoles(t *testing.T) {
	t.Parallel()
	s := serve(t, withTokens())
	s.publish(strings.Replace(sample("close_stale"), `"timeout": "48h"`, `"role": "admin"`, 1))
	s.do("trigger.save", `{"id": "hook", "deployment": "close_stale.default", "webhook": true}`)
	id := s.run("close_stale", `{"team": "billing"}`)
	p := s.browse()
	p.expected = []string{"status of 401"}
	p.open("/runs/"+id, "h1|Sign in")
	p.signIn("not-a-token")
	p.see("[role=alert]|knows no such token")
	p.inspect("sign-in")

	p.signIn("  " + tokenOf("viewer") + " ")
	p.see(".who|the-viewer", ".approval|Answering needs the role admin, and yours is viewer", step("ask", "interrupted"))
	p.lacks("button|Cancel run", "button|Approve")
	if kept := eval[string](p, "document.cookie + JSON.stringify([localStorage, sessionStorage])"); kept != "[{},{}]" {
		t.Errorf("a script can read %s", kept)
	}
	p.open("/triggers/hook", "h1|close_stale.default", "li|hook")
	p.lacks("form", "button|Check its sources", "button|Pause")
	p.open("/sources", "td|helpdesk")
	p.lacks("button|Refresh")

	p.click("button|Sign out")
	p.see("h1|Sign in")
	p.open("/runs/" + id)
	p.signIn(tokenOf("operator"))
	p.see("button|Cancel run", ".approval|yours is operator")
	must(chromedp.Call(p.ctx, network.DeleteCookies, network.DeleteCookiesParams{Name: "wf_console", URL: s.url + "/"}))
	p.signIn(tokenOf("admin")) // The page asks by itself, at its next refresh.
	p.click("button|Approve")
	p.see(".heading .badge|Completed")
}

type response struct {
	status int
	header http.Header
	body   string
}

// send makes one request, with headers as "Name: value".
func (s *site) send(method, path, body string, headers ...string) response {
	s.t.Helper()
	request := must(http.NewRequest(method, s.url+path, strings.NewReader(body)))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	request.Close = true
	got, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer got.Body.Close()
	return response{got.StatusCode, got.Header, string(must(io.ReadAll(got.Body)))}
}

func (s *site) cookieOf(token string, headers ...string) *http.Cookie {
	s.t.Helper()
	return must(http.ParseSetCookie(s.send("POST", "/session", `{"token": "`+token+`"}`, headers...).header.Get("Set-Cookie")))
}

func header(cookie *http.Cookie) string { return "Cookie: " + cookie.Name + "=" + cookie.Value }

func rpc(method string) string {
	return `{"jsonrpc": "2.0", "id": 1, "method": "` + method + `", "params": {}}`
}

func TestTheCookieIsSafeFromOtherSitesAndGoodOnEveryNode(t *testing.T) {
	t.Parallel()
	s, other := serve(t, withTokens()), serve(t, withTokens()+`"limits": {"max_request_bytes": 2048},`)
	cookie := s.cookieOf(tokenOf("viewer"))
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Path != "/ui" || cookie.Secure {
		t.Errorf("the cookie is %v", cookie)
	}
	origin := strings.TrimSuffix(s.url, "/ui")
	for _, sign := range []string{"X-Forwarded-Proto: https", "Origin: " + strings.Replace(origin, "http", "https", 1)} {
		if !s.cookieOf(tokenOf("viewer"), sign).Secure {
			t.Errorf("the cookie isn't Secure with %s", sign)
		}
	}
	viewer, admin, signIn := header(cookie), header(s.cookieOf(tokenOf("admin"))), `{"token": "`+tokenOf("admin")+`"}`
	for name, c := range map[string]struct {
		got    response
		status int
		text   string
	}{
		"on another node":         {other.send("POST", "/rpc", rpc("status"), viewer), 200, `"name":"the-viewer"`},
		"beside a stale cookie":   {s.send("POST", "/rpc", rpc("status"), "Cookie: wf_console=old", viewer), 200, `"name":"the-viewer"`},
		"above its role":          {s.send("POST", "/rpc", rpc("run.start"), viewer), 200, `"forbidden"`},
		"what no page calls":      {s.send("POST", "/rpc", rpc("source.add"), admin), 200, "doesn't serve"},
		"with no cookie":          {s.send("POST", "/rpc", rpc("status")), 401, "sign in"},
		"with a made-up cookie":   {s.send("POST", "/rpc", rpc("status"), "Cookie: wf_console=YWRtaW4"), 401, "sign in"},
		"as the page shows":       {s.send("POST", "/rpc", rpc("status"), viewer, "Wf-Visitor: viewer:the-viewer"), 200, `"name":"the-viewer"`},
		"as someone else":         {s.send("POST", "/rpc", rpc("status"), admin, "Wf-Visitor: viewer:the-viewer"), 412, "sign-in has changed"},
		"by GET":                  {s.send("GET", "/rpc", "", admin), 405, "POST"},
		"from another origin":     {s.send("POST", "/rpc", rpc("status"), admin, "Origin: https://elsewhere.example"), 403, ""},
		"from a sibling site":     {s.send("POST", "/rpc", rpc("status"), admin, "Sec-Fetch-Site: same-site"), 403, ""},
		"a cross-site sign-in":    {s.send("POST", "/session", signIn, "Sec-Fetch-Site: cross-site"), 403, ""},
		"a cross-site sign-out":   {s.send("DELETE", "/session", "", admin, "Sec-Fetch-Site: cross-site"), 403, ""},
		"a link from elsewhere":   {s.send("GET", "/runs/x", "", "Sec-Fetch-Site: cross-site"), 200, "main.js"},
		"an empty token":          {s.send("POST", "/session", `{"token": ""}`), 401, "no such token"},
		"a token that is no JSON": {s.send("POST", "/session", "abc"), 400, "must be"},
		"past the limit":          {other.send("POST", "/rpc", strings.Repeat(" ", 3000), admin), 413, "max_request_bytes"},
	} {
		if c.got.status != c.status || !strings.Contains(c.got.body, c.text) || c.got.header.Get("Set-Cookie") != "" {
			t.Errorf("%s: got %v, want %d with %q", name, c.got, c.status, c.text)
		}
	}
}

func TestWithoutTokensAVisitorIsAnAuthorAndMayBecomeAdmin(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	if got := s.send("GET", "/session", ""); !strings.Contains(got.body, `"role":"author"`) {
		t.Errorf("a visitor is %s", got.body)
	}
	token := bytes.TrimSpace(must(os.ReadFile(filepath.Join(s.dir, ".wf_store", "admin.token"))))
	if got := s.send("GET", "/session", "", header(s.cookieOf(string(token)))); !strings.Contains(got.body, `"role":"admin"`) {
		t.Errorf("with the admin token, a visitor is %s", got.body)
	}
}
