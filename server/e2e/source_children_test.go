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
