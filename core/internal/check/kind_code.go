package check

import (
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// CodeContract is that of the call which a code step makes. It is wf's own, so it is neither pinned nor bound, and can't drift.
var CodeContract = &Contract{
	Ref:        workflow.Ref{Source: capability.CodeSource, Name: capability.RunCode},
	Input:      schema.Any,
	Output:     schema.Any,
	Outcomes:   []string{workflow.OK},
	Idempotent: true,
}

// Compiler is a Catalog that can compile JavaScript. That of an artifact can't, and has no need to.
type Compiler interface {
	// Compile returns nil if the code has no syntax error.
	Compile(code string) *SyntaxError
}

// SyntaxError is why code doesn't compile.
type SyntaxError struct {
	Message string
	// Line counts from 1. It is 0 if it isn't known.
	Line int
}

func init() {
	register(workflow.Code, &kindRules{
		resolve: compileCode,
		check:   func(c *checker, s *workflow.Step) { c.checkInput(s, schema.DynType) },
		output:  codeOutput,
		outcomeAdvice: map[string]string{
			workflow.TimedOut: "Code that times out gives error",
		},
	})
}

func compileCode(c *checker, s *workflow.Step) {
	compiler, ok := c.catalog.(Compiler)
	if !ok {
		return
	}
	code := s.Script().Text
	if mistake := compiler.Compile(code); mistake != nil {
		d := diag.Problem(diag.CodeSyntax, "", "%s", mistake.Message)
		d.Path, d.Character = placeOfLine(s, mistake.Line)
		c.report(s, d)
	} else if !strings.Contains(code, "return") {
		c.report(s, diag.Problem(diag.CodeSyntax, s.KindPath(),
			`the code has no "return"; it is the body of a function, as in "return input.a + 1"`))
	} else {
		c.warnOfCodeMistakes(s)
	}
}

// placeOfLine points to the string that holds a line, which is an item if the code is written
// as a list. It also returns the line's first character in a string of several lines, and else 0.
func placeOfLine(s *workflow.Step, line int) (path string, character int) {
	linesBefore := 0
	for i, item := range s.Script().Items {
		lines := strings.Count(item, "\n") + 1
		if line > 0 && line <= linesBefore+lines {
			return value.Index(s.KindPath(), i), startOfLine(item, line-linesBefore)
		}
		linesBefore += lines
	}
	if len(s.Script().Items) > 0 {
		return s.KindPath(), 0
	}
	return s.KindPath(), startOfLine(s.Script().Text, line)
}

// startOfLine skips the line's indentation. It returns 0 for a text that has one line, or not that line.
func startOfLine(text string, line int) int {
	lines := strings.SplitAfter(text, "\n")
	if len(lines) == 1 || line < 1 || line > len(lines) {
		return 0
	}
	rest := strings.TrimLeft(strings.Join(lines[line-1:], ""), " \t")
	return utf8.RuneCountInString(text[:len(text)-len(rest)]) + 1
}

func codeOutput(_ *checker, s *workflow.Step) *schema.Type {
	if s.OutputSchema == nil {
		return schema.DynType
	}
	return s.OutputSchema.Type
}
