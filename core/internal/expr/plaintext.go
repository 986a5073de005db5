package expr

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/internal/lazy"
)

// The checks here find plain text that was meant to be an expression.

var (
	// barePath matches a whole string such as steps.a.total or $input.x.
	barePath = lazy.Regexp(`^\$?((?:steps|input|state|errors|item|interrupt)(?:\.\??[A-Za-z_]\w*|\[\d+\])+)$`)
	// foreignPath matches the placeholders of other products. Exactly one of its three groups holds the code.
	foreignPath = lazy.Regexp(`(?:^=)?\{\{\s*(?:` +
		`\$?((?:steps|inputs?|state|errors|item|run|interrupt)\b[^{}]*?)` + // {{ input.x }}
		`|(\$(?:json|node|\()[^{}]*?)` + // {{ $json.x }}
		`)\s*\}\}` +
		`|\{((?:steps|input|state|item|interrupt)(?:\.\w+)+)\}`) // {input.x}
	// bracedPath matches {{ invoice.total }}. Its groups are the path and the name that it begins with.
	bracedPath = lazy.Regexp(`\{\{\s*(([A-Za-z_]\w*)(?:\.\??[A-Za-z_]\w*|\[\d+\])*)\s*\}\}`)
	// escapedPath matches $${input.price}.
	escapedPath = lazy.Regexp(`\$(\$\{[\w.]+\})`)
)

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

// checkBraces warns of "{{ item.name }}" outside a string's expressions, where that path can be read.
// Other braces are left alone, since they may be for a template that a service fills in.
func (t *Template) checkBraces(env Env) []diag.Diagnostic {
	text, _ := t.Source.(string)
	if !strings.Contains(text, "{{") {
		return nil
	}
	var meant strings.Builder
	var first []string
	copied := 0
	for _, match := range bracedPath().FindAllStringSubmatchIndex(text, -1) {
		start, end := match[0], match[1]
		path := text[match[2]:match[3]]
		variable := text[match[4]:match[5]]
		if t.isInExpression(start) || strings.HasSuffix(text[:start], "$") || !isReference(path, variable, env) {
			continue
		}
		expression := "${" + path + "}"
		if first == nil {
			first = []string{text[start:end], expression}
		}
		meant.WriteString(text[copied:start] + expression)
		copied = end
	}
	if first == nil {
		return nil
	}
	warning := diag.Warning(diag.LiteralReference, t.Path, "%q is plain text; an expression is written %q", first[0], first[1])
	if fixed, ok := Fixed(meant.String()+text[copied:], env); ok {
		warning.Fix = t.Replace(fixed)
	}
	return []diag.Diagnostic{warning}
}

// isInExpression reports whether an offset in the template's string is within a "${…}".
func (t *Template) isInExpression(offset int) bool {
	return slices.ContainsFunc(t.Parts, func(part Part) bool {
		return part.Expr != nil && part.start <= offset && offset < part.start+len(part.Text)
	})
}

// isReference reports whether a path can be read here. A whole object, as in "{{ state }}", is more likely another's word.
func isReference(path, variable string, env Env) bool {
	if !slices.Contains(env.Variables(), variable) {
		return false
	}
	typ := typeOfText("${"+path+"}", env)
	return typ != nil && (path != variable || typ.Kind != schema.Object)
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
	if !parts[0].Expr.Parses() {
		return nil
	}
	y := &typer{env: env}
	if t := y.expression(parts[0].Expr); t != failed {
		return t
	}
	return nil
}
