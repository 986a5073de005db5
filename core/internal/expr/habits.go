package expr

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/wf/wf/internal/lazy"
)

// maxHabitBytes is the longest broken expression in which habits are looked for.
const maxHabitBytes = 8 << 10

// habit is syntax from another language that CEL doesn't parse.
type habit struct {
	// find is a regular expression. It sees the "${" and "}", and a literalMark for each quoted literal.
	find string
	// replace is its replacement. It is empty if the habit can't be rewritten safely.
	replace string
	// advice ends the message of the syntax error.
	advice string
}

// habits are rewritten in this order, and the first that matches gives the advice.
var habits = []habit{
	{find: `^\$\{\{\s*([^{}:]*?)\s*\}\}$`, replace: "$${$1}", advice: `write "${…}", with single braces`},
	{find: `===`, replace: "==", advice: `write "=="`},
	{find: `!==`, replace: "!=", advice: `write "!="`},
	{find: `\(\s*\(?(\w+)\)?\s*=>`, replace: "($1,", advice: "write list.map(x, x.name)"},
	{find: `\??\.\??(\w+)\s*\?\?\s*([\w.\x00]+|\[\])`, replace: ".?$1.orValue($2)", advice: "write a.?b.orValue(default)"},
	{find: `(\w+)\?\.(\w)`, replace: "$1.?$2", advice: `write "a.?b"`},
	{find: `(.)\$\{([\w.]+)\}`, replace: "$1$2", advice: `don't nest "${"`},
	{find: `\bfor\b.*\bin\b`, advice: "write list.map(x, x.name) or list.filter(x, x.ok)"},
	{find: `\bif\b`, advice: "write condition ? a : b"},
	{find: `\s+is\s+not\s+`, replace: " != ", advice: `write "!= null"`},
	{find: `\s+is\s+`, replace: " == ", advice: `write "== null"`},
	{find: `\bnot\s+in\b`, advice: "write !(a in b)"},
	{find: `\band\b`, replace: "&&", advice: `write "&&"`},
	{find: `\bor\s`, replace: "|| ", advice: `write "||"`},
	{find: `\bnot\s+([\w.]+\s*(?:[})&|]))`, replace: "!$1", advice: `write "!"`},
	{find: `\bnot\s`, advice: `write "!(…)"`},
	{find: `([^=!<>])=([^=>])`, replace: "$1==$2", advice: `write "=="`},
	{find: `[^|]\|[^|]`, advice: "there are no filters: write size(x), x.upper()"},
	{find: `[{\[,]\s*(?:\.\.\.|\*\*)`, advice: "write object.merge(other), or list + other"},
	{find: `\[[^\]?{]*:[^\]]*\]`, advice: "write list.take(n), list.slice(from, to) or text.substring(from, to)"},
	{find: `\bhas\([^()]*\]\)`, advice: "write 'key' in object"},
	{find: `\bhas\([\w.]+-[\w-]+\)`, advice: `for a name with "-" in it, write 'content-type' in object`},
	{find: `\$[\w(]`, advice: "the variables are input, state, steps, errors and run"},
}

// habitPatterns has the find of each habit, compiled at first use.
var habitPatterns = sync.OnceValue(func() []*regexp.Regexp {
	patterns := make([]*regexp.Regexp, len(habits))
	for i, h := range habits {
		patterns[i] = regexp.MustCompile(h.find)
	}
	return patterns
})

// literalMark stands in for a quoted literal, so that no habit is found inside one.
const literalMark = "\x00"

// maskLiterals returns an expression with a literalMark in place of each quoted literal, and the literals.
func maskLiterals(text string) (code string, literals []string) {
	for {
		at := strings.IndexAny(text, `"'`)
		if at < 0 {
			return code + text, literals
		}
		literal := leadingLiteral(text[at:], false)
		if literal == "" {
			return code + text, literals
		}
		code += text[:at] + literalMark
		literals = append(literals, literal)
		text = text[at+len(literal):]
	}
}

// rewriteHabits turns the habits in an expression into CEL. The text includes its "${" and "}".
func rewriteHabits(text string) string {
	if len(text) > maxHabitBytes {
		return text
	}
	code, literals := maskLiterals(text)
	for i, pattern := range habitPatterns() {
		if replace := habits[i].replace; replace != "" {
			code = pattern.ReplaceAllString(code, replace)
		}
	}
	for _, literal := range literals {
		code = strings.Replace(code, literalMark, literal, 1)
	}
	return code
}

// syntaxHint is the end of the message of a syntax error, or "". The text includes its "${" and "}".
func syntaxHint(text string) string {
	if len(text) > maxHabitBytes {
		return ""
	}
	code, _ := maskLiterals(text)
	for i, pattern := range habitPatterns() {
		if pattern.MatchString(code) {
			return "; " + habits[i].advice
		}
	}
	if hint := fieldNameHint(code); hint != "" {
		return hint
	}
	// A typographic quote or space is hard to see, so the message gives its code point.
	for _, r := range code {
		if r > unicode.MaxASCII {
			return fmt.Sprintf("; %#U stands outside quotes", r)
		}
	}
	return ""
}

// fieldAccess matches ".name" or ".?name". Its groups are the name before it, the "?" and the field. The first two may be empty.
var fieldAccess = lazy.Regexp(`(\w*)\.(\??)([\pL_][\pL\pM\w]*)`)

// fieldNameHint shows how to read the first field whose name has a letter outside ASCII. Without one it returns "".
func fieldNameHint(code string) string {
	for _, match := range fieldAccess().FindAllStringSubmatch(code, -1) {
		holder, optionalMark, name := match[1], match[2], match[3]
		if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			return fmt.Sprintf("; a name with letters outside ASCII goes in brackets: write %s[%s'%s']", holder, optionalMark, name)
		}
	}
	return ""
}
