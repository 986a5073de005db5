package mcpfront

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// form is a workflow's input as a tool's arguments. Its schema may allow more
// than the workflow's, to which run.start holds the input.
type form struct {
	schema object
	// wrapped says that the input is no object, and so is the one argument "input".
	wrapped bool
}

func formOf(inputSchema json.RawMessage) form {
	var root object
	decoder := json.NewDecoder(bytes.NewReader(inputSchema))
	decoder.UseNumber()
	_ = decoder.Decode(&root) // Without a schema, anything goes.
	whole := inlined(root)
	if !isObject(whole) {
		return form{object{"type": "object", "properties": object{"input": whole}, "required": []any{"input"}}, true}
	}
	return form{schema: flattened(whole)}
}

// input decodes an argument that came as a string, where it can only be an object or a list.
func (f form) input(arguments jsontext.Value) jsontext.Value {
	if f.wrapped {
		return member(arguments, "input")
	}
	return editChildren(arguments, func(name string, value jsontext.Value) jsontext.Value {
		var text string
		if value.Kind() != jsontext.KindString || allows(propertiesOf(f.schema)[name], "string") || json.Unmarshal(value, &text) != nil {
			return value
		}
		if inner := jsontext.Value(text); inner.IsValid() && (inner.Kind() == jsontext.KindBeginObject || inner.Kind() == jsontext.KindBeginArray) {
			return inner
		}
		return value
	})
}

// allows is false only where no value of the type fits.
func allows(schema any, name string) bool {
	s, _ := schema.(object)
	fits := func(branch any) bool { return allows(branch, name) }
	for _, union := range []string{"anyOf", "oneOf"} {
		if branches := listOf(s[union]); len(branches) > 0 && !slices.ContainsFunc(branches, fits) {
			return false
		}
	}
	if slices.ContainsFunc(listOf(s["allOf"]), func(branch any) bool { return !fits(branch) }) {
		return false
	}
	return s["type"] == nil || s["type"] == name || slices.Contains(listOf(s["type"]), any(name))
}

// isObject says whether arguments can stand for the input: it may be an object,
// and the schema names nothing else but null.
func isObject(s object) bool {
	return allows(s, "object") && !namesOther(s)
}

func namesOther(schema any) bool {
	s, _ := schema.(object)
	return s["type"] != nil && s["type"] != "object" && s["type"] != "null" || s["enum"] != nil || s["const"] != nil ||
		slices.ContainsFunc(slices.Concat(listOf(s["anyOf"]), listOf(s["oneOf"]), listOf(s["allOf"])), namesOther)
}

// flattened merges unions into one object, which is all that clients take at the top.
func flattened(s object) object {
	properties, required := object{}, listOf(s["required"])
	maps.Copy(properties, propertiesOf(s))
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		var lists [][]any
		for _, branch := range listOf(s[keyword]) {
			if allows(branch, "object") {
				part, _ := branch.(object)
				part = flattened(part)
				addAlternatives(properties, propertiesOf(part), propertiesOf(s))
				lists = append(lists, listOf(part["required"]))
			}
		}
		for _, name := range slices.Concat(lists...) {
			optional := keyword != "allOf" && slices.ContainsFunc(lists, func(list []any) bool { return !slices.Contains(list, name) })
			if !optional && !slices.Contains(required, name) {
				required = append(required, name)
			}
		}
	}
	flat := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		flat["required"] = required
	}
	for _, keyword := range []string{"description", "additionalProperties", "patternProperties"} {
		if s[keyword] != nil {
			flat[keyword] = s[keyword]
		}
	}
	return flat
}

// addAlternatives adds a branch's properties, but for those that the union's parent declares.
func addAlternatives(properties, branch, declared object) {
	for name, schema := range branch {
		switch earlier := properties[name]; {
		case earlier == nil:
			properties[name] = schema
		case declared[name] == nil && !reflect.DeepEqual(earlier, schema):
			properties[name] = object{"anyOf": []any{earlier, schema}}
		}
	}
}

func propertiesOf(s object) object {
	properties, _ := s["properties"].(object)
	return properties
}

func listOf(v any) []any {
	list, _ := v.([]any)
	return list
}
