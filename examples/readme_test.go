package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wf/wf/examples/internal/harness"
)

func TestTheReadmesFirstCommandPrintsTheReport(t *testing.T) {
	root := harness.Root(t)
	readme, err := os.ReadFile(filepath.Join(root, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Fields(string(regexp.MustCompile("```sh\r?\n(.*)").FindSubmatch(readme)[1]))
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	// A copy of the example's config keeps the store out of the checkout.
	cmd.Dir, cmd.Env = root, append(os.Environ(), "WF_CONFIG="+filepath.Join(harness.Example(t, "report_workflow").Dir, harness.ConfigName))
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "- **Ada**: Automate the refund step (due 2027-01-22)") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]*)?\)`)
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md", "examples/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(harness.Root(t), pattern))
		if len(pages) == 0 {
			t.Errorf("no page matches %s", pattern)
		}
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range link.FindAllSubmatch(text, -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(match[1]))); err != nil {
					t.Errorf("%s: %v", page, err)
				}
			}
		}
	}
}
