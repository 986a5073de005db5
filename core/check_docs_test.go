package core_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
)

func checkFile(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheLanguageManualsExamplesGiveTheirOutputs(t *testing.T) {
	h, manual := newHost(t, nil), checkFile(t, "../docs/language.md")
	for _, example := range strings.Split(manual, "```json\n")[1:] {
		doc, after, _ := strings.Cut(example, "```")
		published := h.do("publish", object{"workflow": json.RawMessage(doc)}).is("/diagnostics/0", "null")
		runs := regexp.MustCompile("`(.+)` gives `(.+)`\\.").FindAllStringSubmatch(strings.Split(after, "\n## ")[0], -1)
		if len(runs) == 0 {
			t.Errorf("no run follows %s", doc)
		}
		for _, run := range runs {
			r := h.do("run.start", object{"deployment": published.text("/deployment"), "input": json.RawMessage(run[1])})
			for r.text("/status") == "interrupted" && t.Context().Err() == nil && strings.Contains(doc, `"timeout"`) {
				r = h.do("run.inspect", object{"id": r.text("/id"), "wait_seconds": 1})
			}
			r.is("/output", run[2])
		}
	}
	for _, source := range []string{"wf.std", "wf.recipes"} {
		for _, item := range h.do("cap.list", object{"source": source}).at("/items").([]any) {
			if name := item.(object)["name"].(string); !strings.Contains(manual, "| `"+name+"` |") {
				t.Errorf("the manual lacks %s", name)
			}
		}
	}
}

// shownWorkflows returns the blocks of a page that are whole workflows: those with a name and steps at the top.
func shownWorkflows(t *testing.T, path string) (workflows []json.RawMessage) {
	fence := regexp.MustCompile("(?s)```(jsonc?|yaml)\r?\n(.*?)```")
	startsWithName := regexp.MustCompile(`^\s*(\{\s*"name"|name):`)
	for _, block := range fence.FindAllStringSubmatch(checkFile(t, path), -1) {
		language, text := block[1], block[2]
		document, err := jsonfile.ToJSON("block."+language, []byte(text))
		if err != nil {
			// A fragment need not parse, nor a jsonc block, which may leave things out.
			if language != "jsonc" && startsWithName.MatchString(text) && strings.Contains(text, "steps") {
				t.Errorf("%s: %v in:\n%s", path, err, text)
			}
			continue
		}
		var top struct{ Name, Steps json.RawMessage }
		if json.Unmarshal(document, &top) == nil && top.Name != nil && top.Steps != nil {
			workflows = append(workflows, document)
		}
	}
	return workflows
}

func TestEveryWorkflowInTheManualPassesTheCheck(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/recipes/*.md", "../examples/*.md", "../examples/*/*.md"} {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		pages = append(pages, matches...)
	}
	// A page may use sources and workflows that the reader has, and this host lacks.
	excused := []string{diag.UnknownCapability, diag.UnknownWorkflow, diag.UnknownDeployment}
	h, checked := newHost(t, nil), 0
	for _, page := range pages {
		if filepath.Base(page) == "tutorial.md" {
			continue // Its workflow has a mistake on purpose. server/e2e follows that page.
		}
		for _, workflow := range shownWorkflows(t, page) {
			checked++
			diagnostics, _ := h.do("draft.check", object{"workflow": workflow}).at("/diagnostics").([]any)
			for _, item := range diagnostics {
				found := item.(object)
				if !slices.Contains(excused, found["code"].(string)) {
					t.Errorf("%s: %s at %s [%s] in:\n%s", page, found["message"], found["path"], found["code"], workflow)
				}
			}
		}
	}
	if checked < 30 {
		t.Errorf("only %d workflows were found", checked)
	}
}

func TestEveryCodeIsDocumented(t *testing.T) {
	manual, found := checkFile(t, "../docs/diagnostics.md"), 0
	constant := regexp.MustCompile(`(?m)^\t\w+ += "([a-z_]+)"`)
	named := regexp.MustCompile(`(?:\b[cC]ode[A-Z]\w* += |_Refusal\(|Failed\([\w.]+, )"([a-z_]+)"`)
	visit := func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err != nil || ext != ".go" && ext != ".py" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		pattern := named
		if name := filepath.ToSlash(path); name == "diag/codes.go" || name == "diag/error.go" || name == "capability/call.go" {
			pattern = constant
		}
		for _, match := range pattern.FindAllStringSubmatch(checkFile(t, path), -1) {
			if found++; !strings.Contains(manual, "\n| `"+match[1]+"` |") {
				t.Errorf("docs/diagnostics.md lacks %s, of %s", match[1], path)
			}
		}
		return nil
	}
	for _, root := range []string{".", "../sources"} {
		if err := filepath.WalkDir(root, visit); err != nil {
			t.Fatal(err)
		}
	}
	if found < 50 {
		t.Errorf("only %d codes were found in the source", found)
	}
}
