package expr

import (
	"regexp"
	"strings"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// The checks here find plain text that was meant to be an expression.

var (
	// barePath matches a whole string such as steps.a.total or $input.x.
	barePath = lazyPattern(`^\$?((?:steps|input|state|errors|item|interrupt)(?:\.\??[A-Za-z_]\w*|\[\d+\])+)$`)
	// foreignPath matches the placeholders of other products. Exactly one of its three groups holds the code.
	foreignPath = lazyPattern(`(?:^=)?\{\{\s*(?:` +
		`\$?((?:steps|inputs?|state|errors|item|run|interrupt)\b[^{}]*?)` + // {{ input.x }}
		`|(\$(?:json|node|\()[^{}]*?)` + // {{ $json.x }}
		`)\s*\}\}` +
		`|\{((?:steps|input|state|item|interrupt)(?:\.\w+)+)\}`) // {input.x}
	// escapedPath matches $${input.price}.
	escapedPath = lazyPattern(`\$(\$\{[\w.]+\})`)
)

// lazyPattern compiles a pattern at first use, which keeps the start of a command fast.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// checkLiteralReference warns of a string without expressions that was surely meant to have one.
func (t *Template) checkLiteralReference(env Env) []diag.Diagnostic {
	text, _ := t.Source.(string)
	meant := withMeantExpressions(text, env)
	if meant == text {
		return nil
	}
	fixed, ok := Fixed(meant, env)
	if !ok {
		return []diag.Diagnostic{diag.Warning(diag.LiteralReference, t.Path,
			`%q is plain text; an expression is written "${…}", as in "${steps.<id>.<field>}"`, text)}
	}
	warning := diag.Warning(diag.LiteralReference, t.Path, "%q is plain text; an expression is written %q", text, fixed)
	warning.Fix = t.Replace(fixed)
	return []diag.Diagnostic{warning}
}

// withMeantExpressions returns the text with "${…}" around whatever was surely meant as an expression.
func withMeantExpressions(text string, env Env) string {
	if !strings.ContainsAny(text, ".{") {
		return text
	}
	meant := barePath().ReplaceAllString(text, "$${$1}")
	if meant == text {
		return foreignPath().ReplaceAllString(text, "$${$1$2$3}")
	}
	// Text such as "input.txt" is left alone unless a schema declares that path, or it reads a step.
	typ := typeOfText(meant, env)
	if typ == nil {
		return text
	}
	if typ.Kind == schema.Dyn && !strings.Contains(meant, "{steps.") {
		return text
	}
	return meant
}

// checkEscapedAmount warns of "$${price}", where a dollar sign before a number was meant.
func (t *Template) checkEscapedAmount(env Env) []diag.Diagnostic {
	text := t.Source.(string)
	if !strings.Contains(text, "$${") {
		return nil
	}
	meant := escapedPath().ReplaceAllStringFunc(text, func(match string) string {
		expression := strings.TrimPrefix(match, "$")
		if typ := typeOfText(expression, env); typ != nil && typ.Kind.Numeric() {
			return "${'$'}" + expression
		}
		return match
	})
	if meant == text {
		return nil
	}
	warning := diag.Warning(diag.LiteralReference, t.Path,
		`"$${" is a plain "${"; a dollar sign before a value is written %q`, meant)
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
