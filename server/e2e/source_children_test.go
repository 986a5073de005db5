//go:build unix

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

const pythonOps = `{"kind": "python", "id": "py", "path": ".", "module": "ops"`

func TestASecretAtTheCutOfAPythonErrorIsNotStored(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		p := rig.project(`"sources": [` + pythonOps + `, "env": {"TOKEN": "${KEY}"}}]`)
		p.Env = append(p.Env, "KEY="+strings.Repeat("Zq", 20))
		p.Write("ops.py", `import os

def fail(before: str) -> None:
    raise ValueError("x" * int(before) + os.environ["TOKEN"] + "y" * 100)

registry = [fail]
`)
		n := serveNode(p)
		n.publish(t, "w", `{"id": "a", "use": "py.fail", "input": {"before": "${input.tag}"}}`, "")
		// The message begins with "ValueError: ", so its 4,000th character is the secret's 39th.
		id := n.start("w", "3949")
		run := n.await(id).Want(t, "status", "failed")
		shown := run.String() + n.Call("run.trace", harness.Params{"id": id}).String() + n.Log()
		if strings.Contains(shown, "ZqZq") || !strings.Contains(shown, "x${KEY}y") {
			t.Errorf("the secret is not hidden whole in %s", strings.ReplaceAll(shown, "xxxxxxxxxx", ""))
		}
	})
}

func TestASearchGoesOnWithoutAStartingSourceAndLetsItStart(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		const script = `echo start >> starts; until [ -e go ]; do sleep 0.05; done; exec "$0"`
		slow := fmt.Sprintf(`{"kind": "mcp", "id": "slow", "transport": {"kind": "stdio", "command": "sh", "args": ["-c", %q, %q]}}`,
			script, harness.MCPFixture(t))
		p := rig.project(`"sources": [` + slow + `]`)
		n := serveNode(p)
		for range 3 {
			found := n.Call("cap.list", harness.Params{"query": "csv"}).String()
			if !strings.Contains(found, "wf.std") || !strings.Contains(found, "may still be starting") {
				t.Fatalf("the search gave %s", found)
			}
		}
		p.Write("go", "")
		if found := n.Call("cap.list", harness.Params{"source": "slow"}).String(); !strings.Contains(found, `"slow.`) {
			t.Errorf("the source lists %s", found)
		}
		if starts := p.Read("starts"); starts != "start\n" {
			t.Errorf("the source's starts were %q", starts)
		}
	})
}

func TestACallThatAStuckPythonWorkerNeverBeganIsNotInDoubt(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		p := rig.project(`"sources": [` + pythonOps + `, "workers": 2}]`)
		p.Write("ops.py", `import ctypes

def freeze(tag: str) -> None:
    # A call through PyDLL keeps the interpreter's lock.
    ctypes.PyDLL(None).system(f"echo frozen {tag}; while [ -e ops.py ]; do sleep 0.1; done".encode())

def pay() -> str:
    return "paid"

registry = [freeze, pay]
`)
		n := serveNode(p)
		n.publish(t, "freeze", `{"id": "a", "use": "py.freeze", "input": {"tag": "${input.tag}"}}`, "")
		n.publish(t, "pay", `{"id": "a", "use": "py.pay"}`, "")
		n.publish(t, "hasty", `{"id": "a", "use": "py.pay", "timeout": "300ms"}`, "")
		n.start("freeze", "one")
		n.AwaitLog("frozen one")
		n.await(n.start("pay", "")).Want(t, "status", "completed")

		n.start("freeze", "two")
		n.AwaitLog("frozen two")
		n.await(n.start("hasty", "")).Want(t, "status", "failed", "error/code", "timeout")
		// That timeout has one worker replaced. The next call ends up there, whichever it is given to.
		n.await(n.start("pay", "")).Want(t, "status", "completed")
	})
}
