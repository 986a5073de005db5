//go:build unix

package e2e_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// gatedImport is a Python source that doesn't start while the file "slow" exists, and fails while "down" does.
const gatedImport = `import pathlib, time
from wf_authoring import node

HERE = pathlib.Path(__file__).parent
while (HERE / "slow").exists():
    time.sleep(0.01)
if (HERE / "down").exists():
    raise RuntimeError("the source is down")

@node()
def greet() -> str:
    return "hello"

registry = [greet]
`

// unattendedTest runs a test on SQLite and on PostgreSQL, with a project that takes
// webhooks and has a key. Members are added to its config's "server".
func unattendedTest(t *testing.T, test func(t *testing.T, newProject func(members string) *harness.Project)) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			store := `{"kind": "filesystem"}`
			if kind == "postgres" {
				store = fmt.Sprintf(`{"kind": "postgres", "url": %q}`, newDatabase(t))
			}
			test(t, func(members string) *harness.Project {
				p := harness.New(t, `{"version": 1, "server": {"store": `+store+`, `+members+`,
					"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "webhook_http", "port": 8765}]}}`)
				p.Env = []string{"WF_STORE_KEY=" + strings.Repeat("k", 32)}
				return p
			})
		})
	}
}

// addHook saves the webhook "push", and returns its secret.
func addHook(n node, deployment string) string {
	return n.Call("trigger.save", harness.Params{"id": "push", "deployment": deployment, "webhook": true}).At("secret").String()
}

// deliverHook returns the reply to a delivery, which must have the status.
func deliverHook(t *testing.T, p *harness.Project, secret, body string, want int) harness.Value {
	t.Helper()
	status, reply := postHook(t, p.URL("/hooks/push"), strings.NewReader(body), "Authorization", "Bearer "+secret)
	if status != want {
		t.Fatalf("the delivery got %d %s, want %d", status, reply, want)
	}
	return harness.Parse(t, reply)
}

// deliverAndHangUp sends a whole delivery, and doesn't wait for the answer.
func deliverAndHangUp(t *testing.T, p *harness.Project, secret string) {
	t.Helper()
	address := fmt.Sprintf("127.0.0.1:%d", p.Port)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const request = "POST /hooks/push HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: 2\r\n\r\n{}"
	if _, err := fmt.Fprintf(conn, request, address, secret); err != nil {
		t.Fatal(err)
	}
}

func TestFiringsOutlastASourceThatIsSlowToStartOrDown(t *testing.T) {
	for _, trouble := range []string{"slow", "down"} {
		t.Run(trouble, func(t *testing.T) {
			unattendedTest(t, func(t *testing.T, newProject func(string) *harness.Project) {
				p := newProject(`"sources": [{"kind": "python", "id": "py", "path": ".", "module": "gated"}]`)
				p.Write("gated.py", gatedImport)
				n := node{p.Serve(), p}
				n.publish(t, "w", `{"id": "a", "use": "py.greet"}`, "")
				secret := addHook(n, "w.default")
				n.Terminate()
				p.Write(trouble, "")
				n.Restart()

				deliverHook(t, p, secret, "{}", http.StatusAccepted)
				deliverAndHangUp(t, p, secret)
				n.Call("trigger.save", `{"id": "t", "deployment": "w.default", "cron": "@every 1s"}`)
				var runs []harness.Value
				harness.Eventually(t, "the runs of two deliveries and a due time", func() bool {
					runs = n.Call("run.list", nil).At("items").List()
					return len(runs) >= 3 && len(n.Call("trigger.inspect", `{"id": "push"}`).At("firings").List()) == 2
				})
				n.Call("trigger.pause", `{"id": "t"}`)

				if err := os.Remove(filepath.Join(p.Dir, trouble)); err != nil {
					t.Fatal(err)
				}
				for _, run := range runs {
					n.await(run.At("id").String()).Want(t, "status", "completed")
				}
			})
		})
	}
}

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
func serveWithHeldCalls(t *testing.T, newProject func(string) *harness.Project, l *ledger, grace string, calls int) (node, []string) {
	t.Helper()
	p := newProject(fmt.Sprintf(`"shutdown_grace": %q, "sources": [%s]`, grace, l.source("ledger")))
	p.Write("ledger.json", ledgerSpec)
	n := node{p.Serve(), p}
	n.publish(t, "w", effectStep("a"), "")
	var runs []string
	for i := range calls {
		runs = append(runs, n.start("w", fmt.Sprint("hold", i)))
		l.await(t, fmt.Sprintf("hold%d a", i))
	}
	return n, runs
}

func TestAStopLetsSlowCallsFinishAndStillAcceptsWebhooks(t *testing.T) {
	unattendedTest(t, func(t *testing.T, newProject func(string) *harness.Project) {
		ledger := newLedger(t)
		n, runs := serveWithHeldCalls(t, newProject, ledger, "5m", 20)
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
	unattendedTest(t, func(t *testing.T, newProject func(string) *harness.Project) {
		n, runs := serveWithHeldCalls(t, newProject, newLedger(t), "24h", 1)
		n.Signal(syscall.SIGTERM)
		n.AwaitLog("signal again")
		if stopped := n.Terminate(); stopped.Exit != 1 || !strings.Contains(stopped.Stderr, "was cut off") {
			t.Fatalf("the exit status is %d, and the log:\n%s", stopped.Exit, stopped.Stderr)
		}
		n.Restart()
		n.await(runs[0]).Want(t, "status", "interrupted", "interrupts/0/kind", "in_doubt")
	})
}

func TestAWebhookWhoseKeyIsLostAnswers503UntilItIsRotated(t *testing.T) {
	unattendedTest(t, func(t *testing.T, newProject func(string) *harness.Project) {
		p := newProject(`"shutdown_grace": "0s"`)
		n := node{p.Serve(), p}
		n.publish(t, "w", "", "")
		secret := addHook(n, "w.default")
		deliverHook(t, p, secret, "{}", http.StatusAccepted)
		n.Terminate()

		p.Env = []string{"WF_STORE_KEY=" + strings.Repeat("x", 32)}
		n.Restart()
		deliverHook(t, p, secret, "{}", http.StatusServiceUnavailable).Want(t, "error/code", "unavailable")
		n.Call("status", nil).Want(t, "attention/0/kind", "trigger", "attention/0/id", "push")
		rotated := n.Call("trigger.save", `{"id": "push", "deployment": "w.default", "webhook": true, "rotate": true}`)
		deliverHook(t, p, rotated.At("secret").String(), "{}", http.StatusAccepted)
		n.Call("status", nil).Want(t, "attention", "[]")
	})
}
