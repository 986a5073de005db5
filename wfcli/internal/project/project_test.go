package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// inFolder writes files into a new working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnEnvironmentIsMergedByID(t *testing.T) {
	inFolder(t, map[string]string{
		"flows/a.json": `{"name": "a"}`,
		"wf.project.yaml": `name: shop
deployments:
  - {id: a, workflow: flows\a.json, tool: true, bindings: {crm: crm.live, mail: mail.live}, vars: {to: x, limit: 9007199254740993}}
triggers:
  - {id: daily, deployment: a, cron: "@daily", timezone: Europe/Oslo}
environments:
  staging:
    deployments: [{id: a, tool: false, bindings: {crm: crm.test}, vars: {to: null}}]
    triggers: [{id: hook, deployment: a, webhook: true}, {id: daily, timezone: null}]
`})
	path, err := Find("flows")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Load(path, "staging")
	if err != nil {
		t.Fatal(err)
	}
	want := Entries{
		Deployments: []Deployment{{
			ID: "a", Workflow: "flows/a.json", Vars: []byte(`{"limit":9007199254740993}`),
			Bindings: map[string]string{"crm": "crm.test", "mail": "mail.live"},
		}},
		Triggers: []Trigger{{ID: "daily", Deployment: "a", Cron: "@daily"}, {ID: "hook", Deployment: "a", Webhook: true}},
	}
	if diff := cmp.Diff(want, p.Entries); diff != "" {
		t.Error(diff)
	}
	if got := p.At(p.Origin("/triggers/1/webhook"), "here").String(); got != "wf.project.yaml:9:42: here" {
		t.Error(got)
	}
}

func TestSubworkflowsComeFirst(t *testing.T) {
	inFolder(t, map[string]string{
		"wf.project.json": `{"name": "shop", "versions": {"w/old.json": 1},
			"deployments": [{"id": "a", "workflow": "w/a.json"}, {"id": "b", "workflow": "w/b.json"}]}`,
		"w/a.json":     `{"name": "a", "steps": [{"start": "b"}, {"foreach": [], "steps": [{"workflow": "child"}]}]}`,
		"w/b.json":     `{"name": "b", "steps": [{"workflow": "a", "input": {"workflow": "data"}}]}`,
		"w/child.yaml": `name: child`,
		"w/old.json":   `{"name": "child"}`,
		"w/data.json":  `{}`,
	})
	p, err := Load("wf.project.json", "")
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, w := range p.Workflows {
		files = append(files, w.File)
	}
	if diff := cmp.Diff([]string{"w/old.json", "w/child.yaml", "w/a.json", "w/b.json"}, files); diff != "" {
		t.Error(diff)
	}
}

func TestAMistakeHasItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "é", "trigers": []}`:                                        `wf.project.json:1:15: unknown key "trigers"; did you mean "triggers"?`,
		"{\"name\": \"x\",\r\n // é\r\n \"triggers\": [{\"secret\": \"s\"}]}": `wf.project.json:3:16: a project file holds no secret`,
		`{"name": "x", "deployments": [{"id": "a", "workflow": "no.json"}]}`:  `wf.project.json:1:43: there is no file no.json`,
		`{"name": "x", "deployments": [{"id": "a"}, {"id": "a"}]}`:            `wf.project.json:1:45: the id "a" is in this list twice`,
		`{"name": "x", "triggers": [null]}`:                                   `wf.project.json:1:28: this entry needs an "id"`,
		`{"name": "x", "workflows": ["a.json", "b.json"]}`:                    `b.json:1:2: a.json is also named "a"`,
		`{}`:         `wf.project.json:1:1: a project needs a "name"`,
		`{"name" 1}`: `wf.project.json:1:9: `,
	} {
		inFolder(t, map[string]string{"wf.project.json": text, "a.json": `{"name": "a"}`, "b.json": `{"name": "a"}`})
		if _, err := Load("wf.project.json", ""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestAFileThatIsTooLargeIsRefused(t *testing.T) {
	inFolder(t, map[string]string{"wf.project.json": strings.Repeat(" ", 16<<20+1)})
	if _, err := Load("wf.project.json", ""); err == nil || err.Error() != "read wf.project.json: it exceeds 16 MiB" {
		t.Errorf("got %v", err)
	}
}
