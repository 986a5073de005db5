package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
)

const (
	everyKind = `"transports": [{"kind": "rpc_http", "port": 0}, {"kind": "mcp_http", "port": 0}, {"kind": "ui_http", "port": 0},
		{"kind": "webhook_http", "port": 0}, {"kind": "metrics_http", "port": 0}]`
	askStatus = `{"jsonrpc": "2.0", "id": 1, "method": "status"}`
)

func tokenOf(role string) string { return "the-token-of-" + role }

func as(role string) string { return "Authorization: Bearer " + tokenOf(role) }

// team returns an "access" member with a token for each role, named after it.
func team(t *testing.T, hosts string) string {
	var tokens []string
	for _, role := range []string{"viewer", "operator", "author", "admin"} {
		t.Setenv("TOKEN_"+role, tokenOf(role)+"\r\n") // As read from a file.
		tokens = append(tokens, fmt.Sprintf(`{"name": "%s-1", "role": "%[1]s", "token_env": "TOKEN_%[1]s"}`, role))
	}
	return `"access": {"tokens": [` + strings.Join(tokens, ",") + `], "allowed_hosts": [` + hosts + `]}`
}

func (r *running) base() string { return strings.TrimSuffix(r.urls[0], "/rpc") }

func TestBadTokensStopAServerButNoLocalCommand(t *testing.T) {
	t.Setenv("FIRST", "the-first-secret-token")
	for token, want := range map[string]string{
		"": "is not set", " \n": "is not set", "short-secret": "shorter than 16", "the-first-secret-token\n": `the same token as that of "a"`,
		"Bearer a-long-secret-token": "has a space", "a-long-secret-tokén": "not printable ASCII",
	} {
		t.Setenv("SECOND", token)
		dir := t.TempDir()
		cfg := configIn(t, dir, anyPort+`, "access": {"tokens": [{"name": "a", "role": "admin", "token_env": "FIRST"}, {"name": "b", "role": "viewer", "token_env": "SECOND"}]}`)
		if problems := server.Validate(t.Context(), cfg); len(problems) != 1 {
			t.Fatalf("%q: %v", token, problems)
		}
		got := fmt.Sprint(server.Run(t.Context(), cfg, io.Discard))
		if !strings.Contains(got, "wf.config.json:2: /server/access/tokens/1/token_env: $SECOND ") || !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%q: %s", token, got)
		}
		wantOnlyTheConfig(t, dir)
		if err := must(server.Open(t.Context(), cfg, server.Options{})).Close(t.Context()); err != nil {
			t.Error(err)
		}
	}
}

func TestWhatNeedsAToken(t *testing.T) {
	dir := t.TempDir()
	earlier := configIn(t, dir, anyPort)
	start(t, earlier).close()
	cfg := configIn(t, dir, everyKind+","+team(t, ""))
	r := start(t, cfg)
	if cfg.AdminToken() != "" {
		t.Error("wf would send an admin token that the server doesn't take")
	}
	const missing, unknown = `Bearer realm="wf"`, `Bearer realm="wf", error="invalid_token"`
	for header, challenge := range map[string]string{
		"X: y": missing, "Authorization: Bearer": missing, "Authorization: Basic " + tokenOf("admin"): missing,
		as("nobody"): unknown, as("admin") + "x": unknown, "Authorization: Bearer " + earlier.AdminToken(): unknown,
		as("viewer"): "", "Authorization: bearer   " + tokenOf("viewer"): "",
	} {
		for _, path := range []string{"/rpc", "/mcp", "/metrics", "//rpc/"} {
			for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
				got := exchange(t, method, r.base()+path, askStatus, header)
				if got.header.Get("WWW-Authenticate") != challenge || (got.status == http.StatusUnauthorized) != (challenge != "") {
					t.Errorf("%s %s with %s: %+v", method, path, header, got)
				}
			}
		}
	}
	for path, want := range map[string]int{"/healthz": 200, "/": 302, "/ui": 200, "/ui/": 200, "/ui/runs/1": 200, "/uix": 404, "/rpc/x": 404, "/hooks/x": 405} {
		if got := exchange(t, http.MethodGet, r.base()+path, ""); got.status != want || want == 302 && got.header.Get("Location") != "/ui/" {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestAWebhookTakesItsOwnSecretAndNoToken(t *testing.T) {
	for _, path := range []string{"/hooks", "/", "/in/é"} {
		r := start(t, configIn(t, t.TempDir(), `"transports": [{"kind": "rpc_http", "port": 0}, {"kind": "webhook_http", "port": 0, "path": "`+path+`"}],`+team(t, "")))
		publish(t, r.API(), "echo", "echo")
		var hook struct{ Path, Secret string }
		if err := json.Unmarshal(must(r.API().Invoke(t.Context(), "trigger.save", []byte(`{"id": "h", "deployment": "w.default", "webhook": true}`))), &hook); err != nil {
			t.Fatal(err)
		}
		for header, want := range map[string]int{"Authorization: Bearer " + hook.Secret: http.StatusAccepted, as("admin"): http.StatusUnauthorized} {
			if status, text := send(t, http.MethodPost, r.base()+hook.Path, "{}", header); status != want {
				t.Errorf("%s with %s: %d %s", hook.Path, header, status, text)
			}
		}
	}
}

// The requests go to the test's own listener, whatever their Host says.
func TestHostsAndOriginsWithTokens(t *testing.T) {
	const listed = `"WF.example", "alt.example:8443"`
	for _, c := range []struct {
		bind, hosts      string
		allowed, refused []string
	}{
		{"127.0.0.1", "", []string{"localhost", "192.0.2.1:8765"}, []string{"wf.example", "localhost https://wf.example"}},
		{"0.0.0.0", "", []string{"any.example", "any.example:1 http://any.example:1"}, []string{"any.example https://other.example", "any.example:1 http://any.example:2", "any.example:1 http://localhost:1"}},
		{"0.0.0.0", listed, []string{"wf.example:8765", "[2001:db8::1]"}, []string{"any.example"}},
		{
			"127.0.0.1", listed,
			[]string{"wf.EXAMPLE https://wf.example", "127.0.0.1:8765 https://wf.example", "alt.example https://alt.example:8443"},
			[]string{"a.wf.example", "wf.example.org", "wf.example https://wf.example:8443", "wf.example https://other.example", "wf.example null"},
		},
	} {
		r := start(t, configIn(t, t.TempDir(), strings.ReplaceAll(everyKind, `"port"`, `"host": "`+c.bind+`", "port"`)+","+team(t, c.hosts)))
		base := "http://127.0.0.1:" + must(url.Parse(r.urls[0])).Port()
		for want, cases := range map[int][]string{http.StatusOK: c.allowed, http.StatusForbidden: c.refused} {
			for _, sent := range cases {
				host, origin, hasOrigin := strings.Cut(sent, " ")
				headers := []string{as("viewer"), "Host: " + host, "Content-Type: application/json", "Accept: */*"}
				if hasOrigin {
					headers = append(headers, "Origin: "+origin, "Sec-Fetch-Site: same-origin")
				}
				for path, body := range map[string]string{"/rpc": askStatus, "/mcp": initialize, "/ui/session": `{"token": "` + tokenOf("viewer") + `"}`, "/metrics": ""} {
					if status, text := send(t, http.MethodPost, base+path, body, headers...); status != want {
						t.Errorf("bound to %s with [%s], %s%s: %d %.200s", c.bind, c.hosts, sent, path, status, text)
					}
				}
			}
		}
	}
}

const initialize = `{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}}`

func TestAnMCPSessionIsOnlyItsOpeners(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), anyPort+","+team(t, "")))
	owner := r.mcp("2025-11-25", tokenOf("operator")).(tools)
	for _, role := range []string{"viewer", "admin"} {
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			status, text := send(t, method, r.urls[1], `{"jsonrpc": "2.0", "id": 9, "method": "ping"}`,
				as(role), "Mcp-Session-Id: "+owner.session.ID(), "Content-Type: application/json", "Accept: */*")
			if status != http.StatusNotFound {
				t.Errorf("%s by the %s: %d %s", method, role, status, text)
			}
		}
	}
	invoke(t, owner, "status", "{}")
}

func TestOnlyAnInterruptsRoleAnswersIt(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), anyPort+","+team(t, "")))
	invoke(t, r.API(), "publish", `{"workflow": {"name": "w", "steps": [{"id": "ask", "interrupt": {"message": "Pay?", "role": "admin"}}, {"id": "pay", "use": "gate.echo"}]}}`)
	operator, admin := r.fronts(tokenOf("operator")), r.fronts(tokenOf("admin"))
	for i, author := range r.fronts(tokenOf("author")) {
		run := invoke(t, operator[i], "run.start", `{"deployment": "w.default"}`)
		if _, err := author.Invoke(t.Context(), "run.resume", fmt.Appendf(nil, `{"id": %q}`, run.ID)); err == nil || diag.AsError(err).Code != diag.Forbidden || strings.Contains(err.Error(), "admin.token") {
			t.Errorf("front %d: an author's answer gave %v", i, err)
		}
		if run = invoke(t, admin[i], "run.resume", `{"id": %q}`, run.ID); run.Status != "completed" || run.StartedBy != "operator-1" {
			t.Errorf("front %d: %+v", i, run)
		}
		if trace := must(author.Invoke(t.Context(), "run.trace", fmt.Appendf(nil, `{"id": %q}`, run.ID))); !strings.Contains(string(trace), `"admin-1"`) {
			t.Errorf("front %d: the trace doesn't say who answered: %s", i, trace)
		}
		const again = `{"id": %q, "from_step": "pay", "confirm": true}`
		if byAdmin := invoke(t, admin[i], "run.rerun", again, run.ID); byAdmin.Status != "completed" {
			t.Errorf("front %d: an admin's rerun: %+v", i, byAdmin)
		} else if byOperator := invoke(t, operator[i], "run.rerun", again, byAdmin.ID); byOperator.Status != "interrupted" {
			t.Errorf("front %d: an operator's rerun used an admin's approval: %+v", i, byOperator)
		}
	}
	if _, err := os.Stat(r.cfg.AdminTokenPath()); err == nil {
		t.Error("a server with tokens made an admin token")
	}
}
