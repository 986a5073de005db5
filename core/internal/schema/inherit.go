package schema

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

var choices = []string{"anyOf", "oneOf"}

// splitParents handles a schema that is a choice of members which inherit from it,
// as a Pet is a Cat or a Dog, and a Cat is allOf a Pet and more. Cutting that cycle
// would lose Pet's fields, so the members inherit from a Pet without the choice.
func (n *normalizer) splitParents(doc map[string]any) (changed bool) {
	if len(n.defs) == 0 {
		return false
	}
	refs := []string{"#"}
	for _, name := range value.Keys(n.defs) {
		refs = append(refs, "#/$defs/"+name)
	}
	// All are found before any is changed, so that the result depends on no order.
	heirs := map[string][]map[string]any{}
	for _, ref := range refs {
		heirs[ref] = heirsOf(doc, ref)
	}
	bases := map[string]string{}
	for _, ref := range slices.DeleteFunc(refs, func(ref string) bool { return heirs[ref] == nil }) {
		name := n.freeName(strings.TrimPrefix(path.Base(ref), "#") + "_base")
		n.defs[name], bases[name] = true, ref
		for _, heir := range heirs[ref] {
			heir["$ref"] = "#/$defs/" + name
		}
	}
	for name, ref := range bases {
		n.defs[name] = withoutChoices(resolve(doc, ref))
	}
	return len(bases) > 0
}

// heirsOf returns the schemas that refer to parent from within a member of its own choice.
func heirsOf(doc map[string]any, parent string) (heirs []map[string]any) {
	seen := map[string]bool{parent: true}
	var visit func(s map[string]any, inMember bool)
	visit = func(s map[string]any, inMember bool) {
		if ref, _ := s["$ref"].(string); ref == parent && inMember {
			heirs = append(heirs, s)
		} else if ref != "" && inMember && !seen[ref] {
			seen[ref] = true
			visit(resolve(doc, ref), true)
		}
		for _, part := range members(s, "allOf") {
			visit(part, inMember)
		}
		for _, member := range members(s, choices...) {
			if member["$ref"] != parent { // That one is a mistake, and no heir.
				visit(member, true)
			}
		}
	}
	visit(resolve(doc, parent), false)
	return heirs
}

func members(s map[string]any, keywords ...string) (found []map[string]any) {
	for _, keyword := range keywords {
		list, _ := s[keyword].([]any)
		for _, member := range list {
			found = append(found, member.(map[string]any))
		}
	}
	return found
}

func withoutChoices(s map[string]any) map[string]any {
	// This is what orNull makes of a nullable parent.
	if either := members(s, "anyOf"); len(either) == 2 && either[1]["type"] == "null" && s["properties"] == nil && either[0]["$ref"] == nil {
		return withoutChoices(either[0])
	}
	base := maps.Clone(s)
	for _, key := range append([]string{"$defs", "allOf"}, choices...) {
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
