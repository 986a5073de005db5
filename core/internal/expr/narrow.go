package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"

	"github.com/wf/wf/core/internal/schema"
)

// narrow takes out of the type of a path what the guards around it exclude.
// With fields set, that goes for the value's own fields too.
func (y *typer) narrow(e ast.Expr, t *schema.Type, fields bool) *schema.Type {
	if y.trusting || t.Kind != schema.Union && len(t.Enum) < 2 && (!fields || len(t.Props) == 0) {
		return t
	}
	path, optional := pathOf(e)
	if path == nil || optional {
		return t
	}
	all := t.Variants()
	var kept []*schema.Type
	for _, alt := range all {
		if len(all) > 1 && y.excluded(path, alt, all) {
			continue
		}
		if fields {
			alt = y.narrowFields(path, alt)
		}
		if alt = y.narrowEnum(path, alt, all); alt != nil {
			kept = append(kept, alt)
		}
	}
	if len(kept) == 0 || slices.Equal(kept, all) {
		return t
	}
	return schema.Join(kept...)
}

// celTypes gives the names that type(x) has for a kind.
var celTypes = map[schema.Kind][]string{
	schema.Null: {"null_type"}, schema.Bool: {"bool"}, schema.Int: {"int"}, schema.Number: {"int", "double"},
	schema.String: {"string"}, schema.List: {"list"}, schema.Object: {"map"},
}

// excluded reports whether the value at path is known not to be this member of its union.
func (y *typer) excluded(path []string, alt *schema.Type, all []*schema.Type) bool {
	if alt.Kind == schema.Null && y.known(factAt(path, nonNull)) {
		return true
	}
	if own := celTypes[alt.Kind]; own != nil {
		isOther := func(name string) bool { return !slices.Contains(own, name) && y.known(typed(path, name)) }
		mayBe := func(name string) bool { return !y.known(typed(path, name).negated()) }
		if slices.ContainsFunc(typeNames, isOther) || !slices.ContainsFunc(own, mayBe) {
			return true
		}
	}
	for name, prop := range alt.Props {
		field := append(slices.Clip(path), name)
		if alt.Required[name] && y.known(factAt(field, present).negated()) {
			return true
		}
		if prop.Enum != nil && alt.Required[name] && y.narrowEnum(field, prop, fieldsNamed(name, all)) == nil {
			return true
		}
	}
	return alt.Closed && slices.ContainsFunc(all, func(other *schema.Type) bool {
		return slices.ContainsFunc(other.Names(), func(name string) bool {
			return alt.Props[name] == nil && y.known(factAt(append(slices.Clip(path), name), present))
		})
	})
}

func fieldsNamed(name string, objects []*schema.Type) (fields []*schema.Type) {
	for _, t := range objects {
		if t.Props[name] != nil {
			fields = append(fields, t.Props[name])
		}
	}
	return fields
}

// narrowEnum returns t with the values that are still possible, or nil if there
// are none. The rivals hold the values that the one at path may be known to have.
func (y *typer) narrowEnum(path []string, t *schema.Type, rivals []*schema.Type) *schema.Type {
	if t.Enum == nil {
		return t
	}
	left := slices.DeleteFunc(slices.Clone(t.Enum), func(v any) bool { return y.known(equals(path, v).negated()) })
	for _, rival := range rivals {
		for _, v := range rival.Enum {
			if is := equals(path, v); y.known(is) {
				left = slices.DeleteFunc(left, func(own any) bool { return equals(path, own) != is })
			}
		}
	}
	switch len(left) {
	case 0:
		return nil
	case len(t.Enum):
		return t
	}
	narrowed := *t
	narrowed.Enum, narrowed.Narrowed = left, true
	return &narrowed
}

func (y *typer) narrowFields(path []string, t *schema.Type) *schema.Type {
	narrowed := t
	for name, prop := range t.Props {
		if t.Required[name] && prop.Kind != schema.Union {
			continue
		}
		field := append(slices.Clip(path), name)
		if !t.Required[name] && y.known(factAt(field, present)) {
			narrowed = narrowed.With(name, prop)
		}
		if prop.Can(schema.Null) && y.known(factAt(field, nonNull)) {
			narrowed = narrowed.With(name, prop.NonNull())
		}
	}
	return narrowed
}
