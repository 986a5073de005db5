package mcpfront

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// toolInput is a workflow's input as a tool's arguments. Its schema may allow more
// than the workflow's does; run.start checks the input against the original.
type toolInput struct {
	schema object
	// wrapped says that the input is not an object, and so is the one argument "input".
	wrapped bool
}

// toolInputOf rewrites a workflow's input schema into one that clients accept: an
// object at the top, with no union there and no reference anywhere.
func toolInputOf(inputSchema json.RawMessage) toolInput {
	whole := inlined(decodeSchema(inputSchema))
	if isObject(whole) {
		return toolInput{schema: flattened(whole)}
	}
	wrapper := object{
		"type":       "object",
		"properties": object{"input": whole},
		"required":   []any{"input"},
	}
	return toolInput{schema: wrapper, wrapped: true}
}

// decodeSchema keeps the digits of numbers. Without a schema it returns nil, which allows anything.
func decodeSchema(schema json.RawMessage) object {
	var root object
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	_ = decoder.Decode(&root)
	return root
}

// fromArguments returns the workflow's input for a call's arguments. Some clients send an object
// or a list as a JSON string, so it decodes such an argument where a string is not allowed.
func (t toolInput) fromArguments(arguments jsontext.Value) jsontext.Value {
	if t.wrapped {
		return member(arguments, "input")
	}
	return editChildren(arguments, func(name string, value jsontext.Value) jsontext.Value {
		if value.Kind() != jsontext.KindString || allows(propertiesOf(t.schema)[name], "string") {
			return value
		}
		return unquotedContainer(value)
	})
}

// unquotedContainer returns the object or list whose JSON text a string holds, or else the string itself.
func unquotedContainer(quoted jsontext.Value) jsontext.Value {
	var text string
	if err := json.Unmarshal(quoted, &text); err != nil {
		return quoted
	}
	inner := jsontext.Value(text)
	isContainer := inner.Kind() == jsontext.KindBeginObject || inner.Kind() == jsontext.KindBeginArray
	if isContainer && inner.IsValid() {
		return inner
	}
	return quoted
}

// allows reports whether a schema may accept a JSON type. It is false only where no value of the type fits.
func allows(schema any, typeName string) bool {
	s, _ := schema.(object)
	fits := func(branch any) bool { return allows(branch, typeName) }
	for _, union := range []string{"anyOf", "oneOf"} {
		branches := listOf(s[union])
		if len(branches) > 0 && !slices.ContainsFunc(branches, fits) {
			return false
		}
	}
	for _, branch := range listOf(s["allOf"]) {
		if !fits(branch) {
			return false
		}
	}
	declared := s["type"]
	return declared == nil || declared == typeName || slices.Contains(listOf(declared), any(typeName))
}

// isObject reports whether arguments can stand for the input: it may be an
// object, and the schema names nothing else except null.
func isObject(s object) bool {
	return allows(s, "object") && !namesNonObject(s)
}

// namesNonObject reports whether a schema, or a branch of it, names fixed values
// or a type other than object and null.
func namesNonObject(schema any) bool {
	s, _ := schema.(object)
	if declared := s["type"]; declared != nil && declared != "object" && declared != "null" {
		return true
	}
	if s["enum"] != nil || s["const"] != nil {
		return true
	}
	branches := slices.Concat(listOf(s["anyOf"]), listOf(s["oneOf"]), listOf(s["allOf"]))
	return slices.ContainsFunc(branches, namesNonObject)
}

// flattened merges unions into one object, which is all that clients accept at the top.
func flattened(s object) object {
	properties := object{}
	maps.Copy(properties, propertiesOf(s))
	required := listOf(s["required"])
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches := objectBranches(s[keyword])
		for _, branch := range branches {
			addAlternatives(properties, propertiesOf(branch), propertiesOf(s))
			for _, name := range listOf(branch["required"]) {
				// Where one branch is enough, a property is required only if each branch requires it.
				isRequired := keyword == "allOf" || allRequire(branches, name)
				if isRequired && !slices.Contains(required, name) {
					required = append(required, name)
				}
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

// objectBranches returns the branches of a union that allow an object, each flattened.
func objectBranches(union any) []object {
	var branches []object
	for _, branch := range listOf(union) {
		if allows(branch, "object") {
			s, _ := branch.(object)
			branches = append(branches, flattened(s))
		}
	}
	return branches
}

func allRequire(branches []object, name any) bool {
	for _, branch := range branches {
		if !slices.Contains(listOf(branch["required"]), name) {
			return false
		}
	}
	return true
}

// addAlternatives adds a branch's properties. Where an earlier branch has another schema
// for a name, either is allowed. A property that the union's parent declares stays as it is.
func addAlternatives(properties, branch, declared object) {
	for name, schema := range branch {
		earlier := properties[name]
		if earlier == nil {
			properties[name] = schema
		} else if declared[name] == nil && !reflect.DeepEqual(earlier, schema) {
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
