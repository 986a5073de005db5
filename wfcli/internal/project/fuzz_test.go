package project

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A project file gives each deployment its workflow, or mistakes that each have a place.
func FuzzProjectFile(f *testing.F) {
	f.Add(`{name: shop, workflows: [a.json], versions: {a.json: 1}, deployments: [{id: a, workflow: a.json, vars: {to: x}}],
triggers: [{id: t, deployment: a, cron: "@daily"}], environments: {test: {deployments: [{id: a, vars: {to: null}}], triggers: [{id: u}]}}}`)
	f.Add("name: shop\ndeployments:\n  - {id: a, workflow: a.json}\nenvironments:\n  test: {url: 'http://localhost/rpc'}\n")
	dir := f.TempDir()
	path := filepath.Join(dir, "wf.project.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") { // The test reads only its own folder.
			return
		}
		workflow := []byte(`{"name": "a", "steps": [{"start": "a"}]}`)
		if err := errors.Join(os.WriteFile(path, []byte(text), 0o644), os.WriteFile(filepath.Join(dir, "a.json"), workflow, 0o644)); err != nil {
			t.Fatal(err)
		}
		p, err := Load(path, "test")
		if err == nil {
			for _, d := range p.Deployments {
				if d.ID == "" || p.Workflow(d.Workflow) == nil {
					t.Errorf("the deployment %+v is not whole", d)
				}
			}
			return
		}
		mistakes, _ := errors.AsType[Mistakes](err)
		if len(mistakes) == 0 || mistakes[0].Line < 1 || mistakes[0].Message == "" {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
