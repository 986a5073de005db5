package schema

import (
	"encoding/binary"
	"reflect"
	"slices"
)

// part is one schema of a conjunction. With choice set, it stands for that
// keyword of the schema alone (anyOf or oneOf).
type part struct {
	schema map[string]any
	choice string
}

func (p part) isChoice() bool { return p.choice != "" }

// identity tells schemas apart by the address of their map. Two that read the same are still two.
func identity(s map[string]any) uintptr { return reflect.ValueOf(s).Pointer() }

func hasSchema(parts []part, s map[string]any) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return identity(p.schema) == identity(s) })
}

// keyOf returns equal bytes for the same parts in the same order.
func keyOf(parts []part) []byte {
	var key []byte
	for _, p := range parts {
		key = binary.AppendUvarint(key, uint64(identity(p.schema)))
		key = append(key, p.choice...)
	}
	return key
}

// valuesOf returns the values that the parts give a keyword.
func valuesOf(parts []part, keyword string) []any {
	var values []any
	for _, p := range parts {
		if v, ok := p.schema[keyword]; ok && !p.isChoice() {
			values = append(values, v)
		}
	}
	return values
}

// hasKeyword reports whether some part has one of the keywords.
func hasKeyword(parts []part, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return len(valuesOf(parts, keyword)) > 0 })
}

// kindsOf returns the kinds that the "type" of every part allows, and whether any part has a "type".
func kindsOf(parts []part) (kinds []Kind, hasType bool) {
	for _, v := range valuesOf(parts, "type") {
		var own []Kind
		for _, name := range asList(v) {
			own = append(own, kindByName[name.(string)])
		}
		// Candidates come from both sides, since "number" and "integer" have "integer" in common.
		var common []Kind
		for _, kind := range slices.Concat(own, kinds) {
			allowedSoFar := !hasType || allows(kinds, kind)
			if allowedSoFar && allows(own, kind) && !slices.Contains(common, kind) {
				common = append(common, kind)
			}
		}
		kinds = common
		hasType = true
	}
	return kinds, hasType
}

func allows(kinds []Kind, kind Kind) bool {
	return slices.ContainsFunc(kinds, func(allowed Kind) bool { return allowed.includes(kind) })
}

// kindsIn returns the kinds of the values, each once.
func kindsIn(values []any) []Kind {
	var kinds []Kind
	for _, v := range values {
		if kind := KindOf(v); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// enumOf returns the values that every "enum" and "const" of the parts allows, and whether there is any such keyword.
func enumOf(parts []part) (enum []any, found bool) {
	lists := valuesOf(parts, "enum")
	for _, v := range valuesOf(parts, "const") {
		lists = append(lists, []any{v})
	}
	if len(lists) == 0 {
		return nil, false
	}
	enum = slices.Clone(lists[0].([]any))
	for _, list := range lists[1:] {
		enum = slices.DeleteFunc(enum, func(v any) bool { return !contains(list.([]any), v) })
	}
	return enum, true
}

// onePartOwnsFields reports whether a single part has every "properties" and "additionalProperties".
func onePartOwnsFields(parts []part) bool {
	owners := 0
	for _, p := range parts {
		describesFields := p.schema["properties"] != nil || p.schema["additionalProperties"] != nil
		if describesFields && !p.isChoice() {
			owners++
		}
	}
	return owners == 1
}
