package sandbox

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wf/wf/server/config"
)

func openWith(t *testing.T, upstream Upstream, workflows ...Workflow) *Sandbox {
	t.Helper()
	box, err := Open(t.Context(), &config.Config{}, upstream)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := box.Close(); err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(box.dir); err == nil {
			t.Errorf("%s is left behind", box.dir)
		}
	})
	for _, w := range workflows {
		box.Add(w)
	}
	return box
}

func TestWorkflowsNameEachOther(t *testing.T) {
	const takesN = `"input_schema": {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}`
	file := func(version int, text string, deployments ...string) Workflow {
		return Workflow{File: "file.json", Document: json.RawMessage(text), Version: version, Deployments: deployments}
	}
	box := openWith(t, NewLock(),
		file(0, `{"name": "child", "steps": [{"id": "a", "value": 1}], "output": {"current": 1}}`),
		file(7, `{"name": "child", "steps": [{"id": "a", "value": 1}], "output": {"old": 1}}`),
		file(0, `{"name": "middle", "steps": [{"id": "a", "workflow": "child"}]}`),
		file(0, `{"name": "broken", "steps": [{"id": "a", "value": "${nothing}"}]}`),
		file(0, `{"name": "loop", "steps": [{"id": "a", "workflow": "loop"}]}`),
		file(0, `{"name": "ping", `+takesN+`, "steps": [{"id": "a", "start": "parent.live"}]}`, "ping.live"),
	)
	for steps, want := range map[string]string{
		`{"id": "a", "workflow": "middle"}`: "",
		`{"id": "a", "workflow": "child", "version": 7}, {"id": "b", "value": "${steps.a.old}"}`: "",
		`{"id": "a", "workflow": "child"}, {"id": "b", "value": "${steps.a.current}"}`:           "",
		`{"id": "a", "workflow": "child"}, {"id": "b", "value": "${steps.a.old}"}`:               `"old"`,
		`{"id": "a", "workflow": "child", "version": 1}`:                                         `version 1 of the workflow "child" is neither`,
		`{"id": "a", "workflow": "chld"}`:                                                        `run wf lock; did you mean "child"?`,
		`{"id": "a", "workflow": "broken"}`:                                                      `"broken" has an error, in file.json`,
		`{"id": "a", "workflow": "loop"}`:                                                        `would run itself`,
		`{"id": "a", "start": "ping.live", "input": {"n": 1}}`:                                   "",
		`{"id": "a", "start": "ping.live", "input": {}}`:                                         `"n"`,
		`{"id": "a", "use": "crm.get"}`:                                                          `"crm.get" is not in wf.lock.json; run wf lock`,
	} {
		checked, err := box.Check(t.Context(), json.RawMessage(`{"name": "parent", "steps": [`+steps+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		if checked.Valid != (want == "") || !checked.Valid && !strings.Contains(checked.Diagnostics[0].Message, want) {
			t.Errorf("%s\ngot %+v\nwant %q", steps, checked.Diagnostics, want)
		}
	}
}

func TestALockFitsItsSchemaAndReadsBack(t *testing.T) {
	schemaText, err := os.ReadFile("../../../configs/lock.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(schemaText, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	some := json.RawMessage(`{"type": "integer", "maximum": 9007199254740993}`)
	lock := NewLock()
	lock.Schema = "lock.schema.json"
	lock.Workflows["child@2"] = some
	lock.Deployments["other.default"] = some
	lock.Sources["down"] = &lockedSource{Unreachable: true}
	lock.Sources["crm"] = &lockedSource{ErrorDataSchema: some, Capabilities: map[string]contract{"get": {
		Description: "Gets <it>.", InputSchema: some, OutputSchema: some, Outcomes: []string{"ok"},
		Idempotent: true, Lenient: true, Form: "json", Workflow: some,
	}}}
	text := lock.Encode()
	var decoded any
	if err := errors.Join(json.Unmarshal(text, &decoded), resolved.Validate(decoded)); err != nil {
		t.Error(err)
	}

	asGitOnWindowsWritesIt := "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")
	read, err := ParseLock(LockName, []byte(asGitOnWindowsWritesIt))
	if err != nil {
		t.Fatal(err)
	}
	if changes := read.Changes(lock); len(changes) > 0 || string(read.Encode()) != string(text) {
		t.Errorf("%v in\n%s", changes, read.Encode())
	}
	if _, err := ParseLock(LockName, []byte(`{"version": 2, "other": 1}`)); err == nil || !strings.Contains(err.Error(), "upgrade wf") {
		t.Errorf("a newer format gave %v", err)
	}
}
