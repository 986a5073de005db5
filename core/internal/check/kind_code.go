package check

import (
	"strings"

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
		c.report(s, diag.Problem(diag.CodeSyntax, pathOfLine(s, mistake.Line), "%s", mistake.Message))
	} else if !strings.Contains(code, "return") {
		c.report(s, diag.Problem(diag.CodeSyntax, s.KindPath(),
			`the code has no "return"; it is the body of a function, as in "return input.a + 1"`))
	} else {
		c.warnOfCodeMistakes(s)
	}
}

// pathOfLine points to the item that holds a line, if the code is written as a list.
func pathOfLine(s *workflow.Step, line int) string {
	lastLine := 0
	for i, item := range s.Script().Items {
		lastLine += strings.Count(item, "\n") + 1
		if line > 0 && line <= lastLine {
			return value.Index(s.KindPath(), i)
		}
	}
	return s.KindPath()
}

func codeOutput(_ *checker, s *workflow.Step) *schema.Type {
	if s.OutputSchema == nil {
		return schema.DynType
	}
	return s.OutputSchema.Type
}
