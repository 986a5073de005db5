package mcpfront

import (
	"maps"
	"slices"
	"strings"
)

// object is a decoded JSON object, most often a schema.
type object = map[string]any

// maxInlined is the most references that are written out in one schema, where they could multiply.
const maxInlined = 200

// inliner rewrites a schema as core has normalised it: a $ref points at the root
// or into its $defs, and no property's schema is just true or false.
type inliner struct {
	root object
	// open holds the references that are being written out, outermost first.
	open []string
	// remaining counts down from maxInlined.
	remaining int
}

// inlined returns a copy of a schema without what many clients can't handle:
// references, lists of types, and arrays that have no "items".
func inlined(root object) object {
	in := &inliner{root: root, open: []string{"#"}, remaining: maxInlined}
	return in.schema(root)
}

// droppedKeywords mean nothing once the references are gone. A client would
// take x-mcp-header as an order to send an argument as an HTTP header.
var droppedKeywords = []string{"$ref", "$defs", "$schema", "$id", "x-mcp-header"}

// schema goes through the keywords in sorted order, so that the same references are cut off each time.
func (in *inliner) schema(v any) object {
	given, _ := v.(object)
	s := object{}
	for _, keyword := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(droppedKeywords, keyword) {
			s[keyword] = in.keywordValue(keyword, given[keyword])
		}
	}
	if ref, ok := given["$ref"].(string); ok {
		s = withSiblings(in.target(ref), s)
	}
	return withItems(withSingleTypes(s))
}

// keywordValue rewrites the schemas in a keyword's value, if it has any.
func (in *inliner) keywordValue(keyword string, value any) any {
	switch keyword {
	case "properties", "patternProperties", "dependentSchemas":
		return in.named(value)
	case "anyOf", "oneOf", "allOf", "prefixItems":
		var list []any
		for _, branch := range listOf(value) {
			list = append(list, in.schema(branch))
		}
		return list
	case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
		if _, isBool := value.(bool); isBool {
			return value
		}
		return in.schema(value)
	case "items", "contains", "propertyNames", "not", "if", "then", "else":
		return in.schema(value)
	}
	return value
}

// named rewrites an object whose members are schemas.
func (in *inliner) named(v any) object {
	given, _ := v.(object)
	all := object{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		all[name] = in.schema(given[name])
	}
	return all
}

// target writes out the schema that a reference points at. For a schema that
// contains itself, or after maxInlined references, it gives a placeholder.
func (in *inliner) target(ref string) object {
	target := in.root
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		defs, _ := in.root["$defs"].(object)
		target, _ = defs[name].(object)
	}
	in.remaining--
	if in.remaining < 0 || slices.Contains(in.open, ref) {
		return placeholder(target)
	}
	in.open = append(in.open, ref)
	s := in.schema(target)
	in.open = in.open[:len(in.open)-1]
	return s
}

// placeholder keeps only the type of a schema.
func placeholder(target object) object {
	s := object{"description": "Nested in the same way; deploy_inspect has the whole schema."}
	if target["type"] == nil {
		return s
	}
	s["type"] = target["type"]
	return withItems(withSingleTypes(s))
}

// withItems gives an array's schema "items" if it has none. VS Code refuses a whole list of tools over one such schema.
func withItems(s object) object {
	if s["type"] == "array" && s["items"] == nil {
		s["items"] = object{}
	}
	return s
}

// withSiblings joins a reference's target with the keywords next to the reference.
// An annotation replaces the target's own. If both set a constraint, both must hold.
func withSiblings(target, siblings object) object {
	for keyword := range siblings {
		isAnnotation := keyword == "description" || keyword == "title" || keyword == "default"
		if target[keyword] != nil && !isAnnotation {
			return object{"allOf": []any{target, withItems(withSingleTypes(siblings))}}
		}
	}
	maps.Copy(target, siblings)
	return target
}

// withSingleTypes turns a list of types into anyOf. If the schema has an anyOf
// already, the list is only dropped, which allows more.
func withSingleTypes(s object) object {
	names := listOf(s["type"])
	if names == nil {
		return s
	}
	delete(s, "type")
	if s["anyOf"] != nil {
		return s
	}
	var branches []any
	for _, name := range names {
		branches = append(branches, withItems(object{"type": name}))
	}
	s["anyOf"] = branches
	return s
}
