package python

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

const versioned = `import os, time
from helper import VERSION

def version() -> int:
    return VERSION

def slow() -> int:
    print("waiting")
    while not os.path.exists("go"):
        time.sleep(0.01)
    return VERSION

def die() -> None:
    os._exit(1)

registry = [version, slow, die]
`

func project(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "my prøject")
	save(t, dir, "ops.py", versioned)
	save(t, dir, "helper.py", "VERSION = 1\n")
	return dir
}

func TestRefresh(t *testing.T) {
	dir := project(t)
	f := open(t, dir, "ops", nil)
	inFlight := f.begin(t.Context(), "slow")
	old := f.snapshot().workers[0]
	save(t, dir, "helper.py", "VERSION = 2\n")
	f.gives("version", `{}`, `{"result":1}`)
	must(t, f.Refresh(t.Context()))
	f.gives("version", `{}`, `{"result":2}`)
	save(t, dir, "go", "")
	sameJSON(t, (<-inFlight).Output, `{"result":1}`)
	ends(t, old)

	save(t, dir, "helper.py", "\nVERSION = (\n")
	contains(t, fmt.Sprint(f.Refresh(t.Context())), "helper.py:2: SyntaxError")
	contains(t, fmt.Sprint(f.list().Diagnostics), "last good code", "helper.py:2")
	f.gives("version", `{}`, `{"result":2}`)
	for range 2 { // The last good code outlives its workers.
		failed(t, f.call("die", `{}`), capability.Unanswered, capability.ConnectionLost)
		f.gives("version", `{}`, `{"result":2}`)
	}

	save(t, dir, "helper.py", "VERSION = 3\n")
	must(t, f.Refresh(t.Context()))
	f.gives("version", `{}`, `{"result":3}`)
	if left := f.list().Diagnostics; left != nil {
		t.Errorf("still reported: %v", left)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("the project has gained files: %v", entries)
	}
}

func TestAHungFunctionSparesTheCallsBesideIt(t *testing.T) {
	dir := project(t)
	save(t, dir, "ops.py", versioned+"def hang():\n    print('hanging')\n    time.sleep(3600)\nregistry.append(hang)\n")
	f := open(t, dir, "ops", nil)
	beside := f.begin(t.Context(), "slow")
	old := f.snapshot().workers[0]
	ctx, cancel := context.WithCancel(t.Context())
	hung := make(chan capability.Result, 1)
	go func() { hung <- f.Call(ctx, capability.Call{Capability: "hang"}) }()
	f.logs("hanging")
	cancel()
	failed(t, <-hung, capability.Unanswered, capability.CallFailed)
	f.gives("version", `{}`, `{"result":1}`)
	save(t, dir, "go", "")
	sameJSON(t, (<-beside).Output, `{"result":1}`)
	ends(t, old)
}

func TestReload(t *testing.T) {
	dir := project(t)
	f := open(t, dir, "ops", object{"reload": true})
	f.gives("version", `{}`, `{"result":1}`)
	save(t, dir, "helper.py", "VERSION = 2\n")
	f.gives("version", `{}`, `{"result":2}`)

	save(t, dir, "helper.py", "from later import VERSION\n")
	contains(t, fmt.Sprint(f.list().Diagnostics), "helper.py:1", "No module named 'later'")
	f.gives("version", `{}`, `{"result":2}`)
	if f.needsLoad() {
		t.Error("a broken edit would be tried again before it changes")
	}
	save(t, dir, "later.py", "VERSION = 3\n")
	f.gives("version", `{}`, `{"result":3}`)

	save(t, dir, "ops.py", versioned+"def added() -> int: return 4\nregistry.append(added)\n")
	f.gives("added", `{}`, `{"result":4}`)
}

func TestAFunctionThatIsInNoListIsReported(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "other.py", "from wf_authoring import node\n@node\ndef imported() -> int: return 1\n")
	save(t, dir, "ops.py", `from wf_authoring import node
from other import imported
@node(name="renamed")
def listed() -> int: return 1
@node
def forgotten() -> int: return 1
@node
def elsewhere() -> int: return 1
def helper() -> int: return 1
registry, admin = [listed], [elsewhere]
`)
	found := open(t, dir, "ops", nil).list().Diagnostics
	if len(found) != 1 || found[0].Message != "the function forgotten is left out: add it to ops.registry" {
		t.Errorf("got %v", found)
	}
}

func TestAProjectAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "json.py", "raise SystemExit('not the standard json')\n")
	save(t, dir, "app/__init__.py", "")
	save(t, dir, "app/words.py", "# coding: latin-1\nWORD = '\xe9'\n")
	save(t, dir, "app/ops.py", "\uFEFFfrom .words import WORD\r\nprint('imported')\r\ndef größe() -> str:\r\n    return WORD\r\nnodes = (größe,)\r\n")
	open(t, dir, "app.ops", object{"registry": "nodes"}).gives("größe", `{}`, `{"result":"é"}`)
}

func TestMistakesInTheSetUp(t *testing.T) {
	for name, c := range map[string]struct {
		code     string
		settings object
		path     string
		want     []string
	}{
		"path":        {"", object{"path": "absent"}, "/path", []string{"absent is not a directory"}},
		"interpreter": {"", object{"python": "no-such-python"}, "/python", []string{"no-such-python is not on PATH"}},
		"variable":    {"", object{"env": object{"A": "${WF_TEST_UNSET}"}}, "/env/A", []string{"WF_TEST_UNSET is not set"}},
		"module":      {"", object{"module": "opps"}, "/module", []string{"no module opps in"}},
		"taken name":  {"", object{"module": "types"}, "/module", []string{"rename yours"}},
		"syntax":      {"x = 1\ndef f(:\n", nil, "/module", []string{"ops.py:2: SyntaxError"}},
		"import":      {"\n\nimport absent_library\n", nil, "/module", []string{"ops.py:3: ModuleNotFoundError", "absent_library"}},
		"exception":   {"import json\njson.loads('')\n", nil, "/module", []string{"ops.py:2: JSONDecodeError"}},
		"exit":        {"raise SystemExit(4)\n", nil, "/module", []string{"ops.py:1: SystemExit: 4"}},
		"crash":       {"import os\nprint('oh')\nos._exit(5)\n", nil, "", []string{"exit status 5", "oh"}},
		"no registry": {"my_registry = []\n", nil, "/registry", []string{`did you mean "my_registry"`}},
		"not a list":  {"registry = 1\n", nil, "/registry", []string{"must be a list"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			save(t, dir, "ops.py", c.code)
			f := open(t, dir, "ops", c.settings)
			problems := f.Validate(t.Context())
			if len(problems) != 1 || !diag.HasErrors(problems) || problems[0].Path != c.path {
				t.Fatalf("got %+v, want one error at %q", problems, c.path)
			}
			contains(t, problems[0].Message, c.want...)
			failed(t, f.call("any", `{}`), capability.Unsent, diag.SourceUnavailable, problems[0].Message)
		})
	}
}

func TestSettingsOfTheWrongShape(t *testing.T) {
	for settings, path := range map[string]string{`{}`: "/module", `{"module":"ops.py"}`: "/module", `{"module":"ops","relaod":true}`: "/relaod"} {
		access, own := auth.New(nil, []byte(settings))
		if _, problems := New(family.Setup{Settings: own, Auth: access}); len(problems) != 1 || problems[0].Path != path {
			t.Errorf("%s gave %+v, want an error at %s", settings, problems, path)
		}
	}
}

func TestASlowImportOutlastsItsCaller(t *testing.T) {
	dir := project(t)
	save(t, dir, "ops.py", versioned+"slow()\n")
	f := open(t, dir, "ops", nil)
	ctx, cancel := context.WithCancel(t.Context())
	impatient := f.begin(ctx, "version")
	cancel()
	failed(t, <-impatient, capability.Unsent, diag.SourceUnavailable)
	if _, err := f.List(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("List gave %v", err)
	}
	save(t, dir, "go", "")
	f.gives("version", `{}`, `{"result":1}`)
}

func TestAVenvIsUsedAndNeedsNoPydantic(t *testing.T) {
	dir := t.TempDir()
	must(t, exec.Command(interpreter(), "-m", "venv", "--without-pip", filepath.Join(dir, ".venv")).Run())
	code := "import os, sys\ndef where(): return os.path.basename(sys.prefix)\nregistry = [where]\n"
	save(t, dir, "ops.py", code)
	save(t, dir, "src/ops.py", code)
	for _, path := range []string{".", "src"} {
		open(t, dir, "ops", object{"python": nil, "path": path}).gives("where", `{}`, `{"result":".venv"}`)
	}
	save(t, dir, "models.py", "import pydantic\n")
	_, err := open(t, dir, "models", object{"python": nil}).List(t.Context())
	contains(t, fmt.Sprint(err), "models.py:1", "No module named 'pydantic'", ".venv")
}

func TestATalkativeWrapperScript(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it is a shell script")
	}
	dir := project(t)
	save(t, dir, "bin/python", fmt.Sprintf("#!/bin/sh\nprintf 'activating'\nexec %q \"$@\"\n", interpreter()))
	f := open(t, dir, "ops", object{"python": "bin/python"})
	f.gives("version", `{}`, `{"result":1}`)
	f.logs("activating")
}
