package check

import (
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/internal/lazy"
)

// These mistakes compile, and are found in the code's text. That is a guess, so each is only a warning.

var (
	// textOrComment matches a string, a template literal or a comment.
	textOrComment = lazy.Regexp(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "(?s:`(?:[^`\\\\]|\\\\.)*`)" + `|//.*|(?s:/\*.*?\*/)`)
	// wfExpression matches what would be an expression in a template.
	wfExpression = lazy.Regexp(`\$\{\s*(?:input|steps|state|errors|run|item)\b[^{}]*\}`)
	// inputRead matches where code takes something from input.
	inputRead = lazy.Regexp(`(?:^|[^.\w$])input(?:\??\.[\w$]|\[)|\}\s*=\s*input\b`)
	// functionOfInput matches the head of a function of input at the start of a line. One of its groups is the name.
	functionOfInput = lazy.Regexp(`(?m)^(?:(?:async )?function (\w+)\s*\(input\b|const (\w+) = (?:async )?\(?input\)? =>)`)
)

func (c *checker) warnOfCodeMistakes(s *workflow.Step) {
	c.warnOfQuotedExpression(s)
	code := textOrComment().ReplaceAllStringFunc(s.Script().Text, func(text string) string {
		if text[0] == '`' {
			return text // It may have code in it.
		}
		return " "
	})
	hasNoInput := s.Input.Fields != nil && len(s.Input.Fields) == 0
	if hasNoInput && inputRead().MatchString(code) {
		c.report(s, diag.Warning(diag.MissingInput, s.KindPath(),
			`the code reads input, which is {} because the step has no "input"; to pass on the workflow's, add "input": "${input}"`))
	}
	for _, match := range functionOfInput().FindAllStringSubmatch(code, -1) {
		if name := match[1] + match[2]; strings.Count(code, name) == 1 {
			c.report(s, diag.Warning(diag.CodeSyntax, s.KindPath(),
				`nothing calls %s; the code is itself the body of a function, so end it with "return %[1]s(input)"`, name))
		}
	}
}

// warnOfQuotedExpression finds the first ${…} in a string, which neither wf nor JavaScript fills in.
func (c *checker) warnOfQuotedExpression(s *workflow.Step) {
	code := s.Script().Text
	for _, span := range textOrComment().FindAllStringIndex(code, -1) {
		text := code[span[0]:span[1]]
		if text[0] == '`' && strings.Count(text, "{") > strings.Count(text, "}") {
			return // One template literal is inside another, so what follows can't be told from code.
		}
		isString := text[0] == '"' || text[0] == '\''
		if expression := wfExpression().FindString(text); isString && expression != "" {
			line := strings.Count(code[:span[0]], "\n") + 1
			d := diag.Warning(diag.LiteralReference, "",
				`line %d: %s in quotes is plain text, since the code is no template; give values under "input", and read them from input`,
				line, expression)
			d.Path, d.Character = placeOfLine(s, line)
			c.report(s, d)
			return
		}
	}
}
