package server_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

func (r *running) tryReload() (string, error) {
	admin := core.WithPrincipal(context.Background(), core.Principal{Role: core.Admin})
	reply, err := r.API().Invoke(admin, "config.reload", []byte("{}"))
	return string(reply), err
}

// reload gives the server a config with these members, and wants each part in the reply.
func (r *running) reload(members string, parts ...string) {
	r.t.Helper()
	configIn(r.t, r.cfg.Dir, members)
	reply, err := r.tryReload()
	for _, part := range parts {
		if !strings.Contains(reply, part) {
			r.t.Fatalf("%s is not in %s (%v)", part, reply, err)
		}
	}
}

// tokenFiles writes a file for each "name:role", as PowerShell would, and returns their "access".
func tokenFiles(t *testing.T, dir string, grants ...string) string {
	var tokens []string
	for _, grant := range grants {
		name, role, _ := strings.Cut(grant, ":")
		if err := os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+tokenOf(name)+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		tokens = append(tokens, fmt.Sprintf(`{"name": %q, "role": %q, "token_file": %[1]q}`, name, role))
	}
	return everyKind + `, "access": {"tokens": [` + strings.Join(tokens, ",") + `]}`
}

// wantStatus asks /rpc, the console and /metrics with someone's token.
func (r *running) wantStatus(name string, want int) {
	r.t.Helper()
	cookie := "Cookie: wf_console=" + base64.RawURLEncoding.EncodeToString([]byte(tokenOf(name)))
	for path, proof := range map[string]string{"/rpc": as(name), "/ui/rpc": cookie, "/metrics": as(name)} {
		if got, text := send(r.t, http.MethodPost, r.base()+path, askStatus, proof, "Content-Type: application/json"); got != want {
			r.t.Errorf("%s as %s: %d %.200s, want %d", path, name, got, text, want)
		}
	}
}

// openStream opens an MCP session, and returns its stream of notifications.
func (r *running) openStream(name string) io.Reader {
	opened := exchange(r.t, http.MethodPost, r.urls[1], initialize, as(name), "Content-Type: application/json", "Accept: */*")
	request := must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.urls[1], nil))
	request.Header.Set("Accept", "text/event-stream")
	request.Header.Set("Mcp-Session-Id", opened.header.Get("Mcp-Session-Id"))
	request.Close = true
	response, err := bearer{&http.Transport{}, tokenOf(name)}.RoundTrip(request)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		r.t.Fatalf("the stream got %s", response.Status)
	}
	return response.Body
}

func TestAReloadChangesTokensOnEveryFrontAtOnce(t *testing.T) {
	dir := t.TempDir()
	r := start(t, configIn(t, dir, tokenFiles(t, dir, "kept:author", "gone:author", "demoted:author")))
	kept := r.fronts(tokenOf("kept"))
	gone := r.fronts(tokenOf("gone"))
	demoted := r.fronts(tokenOf("demoted"))
	stream := r.openStream("gone")
	r.wantStatus("gone", http.StatusOK)

	r.reload(tokenFiles(t, dir, "kept:author", "demoted:viewer", "new:viewer"),
		`"tokens":{"added":["new"],"changed":["demoted"],"removed":["gone"]}`)
	r.wantStatus("gone", http.StatusUnauthorized)
	r.wantStatus("new", http.StatusOK)
	_, _ = io.Copy(io.Discard, stream) // It returns once the server has ended the stream.
	for i := range kept {
		publish(t, kept[i], "echo", "echo")
		if reply, err := gone[i].Invoke(t.Context(), "status", []byte("{}")); err == nil {
			t.Errorf("front %d answered a removed token: %s", i, reply)
		}
		_, err := demoted[i].Invoke(t.Context(), "run.start", []byte(`{"deployment": "w.default"}`))
		if err == nil || diag.AsError(err).Code != diag.Forbidden {
			t.Errorf("front %d gave a viewer %v", i, err)
		}
	}
}

func TestAReloadClosesAnOpenServerAndNeverOpensOne(t *testing.T) {
	dir := t.TempDir()
	r := start(t, configIn(t, dir, everyKind))
	r.wantStatus("stranger", http.StatusOK)
	r.reload(tokenFiles(t, dir, "only:admin"), `"added":["only"]`)
	r.wantStatus("stranger", http.StatusUnauthorized)
	r.wantStatus("only", http.StatusOK)
	r.reload(everyKind, `"removed":["only"]`, `"needs_restart":["server.access.tokens"]`)
	r.wantStatus("stranger", http.StatusUnauthorized)
	r.wantStatus("only", http.StatusUnauthorized)
}

func TestAReloadChangesTheLimits(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), anyPort+`, "limits": {"max_active_runs": 1}`))
	api := r.rpc("")
	publish(t, api, "hold", "echo")
	const startRun = `{"deployment": "w.default", "wait_seconds": 0}`
	invoke(t, api, "run.start", startRun)
	<-r.gate.called
	queued := invoke(t, api, "run.start", startRun)
	if queued.Status != "queued" {
		t.Fatalf("the second run is %s", queued.Status)
	}
	r.reload(anyPort+`, "limits": {"max_active_runs": 2}`, `"settings":["server.limits.max_active_runs"]`)
	<-r.gate.called

	r.reload(anyPort+`, "limits": {"max_active_runs": 1, "max_request_bytes": 500, "max_file_bytes": 5, "max_workflow_steps": 1}`,
		`"changed":true`)
	close(r.gate.release)
	if run := invoke(t, api, "run.inspect", `{"id": %q, "wait_seconds": 60}`, queued.ID); run.Status != "completed" {
		t.Errorf("under the lower limit, the run is %s", run.Status)
	}
	for _, url := range []string{r.urls[0], r.urls[1], r.base() + "/files?name=a"} {
		if status, text := send(t, http.MethodPost, url, strings.Repeat(" ", 501)); status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: %d %s", url, status, text)
		}
	}
	_, err := api.Invoke(t.Context(), "publish", []byte(`{"workflow": {"name": "two", "steps": [{"id": "a", "value": 1}, {"id": "b", "value": 1}]}}`))
	if err == nil || !strings.Contains(err.Error(), "max_workflow_steps") {
		t.Errorf("two steps gave %v", err)
	}
}

func TestAConfigThatItsProgramChangedIsNotReloaded(t *testing.T) {
	cfg := configIn(t, t.TempDir(), anyPort)
	cfg.Server.Limits.MaxDepth = 30
	if _, err := start(t, cfg).tryReload(); err == nil || !strings.Contains(err.Error(), "its program has changed the config") {
		t.Errorf("got %v", err)
	}
}
