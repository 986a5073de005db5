package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core/diag"
)

// maxSyntaxErrors bounds what is reported of one string, such as a pasted script that is full of "${".
const maxSyntaxErrors = 50

// split cuts a string into text and expressions. "$${" stands for the plain text "${".
func split(s, path string) ([]Part, []diag.Diagnostic) {
	var parts []Part
	var problems []diag.Diagnostic
	at := 0
	for at < len(s) {
		textLength := strings.Index(s[at:], "${")
		if textLength < 0 {
			parts = append(parts, Part{Text: s[at:]})
			break
		}
		text := s[at : at+textLength]
		open := at + textLength
		codeStart := open + len("${")
		if strings.HasSuffix(text, "$") {
			parts = append(parts, Part{Text: text + "{"})
			at = codeStart
			continue
		}
		if text != "" {
			parts = append(parts, Part{Text: text})
		}

		code, length, closed := scanCode(s[codeStart:])
		if !closed {
			parts = append(parts, Part{Text: s[open:], Expr: &Expr{}, start: open})
			problems = append(problems, syntaxErrorAt(path, column(s, open),
				`this "${" is never closed; look for a missing "}" or quote, or write "$${" for the plain text`))
			break
		}
		e, mistake := parse(code)
		if mistake != nil && len(problems) < maxSyntaxErrors {
			problems = append(problems, syntaxErrorAt(path, column(s, codeStart)+mistake.offset, mistake.message))
		}
		at = codeStart + length + len("}")
		parts = append(parts, Part{Text: s[open:at], Expr: e, start: open})
	}
	return parts, problems
}

func syntaxErrorAt(path string, column int, message string) diag.Diagnostic {
	d := diag.Problem(diag.ExpressionSyntax, path, "column %d: %s", column, message)
	d.Character = column
	return d
}

// column turns an offset in bytes into a position in characters, counted from 1.
func column(s string, offset int) int { return utf8.RuneCountInString(s[:offset]) + 1 }

// scanCode finds the "}" that ends the expression with which s starts, and returns
// its offset as length. In the code that it returns, the line breaks inside quotes
// are escaped, as CEL wants them.
func scanCode(s string) (code string, length int, closed bool) {
	var out []byte
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return string(out), i, true
			}
			depth--
		case '"', '\'':
			raw := i > 0 && (s[i-1] == 'r' || s[i-1] == 'R')
			literal := leadingLiteral(s[i:], raw)
			if literal == "" {
				return "", 0, false
			}
			out = appendLiteral(out, literal, raw)
			i += len(literal) - 1
			continue
		}
		out = append(out, s[i])
	}
	return "", 0, false
}

var escapeLineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// appendLiteral adds a quoted literal to code. A raw literal has no way to escape
// a line break, so one that has any becomes an ordinary literal and loses its "r".
func appendLiteral(code []byte, literal string, raw bool) []byte {
	if raw && strings.ContainsAny(literal, "\r\n") {
		code = code[:len(code)-1]
		literal = strings.ReplaceAll(literal, `\`, `\\`)
	}
	return append(code, escapeLineBreaks.Replace(literal)...)
}

// leadingLiteral returns the quoted literal with which s starts, or "" if it doesn't end.
func leadingLiteral(s string, raw bool) string {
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
