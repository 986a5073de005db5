//go:build unix

package e2e_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// awaitDraining returns once the health check says that the server is draining.
func awaitDraining(t *testing.T, p *harness.Project) {
	t.Helper()
	harness.Eventually(t, "the drain", func() bool {
		request, _ := http.NewRequestWithContext(context.Background(), http.MethodGet, p.URL("/healthz"), nil)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode == http.StatusServiceUnavailable && string(body) == `{"status":"draining"}`+"\n"
	})
}

// serveWithHeldCalls returns a server with that grace, and its runs. Each has a call out that the ledger holds.
func serveWithHeldCalls(t *testing.T, rig waitRig, l *ledger, grace string, calls int) (node, []string) {
	t.Helper()
	p := rig.project(fmt.Sprintf(`%s, "shutdown_grace": %q, "sources": [%s]`, withWebhooks, grace, l.source("ledger")))
	n := serveNode(p)
	n.publish(t, "w", effectStep("a"), "")
	var runs []string
	for i := range calls {
		runs = append(runs, n.start("w", fmt.Sprint("hold", i)))
		l.await(t, fmt.Sprintf("hold%d a", i))
	}
	return n, runs
}

func TestAStopLetsSlowCallsFinishAndStillAcceptsWebhooks(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		ledger := newLedger(t)
		n, runs := serveWithHeldCalls(t, rig, ledger, "5m", 20)
		secret := addHook(n, "w.default")
		n.Signal(syscall.SIGTERM)
		n.AwaitLog("calls in flight have 5m to finish")
		awaitDraining(t, n.project)
		harness.Eventually(t, "run.start to be refused", func() bool {
			_, err := n.Try("run.start", `{"deployment": "w.default"}`)
			return err != nil && strings.Contains(err.Error(), "shutting down")
		})

		delivered := deliverHook(t, n.project, secret, `{"tag": "late"}`, http.StatusAccepted).At("id").String()
		n.Call("run.inspect", harness.Params{"id": delivered}).Want(t, "status", "queued")
		ledger.release()
		if exit := n.Wait().Exit; exit != 0 || ledger.count("late a") > 0 {
			t.Fatalf("the exit status is %d, after %d calls of the queued run", exit, ledger.count("late a"))
		}

		n.Restart()
		for _, id := range append(runs, delivered) {
			n.await(id).Want(t, "status", "completed")
		}
		for i := range runs {
			if times := ledger.count(fmt.Sprintf("hold%d a", i)); times != 1 {
				t.Errorf("call %d was made %d times", i, times)
			}
		}
	})
}

func TestASecondSignalCutsTheShutdownGraceShort(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		n, runs := serveWithHeldCalls(t, rig, newLedger(t), "24h", 1)
		n.Signal(syscall.SIGTERM)
		n.AwaitLog("signal again")
		if stopped := n.Terminate(); stopped.Exit != 1 || !strings.Contains(stopped.Stderr, "was cut off") {
			t.Fatalf("the exit status is %d, and the log:\n%s", stopped.Exit, stopped.Stderr)
		}
		n.Restart()
		n.await(runs[0]).Want(t, "status", "interrupted", "interrupts/0/kind", "in_doubt")
	})
}

func TestAStopClosesAtOnceAPortThatTakesNoWebhooks(t *testing.T) {
	t.Parallel()
	ledger := newLedger(t)
	hooksPort := harness.FreePort(t)
	p := waitRig{t: t}.project(fmt.Sprintf(`"shutdown_grace": "24h", "sources": [%s],
		"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "webhook_http", "port": %d}]`, ledger.source("ledger"), hooksPort))
	n := serveNode(p)
	n.publish(t, "w", effectStep("a"), "")
	secret := addHook(n, "w.default")
	n.start("w", "hold")
	ledger.await(t, "hold a")

	n.Signal(syscall.SIGTERM)
	harness.Eventually(t, "the port of /rpc to close", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", p.Port))
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
	hook := fmt.Sprintf("http://127.0.0.1:%d/hooks/push", hooksPort)
	if status, reply := postHook(t, hook, strings.NewReader("{}"), "Authorization", "Bearer "+secret); status != http.StatusAccepted {
		t.Fatalf("the delivery got %d %s", status, reply)
	}
	ledger.release()
	if exit := n.Wait().Exit; exit != 0 {
		t.Fatalf("the exit status is %d", exit)
	}
}

const reportSpec = `{"openapi": "3.1.0", "info": {"title": "Reports", "version": "1"},
	"paths": {"/report": {"get": {"operationId": "read", "responses": {"204": {"description": "Read"}}}}}}`

func TestOrderlyRestartsDuringASlowReadAreNoCrashes(t *testing.T) {
	const restarts = 4
	for name, stop := range map[string]struct {
		grace string
		do    func(node)
	}{
		"the grace ends": {"50ms", func(n node) { n.Terminate() }},
		"a second signal": {"24h", func(n node) {
			n.Signal(syscall.SIGTERM)
			n.AwaitLog("signal again")
			n.Terminate()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, rig waitRig) {
				var reads atomic.Int64
				api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if reads.Add(1) <= restarts {
						<-r.Context().Done()
					}
					w.WriteHeader(http.StatusNoContent)
				}))
				t.Cleanup(api.Close)
				p := rig.project(fmt.Sprintf(`"shutdown_grace": %q,
					"sources": [{"kind": "openapi", "id": "reports", "spec_path": "reports.json", "base_url": %q}]`, stop.grace, api.URL))
				p.Write("reports.json", reportSpec)
				n := serveNode(p)
				n.publish(t, "w", `{"id": "a", "use": "reports.read"}`, "")
				id := n.start("w", "")

				for done := range int64(restarts) {
					harness.Eventually(t, "the read to be out", func() bool { return reads.Load() > done })
					stop.do(n)
					n.Restart()
				}
				n.await(id).Want(t, "status", "completed")
				if got := reads.Load(); got != restarts+1 {
					t.Errorf("the read was sent %d times", got)
				}
			})
		})
	}
}
