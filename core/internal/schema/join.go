package schema

import (
	"maps"
	"slices"
)

// Past these sizes a joined type gives up detail, so that its cost stays bounded.
const (
	maxEnum      = 32
	maxAlts      = 12
	maxJoinDepth = 8
)

// Join returns a type that has every value of each of the types.
func Join(types ...*Type) *Type { return join(0, types...) }

func join(depth int, types ...*Type) *Type {
	if len(types) == 1 || len(types) == 2 && types[0] == types[1] {
		return types[0]
	}
	var alts []*Type
	for _, t := range types {
		for _, variant := range t.Variants() {
			if variant.Kind == Dyn || depth > maxJoinDepth {
				return DynType
			}
			if alts = absorb(depth, alts, variant); len(alts) > maxAlts {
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

func absorb(depth int, alts []*Type, t *Type) []*Type {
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
	kind := a.Kind
	switch {
	case a == b:
		return a
	case a.Kind.Numeric() && b.Kind.Numeric():
		kind = max(a.Kind, b.Kind)
	case a.Kind != b.Kind:
		return nil
	case kind == Object:
		return mergeObjects(depth, a, b)
	case kind == List || kind == Optional:
		return &Type{Kind: kind, Items: join(depth+1, a.Items, b.Items)}
	}
	merged := &Type{Kind: kind}
	if a.Enum != nil && b.Enum != nil && len(a.Enum)+len(b.Enum) <= maxEnum {
		merged.Literal, merged.Enum = a.Literal && b.Literal, slices.Clone(a.Enum)
		for _, v := range b.Enum {
			if !contains(merged.Enum, v) {
				merged.Enum = append(merged.Enum, v)
			}
		}
	}
	return merged
}

func mergeObjects(depth int, a, b *Type) *Type {
	if len(a.Props)+len(b.Props) == 0 && (a.Extra != nil || b.Extra != nil) {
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
	case base.Kind != Object:
		return over
	}
	t := &Type{Kind: Object, Props: map[string]*Type{}, Required: map[string]bool{}, Extra: over.Extra}
	if len(over.Props) == 0 && len(base.Props) > 0 {
		t.Extra = base.Extra
	}
	maps.Copy(t.Props, base.Props)
	maps.Copy(t.Required, base.Required)
	for name, prop := range over.Props {
		if under, declared := base.Props[name]; declared {
			prop = overlay(depth+1, under, prop)
		}
		t.Props[name], t.Required[name] = prop, t.Required[name] || over.Required[name]
	}
	return t
}
