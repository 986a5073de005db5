package schema

import (
	"maps"
	"slices"
)

// Beyond these sizes a joined type gives up detail, so that its cost stays bounded.
const (
	maxEnum      = 32
	maxAlts      = 12
	maxJoinDepth = 8
)

// Join returns a type that has every value of each of the types.
func Join(types ...*Type) *Type { return join(0, types...) }

func join(depth int, types ...*Type) *Type {
	isSameTwice := len(types) == 2 && types[0] == types[1]
	if len(types) == 1 || isSameTwice {
		return types[0]
	}
	var alts []*Type
	for _, t := range types {
		for _, variant := range t.Variants() {
			if variant.Kind == Dyn || depth > maxJoinDepth {
				return DynType
			}
			alts = addAlt(depth, alts, variant)
			if len(alts) > maxAlts {
				return DynType
			}
		}
	}
	switch len(alts) {
	case 0:
		return NeverType
	case 1:
		return alts[0]
	}
	return &Type{Kind: Union, Alts: alts}
}

// addAlt merges t into the first of a union's members that takes it, or else adds it as a new one.
func addAlt(depth int, alts []*Type, t *Type) []*Type {
	for i, alt := range alts {
		if merged := merge(depth, alt, t); merged != nil {
			alts[i] = merged
			return alts
		}
	}
	return append(alts, t)
}

// merge returns one type for both, or nil if they are better kept apart.
func merge(depth int, a, b *Type) *Type {
	switch {
	case a == b:
		return a
	case a.Kind.Numeric() && b.Kind.Numeric():
		return mergeScalars(max(a.Kind, b.Kind), a, b) // Number comes after Int, and includes it.
	case a.Kind != b.Kind:
		return nil
	case a.Kind == Object:
		return mergeObjects(depth, a, b)
	case a.Kind == List || a.Kind == Optional:
		return &Type{Kind: a.Kind, Items: join(depth+1, a.Items, b.Items)}
	}
	return mergeScalars(a.Kind, a, b)
}

// mergeScalars keeps the list of possible values if both types have one, and they are few.
func mergeScalars(kind Kind, a, b *Type) *Type {
	merged := &Type{Kind: kind}
	if a.Enum == nil || b.Enum == nil || len(a.Enum)+len(b.Enum) > maxEnum {
		return merged
	}
	merged.Literal = a.Literal && b.Literal
	merged.Enum = slices.Clone(a.Enum)
	for _, v := range b.Enum {
		if !contains(merged.Enum, v) {
			merged.Enum = append(merged.Enum, v)
		}
	}
	return merged
}

// mergeObjects merges two maps, or two objects that the author wrote out. Other
// objects stay apart, so that a guard can still tell one from the other.
func mergeObjects(depth int, a, b *Type) *Type {
	hasFields := len(a.Props)+len(b.Props) > 0
	hasOtherKeys := a.Extra != nil || b.Extra != nil
	if !hasFields && hasOtherKeys {
		return MapOf(join(depth+1, orNever(a.Extra), orNever(b.Extra)))
	}
	if !a.Literal || !b.Literal {
		return nil
	}
	merged := &Type{Kind: Object, Literal: true, Props: map[string]*Type{}, Required: map[string]bool{}}
	maps.Copy(merged.Props, a.Props)
	for name, t := range b.Props {
		merged.Props[name] = join(depth+1, orNever(a.Props[name]), t)
		merged.Required[name] = a.Required[name] && b.Required[name]
	}
	return merged
}

func orNever(t *Type) *Type {
	if t == nil {
		return NeverType
	}
	return t
}

// Overlay returns base with what over says of the parts that base leaves open.
func Overlay(base, over *Type) *Type { return overlay(0, base, over) }

func overlay(depth int, base, over *Type) *Type {
	switch {
	case over.Kind == Dyn:
		return base
	case base.Kind != over.Kind || depth > maxJoinDepth:
		return over
	case base.Kind == List:
		return ListOf(overlay(depth+1, base.Items, over.Items))
	case base.Kind == Object:
		return overlayObjects(depth, base, over)
	}
	return over
}

// overlayObjects returns an object with the fields of both. A field is required if either type requires it.
func overlayObjects(depth int, base, over *Type) *Type {
	t := &Type{Kind: Object, Props: map[string]*Type{}, Required: map[string]bool{}, Extra: over.Extra}
	if len(over.Props) == 0 && len(base.Props) > 0 {
		t.Extra = base.Extra
	}
	maps.Copy(t.Props, base.Props)
	maps.Copy(t.Required, base.Required)
	for name, prop := range over.Props {
		if baseProp, declared := base.Props[name]; declared {
			prop = overlay(depth+1, baseProp, prop)
		}
		t.Props[name] = prop
		t.Required[name] = base.Required[name] || over.Required[name]
	}
	return t
}
