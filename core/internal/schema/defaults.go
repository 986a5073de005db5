package schema

import "maps"

// Default returns the schema's default, if it has one that fits.
func (t *Type) Default() (any, bool) { return t.defaultValue, t.hasDefault }

// WithDefaults returns v with the defaults of absent fields filled in. It
// invents no object to hold them, and leaves v as it is.
func (t *Type) WithDefaults(v any) any {
	switch v := v.(type) {
	case []any:
		if t.Kind == List && t.Items.Kind != Dyn {
			return t.listWithDefaults(v)
		}
	case map[string]any:
		if t.Kind == Object {
			return t.objectWithDefaults(v)
		}
	default:
		return v
	}
	// In a union, the first member that fits once it is filled in decides.
	for _, alt := range t.Alts {
		filled := alt.WithDefaults(v)
		if len(alt.CheckIn(defaultsDialect, filled)) == 0 {
			return filled
		}
	}
	return v
}

func (t *Type) listWithDefaults(list []any) []any {
	filled := make([]any, len(list))
	for i, item := range list {
		filled[i] = t.Items.WithDefaults(item)
	}
	return filled
}

func (t *Type) objectWithDefaults(object map[string]any) map[string]any {
	filled := maps.Clone(object)
	for name, v := range object {
		if prop := t.fieldType(name); prop != nil {
			filled[name] = prop.WithDefaults(v)
		}
	}
	for name, prop := range t.Props {
		if _, present := object[name]; present || !prop.hasDefault {
			continue
		}
		// Filling in the default of a recursive field might never end.
		if prop.reaches(t, map[*Type]bool{}) {
			filled[name] = prop.defaultValue
			continue
		}
		filled[name] = prop.WithDefaults(prop.defaultValue)
	}
	return filled
}

// reaches reports whether target is t, or a part of it at any depth.
func (t *Type) reaches(target *Type, seen map[*Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	if t == target {
		return true
	}
	seen[t] = true
	for _, alt := range t.Alts {
		if alt.reaches(target, seen) {
			return true
		}
	}
	for _, prop := range t.Props {
		if prop.reaches(target, seen) {
			return true
		}
	}
	return t.Items.reaches(target, seen) || t.Extra.reaches(target, seen)
}

// OnlyValue returns the value of a type that leaves no choice: null, a constant, or an object that declares and requires only such fields.
func (t *Type) OnlyValue() (any, bool) {
	if t.Kind != Object || len(t.Props) == 0 {
		return t.constant()
	}
	object := map[string]any{}
	for name, field := range t.Props {
		v, isConstant := field.constant()
		if !isConstant || !t.Required[name] {
			return nil, false
		}
		object[name] = v
	}
	return object, true
}

func (t *Type) constant() (any, bool) {
	if len(t.Enum) == 1 {
		return t.Enum[0], true
	}
	return nil, t.Kind == Null
}
