package expr

import (
	"regexp"
	"slices"
	"strings"
)

// cursorName stands in an unfinished expression where its author is typing. It is always read as a field: of
// what precedes the dot, or else of a variable of the same name. So it is valid inside has() too.
const cursorName = "__cursor__"

// typedName matches the end of an expression: perhaps a dot, and the start of a name.
var typedName = regexp.MustCompile(`(\.\??)?([A-Za-z_]\w*)?$`)

// openCode returns the code of the expression that is still open at the end of a template's text.
func openCode(text string) (code string, isOpen bool) {
	parts, _ := split(text, "")
	if len(parts) == 0 || parts[len(parts)-1].Expr == nil {
		return "", false
	}
	code = strings.TrimPrefix(parts[len(parts)-1].Text, "${")
	_, _, isClosed := scanCode(code)
	return code, !isClosed
}

// finish adds what unfinished code lacks in order to parse: its closing brackets, and the second half
// of each conditional. It returns nil for code that ends inside quotes, or has another syntax error.
func finish(code string) *Expr {
	// pending has the text that ends each open construct, the innermost last.
	var pending []string
	const otherwise = ": dyn(null)"
	previous := byte(0)
	for i := 0; i < len(code); i++ {
		switch c := code[i]; c {
		case '(', '[', '{':
			pending = append(pending, closingBrackets[c])
		case ')', ']', '}':
			pending = pending[:max(len(pending)-1, 0)]
		case '?':
			if marksOptional := strings.IndexByte(".[{,", previous) >= 0; !marksOptional {
				pending = append(pending, otherwise)
			}
		case ':':
			if len(pending) > 0 && pending[len(pending)-1] == otherwise {
				pending = pending[:len(pending)-1]
			}
		case '"', '\'':
			literal := leadingLiteral(code[i:], previous == 'r' || previous == 'R')
			if literal == "" {
				return nil
			}
			i += len(literal) - 1
		}
		if code[i] > ' ' {
			previous = code[i]
		}
	}
	slices.Reverse(pending)
	escaped, _, _ := scanCode(code + strings.Join(pending, "") + "}")
	if e, mistake := parse(escaped); mistake == nil {
		return e
	}
	return nil
}

var closingBrackets = map[byte]string{'(': ")", '[': "]", '{': "}"}
