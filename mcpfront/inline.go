package mcpfront

import (
	"maps"
	"slices"
	"strings"
)

type object = map[string]any

// maxInlined bounds a schema whose references multiply.
const maxInlined = 200

// inliner rewrites a schema as core has normalised it: a $ref points at the root
// or into its $defs, and no property's schema is just true or false.
type inliner struct {
	root object
	// open holds the references that are being written out.
	open []string
	left int
}

// inlined returns the schema without references or lists of types, on which clients stumble.
func inlined(root object) object {
	return (&inliner{root: root, open: []string{"#"}, left: maxInlined}).schema(root)
}

func (in *inliner) schema(v any) object {
	given, _ := v.(object)
	s := object{}
	for _, keyword := range slices.Sorted(maps.Keys(given)) {
		switch value := given[keyword]; keyword {
		case "$ref", "$defs", "$schema", "$id", "x-mcp-header":
		case "properties", "patternProperties", "dependentSchemas":
			s[keyword] = in.named(value)
		case "anyOf", "oneOf", "allOf", "prefixItems":
			var list []any
			for _, branch := range listOf(value) {
				list = append(list, in.schema(branch))
			}
			s[keyword] = list
		case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
			if s[keyword] = value; value != true && value != false {
				s[keyword] = in.schema(value)
			}
		case "items", "contains", "propertyNames", "not", "if", "then", "else":
			s[keyword] = in.schema(value)
		default:
			s[keyword] = value
		}
	}
	if ref, ok := given["$ref"].(string); ok {
		s = beside(in.target(ref), s)
	}
	return withSingleTypes(s)
}

func (in *inliner) named(v any) object {
	given, _ := v.(object)
	all := object{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		all[name] = in.schema(given[name])
	}
	return all
}

// target gives only the type of a schema that contains itself.
func (in *inliner) target(ref string) object {
	target := in.root
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		defs, _ := in.root["$defs"].(object)
		target, _ = defs[name].(object)
	}
	if in.left--; in.left < 0 || slices.Contains(in.open, ref) {
		cut := object{"description": "Nested in the same way; deploy_inspect has the whole schema."}
		if target["type"] != nil {
			cut["type"] = target["type"]
		}
		if allows(cut, "array") && cut["type"] != nil {
			cut["items"] = object{}
		}
		return withSingleTypes(cut)
	}
	in.open = append(in.open, ref)
	defer func() { in.open = in.open[:len(in.open)-1] }()
	return in.schema(target)
}

// beside joins a reference's target with the keywords next to the reference.
func beside(target, siblings object) object {
	for keyword := range siblings {
		if target[keyword] != nil && !slices.Contains([]string{"description", "title", "default"}, keyword) {
			return object{"allOf": []any{target, siblings}}
		}
	}
	maps.Copy(target, siblings)
	return target
}

func withSingleTypes(s object) object {
	names := listOf(s["type"])
	if names == nil {
		return s
	}
	if delete(s, "type"); s["anyOf"] == nil {
		var branches []any
		for _, name := range names {
			branches = append(branches, object{"type": name})
		}
		s["anyOf"] = branches
	}
	return s
}
