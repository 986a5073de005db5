package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"

	"github.com/wf/wf/core/internal/schema"
)

// narrow takes out of the type t of a path what the guards around it exclude.
// With withFields set, that goes for the value's own fields too. It returns t
// itself if nothing is excluded, and also if everything is.
func (y *typer) narrow(e ast.Expr, t *schema.Type, withFields bool) *schema.Type {
	hasChoices := t.Kind == schema.Union || len(t.Enum) > 1
	hasFields := withFields && len(t.Props) > 0
	if y.ignoresGuards || (!hasChoices && !hasFields) {
		return t
	}
	path, optional := pathOf(e)
	if path == nil || optional {
		return t
	}
	all := t.Variants()
	var kept []*schema.Type
	for _, variant := range all {
		if len(all) > 1 && y.isExcluded(path, variant, all) {
			continue
		}
		if withFields {
			variant = y.narrowFields(path, variant)
		}
		if narrowed := y.narrowEnum(path, variant, all); narrowed != nil {
			kept = append(kept, narrowed)
		}
	}
	if len(kept) == 0 || slices.Equal(kept, all) {
		return t
	}
	return schema.Join(kept...)
}

// fieldPath returns a new path that goes on to a field.
func fieldPath(path []string, name string) []string { return append(slices.Clip(path), name) }

// isExcluded reports whether the value at path is known not to be this variant of its union.
func (y *typer) isExcluded(path []string, variant *schema.Type, all []*schema.Type) bool {
	if variant.Kind == schema.Null && y.known(factAt(path, nonNull)) {
		return true
	}
	return y.isExcludedByType(path, variant) ||
		y.isExcludedByOwnField(path, variant, all) ||
		y.isExcludedByOtherField(path, variant, all)
}

// typeNamesByKind gives the names that type(x) may have for a kind.
var typeNamesByKind = map[schema.Kind][]string{
	schema.Null:   {"null_type"},
	schema.Bool:   {"bool"},
	schema.Int:    {"int"},
	schema.Number: {"int", "double"},
	schema.String: {"string"},
	schema.List:   {"list"},
	schema.Object: {"map"},
}

// isExcludedByType reports whether a test of type(x) has found another type, or ruled out all of the variant's.
func (y *typer) isExcludedByType(path []string, variant *schema.Type) bool {
	own := typeNamesByKind[variant.Kind]
	if own == nil {
		return false
	}
	isOther := func(name string) bool { return !slices.Contains(own, name) && y.known(typeFact(path, name)) }
	isPossible := func(name string) bool { return !y.known(typeFact(path, name).negated()) }
	return slices.ContainsFunc(typeNames, isOther) || !slices.ContainsFunc(own, isPossible)
}

// isExcludedByOwnField reports whether a field that the variant requires is known
// to be absent, or to have a value that the variant doesn't allow.
func (y *typer) isExcludedByOwnField(path []string, variant *schema.Type, all []*schema.Type) bool {
	for name, field := range variant.Props {
		if !variant.Required[name] {
			continue
		}
		at := fieldPath(path, name)
		if y.known(factAt(at, present).negated()) {
			return true
		}
		if field.Enum != nil && y.narrowEnum(at, field, fieldsNamed(name, all)) == nil {
			return true
		}
	}
	return false
}

// isExcludedByOtherField reports whether the value is known to have a field of
// another variant, which this one doesn't allow.
func (y *typer) isExcludedByOtherField(path []string, variant *schema.Type, all []*schema.Type) bool {
	if !variant.Closed {
		return false
	}
	for _, other := range all {
		for _, name := range other.Names() {
			if variant.Props[name] == nil && y.known(factAt(fieldPath(path, name), present)) {
				return true
			}
		}
	}
	return false
}

// fieldsNamed returns the type of a field in each of the objects that declares it.
func fieldsNamed(name string, objects []*schema.Type) []*schema.Type {
	var fields []*schema.Type
	for _, t := range objects {
		if t.Props[name] != nil {
			fields = append(fields, t.Props[name])
		}
	}
	return fields
}

// narrowEnum returns t with the values that are still possible, or nil if there
// are none. Facts can only be asked about one by one, so the alternatives supply
// the values that the one at path may be known to have.
func (y *typer) narrowEnum(path []string, t *schema.Type, alternatives []*schema.Type) *schema.Type {
	if t.Enum == nil {
		return t
	}
	isRuledOut := func(v any) bool { return y.known(equalsFact(path, v).negated()) }
	possible := slices.DeleteFunc(slices.Clone(t.Enum), isRuledOut)
	for _, alternative := range alternatives {
		for _, v := range alternative.Enum {
			if fact := equalsFact(path, v); y.known(fact) {
				possible = slices.DeleteFunc(possible, func(own any) bool { return equalsFact(path, own) != fact })
			}
		}
	}
	switch len(possible) {
	case 0:
		return nil
	case len(t.Enum):
		return t
	}
	narrowed := *t
	narrowed.Enum = possible
	narrowed.Narrowed = true
	return &narrowed
}

// narrowFields makes required the fields of t that are known to be present, and
// takes null out of those that are known not to be null.
func (y *typer) narrowFields(path []string, t *schema.Type) *schema.Type {
	narrowed := t
	for name, field := range t.Props {
		if t.Required[name] && field.Kind != schema.Union {
			continue
		}
		at := fieldPath(path, name)
		if !t.Required[name] && y.known(factAt(at, present)) {
			narrowed = narrowed.With(name, field)
		}
		if field.Can(schema.Null) && y.known(factAt(at, nonNull)) {
			narrowed = narrowed.With(name, field.NonNull())
		}
	}
	return narrowed
}
