package python

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNoCopyShadowsTheEmbeddedModule(t *testing.T) {
	const stale = `raise RuntimeError("the stale copy ran")`
	const nodes = `
@node(outcomes=["found", "missing"])
def find() -> Outcome[None]:
    return Outcome("missing")

registry = [find]
`
	for name, imports := range map[string]string{
		"top level": "from wf_authoring import Outcome, node",
		"relative":  "from .wf_authoring import Outcome, node",
		"qualified": "import app.wf_authoring\nOutcome, node = app.wf_authoring.Outcome, app.wf_authoring.node",
		"reloaded":  "import importlib, wf_authoring\nimportlib.reload(wf_authoring)\nfrom wf_authoring import Outcome, node",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.Mkdir(filepath.Join(dir, "app"), 0o700); err != nil {
				t.Fatal(err)
			}
			for path, text := range map[string]string{"wf_authoring.py": stale, "app/wf_authoring.py": stale, "app/ops.py": imports + nodes} {
				if err := os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			f := open(t, dir, "app.ops", object{"env": object{"PYTHONPATH": dir}})
			if result := f.call("find", `{}`); result.Outcome != "missing" {
				t.Errorf("got the outcome %q, %+v", result.Outcome, result.Error)
			}
		})
	}
}
