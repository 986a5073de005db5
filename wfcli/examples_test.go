package wfcli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/testfile"
)

// The examples' tests run as in a fresh clone: with no program on the PATH, and no credential.
func TestEveryExampleHasTestsThatPass(t *testing.T) {
	wf, err := exec.LookPath("wf")
	must(t, err)
	command := exec.Command(wf, "test", "../examples")
	command.Env = []string{"TMPDIR=" + t.TempDir()}
	output, err := command.Output()
	var report testfile.Report
	if json.Unmarshal(output, &report) != nil || err != nil {
		t.Fatalf("wf test: %v\n%s", err, output)
	}

	var tested []string
	for _, u := range report.Unreached {
		tested = append(tested, u.Workflow)
		if len(u.Steps) > 0 {
			t.Errorf("no test of %s reaches %v", u.Workflow, u.Steps)
		}
	}
	paths, err := filepath.Glob("../examples/*/*")
	must(t, err)
	workflows := 0
	for _, path := range paths {
		if !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)) || object.Parse(documentAt(t, path)).Get("steps") == nil {
			continue
		}
		workflows++
		if !slices.Contains(tested, path) {
			t.Errorf("%s has no test", path)
		}
	}
	if workflows != len(tested) {
		t.Errorf("there are %d workflows, and tests of %d", workflows, len(tested))
	}
}

func TestTheSchemaOfTestFilesFitsTheSamples(t *testing.T) {
	data, err := os.ReadFile("../configs/test.schema.json")
	must(t, err)
	var schema jsonschema.Schema
	must(t, json.Unmarshal(data, &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	paths, err := testfile.Find([]string{"../examples", "starter/workflow.test.json"})
	must(t, err)
	for _, path := range paths {
		var document any
		must(t, json.Unmarshal(documentAt(t, path), &document))
		if err := resolved.Validate(document); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func documentAt(t *testing.T, path string) json.RawMessage {
	t.Helper()
	text, err := project.ReadText(path)
	must(t, err)
	document, mistake := text.Parse()
	if mistake != nil {
		t.Fatal(mistake)
	}
	return document
}
