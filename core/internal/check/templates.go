package check

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

type typed struct {
	typ      *schema.Type
	optional bool
}

// typeOf types a template, and reports its problems the first time.
func (c *checker) typeOf(p place, t *expr.Template) typed {
	if _, seen := c.typed[t]; !seen {
		c.typed[t] = typed{typ: schema.DynType}
		typ, optional, found := t.Type(p)
		c.typed[t] = typed{typ, optional}
		for _, d := range found {
			c.report(p.step, d)
		}
		if len(c.unparsed) > 0 {
			t.Walk(func(part *expr.Template) { c.mendSyntax(p, part) })
		}
	}
	return c.typed[t]
}

// mendSyntax gives the parser's diagnostics their fixes, which only the types can confirm.
func (c *checker) mendSyntax(p place, t *expr.Template) {
	if broken := c.unparsed[t.Path]; broken != nil {
		fix := t.Mend(p)
		for _, i := range broken {
			c.diagnostics[i].Fix = fix
		}
	}
}

// valueOf is the type of a template that stands alone, where an absent value is null.
func (c *checker) valueOf(p place, t *expr.Template) *schema.Type {
	found := c.typeOf(p, t)
	if found.optional {
		return schema.Join(found.typ, schema.NullType)
	}
	return found.typ
}

// assign checks that a template fits the type wanted. Subject names it in messages.
func (c *checker) assign(p place, t *expr.Template, want *schema.Type, subject string) {
	c.reportIssues(p, t, schema.Assign(c.valueOf(p, t), want), subject)
}

func (c *checker) reportIssues(p place, root *expr.Template, issues []schema.Issue, subject string) {
	var missing []string
	for i, issue := range issues {
		t, rest := root.Reach(issue.Path)
		written := rest == ""
		if issue.Undeclared && !written {
			if issue.Near == "" {
				continue // A value may carry more than a schema asks for.
			}
			issue.Doubt = true
		}
		if issue.Code == diag.MissingInput && !issue.Doubt {
			// The fields that one object lacks are one mistake.
			if missing = append(missing, issue.Message); i+1 < len(issues) && issues[i+1].Code == issue.Code && issues[i+1].Path == issue.Path {
				continue
			}
			issue.Message, missing = strings.Join(missing, "; "), nil
		}
		if issue.Found != nil && issue.Path == "" && (subject == "if" || subject == "when") {
			issue.Message += expr.TruthHint(issue.Found, issue.Want)
		}
		d := c.report(p.step, diag.Problem(issue.Code, t.Path, "%s%s: %s", subject, dotted(issue.Path), issue.Message))
		if issue.Doubt {
			d.Severity = diag.SeverityWarning
		}
		if written {
			d.Fix = repair(t, issue)
		}
	}
}

func dotted(pointer string) string {
	text := value.Dotted(pointer)
	if text == "" || text[0] == '[' {
		return text
	}
	return "." + text
}

// repair returns the patch for an issue with the template t itself, if it is clear.
func repair(t *expr.Template, issue schema.Issue) []diag.PatchOp {
	isScalar := t.Parts == nil && t.Fields == nil && t.Items == nil
	switch {
	case issue.Code == diag.UnknownField && issue.Near != "":
		return workflow.Rename(t.Path, issue.Near)
	case issue.Code == diag.InvalidValue && issue.Near != "" && isScalar:
		return t.Replace(issue.Near)
	case issue.Found != nil && !issue.Doubt && t.Parts != nil:
		return convert(t, issue.Found, issue.Want)
	case issue.Code != diag.TypeMismatch || issue.Doubt || !isScalar || t.Source == nil:
		return nil
	}
	// "5" for 5, 5 for "5", or one item for a list.
	parsed, err := value.Decode([]byte(value.Text(t.Source)))
	candidates := []any{value.Text(t.Source), []any{t.Source}}
	if err == nil {
		candidates = slices.Insert(candidates, 0, parsed)
	}
	if i := slices.IndexFunc(candidates, func(v any) bool { return len(issue.Want.Check(v)) == 0 }); i >= 0 {
		return t.Replace(candidates[i])
	}
	return nil
}

// convert repairs an expression that gives one item for a list, or a number for a text.
func convert(t *expr.Template, found, want *schema.Type) []diag.PatchOp {
	text := t.Source.(string)
	switch {
	case want.Kind == schema.List && want.Items.Kind != schema.Dyn && len(schema.Assign(found, want.Items)) == 0:
		return t.Replace([]any{text})
	case want.Kind == schema.String && want.Enum == nil && found.Kind.Numeric() && !t.MayBeAbsent():
		return t.Replace("${string(" + text[2:len(text)-1] + ")}")
	}
	return nil
}

// whole checks a template that must give a boolean or a list. Text in its
// place is an expression whose "${…}" is missing or ends too soon.
func (c *checker) whole(p place, t *expr.Template, want *schema.Type, key string) {
	text, isText := t.Source.(string)
	if !isText || t.Whole() != nil {
		found := c.valueOf(p, t)
		if want.Kind == schema.Bool {
			found = found.NonNull() // An absent or null condition is false.
		}
		c.reportIssues(p, t, schema.Assign(found, want), key)
		return
	}
	if slices.ContainsFunc(t.Parts, func(part expr.Part) bool { return part.Expr != nil && !part.Expr.Parses() }) {
		c.mendSyntax(p, t)
		return
	}
	code := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "{{"), "}}")
	if t.Parts != nil {
		code = ""
		for _, part := range t.Parts {
			if part.Expr != nil {
				part.Text = part.Text[2 : len(part.Text)-1]
			}
			code += part.Text
		}
	}
	meant := "${" + strings.TrimSpace(code) + "}"
	if mended, ok := expr.Mended(meant, p); ok {
		meant = mended
	}
	d := c.report(p.step, diag.Problem(diag.TypeMismatch, t.Path, "%q must give %s, and this is text; put all of it in one expression, as in %q", key, want, meant))
	if parsed, problems := expr.Parse(meant, t.Path); len(problems) == 0 {
		if typ, _, problems := parsed.Type(p); !diag.HasErrors(problems) && len(schema.Assign(typ.NonNull(), want)) == 0 {
			d.Fix = t.Replace(meant)
		}
	}
}
