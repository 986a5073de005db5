package workflow

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/value"
)

var update = flag.Bool("update", false, "write the JSON Schema in configs/ and the lists of kinds in docs/")

const projectRoot = "../../../"

func TestTheEditorsSchemaIsGeneratedFromTheDescriptions(t *testing.T) {
	want := DocumentSchema()
	if _, err := value.Decode([]byte(want)); err != nil {
		t.Fatalf("the schema of some key is not JSON: %v", err)
	}
	compareOrUpdate(t, "configs/workflow.schema.json", want)
}

func TestTheGuideListsEveryKind(t *testing.T) {
	const path = "docs/guide.md"
	compareOrUpdate(t, path, withParagraph(t, path, "Each has a unique `id` and one kind:\n\n", guideList()))
}

func TestTheLanguageManualListsEveryKind(t *testing.T) {
	const path = "docs/language.md"
	compareOrUpdate(t, path, withParagraph(t, path, "and at most one kind.\n\n", kindTable()))
}

func readProjectFile(t *testing.T, path string) string {
	data, err := os.ReadFile(projectRoot + path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func compareOrUpdate(t *testing.T, path, want string) {
	if *update {
		if err := os.WriteFile(projectRoot+path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if readProjectFile(t, path) != want {
		t.Errorf("%s is out of date: go test ./core/internal/workflow -update", path)
	}
}

// withParagraph returns a page in which the paragraph after lead is replaced.
// The pages have no markers for this, since agents pay for each byte of them.
func withParagraph(t *testing.T, path, lead, paragraph string) string {
	before, rest, found := strings.Cut(readProjectFile(t, path), lead)
	if !found {
		t.Fatalf("%s lacks the words before its list of kinds: %q", path, lead)
	}
	_, after, _ := strings.Cut(rest, "\n\n")
	return before + lead + paragraph + "\n\n" + after
}

func guideList() string {
	var items []string
	for _, d := range kinds.listed {
		items = append(items, "- "+d.docs.guide)
	}
	return strings.Join(items, "\n")
}

func kindTable() string {
	rows := []string{"| Kind | Its other keys | Output | Outcomes besides `error` |", "| --- | --- | --- | --- |"}
	for _, d := range kinds.listed {
		var keys []string
		for _, k := range d.otherKeys {
			keys = append(keys, "`"+k.name+"`")
		}
		outcomes := []string{cmp.Or(d.docs.successes, "`ok`")}
		for _, failure := range d.Failures {
			outcomes = append(outcomes, "`"+failure+"`")
		}
		row := fmt.Sprintf("| `%s`: %s | %s | %s | %s |",
			d.Kind, d.docs.takes, strings.Join(keys, ", "), d.docs.output, strings.Join(outcomes, ", "))
		rows = append(rows, strings.ReplaceAll(row, "  ", " "))
	}
	return strings.Join(rows, "\n")
}
