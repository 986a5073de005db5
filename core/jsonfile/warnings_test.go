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

func TestTextThatYAMLTakesForACommentIsFound(t *testing.T) {
	for line, want := range map[string]int{
		"a: Answer in #1 style": 1,
		"a: #general":           1,
		"- ${x} is #1":          1,
		"a: text # a comment":   0,
		"a: text ## a comment":  0,
		"a: 'text' #comment":    0,
		"a: [text] #comment":    0,
		"a: 3 #tries":           0,
		"a: #to be done":        0,
		"a: | #comment":         0,
		"#a: 1\nb: 2":           0,
	} {
		if got := jsonfile.Warnings("w.yaml", []byte(line+"\n")); len(got) != want {
			t.Errorf("%q gave %v, want %d", line, got, want)
		}
	}
}
