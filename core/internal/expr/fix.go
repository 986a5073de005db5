package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// maxMends bounds the repairs that are tried in turn on one string, where each may uncover the next mistake.
const maxMends = 5

// maxAdvisedBytes is the longest broken expression in which habits are looked for.
const maxAdvisedBytes = 8 << 10

// Mend returns the patch that rids a string of its errors, or nil if there is no clear one.
func (t *Template) Mend(env Env) []diag.PatchOp {
	text, _ := t.Source.(string)
	if mended, ok := Mended(text, env); ok && mended != text {
		return t.Replace(mended)
	}
	return nil
}

// Mended applies the clear repairs to a string, and reports whether it is then free of errors.
func Mended(text string, env Env) (string, bool) {
	for range maxMends {
		parts, problems := split(text, "")
		pieces, clean := make([]string, len(parts)), len(problems) == 0
		for i, part := range parts {
			repaired, ok := part.repaired(env)
			pieces[i], clean = repaired, clean && ok
		}
		next := strings.Join(pieces, "")
		if clean || next == text {
			return text, clean
		}
		text = next
	}
	return text, false
}

// fixWarnings returns the patch that applies the repairs of a string's warnings.
// It returns nil if none applies, or if the string has errors too.
func (t *Template) fixWarnings(env Env) []diag.PatchOp {
	var fixed strings.Builder
	for _, part := range t.Parts {
		text, clean := part.repaired(env)
		if !clean {
			return nil
		}
		fixed.WriteString(text)
	}
	if fixed.String() == t.Source {
		return nil
	}
	return t.Replace(fixed.String())
}

// repaired returns the part as it is written, after one round of repairs.
func (p Part) repaired(env Env) (text string, clean bool) {
	switch {
	case p.Expr == nil:
		return p.written(), true
	case p.Expr.tree == nil:
		return respell(p.Text), false
	}
	y := &typer{env: env}
	y.expression(p.Expr)
	text, clean = p.Text, true
	for _, problem := range y.problems {
		// A repair is clear only if it meets just the places that are wrong.
		if problem.find != nil && len(problem.find.FindAllStringIndex(text, -1)) <= problem.times {
			text = problem.find.ReplaceAllString(text, problem.replace)
		}
		clean = clean && problem.doubt
	}
	return text, clean
}

func (p Part) written() string {
	if before, escaped := strings.CutSuffix(p.Text, "${"); escaped && p.Expr == nil {
		return before + "$${"
	}
	return p.Text
}

// habit is a spelling from another language, and what CEL has in its place.
type habit struct{ find, replace, advice string }

var habits = []habit{
	{`^\$\{\{\s*([^{}:]*?)\s*\}\}$`, "$${$1}", `write "${…}", with single braces`},
	{`===`, "==", `write "=="`},
	{`!==`, "!=", `write "!="`},
	{`\(\s*\(?(\w+)\)?\s*=>`, "($1,", "write list.map(x, x.name)"},
	{`\??\.\??(\w+)\s*\?\?\s*([\w.\x00]+|\[\])`, ".?$1.orValue($2)", "write a.?b.orValue(default)"},
	{`(\w+)\?\.(\w)`, "$1.?$2", `write "a.?b"`},
	{`(.)\$\{([\w.]+)\}`, "$1$2", `don't nest "${"`},
	{`\bfor\b.*\bin\b`, "$0", "write list.map(x, x.name) or list.filter(x, x.ok)"},
	{`\bif\b`, "$0", "write condition ? a : b"},
	{`\s+is\s+not\s+`, " != ", `write "!= null"`},
	{`\s+is\s+`, " == ", `write "== null"`},
	{`\bnot\s+in\b`, "$0", "write !(a in b)"},
	{`\band\b`, "&&", `write "&&"`},
	{`\bor\s`, "|| ", `write "||"`},
	{`\bnot\s+([\w.]+\s*(?:[})&|]))`, "!$1", `write "!"`},
	{`\bnot\s`, "$0", `write "!(…)"`},
	{`([^=!<>])=([^=>])`, "$1==$2", `write "=="`},
	{`[^|]\|[^|]`, "$0", "there are no filters: write size(x), x.upperAscii()"},
	{`\[[^\]?{]*:[^\]]*\]`, "$0", "write list.slice(from, to) or text.substring(from, to)"},
	{`\bhas\([^()]*\]\)`, "$0", "write 'key' in object"},
	{`\$[\w(]`, "$0", "the variables are input, state, steps, errors and run"},
}

// habitPatterns has the find of each habit, compiled.
var habitPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, h := range habits {
		patterns = append(patterns, regexp.MustCompile(h.find))
	}
	return patterns
})

// masked returns an expression with a zero byte in place of each quoted literal, and the literals.
func masked(text string) (code string, literals []string) {
	for {
		at := strings.IndexAny(text, `"'`)
		if at < 0 || quoted(text[at:], false) == "" {
			return code + text, literals
		}
		literal := quoted(text[at:], false)
		code, literals, text = code+text[:at]+"\x00", append(literals, literal), text[at+len(literal):]
	}
}

// respell rewrites the habits in an expression, which is given with its "${" and "}".
func respell(text string) string {
	if len(text) > maxAdvisedBytes {
		return text
	}
	code, literals := masked(text)
	for i, pattern := range habitPatterns() {
		code = pattern.ReplaceAllString(code, habits[i].replace)
	}
	for _, literal := range literals {
		code = strings.Replace(code, "\x00", literal, 1)
	}
	return code
}

func syntaxHint(text string) string {
	if len(text) > maxAdvisedBytes {
		return ""
	}
	code, _ := masked(text)
	if i := slices.IndexFunc(habitPatterns(), func(p *regexp.Regexp) bool { return p.MatchString(code) }); i >= 0 {
		return "; " + habits[i].advice
	}
	if i := strings.IndexFunc(code, func(r rune) bool { return r > unicode.MaxASCII }); i >= 0 {
		return fmt.Sprintf("; %#U stands outside quotes", []rune(code[i:])[0])
	}
	return ""
}

var (
	barePath    = lazyPattern(`^\$?((?:steps|input|state|errors|item)(?:\.\??[A-Za-z_]\w*|\[\d+\])+)$`)
	foreignPath = lazyPattern(`(?:^=)?\{\{\s*(?:\$?((?:steps|inputs?|state|errors|item|run)\b[^{}]*?)|(\$(?:json|node|\()[^{}]*?))\s*\}\}|\{((?:steps|input|state|item)(?:\.\w+)+)\}`)
	escapedPath = lazyPattern(`\$(\$\{[\w.]+\})`)
)

// literalReference warns of text that was surely meant as an expression. Text
// such as "input.txt" is left alone unless the path is one that can be read.
func (t *Template) literalReference(env Env) []diag.Diagnostic {
	text, _ := t.Source.(string)
	if !strings.ContainsAny(text, ".{") {
		return nil
	}
	meant := barePath().ReplaceAllString(text, "$${$1}")
	if meant != text {
		if typ := typeOfText(meant, env); typ == nil || typ.Kind == schema.Dyn && !strings.Contains(meant, "{steps.") {
			return nil
		}
	} else if meant = foreignPath().ReplaceAllString(text, "$${$1$2$3}"); meant == text {
		return nil
	}
	warning := diag.Warning(diag.LiteralReference, t.Path, `%q is plain text; an expression is written "${…}", as in "${steps.<id>.<field>}"`, text)
	if meant, ok := Mended(meant, env); ok {
		warning = diag.Warning(diag.LiteralReference, t.Path, "%q is plain text; an expression is written %q", text, meant)
		warning.Fix = t.Replace(meant)
	}
	return []diag.Diagnostic{warning}
}

// escapedAmount warns of "$${price}", where a dollar sign before a number was meant.
func (t *Template) escapedAmount(env Env) []diag.Diagnostic {
	text := t.Source.(string)
	if !strings.Contains(text, "$${") {
		return nil
	}
	meant := escapedPath().ReplaceAllStringFunc(text, func(match string) string {
		if typ := typeOfText(match[1:], env); typ != nil && typ.Kind.Numeric() {
			return "${'$'}" + match[1:]
		}
		return match
	})
	if meant == text {
		return nil
	}
	warning := diag.Warning(diag.LiteralReference, t.Path, `"$${" is a plain "${"; a dollar sign before a value is written %q`, meant)
	warning.Fix = t.Replace(meant)
	return []diag.Diagnostic{warning}
}

// typeOfText returns the type of a string that is one expression, or nil if it has errors.
func typeOfText(text string, env Env) *schema.Type {
	parts, _ := split(text, "")
	y := &typer{env: env}
	if t := y.expression(parts[0].Expr); t != failed {
		return t
	}
	return nil
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
