package wfcli

import (
	"io"
	"log"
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
		if got, _ := tokenFor(cfg, address); got != want {
			t.Errorf("%s gets %q, want %q", address, got, want)
		}
		t.Setenv("WF_TOKEN", "mine\n")
		if got, _ := tokenFor(cfg, address); got != "mine" {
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
	for path, want := range map[string]string{"/locked": "$WF_TOKEN", "/empty": "--local"} {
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

// statusFrom runs "wf status" against a server that answers with the error.
func statusFrom(t *testing.T, cfg *config.Config, errorJSON string) (output string, exit int) {
	t.Helper()
	peer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"no","data":`+errorJSON+`}}`)
	}))
	defer peer.Close()
	command := exec.Command("wf", "status", "--config", cfg.Path, "--url", peer.URL)
	out, _ := command.CombinedOutput()
	return string(out), command.ProcessState.ExitCode()
}

func TestARefusalsHintGoesByTheTokenThatWasSent(t *testing.T) {
	const refusal = `{"code":"forbidden","message":"no","next_actions":[{"operation":"guide","params":{},"why":"w"}]}`
	cfg := withAdminToken(t, `{"version": 1}`)
	expect := func(want string) {
		t.Helper()
		if got, _ := statusFrom(t, cfg, refusal); !strings.Contains(got, want+"\n") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	t.Setenv("WF_TOKEN", "mine")
	expect("wf: no; wf sent the token in $WF_TOKEN")
	t.Setenv("WF_TOKEN", "")
	expect("wf: no")
	must(t, os.Remove(cfg.AdminTokenPath()))
	expect("wf: no; set $WF_TOKEN to a token that has the role")
}

func TestNeedsNewerWfIsAnOrdinaryFailure(t *testing.T) {
	got, exit := statusFrom(t, withAdminToken(t, `{"version": 1}`), `{"code":"needs_newer_wf","message":"upgrade"}`)
	if exit != 1 || !strings.Contains(got, `{"error":{"code":"needs_newer_wf"`) {
		t.Errorf("exit status %d with %s", exit, got)
	}
}

func TestAnUntrustedCertificateSaysHowToTrustIt(t *testing.T) {
	peer := httptest.NewUnstartedServer(http.NotFoundHandler())
	peer.Config.ErrorLog = log.New(io.Discard, "", 0)
	peer.StartTLS()
	defer peer.Close()
	cfg := withAdminToken(t, `{"version": 1}`)
	command := exec.Command("wf", "status", "--config", cfg.Path, "--url", peer.URL)
	out, _ := command.CombinedOutput()
	if exit := command.ProcessState.ExitCode(); exit != 3 || !strings.Contains(string(out), "$SSL_CERT_FILE") {
		t.Errorf("exit status %d with %s", exit, out)
	}
}
