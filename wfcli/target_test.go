package wfcli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/server/config"
)

// withAdminToken writes a config, and the token that its server would have made.
func withAdminToken(t *testing.T, text string) *config.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "wf.config.json")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	cfg, err := config.Load(path)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(cfg.AdminTokenPath()), 0o700))
	must(t, os.WriteFile(cfg.AdminTokenPath(), []byte("admin"), 0o600))
	return cfg
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAdminTokenIsOnlyForLoopback(t *testing.T) {
	cfg := withAdminToken(t, `{"version": 1}`)
	for address, want := range map[string]string{
		"http://127.0.0.1:1/rpc":          "admin",
		"http://[::1]:1/rpc":              "admin",
		"http://localhost/rpc":            "admin",
		"https://wf.invalid/rpc":          "",
		"http://192.0.2.1/rpc":            "",
		"http://localhost.wf.invalid/rpc": "",
		"http://127.0.0.1@wf.invalid/rpc": "",
	} {
		t.Setenv("WF_TOKEN", "")
		if got := token(cfg, address); got != want {
			t.Errorf("%s gets %q, want %q", address, got, want)
		}
		t.Setenv("WF_TOKEN", "mine\n")
		if got := token(cfg, address); got != "mine" {
			t.Errorf("%s gets %q, want $WF_TOKEN", address, got)
		}
	}
}

func TestRemoteTarget(t *testing.T) {
	const reply = `{"z":"<é>","a":1.50,"next_actions":[{"operation":"run.list","params":{},"why":"w"}]}`
	peer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/stuck" {
			<-r.Context().Done()
		} else if r.URL.Path == "/locked" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/strict" {
			_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"no","data":{"code":"forbidden","message":"status needs the role viewer"}}}`)
		} else if r.URL.Path == "/rpc" && r.Header.Get("Authorization") == "Bearer admin" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":`+reply+`}`)
		}
	}))
	defer peer.Close()
	cfg := withAdminToken(t, `{"version": 1, "client": {"target": {"kind": "rpc_http", "url": "`+peer.URL+`/rpc"}}}`)
	t.Setenv("WF_TOKEN", "")
	status := func(flags ...string) string {
		out, _ := exec.Command("wf", append([]string{"status", "--config", cfg.Path}, flags...)...).CombinedOutput()
		return string(out)
	}

	for _, got := range []string{status(), status("--url", peer.URL)} {
		if got != reply+"\n" {
			t.Errorf("the reply became %s", got)
		}
	}
	if got := status("--url", peer.URL+"/stuck", "--timeout", "0.05"); !strings.Contains(got, "timed out after 50ms") {
		t.Errorf("--timeout gave %s", got)
	}
	for path, want := range map[string]string{"/locked": "$WF_TOKEN", "/strict": "$WF_TOKEN", "/empty": "--local"} {
		if got := status("--url", peer.URL+path); !strings.Contains(got, want) {
			t.Errorf("%s doesn't say what to do: %s", path, got)
		}
	}
	if stored, _ := os.ReadDir(filepath.Dir(cfg.AdminTokenPath())); len(stored) != 1 {
		t.Errorf("a remote command opened the store: %v", stored)
	}
	if got := status("--local"); !strings.Contains(got, `"version"`) {
		t.Errorf("--local gave %s", got)
	}
}
