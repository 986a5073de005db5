package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/server"
)

const short, long = time.Second, time.Hour

func startWithTimeouts(t *testing.T, read, write, idle time.Duration) *running {
	return start(t, configIn(t, t.TempDir(), everyKind), func(s *server.Server) { s.SetTimeouts(read, write, idle) })
}

// dial opens a connection to the server, and writes text on it.
func (r *running) dial(text string, args ...any) *net.TCPConn {
	conn := must(net.Dial("tcp", must(url.Parse(r.urls[0])).Host)).(*net.TCPConn)
	r.t.Cleanup(func() { conn.Close() })
	must(fmt.Fprintf(conn, text, args...))
	return conn
}

const postHead = "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer x\r\nContent-Type: application/json\r\nAccept: */*\r\n"

// awaitStacks polls until whether any goroutine is in a function is as wanted.
func awaitStacks(t *testing.T, function string, want bool) {
	t.Helper()
	stacks := make([]byte, 1<<22)
	for deadline := time.Now().Add(20 * time.Second); strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), function) != want; {
		if <-time.After(10 * time.Millisecond); time.Now().After(deadline) {
			t.Fatalf("a goroutine in %s: %v", function, !want)
		}
	}
}

const serving = "net/http.(*conn).serve"

func TestAClientThatStopsSendingIsDropped(t *testing.T) {
	r := startWithTimeouts(t, short, long, short)
	conns := map[string]net.Conn{"nothing": r.dial(""), "headers": r.dial(postHead, "/rpc"), "idle": r.dial("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")}
	for _, path := range []string{"/rpc", "/mcp", "/ui/rpc", "/ui/session", "/hooks/h", "/metrics", "/none"} {
		conns[path] = r.dial(postHead+"Content-Length: 100\r\n\r\n{", path)
		conns[path+" in chunks"] = r.dial(postHead+"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n", path)
	}
	for name, conn := range conns {
		_ = conn.SetReadDeadline(time.Now().Add(20 * time.Second))
		if _, err := io.Copy(io.Discard, conn); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	awaitStacks(t, serving, false)
}

func TestAClientThatNeverReadsIsDropped(t *testing.T) {
	r := startWithTimeouts(t, long, short, long)
	invoke(t, r.API(), "publish", `{"workflow": {"name": "w", "steps": [{"id": "a", "value": "${input}"}], "output": {"a": "${steps.a}"}}}`)
	run := invoke(t, r.API(), "run.start", `{"deployment": "w.default", "input": {"text": %q}}`, strings.Repeat("x", 8<<20))
	params := fmt.Sprintf(`{"id": %q, "full": true}`, run.ID)
	for path, call := range map[string]string{
		"/rpc": `"method": "run.inspect", "params": ` + params,
		"/mcp": `"method": "tools/call", "params": {"name": "run_inspect", "arguments": ` + params + `}`,
	} {
		session := ""
		if path == "/mcp" {
			session = exchange(t, http.MethodPost, r.urls[1], initialize, "Content-Type: application/json", "Accept: */*").header.Get("Mcp-Session-Id")
		}
		body := `{"jsonrpc": "2.0", "id": 1, ` + call + `}`
		conn := r.dial(postHead+"Mcp-Session-Id: %s\r\nContent-Length: %d\r\n\r\n%s", path, session, len(body), body)
		must(conn.Read(make([]byte, 1)))
		awaitStacks(t, serving, false)
		if got, _ := io.Copy(io.Discard, conn); got >= 8<<20 || got < 1000 {
			t.Errorf("%s: %d bytes were sent", path, got)
		}
	}
}

func TestAWaitOutlastsTheTimeoutsAndEndsWithItsCaller(t *testing.T) {
	r := startWithTimeouts(t, 2*short, short, long)
	publish(t, r.API(), "hold", "echo")
	run := invoke(t, r.API(), "run.start", `{"deployment": "w.default", "wait_seconds": 0}`)
	defer close(r.gate.release)
	fronts := r.fronts("")
	var waits sync.WaitGroup
	for i, front := range fronts {
		waits.Go(func() {
			if answer := invoke(t, front, "run.inspect", `{"id": %q, "wait_seconds": 2.2}`, run.ID); answer.Status != "running" {
				t.Errorf("front %d: %+v", i, answer)
			}
		})
	}
	waits.Wait()
	const waiting = ").await(" // The method in which an operation waits for its run.
	for _, front := range fronts {
		ctx, leave := context.WithCancel(t.Context())
		waits.Go(func() {
			_, _ = front.Invoke(ctx, "run.inspect", fmt.Appendf(nil, `{"id": %q, "wait_seconds": 600}`, run.ID))
		})
		awaitStacks(t, waiting, true)
		leave()
		awaitStacks(t, waiting, false)
	}
	waits.Wait()
}
