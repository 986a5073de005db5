package check

import (
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// addSyntaxFix gives the parser's diagnostics on a string their fix, which only the types can confirm.
func (c *checker) addSyntaxFix(p place, t *expr.Template) {
	indexes := c.syntaxErrors[t.Path]
	if indexes == nil {
		return
	}
	fix := t.Fix(p)
	for _, i := range indexes {
		c.diagnostics[i].Fix = fix
	}
}

// fixFor returns the patch for an issue with the template t itself, or nil if none is clear.
func fixFor(t *expr.Template, issue schema.Issue) []diag.PatchOp {
	isScalar := t.Parts == nil && t.Fields == nil && t.Items == nil
	isWrongType := issue.Code == diag.TypeMismatch && !issue.Doubt
	switch {
	case issue.Code == diag.UnknownField && issue.Near != "":
		return workflow.Rename(t.Path, issue.Near)
	case issue.Code == diag.InvalidValue && issue.Near != "" && isScalar:
		return t.Replace(issue.Near)
	case issue.Found != nil && !issue.Doubt && t.Parts != nil:
		return convertExpression(t, issue.Found, issue.Want)
	case isWrongType && isScalar && t.Source != nil:
		return convertLiteral(t, issue.Want)
	}
	return nil
}

// convertLiteral fixes "5" for 5, 5 for "5", or one item for a list.
func convertLiteral(t *expr.Template, want *schema.Type) []diag.PatchOp {
	text := value.Text(t.Source)
	var candidates []any
	if unquoted, err := value.Decode([]byte(text)); err == nil {
		candidates = append(candidates, unquoted)
	}
	candidates = append(candidates, text, []any{t.Source})
	for _, v := range candidates {
		if len(want.Check(v)) == 0 {
			return t.Replace(v)
		}
	}
	return nil
}

// convertExpression fixes an expression that gives one item for a list, or a number for a text.
func convertExpression(t *expr.Template, found, want *schema.Type) []diag.PatchOp {
	text := t.Source.(string)
	wantsTypedList := want.Kind == schema.List && want.Items.Kind != schema.Dyn
	if wantsTypedList && len(schema.Assign(found, want.Items)) == 0 {
		return t.Replace([]any{text})
	}
	wantsAnyText := want.Kind == schema.String && want.Enum == nil
	if wantsAnyText && found.Kind.Numeric() && !t.MayBeAbsent() {
		return t.Replace("${string(" + withoutDelimiters(text) + ")}")
	}
	return nil
}

// withoutDelimiters returns the code of an expression that is written as "${code}".
func withoutDelimiters(expression string) string {
	return expression[len("${") : len(expression)-len("}")]
}

// asOneExpression rewrites a string such as "a > 1", "{{ a > 1 }}" or "${a} > 1" as "${a > 1}".
func asOneExpression(t *expr.Template) string {
	var code strings.Builder
	if t.Parts == nil {
		text := strings.TrimSpace(t.Source.(string))
		code.WriteString(strings.TrimSuffix(strings.TrimPrefix(text, "{{"), "}}"))
	}
	for _, part := range t.Parts {
		if part.Expr == nil {
			code.WriteString(part.Text)
		} else {
			code.WriteString(withoutDelimiters(part.Text))
		}
	}
	return "${" + strings.TrimSpace(code.String()) + "}"
}

// gives reports whether an expression would have no errors at a place, and give the type wanted or null.
func gives(p place, expression, path string, want *schema.Type) bool {
	t, problems := expr.Parse(expression, path)
	if len(problems) > 0 {
		return false
	}
	found, _, problems := t.Type(p)
	return !diag.HasErrors(problems) && len(schema.Assign(found.NonNull(), want)) == 0
}
