package e2e_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// projectWithGates has the Python node py.pass_gate, which notes its gate in the file
// passed, and returns once a file of that name exists. One gate is open from the start.
func projectWithGates(t *testing.T, open string) *harness.Project {
	t.Helper()
	p := harness.New(t, `{"version": 1, "server": {"sources": [{"kind": "python", "id": "py", "path": ".", "module": "gates"}]}}`)
	p.Write("gates.py", `import pathlib, time
from wf_authoring import node

HERE = pathlib.Path(__file__).parent

@node()
def pass_gate(gate: str) -> str:
    with open(HERE / "passed", "a") as log:
        log.write(gate + " ")
    while not (HERE / gate).exists():
        time.sleep(0.01)
    return gate

registry = [pass_gate]
`)
	p.Write("passed", "")
	p.Write(open, "")
	return p
}

func awaitGates(t *testing.T, p *harness.Project, gates string) {
	t.Helper()
	harness.Eventually(t, "the gates "+gates, func() bool { return strings.TrimSpace(p.Read("passed")) == gates })
}

func wantGates(t *testing.T, p *harness.Project, gates string) {
	t.Helper()
	if got := strings.TrimSpace(p.Read("passed")); got != gates {
		t.Fatalf("the calls were %q, want %q", got, gates)
	}
}
