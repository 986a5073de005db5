package jsonfile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/jsonfile"
)

func TestAnExpressionThatYAMLTakesForACommentIsFound(t *testing.T) {
	const text = `# A comment may name #${this}.
cut: Issue #${input.n} is open
empty: #${input.n}
quoted: "Issue #${input.n}"
glued: repo#${input.n}
block: |
  #${input.n}
list:
  - #${input.n}
  - ['a #${b}', c] #${d}
  - plain # see ${e}
#old: ${input.n}
folded: Issue
  #${input.n}
`
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		var lines []int
		for _, warning := range jsonfile.Warnings("w.yaml", []byte(saved)) {
			lines = append(lines, warning.Line)
		}
		if want := []int{2, 3, 9, 10, 14}; !slices.Equal(lines, want) {
			t.Errorf("got the lines %v, want %v", lines, want)
		}
	}
	if got := jsonfile.Warnings("w.json", []byte(`{"a": 1} // #${b}`)); got != nil {
		t.Errorf("JSON gave %v", got)
	}
}
