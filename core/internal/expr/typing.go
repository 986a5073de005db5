package expr

import (
	"maps"
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// Env is what the checker knows at the place of a template.
type Env interface {
	// Variable returns a variable's type. It returns nil for an unknown name, and for "steps" and "errors".
	Variable(name string) *schema.Type
	// Variables lists the names, with each foreach's item just before its "index", the nearest first.
	Variables() []string
	// Step types steps.<id> or errors.<id>. It returns nil if there is no such step,
	// and nil with a reason if there is one that can't be read here.
	Step(variable, id string) (t *schema.Type, why string)
	// StepIDs lists the steps of the workflow, only for hints. It may list none.
	StepIDs() []string
	// Known reports whether a fact holds on every path to this place.
	Known(fact Fact) bool
}

// Type returns the type of the template's value, and what is wrong in it.
// Optional says that the value may be left out.
func (t *Template) Type(env Env) (typ *schema.Type, optional bool, found []diag.Diagnostic) {
	switch {
	case t.Whole() != nil:
		return t.typeWhole(env)
	case t.Parts != nil:
		return schema.StringType, false, t.checkText(env)
	case t.Fields != nil:
		typ, found = t.typeObject(env)
		return typ, false, found
	case t.Items != nil:
		typ, found = t.typeList(env)
		return typ, false, found
	}
	if warnings := t.checkLiteralReference(env); warnings != nil {
		// The text was meant to give another value, so its own type would only cause more diagnostics.
		return schema.DynType, false, warnings
	}
	return schema.Constant(t.Source), false, t.checkBraces(env)
}

func (t *Template) typeObject(env Env) (*schema.Type, []diag.Diagnostic) {
	object := newLiteralObject()
	var found []diag.Diagnostic
	for _, key := range t.keys {
		field, optional, more := t.Fields[key].Type(env)
		object.Props[key] = field
		object.Required[key] = !optional
		found = append(found, more...)
	}
	return object, found
}

func (t *Template) typeList(env Env) (*schema.Type, []diag.Diagnostic) {
	elements := make([]*schema.Type, len(t.Items))
	var found []diag.Diagnostic
	for i, item := range t.Items {
		element, _, more := item.Type(env)
		elements[i] = element
		found = append(found, more...)
	}
	return schema.LiteralList(elements), found
}

// typeWhole types a string that is exactly one expression.
func (t *Template) typeWhole(env Env) (typ *schema.Type, optional bool, found []diag.Diagnostic) {
	y := &typer{env: env}
	typ = y.expression(t.Whole())
	if y.hasNonJSON {
		typ, optional = jsonTypes{}.convert(typ)
	}
	return typ, optional, t.diagnostics(y.problems, env)
}

// checkText checks a string that puts the values of its expressions into text.
func (t *Template) checkText(env Env) []diag.Diagnostic {
	var problems []*problem
	for _, part := range t.Parts {
		if part.Expr == nil {
			continue
		}
		y := &typer{env: env}
		if isNullable(y.expression(part.Expr)) {
			y.warn(diag.MaybeMissing,
				`%s may be null, and the text would then say "null"; read it with .? to write nothing, or add .orValue(…)`,
				part.Text)
		}
		for _, p := range y.problems {
			p.character = column(t.Source.(string), part.start)
		}
		problems = append(problems, y.problems...)
	}
	return slices.Concat(t.diagnostics(problems, env), t.checkEscapedAmount(env), t.checkBraces(env))
}

// diagnostics turns the problems of a string into diagnostics, without repeats.
// A fix replaces the whole string, so all the errors that have one share it.
func (t *Template) diagnostics(problems []*problem, env Env) []diag.Diagnostic {
	if len(problems) == 0 {
		return nil
	}
	var found []diag.Diagnostic
	reported := map[string]bool{}
	fixErrors := sync.OnceValue(func() []diag.PatchOp { return t.Fix(env) })
	for _, p := range problems {
		if reported[p.message] {
			continue
		}
		reported[p.message] = true
		d := p.diagnostic(t.Path)
		switch {
		case p.edit != nil && p.isWarning:
			d.Fix = t.fixWarnings(env)
		case p.edit != nil:
			d.Fix = fixErrors()
		}
		found = append(found, d)
	}
	return found
}

// newLiteralObject returns the type of an object that is written out, as yet without fields.
func newLiteralObject() *schema.Type {
	return &schema.Type{
		Kind:     schema.Object,
		Literal:  true,
		Props:    map[string]*schema.Type{},
		Required: map[string]bool{},
	}
}

// isNullable reports whether a value of type t may be null, and may be something else.
func isNullable(t *schema.Type) bool { return t.Kind == schema.Union && t.Can(schema.Null) }

// jsonTypes does for types what toJSON does for values. It remembers the lists
// and objects that it has converted, since a type may contain itself.
type jsonTypes map[*schema.Type]*schema.Type

// convert returns t itself if nothing in it changes. Optional says that the value may be left out.
func (seen jsonTypes) convert(t *schema.Type) (converted *schema.Type, optional bool) {
	switch t.Kind {
	case schema.Time, schema.Duration, schema.Bytes:
		return schema.StringType, false
	case schema.Optional:
		converted, _ = seen.convert(t.Items)
		return converted.NonNull(), true
	case schema.Union:
		return seen.convertUnion(t)
	case schema.List, schema.Object:
		if seen[t] == nil {
			seen[t] = t // This ends the recursion in a type that contains itself.
			seen[t] = seen.convertParts(t)
		}
		return seen[t], false
	}
	return t, false
}

func (seen jsonTypes) convertUnion(t *schema.Type) (converted *schema.Type, optional bool) {
	variants := t.Variants()
	changed := false
	for i, variant := range variants {
		asJSON, mayBeAbsent := seen.convert(variant)
		variants[i] = asJSON
		optional = optional || mayBeAbsent
		changed = changed || asJSON != variant
	}
	if !changed {
		return t, false
	}
	return schema.Join(variants...), optional
}

func (seen jsonTypes) convertParts(t *schema.Type) *schema.Type {
	if t.Kind == schema.Object {
		return seen.convertObject(t)
	}
	if items, _ := seen.convert(t.Items); items != t.Items {
		return schema.ListOf(items)
	}
	return t
}

func (seen jsonTypes) convertObject(t *schema.Type) *schema.Type {
	object := newLiteralObject()
	object.Literal = t.Literal
	for name, field := range t.Props {
		converted, optional := seen.convert(field)
		object.Props[name] = converted
		object.Required[name] = t.Required[name] && !optional
	}
	if t.Extra != nil {
		object.Extra, _ = seen.convert(t.Extra)
	}
	if object.Extra == t.Extra && maps.Equal(object.Props, t.Props) {
		return t
	}
	return object
}
