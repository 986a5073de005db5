package schema

import "slices"

// maxExampleDepth ends the example of a type that requires itself.
const maxExampleDepth = 5

// Example returns a small JSON value of the type's shape, for an author to fill in. It has only
// the required fields, and may break a bound or a pattern.
func (t *Type) Example() any { return t.example(maxExampleDepth) }

func (t *Type) example(depth int) any {
	if len(t.Enum) > 0 {
		return t.Enum[0]
	}
	switch t.Kind {
	case Bool:
		return false
	case Int, Number:
		return int64(0)
	case String:
		return ""
	case List:
		return []any{}
	case Dyn, Object:
		return t.exampleFields(depth)
	case Union:
		variants := t.Variants()
		if i := slices.IndexFunc(variants, func(v *Type) bool { return v.Kind != Null }); i >= 0 {
			return variants[i].example(depth)
		}
	}
	return nil
}

func (t *Type) exampleFields(depth int) map[string]any {
	fields := map[string]any{}
	for name, prop := range t.Props {
		if t.Required[name] && depth > 0 {
			fields[name] = prop.example(depth - 1)
		}
	}
	return fields
}
