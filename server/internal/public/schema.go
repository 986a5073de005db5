package public

import (
	"encoding/json"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// shape is one place of a JSON Schema, as far as a form needs to know it. Package validate judges the values.
type shape struct {
	// object has the keywords, with those behind $ref and allOf merged in.
	object
	// kind is the one type that is allowed besides null, or "file". It is "" if there are several.
	kind     string
	nullable bool
	// types are those that are allowed. It is nil if the schema doesn't limit them.
	types []any
	// variants are the titles of a union's members, unless these are constants.
	variants []string
	// choices are the allowed values other than null, if the schema lists them.
	choices []any
	// choiceTitles has the titles of those that have one, by their JSON.
	choiceTitles map[string]string
	properties   object
	required     []any

	root object
	// refs are those that were followed on the way here. Following one again would never end.
	refs []string
}

func rootShape(schema []byte) shape {
	root, _ := decode(schema).(object)
	return shape{root: root, refs: []string{"#"}}.child(root)
}

// child returns the shape of a schema that stands inside s.
func (s shape) child(schema any) shape {
	child := shape{root: s.root, refs: slices.Clip(s.refs)}
	child.merge(schema)
	if get[bool](child.object, "x-wf-file") || get[string](child.object, "$ref") == "wf:file" {
		child.kind = "file"
	}
	if child.values["type"] == nil && len(child.properties.keys) > 0 {
		child.kind = "object"
	}
	return child
}

// merge adds a schema's keywords, over those of the schemas that it refers to.
func (s *shape) merge(schema any) {
	given, _ := schema.(object)
	if ref := get[string](given, "$ref"); strings.HasPrefix(ref, "#") && !slices.Contains(s.refs, ref) {
		s.refs = append(s.refs, ref)
		s.merge(s.resolve(ref))
	}
	for _, part := range get[[]any](given, "allOf") {
		s.merge(part)
	}
	s.mergeUnion(slices.Concat(get[[]any](given, "anyOf"), get[[]any](given, "oneOf")))
	for _, keyword := range given.keys {
		s.set(keyword, given.values[keyword])
	}
	s.mergeType(given.values["type"])
	s.nullable = s.nullable || get[bool](given, "nullable")
	s.required = append(s.required, get[[]any](given, "required")...)
	properties := get[object](given, "properties")
	for _, name := range properties.keys {
		s.properties.set(name, properties.values[name])
	}
	if enum := get[[]any](given, "enum"); enum != nil {
		s.choices = slices.DeleteFunc(slices.Clone(enum), func(v any) bool { return v == nil })
		s.nullable = len(s.choices) < len(enum)
	}
	if only := given.values["const"]; only != nil {
		s.choices = []any{only}
	}
}

// mergeUnion reads "this or null" as this, and a union of constants as their list. It leaves any other open.
func (s *shape) mergeUnion(members []any) {
	var present []any
	for _, member := range members {
		given, _ := member.(object)
		if get[string](given, "type") == "null" {
			s.nullable = true
			continue
		}
		present = append(present, member)
	}
	if len(present) == 0 {
		return
	}
	if first, _ := present[0].(object); len(present) == 1 && first.values["const"] == nil {
		s.merge(first)
		return
	}
	variants := make([]shape, len(present))
	for i, member := range present {
		variants[i] = s.child(member)
		s.nullable = s.nullable || variants[i].nullable
	}
	if slices.ContainsFunc(variants, func(variant shape) bool { return variant.choices == nil }) {
		s.mergeVariants(variants)
	} else {
		s.mergeChoices(variants)
	}
}

// mergeChoices lists the values of a union's members. A member that has only one gives it its title.
func (s *shape) mergeChoices(members []shape) {
	s.choices = nil
	s.choiceTitles = map[string]string{}
	for _, member := range members {
		s.choices = append(s.choices, member.choices...)
		maps.Copy(s.choiceTitles, member.choiceTitles)
		if len(member.choices) == 1 {
			s.choiceTitles[encode(member.choices[0], "")] = get[string](member.object, "title")
		}
	}
}

// mergeVariants notes the titles and the types of a union's members.
func (s *shape) mergeVariants(members []shape) {
	var types []any
	isLimited := true
	for _, member := range members {
		if title := get[string](member.object, "title"); title != "" {
			s.variants = append(s.variants, title)
		}
		types = append(types, member.types...)
		if member.kind != "" {
			types = append(types, member.kind)
		}
		isLimited = isLimited && (member.types != nil || member.kind != "")
	}
	if isLimited {
		s.types = types
	}
}

func (s *shape) mergeType(given any) {
	switch given := given.(type) {
	case string:
		s.kind = given
		s.types = []any{given}
	case []any:
		s.types = given
		named := slices.DeleteFunc(slices.Clone(given), func(name any) bool { return name == "null" })
		s.nullable = len(named) < len(given)
		if len(named) == 1 {
			s.kind, _ = named[0].(string)
		}
	}
}

// resolve returns the schema that a reference such as "#/$defs/address" stands for, or nil.
func (s *shape) resolve(ref string) any {
	pointer, _ := url.PathUnescape(ref[1:])
	var found any = s.root
	for key := range jsontext.Pointer(pointer).Tokens() {
		parent, _ := found.(object)
		found = parent.values[key]
	}
	return found
}

// fieldNames returns an object's fields in their author's order, or else with the required ones first.
func (s shape) fieldNames(keysAreSorted bool) []string {
	var names object
	if !keysAreSorted {
		names = object{keys: slices.Clone(s.properties.keys), values: maps.Clone(s.properties.values)}
	}
	for _, name := range s.required {
		if name, isText := name.(string); isText {
			names.set(name, nil)
		}
	}
	for _, name := range s.properties.keys {
		names.set(name, nil)
	}
	return names.keys
}

func (s shape) requires(name string) bool { return slices.Contains(s.required, any(name)) }

// number returns the value of a keyword such as "minimum", and whether the schema has it.
func (s shape) number(keyword string) (float64, bool) {
	n, err := get[json.Number](s.object, keyword).Float64()
	return n, err == nil
}

// allowsThreeDecimals is false for an integer, and for a multiple of whole hundredths, as money is.
func (s shape) allowsThreeDecimals() bool {
	step, hasStep := s.number("multipleOf")
	isHundredths := hasStep && math.Round(step*100)/100 == step
	return s.kind != "integer" && !isHundredths
}

// allows reports whether the schema takes values of a type.
func (s shape) allows(name string) bool {
	has := func(name string) bool { return slices.Contains(s.types, any(name)) }
	if s.types == nil {
		return s.kind == "" || s.kind == name
	}
	return has(name) || name == "integer" && has("number") || name == "null" && s.nullable
}

// allowsAnything reports whether the schema says nothing of a value's type.
func (s shape) allowsAnything() bool {
	return s.values["type"] == nil && s.values["anyOf"] == nil && s.values["oneOf"] == nil && s.kind == ""
}
