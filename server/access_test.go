package server_test

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
)

func TestGuardsComeFirstOnEveryPath(t *testing.T) {
	own := must(url.Parse(start(t, configIn(t, t.TempDir(), anyPort)).urls[0]))
	port := ":" + own.Port()
	for header, allowed := range map[string]bool{
		"Host: LOCALHOST" + port: true, "Host: [::1]" + port: true, "Host: 127.0.0.1:1": true,
		"Origin: http://" + own.Host: true, "Origin: http://localhost" + port: true,
		"Host: other.example" + port: false, "Host: localhost.example": false, "Host: 127.0.0.1.example": false, "Host: 0.0.0.0" + port: false,
		"Origin: http://other.example" + port: false, "Origin: http://localhost:1": false, "Origin: null": false, "Origin: ": false,
	} {
		for _, path := range []string{"/rpc", "/mcp", "/healthz", "/none"} {
			for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodOptions} {
				if status, _ := send(t, method, "http://"+own.Host+path, "", header); (status != http.StatusForbidden) != allowed {
					t.Errorf("%s %s with %s: %d", method, path, header, status)
				}
			}
		}
	}
}

func TestOnlyLoopbackIsServed(t *testing.T) {
	for _, host := range []string{"0.0.0.0", "::", "192.0.2.1", "wf.example"} {
		dir := t.TempDir()
		cfg := configIn(t, dir, `"transports": [{"kind": "rpc_http", "port": 0, "host": "`+host+`"}]`)
		problems := server.Validate(t.Context(), cfg)
		if len(problems) != 1 || problems[0].Path != "/server/transports/0/host" {
			t.Fatalf("%s: %v", host, problems)
		}
		if err := server.Run(t.Context(), cfg, io.Discard); err == nil || !strings.Contains(err.Error(), `wf.config.json:2: /server/transports/0/host: "`+host) {
			t.Errorf("%s: %v", host, err)
		}
		wantOnlyTheConfig(t, dir)
	}
}

func TestAdminOperationsNeedTheToken(t *testing.T) {
	cfg := configIn(t, t.TempDir(), anyPort)
	r := start(t, cfg)
	token := cfg.AdminToken()
	if len(token) < 26 {
		t.Fatalf("the token is %q", token)
	}
	for sent, want := range map[string]string{token: diag.NotFound, "": diag.Forbidden, token[1:]: diag.Forbidden, token + "x": diag.Forbidden} {
		for i, front := range r.fronts(sent) {
			invoke(t, front, "status", "{}")
			if _, err := front.Invoke(t.Context(), "source.enable", []byte(`{"id": "none"}`)); err == nil || diag.AsError(err).Code != want {
				t.Errorf("front %d with %q: got %v, want %s", i, sent, err, want)
			}
		}
	}
}

func TestTheTokenIsPrivateAndKept(t *testing.T) {
	cfg := configIn(t, t.TempDir(), anyPort)
	var tokens []string
	for _, then := range []func(string) error{
		func(path string) error { return os.Chmod(path, 0o644) },
		func(path string) error { return os.Truncate(path, 0) },
		os.Remove,
	} {
		start(t, cfg).close()
		if mode := must(os.Stat(cfg.AdminTokenPath())).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("the token's mode is %v", mode)
		}
		tokens = append(tokens, cfg.AdminToken())
		if err := then(cfg.AdminTokenPath()); err != nil {
			t.Fatal(err)
		}
	}
	if tokens[0] != tokens[1] || tokens[2] == tokens[1] || tokens[2] == "" {
		t.Errorf("made, kept and made again: %q", tokens)
	}
}
