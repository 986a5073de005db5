//go:build unix

package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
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

// withWebhooks is the member of a config's server that serves /rpc and /hooks on one port.
const withWebhooks = `"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "webhook_http", "port": 8765}]`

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
			onBothStores(t, func(t *testing.T, rig waitRig) {
				p := rig.project(withWebhooks + `, "sources": [{"kind": "python", "id": "py", "path": ".", "module": "gated"}]`)
				p.Write("gated.py", gatedImport)
				n := serveNode(p)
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
				harness.Eventually(t, "the runs to wait for the source", func() bool {
					return n.Call("status", nil).Want(t, "runs/failed", "0").At("runs/waiting").String() == "3"
				})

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

func TestAWebhookWhoseKeyIsLostAnswers503UntilItIsRotated(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		p := rig.project(withWebhooks)
		n := serveNode(p)
		n.publish(t, "w", "", "")
		secret := addHook(n, "w.default")
		deliverHook(t, p, secret, "{}", http.StatusAccepted)
		n.Terminate()

		p.Env = append(p.Env, "WF_STORE_KEY="+strings.Repeat("x", 32))
		n.Restart()
		deliverHook(t, p, secret, "{}", http.StatusServiceUnavailable).Want(t, "error/code", "unavailable")
		n.Call("status", nil).Want(t, "attention/0/kind", "trigger", "attention/0/id", "push")
		rotated := n.Call("trigger.save", `{"id": "push", "deployment": "w.default", "webhook": true, "rotate": true}`)
		deliverHook(t, p, rotated.At("secret").String(), "{}", http.StatusAccepted)
		n.Call("status", nil).Want(t, "attention", "[]")
	})
}

func TestADeliveryIsStoredWhileItsSourceReloads(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		p := rig.project(withWebhooks + `, "sources": [{"kind": "python", "id": "py", "path": ".", "module": "gated", "reload": true}]`)
		p.Write("gated.py", gatedImport)
		n := serveNode(p)
		n.publish(t, "w", `{"id": "a", "use": "py.greet"}`, "")
		secret := addHook(n, "w.default")
		p.Write("slow", "")
		p.Write("gated.py", gatedImport+"# edited\n")

		id := deliverHook(t, p, secret, "{}", http.StatusAccepted).At("id").String()
		if err := os.Remove(filepath.Join(p.Dir, "slow")); err != nil {
			t.Fatal(err)
		}
		n.await(id).Want(t, "status", "completed")
	})
}
