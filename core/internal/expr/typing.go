package expr

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// Env is what the checker knows at the place of a template.
type Env interface {
	// Variable returns nil for an unknown name, and for "steps" and "errors".
	Variable(name string) *schema.Type
	// Variables lists the names, with each foreach's item just before its "index", the nearest first.
	Variables() []string
	// Step types steps.<id> or errors.<id>. It returns nil, and why, if that can't be read here.
	Step(variable, id string) (t *schema.Type, why string)
	// StepIDs lists the steps of the workflow, for advice alone. It may list none.
	StepIDs() []string
	Known(fact Fact) bool
}

// problem is a diagnostic in the making. Its repair, if any, edits the expression's text.
type problem struct {
	code, message string
	doubt         bool
	find          *regexp.Regexp
	replace       string
	times         int
}

// Type returns the type of the template's value, and what is wrong in it.
// Optional says that the value may be left out.
func (t *Template) Type(env Env) (typ *schema.Type, optional bool, found []diag.Diagnostic) {
	child := func(t *Template) (*schema.Type, bool) {
		typ, optional, more := t.Type(env)
		found = append(found, more...)
		return typ, optional
	}
	switch {
	case t.Parts != nil:
		return t.typeParts(env)
	case t.Fields != nil:
		typ = &schema.Type{Kind: schema.Object, Literal: true, Props: map[string]*schema.Type{}, Required: map[string]bool{}}
		for _, key := range t.keys {
			prop, optional := child(t.Fields[key])
			typ.Props[key], typ.Required[key] = prop, !optional
		}
		return typ, false, found
	case t.Items != nil:
		elems := make([]*schema.Type, len(t.Items))
		for i, item := range t.Items {
			elems[i], _ = child(item)
		}
		return schema.LiteralList(elems), false, found
	}
	if found = t.literalReference(env); found != nil {
		return schema.DynType, false, found
	}
	return schema.Constant(t.Source), false, nil
}

func (t *Template) typeParts(env Env) (typ *schema.Type, optional bool, found []diag.Diagnostic) {
	var y *typer
	said := map[string]bool{}
	fix := sync.OnceValue(func() []diag.PatchOp { return t.Mend(env) })
	for _, part := range t.Parts {
		if part.Expr == nil {
			continue
		}
		y = &typer{env: env}
		if typ = y.expression(part.Expr); t.Whole() == nil && typ.Kind == schema.Union && typ.Can(schema.Null) {
			y.warn(diag.MaybeMissing, `%s may be null, and the text would then say "null"; read it with .? to write nothing, or add .orValue(…)`, part.Text)
		}
		for _, p := range y.problems {
			d := p.diagnostic(t.Path)
			if p.find != nil && p.doubt {
				d.Fix = t.fixWarnings(env)
			} else if p.find != nil {
				d.Fix = fix()
			}
			if !said[d.Message] {
				found, said[d.Message] = append(found, d), true
			}
		}
	}
	if t.Whole() == nil {
		return schema.StringType, false, append(found, t.escapedAmount(env)...)
	}
	if y.beyondJSON {
		typ, optional = asJSON(typ, map[*schema.Type]*schema.Type{})
	}
	return typ, optional, found
}

// Replace returns the patch that puts v in the template's place.
func (t *Template) Replace(v any) []diag.PatchOp {
	return []diag.PatchOp{{Op: "replace", Path: t.Path, Value: value.Encode(v)}}
}

func (p *problem) diagnostic(path string) diag.Diagnostic {
	if p.doubt {
		return diag.Warning(p.code, path, "%s", p.message)
	}
	return diag.Problem(p.code, path, "%s", p.message)
}

// asJSON is the type of what native makes of a value of type t.
func asJSON(t *schema.Type, seen map[*schema.Type]*schema.Type) (converted *schema.Type, optional bool) {
	switch t.Kind {
	case schema.Time, schema.Duration, schema.Bytes:
		return schema.StringType, false
	case schema.Optional:
		converted, _ = asJSON(t.Items, seen)
		return converted.NonNull(), true
	case schema.Union:
		alts, changed := t.Variants(), false
		for i, alt := range alts {
			converted, absent := asJSON(alt, seen)
			alts[i], optional, changed = converted, optional || absent, changed || converted != alt
		}
		if changed {
			return schema.Join(alts...), optional
		}
	case schema.List, schema.Object:
		if seen[t] == nil {
			seen[t] = t
			seen[t] = partsAsJSON(t, seen)
		}
		return seen[t], false
	}
	return t, false
}

func partsAsJSON(t *schema.Type, seen map[*schema.Type]*schema.Type) *schema.Type {
	switch {
	case t.Kind == schema.List:
		if items, _ := asJSON(t.Items, seen); items != t.Items {
			return schema.ListOf(items)
		}
	case t.Literal:
		out := &schema.Type{Kind: schema.Object, Literal: true, Props: map[string]*schema.Type{}, Required: map[string]bool{}}
		for name, prop := range t.Props {
			converted, optional := asJSON(prop, seen)
			out.Props[name], out.Required[name] = converted, t.Required[name] && !optional
		}
		return out
	case t.Extra != nil:
		if extra, _ := asJSON(t.Extra, seen); extra != t.Extra {
			return schema.MapOf(extra)
		}
	}
	return t
}

// fail records an error, and returns the type that keeps it from causing others.
func (y *typer) fail(code, format string, args ...any) *schema.Type {
	y.report(&problem{code: code, message: fmt.Sprintf(format, args...)})
	return failed
}

func (y *typer) warn(code, format string, args ...any) {
	y.report(&problem{code: code, message: fmt.Sprintf(format, args...), doubt: true})
}

func (y *typer) report(p *problem) {
	i := slices.IndexFunc(y.problems, func(q *problem) bool { return q.message == p.message })
	if i < 0 {
		i, y.problems = len(y.problems), append(y.problems, p)
	}
	y.last = y.problems[i]
	y.last.times++
}

// repair gives the problem just reported its edit: a regular expression and its replacement.
func (y *typer) repair(find, replace string) {
	y.last.find, y.last.replace = regexp.MustCompile(find), replace
}
