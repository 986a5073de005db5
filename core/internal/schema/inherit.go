package schema

import (
	"maps"
	"path"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

// splitParents handles a schema that is a choice of members which inherit from it,
// as a Pet is a Cat or a Dog, and a Cat is allOf a Pet and more. Cutting that cycle
// would lose Pet's fields, so the members inherit from a Pet without the choice.
func (n *normalizer) splitParents(doc map[string]any) (changed bool) {
	if len(n.defs) == 0 {
		return false
	}
	refs := []string{rootRef}
	for _, name := range value.Keys(n.defs) {
		refs = append(refs, defsPrefix+name)
	}
	// All are found before any is changed, so that the result depends on no order.
	children := map[string][]map[string]any{}
	for _, ref := range refs {
		children[ref] = childrenOf(doc, ref)
	}
	parentOfBase := map[string]string{}
	for _, ref := range refs {
		if len(children[ref]) == 0 {
			continue
		}
		base := n.reserveName(strings.TrimPrefix(path.Base(ref), rootRef) + "_base")
		parentOfBase[base] = ref
		for _, child := range children[ref] {
			child["$ref"] = defsPrefix + base
		}
	}
	// The bases are copied last, since a parent may itself be a child whose $ref has changed.
	for base, parent := range parentOfBase {
		n.defs[base] = withoutChoices(resolve(doc, parent))
	}
	return len(parentOfBase) > 0
}

// childrenOf returns the schemas that refer to parent from within a member of its own choice.
func childrenOf(doc map[string]any, parent string) []map[string]any {
	var children []map[string]any
	seen := map[string]bool{parent: true}
	var visit func(s map[string]any, inMember bool)
	visit = func(s map[string]any, inMember bool) {
		if ref, _ := s["$ref"].(string); inMember && ref != "" {
			if ref == parent {
				children = append(children, s)
			}
			if !seen[ref] {
				seen[ref] = true
				visit(resolve(doc, ref), true)
			}
		}
		for _, part := range members(s, "allOf") {
			visit(part, inMember)
		}
		for _, member := range members(s, choiceKeywords...) {
			// A member that is the parent itself is a mistake, and no child.
			if member["$ref"] != parent {
				visit(member, true)
			}
		}
	}
	visit(resolve(doc, parent), false)
	return children
}

// members returns the schemas in the lists that s has under the keywords.
func members(s map[string]any, keywords ...string) []map[string]any {
	var found []map[string]any
	for _, keyword := range keywords {
		list, _ := s[keyword].([]any)
		for _, member := range list {
			found = append(found, member.(map[string]any))
		}
	}
	return found
}

// withoutChoices returns a copy of s that has no anyOf or oneOf, also not inside its allOf.
func withoutChoices(s map[string]any) map[string]any {
	if inner := unwrapNullable(s); inner != nil {
		return withoutChoices(inner)
	}
	base := maps.Clone(s)
	for _, key := range []string{"$defs", "allOf", "anyOf", "oneOf"} {
		delete(base, key)
	}
	var parts []any
	for _, part := range members(s, "allOf") {
		parts = append(parts, withoutChoices(part))
	}
	if parts != nil {
		base["allOf"] = parts
	}
	return base
}

// unwrapNullable returns the parent that orNull has wrapped in s, or nil if s is no such wrapper.
func unwrapNullable(s map[string]any) map[string]any {
	either := members(s, "anyOf")
	if len(either) != 2 || either[1]["type"] != "null" {
		return nil
	}
	if s["properties"] != nil || either[0]["$ref"] != nil {
		return nil
	}
	return either[0]
}
