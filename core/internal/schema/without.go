package schema

import (
	"maps"
	"slices"
	"strings"
)

// Mask names fields of an object. A field with a nil mask is meant whole, and any other only in the fields of its mask.
type Mask map[string]Mask

// Without returns the schema's document with the masked fields left out, and with only the definitions
// that the rest refers to. It describes what is left to give. It is not meant to validate anything.
func (s *Schema) Without(mask Mask) map[string]any {
	defs, _ := s.Doc["$defs"].(map[string]any)
	doc := s.without(s.Doc, mask)
	delete(doc, "$defs")
	used := map[string]any{}
	collectDefs(doc, defs, used)
	if len(used) > 0 {
		doc["$defs"] = used
	}
	return doc
}

// without returns a copy of one node. It ends, since a normalised schema has no cycle of $refs that stays at one value.
func (s *Schema) without(node map[string]any, mask Mask) map[string]any {
	out := maps.Clone(node)
	if len(mask) == 0 {
		return out
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		if members, isList := node[keyword].([]any); isList {
			out[keyword] = s.membersWithout(members, mask)
		}
	}
	s.dropFields(out, mask)
	// A definition may serve other places too, so this place gets its own copy.
	if ref, isRef := node["$ref"].(string); isRef {
		delete(out, "$ref")
		inlined := s.without(resolve(s.Doc, ref), mask)
		delete(inlined, "$defs")
		return combined(out, inlined)
	}
	return out
}

func (s *Schema) membersWithout(members []any, mask Mask) []any {
	members = slices.Clone(members)
	for i, member := range members {
		if node, isObject := member.(map[string]any); isObject {
			members[i] = s.without(node, mask)
		}
	}
	return members
}

// combined returns a schema with the rules of both. It may modify a.
func combined(a, b map[string]any) map[string]any {
	for keyword := range b {
		if a[keyword] != nil && keyword != "description" {
			return map[string]any{"allOf": []any{a, b}}
		}
	}
	maps.Copy(b, a)
	return b
}

// dropFields takes the masked fields out of a node's "properties" and "required". It replaces both.
func (s *Schema) dropFields(node map[string]any, mask Mask) {
	props, _ := node["properties"].(map[string]any)
	props = maps.Clone(props)
	required, _ := node["required"].([]any)
	required = slices.Clone(required)
	for name, inner := range mask {
		isNeeded := false
		if field, isObject := props[name].(map[string]any); isObject && inner != nil {
			field = s.without(field, inner)
			field["type"] = "object" // Nothing else can be joined with the masked fields.
			props[name] = field
			isNeeded = requiresFields(field)
			if allowsNoFields(field) {
				delete(props, name)
			}
		} else {
			delete(props, name)
		}
		if !isNeeded {
			required = slices.DeleteFunc(required, func(other any) bool { return other == name })
		}
	}
	if props != nil {
		node["properties"] = props
	}
	delete(node, "required")
	if len(required) > 0 {
		node["required"] = required
	}
}

// requiresFields reports whether an object's schema, or one of its members, has a "required".
func requiresFields(node any) bool {
	s, _ := node.(map[string]any)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		if members, _ := s[keyword].([]any); slices.ContainsFunc(members, requiresFields) {
			return true
		}
	}
	return s["required"] != nil
}

func allowsNoFields(node map[string]any) bool {
	props, _ := node["properties"].(map[string]any)
	return len(props) == 0 && node["additionalProperties"] == false && node["patternProperties"] == nil
}

// collectDefs adds to used each of defs that a node refers to, directly or not.
func collectDefs(node any, defs, used map[string]any) {
	Walk(node, "", func(s map[string]any, _ string) {
		ref, _ := s["$ref"].(string)
		name, isDef := strings.CutPrefix(ref, defsPrefix)
		if isDef && used[name] == nil && defs[name] != nil {
			used[name] = defs[name]
			collectDefs(defs[name], defs, used)
		}
	})
}
