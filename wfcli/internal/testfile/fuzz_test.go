package testfile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
)

// A test file gives cases that each assert something and can be sent, or mistakes that have a place.
func FuzzTestFile(f *testing.F) {
	f.Add("workflow: w.yaml\ncases:\n  - input: {n: 1.0}\n    files: {f: a.csv}\n    mocks: {a: {}}\n    expect: {calls: [{step: a}]}\n")
	f.Add(`{"workflow": "w", "cases": [null, {"name": "case 3", "expect": {"error": {}, "output": null}}, {}]}`)
	path := filepath.Join(f.TempDir(), "a.test.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		file, err := Read(path)
		if err != nil {
			if mistakes, _ := errors.AsType[project.Mistakes](err); len(mistakes) == 0 || mistakes[0].Line < 1 {
				t.Errorf("the error has no place: %v", err)
			}
			return
		}
		for _, c := range file.Cases {
			if c.Name == "" || c.Expect.isEmpty() || !json.Valid(object.Encode(c.Params())) {
				t.Errorf("it takes the case %+v", c)
			}
		}
	})
}
