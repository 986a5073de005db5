package server_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func wantOnlyTheConfig(t *testing.T, dir string) {
	t.Helper()
	if entries := must(os.ReadDir(dir)); len(entries) != 1 {
		t.Errorf("beside the config, something was made: %v", entries)
	}
}

func TestTransportsShareAListener(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), `"limits": {"max_request_bytes": 100},
		"transports": [{"kind": "rpc_http", "port": 0, "path": "/api/{v}"}, {"kind": "mcp_http", "port": 0, "host": "localhost"}]`))
	base, _ := strings.CutSuffix(r.urls[1], "/mcp")
	if r.urls[0] != base+"/api/{v}" {
		t.Fatal(r.urls)
	}
	large := strings.Repeat(" ", 101)
	for _, c := range []struct {
		method, path, body string
		status             int
		text               string
	}{
		{http.MethodGet, "/healthz", "", 200, `"ok"`},
		{http.MethodPost, "/api/{v}/", `{"jsonrpc":"2.0","id":1,"method":"status"}`, 200, `"version"`},
		{http.MethodPost, "/api/{v}", `{"jsonrpc":"2.0","id":1,"method":"run.strat"}`, 200, `-32601`},
		{http.MethodPost, "/api/1", "", 404, "serves /api/files, /api/{v}, /healthz, /mcp"},
		{http.MethodPost, "/api/{v}", large, 413, "max_request_bytes (100)"},
		{http.MethodPost, "/mcp", large, 413, "max_request_bytes (100)"},
	} {
		if status, text := send(t, c.method, base+c.path, c.body); status != c.status || !strings.Contains(text, c.text) {
			t.Errorf("%s %s: %d %s", c.path, c.body, status, text)
		}
	}
}

func TestLargeIntegersSurviveEveryFront(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), anyPort))
	publish(t, r.API(), "echo", "echo")
	for i, front := range r.fronts("") {
		for _, input := range []string{`{"n":9007199254740993}`, `{"n":-9223372036854775808}`} {
			if run := invoke(t, front, "run.start", `{"deployment": "w.default", "input": %s}`, input); string(run.Output) != input {
				t.Errorf("front %d: sent %s, got %s %s", i, input, run.Status, run.Output)
			}
		}
	}
}

// waitOnEveryFront returns once a run of each front is held at the gate. The
// function that it returns gives their callers' answers.
func waitOnEveryFront(t *testing.T, r *running) func() []summary {
	publish(t, r.API(), "hold", "echo")
	fronts := r.fronts("")
	runs := make([]summary, len(fronts))
	var waiting sync.WaitGroup
	for i, front := range fronts {
		waiting.Go(func() { runs[i] = invoke(t, front, "run.start", `{"deployment": "w.default", "wait_seconds": 600}`) })
		<-r.gate.called
	}
	for _, front := range fronts {
		invoke(t, front, "status", "{}") // Slow calls block nobody else.
	}
	return func() []summary { waiting.Wait(); return runs }
}

func wantAfterRestart(t *testing.T, cfg *config.Config, runs []summary, status string) {
	t.Helper()
	next := start(t, cfg)
	for i, run := range runs {
		if run.Status != "running" && run.Status != "queued" {
			t.Errorf("front %d was answered %+v", i, run)
		}
		if ended := invoke(t, next.API(), "run.inspect", `{"id": %q, "wait_seconds": 60}`, run.ID); ended.Status != status {
			t.Errorf("after the restart: %+v", ended)
		}
	}
	if n := len(next.gate.called); n > 0 {
		t.Errorf("%d calls were sent again", n)
	}
}

func TestStoppingLetsCallsFinishAndAnswersWaiters(t *testing.T) {
	cfg := configIn(t, t.TempDir(), anyPort)
	r := start(t, cfg)
	invoke(t, r.API(), "publish", `{"workflow": {"name": "probe", "steps": [{"id": "a", "value": 1}]}}`)
	answers := waitOnEveryFront(t, r)
	r.stop()
	for refused := error(nil); refused == nil; {
		_, refused = r.API().Invoke(t.Context(), "run.start", []byte(`{"deployment": "probe.default"}`))
	}
	close(r.gate.release)
	runs := answers()
	<-r.ended
	r.close()
	wantAfterRestart(t, cfg, runs, "completed")
}

func TestWaitersAreAnsweredWhenTheGraceRunsOut(t *testing.T) {
	cfg := configIn(t, t.TempDir(), anyPort)
	r := start(t, cfg)
	answers := waitOnEveryFront(t, r)
	none, end := context.WithCancel(t.Context())
	end()
	if err := r.Close(none); err != nil {
		t.Error(err)
	}
	<-r.ended
	if err := r.Serve(t.Context(), nil); err == nil {
		t.Error("a closed server served")
	}
	wantAfterRestart(t, cfg, answers(), "interrupted")
}

func TestATakenPortFailsBeforeTheStoreIsOpened(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	dir, address := t.TempDir(), url.URL{Host: taken.Addr().String()}
	cfg := configIn(t, dir, `"transports": [{"kind": "rpc_http", "port": 0}, {"kind": "mcp_http", "port": `+address.Port()+`}]`)
	if err := server.Run(t.Context(), cfg, io.Discard); err == nil || !strings.HasPrefix(err.Error(), "can't listen on "+address.Host) {
		t.Errorf("got %v", err)
	}
	wantOnlyTheConfig(t, dir)
}

func TestStoppingWhileStartingIsNoFailure(t *testing.T) {
	ended, end := context.WithCancel(t.Context())
	end()
	if err := server.Run(ended, configIn(t, t.TempDir(), anyPort), io.Discard); err != nil {
		t.Error(err)
	}
}
