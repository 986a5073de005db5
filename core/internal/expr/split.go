package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core/diag"
)

// maxSyntaxErrors bounds what is reported of one string, such as a pasted script that is full of "${".
const maxSyntaxErrors = 50

// split cuts a string into text and expressions.
func split(s, path string) ([]Part, []diag.Diagnostic) {
	var parts []Part
	var problems []diag.Diagnostic
	for at := 0; at < len(s); {
		open := strings.Index(s[at:], "${")
		switch {
		case open < 0:
			return append(parts, Part{Text: s[at:]}), problems
		case open > 0 && s[at+open-1] == '$':
			parts = append(parts, Part{Text: s[at:at+open] + "{"})
			at += open + 2
			continue
		case open > 0:
			parts = append(parts, Part{Text: s[at : at+open]})
		}
		at += open
		code, length, closed := scan(s[at+2:])
		if !closed {
			problem := diag.Problem(diag.ExpressionSyntax, path,
				`column %d: this "${" is never closed; look for a missing "}" or quote, or write "$${" for the plain text`, column(s, at))
			return append(parts, Part{Text: s[at:], Expr: &Expr{}}), append(problems, problem)
		}
		e, err := parse(code)
		if err != nil && len(problems) < maxSyntaxErrors {
			problems = append(problems, diag.Problem(diag.ExpressionSyntax, path, "column %d: %s", column(s, at+2)+err.offset, err.message))
		}
		parts = append(parts, Part{Text: s[at : at+length+3], Expr: e})
		at += length + 3
	}
	return parts, problems
}

func column(s string, offset int) int { return utf8.RuneCountInString(s[:offset]) + 1 }

// scan finds the "}" that ends the expression with which s starts. The code
// that it returns has the line breaks inside quotes escaped, as CEL wants them.
func scan(s string) (code string, length int, closed bool) {
	var out []byte
	for i, depth := 0, 0; i < len(s); i++ {
		switch s[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return string(out), i, true
			}
		case '"', '\'':
			raw := i > 0 && (s[i-1] == 'r' || s[i-1] == 'R')
			literal := quoted(s[i:], raw)
			if literal == "" {
				return "", 0, false
			}
			i += len(literal) - 1
			if raw && strings.ContainsAny(literal, "\r\n") {
				out, literal = out[:len(out)-1], strings.ReplaceAll(literal, `\`, `\\`)
			}
			out = append(out, lineBreaks.Replace(literal)...)
			continue
		}
		out = append(out, s[i])
	}
	return "", 0, false
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// quoted returns the literal with which s starts, or "" if it doesn't end.
func quoted(s string, raw bool) string {
	quote := s[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s, triple) {
		quote = triple
	}
	for i := len(quote); i < len(s); i++ {
		if s[i] == '\\' && !raw {
			i++
		} else if strings.HasPrefix(s[i:], quote) {
			return s[:i+len(quote)]
		}
	}
	return ""
}
