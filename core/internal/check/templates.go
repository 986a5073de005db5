package check

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// templateType is the type of a template's value.
type templateType struct {
	typ *schema.Type
	// optional says that the value may be absent.
	optional bool
	// place is where the template stands.
	place place
}

// typeOf types a template, and reports its problems the first time.
func (c *checker) typeOf(p place, t *expr.Template) templateType {
	if found, seen := c.types[t]; seen {
		return found
	}
	// This entry ends the recursion if a loop makes the template depend on itself.
	c.types[t] = templateType{typ: schema.DynType}
	if c.probe != nil { // Otherwise p would be copied to the heap for nothing.
		c.probe.notePlace(t, p)
	}
	typ, optional, problems := t.Type(p)
	found := templateType{typ: typ, optional: optional, place: p}
	c.types[t] = found
	c.templates = append(c.templates, t)
	for _, d := range problems {
		c.report(p.step, d)
	}
	c.warnByDescribedErrors(p, t, problems)
	if len(c.syntaxErrors) > 0 {
		t.Walk(func(part *expr.Template) { c.addSyntaxFix(p, part) })
	}
	return found
}

// valueOf is the type of a template that stands alone, where an absent value is null.
func (c *checker) valueOf(p place, t *expr.Template) *schema.Type {
	found := c.typeOf(p, t)
	if found.optional {
		return schema.Join(found.typ, schema.NullType)
	}
	return found.typ
}

// checkAnyValue checks a template whose value may have any type. It ignores nil.
func (c *checker) checkAnyValue(p place, t *expr.Template) {
	if t != nil {
		c.typeOf(p, t)
	}
}

// assign checks that a template fits the type wanted. Subject names it in messages.
func (c *checker) assign(p place, t *expr.Template, want *schema.Type, subject string) {
	c.probe.noteWanted(t, want)
	c.reportIssues(p, t, schema.Assign(c.valueOf(p, t), want), subject)
}

// checkWhole is like assign, for a type that text with expressions in it can never have, such as a list.
func (c *checker) checkWhole(p place, t *expr.Template, want *schema.Type, key string) {
	if isText(t) {
		c.reportText(p, t, want, key)
		return
	}
	c.assign(p, t, want, key)
}

// checkCondition checks a template that must give a boolean. Key names it in messages.
func (c *checker) checkCondition(p place, t *expr.Template, key string) {
	if isText(t) {
		c.reportText(p, t, schema.BoolType, key)
		return
	}
	c.probe.noteWanted(t, schema.BoolType)
	found := c.valueOf(p, t).NonNull() // An absent or null condition is false.
	issues := schema.Assign(found, schema.BoolType)
	for i, issue := range issues {
		if issue.Found != nil && issue.Path == "" {
			issues[i].Message += expr.TruthHint(issue.Found, issue.Want)
		}
	}
	c.reportIssues(p, t, issues, key)
}

// isText reports whether a template is a string that is not exactly one expression.
func isText(t *expr.Template) bool {
	_, isString := t.Source.(string)
	return isString && t.Whole() == nil
}

// reportText reports text where another type is wanted. It is probably an
// expression whose "${…}" is missing or ends too soon.
func (c *checker) reportText(p place, t *expr.Template, want *schema.Type, key string) {
	hasSyntaxError := slices.ContainsFunc(t.Parts, func(part expr.Part) bool {
		return part.Expr != nil && !part.Expr.Parses()
	})
	if hasSyntaxError {
		c.addSyntaxFix(p, t) // The parser has reported it.
		return
	}
	meant := asOneExpression(t)
	if fixed, ok := expr.Fixed(meant, p); ok {
		meant = fixed
	}
	d := diag.Problem(diag.TypeMismatch, t.Path,
		"%q must give %s, and this is text; put all of it in one expression, as in %q", key, want, meant)
	if gives(p, meant, t.Path, want) {
		d.Fix = t.Replace(meant)
	}
	c.report(p.step, d)
}

// reportIssues makes diagnostics of the issues of a template's value. Each points at
// the innermost part of the template that the document writes out.
func (c *checker) reportIssues(p place, root *expr.Template, issues []schema.Issue, subject string) {
	// missing gathers the fields that one object lacks, which are one mistake.
	var missing []string
	for i, issue := range issues {
		t, rest := root.Reach(issue.Path)
		isWrittenOut := rest == ""
		if issue.Undeclared && !isWrittenOut {
			if issue.Near == "" {
				continue // A value may carry more than a schema asks for.
			}
			issue.Doubt = true
		}
		if isMissing(issue) {
			missing = append(missing, issue.Message)
			if isRepeatedNext(issues, i) {
				continue
			}
			issue.Message = strings.Join(missing, "; ")
			missing = nil
		}
		d := c.report(p.step, diag.Problem(issue.Code, t.Path, "%s%s: %s", subject, dotted(issue.Path), issue.Message))
		d.Fields = fieldsOf(issue, issues)
		if issue.Doubt {
			d.Severity = diag.SeverityWarning
		}
		if isWrittenOut {
			d.Fix = fixFor(t, issue)
		}
		if isWrittenOut && isMissing(issue) && t.Parts == nil {
			d.Missing = missingAt(issue.Path, issues)
		}
	}
}

// isMissing reports whether an issue is that of a required field which is surely absent.
func isMissing(issue schema.Issue) bool { return issue.Code == diag.MissingInput && !issue.Doubt }

// missingAt names the required fields that the object at a path lacks.
func missingAt(path string, issues []schema.Issue) []string {
	var names []string
	for _, issue := range issues {
		if issue.Path == path && isMissing(issue) && issue.Field != "" {
			names = append(names, issue.Field)
		}
	}
	return names
}

// fieldsOf names the fields that an issue is about: those on its path, and those that any issue at that path names.
func fieldsOf(issue schema.Issue, all []schema.Issue) []string {
	fields := value.Tokens(issue.Path)
	for _, other := range all {
		if other.Path == issue.Path && other.Field != "" {
			fields = append(fields, other.Field)
		}
	}
	return fields
}

// isRepeatedNext reports whether the issue after issues[i] has the same code and path.
func isRepeatedNext(issues []schema.Issue, i int) bool {
	if i+1 == len(issues) {
		return false
	}
	return issues[i+1].Code == issues[i].Code && issues[i+1].Path == issues[i].Path
}

// dotted writes a JSON Pointer so that it can follow a name: ".a.b" or "[0].a".
func dotted(pointer string) string {
	text := value.Dotted(pointer)
	if text == "" || text[0] == '[' {
		return text
	}
	return "." + text
}
