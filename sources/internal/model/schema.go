package model

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/validate"
)

// boxField is the one field of the object in which the model is asked to put a value that the
// vendors don't take at the top, such as a list.
const boxField = "value"

// boxedSchema is a schema with a plain object at its top. Nobody modifies one.
type boxedSchema struct {
	doc  object
	text jsontext.Value
	// isBoxed says that the schema as written is that of doc's boxField.
	isBoxed bool
}

func newBoxedSchema(written *validate.Schema, isPlain func(object) bool) *boxedSchema {
	doc, _ := decodeExactly(written.JSON()).(object)
	walk(doc, tidy)
	s := &boxedSchema{doc: doc, isBoxed: !isPlain(doc)}
	if s.isBoxed {
		s.doc = putInBox(doc)
	}
	s.doc["type"] = "object"
	if s.doc["properties"] == nil {
		s.doc["properties"] = object{} // OpenAI demands it.
	}
	s.text = encode(s.doc)
	return s
}

// tidy takes out what means nothing to a model, and adds the "items" that OpenAI demands of a list.
func tidy(schema object) {
	maps.DeleteFunc(schema, func(keyword string, _ any) bool {
		return keyword == "$schema" || keyword == "$comment" || strings.HasPrefix(keyword, "x-")
	})
	if hasType(schema, "array") && schema["items"] == nil {
		schema["items"] = object{}
	}
}

// isPlainObject is also true of a schema that says nothing of its type.
func isPlainObject(schema object) bool {
	isObject := schema["type"] == nil || schema["type"] == "object"
	return isObject && !hasAny(schema, "$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const")
}

func putInBox(doc object) object {
	walk(doc, func(schema object) {
		if ref, ok := schema["$ref"].(string); ok && !strings.HasPrefix(ref, defsPrefix) {
			schema["$ref"] = "#/properties/" + boxField + strings.TrimPrefix(ref, "#")
		}
	})
	box := object{"properties": object{boxField: doc}, "required": []any{boxField}, "additionalProperties": false}
	if defs, ok := doc["$defs"]; ok {
		box["$defs"] = defs
		delete(doc, "$defs")
	}
	return box
}

// box returns a value as the model is asked to write it. A text that is not JSON stays as it is.
func (s *boxedSchema) box(value []byte) []byte {
	if !s.isBoxed || !isJSON(value) {
		return value
	}
	return encode(object{boxField: jsontext.Value(value)})
}

// unbox undoes box. What the model has written without the box stays as it is.
func (s *boxedSchema) unbox(text []byte) []byte {
	if !s.isBoxed {
		return text
	}
	var fields map[string]jsontext.Value
	if decodeReply(text, &fields) != nil || len(fields) != 1 || fields[boxField] == nil {
		return text
	}
	return fields[boxField]
}

const defsPrefix = "#/$defs/"

// resolve returns the part of doc that a $ref points to, or nil.
func resolve(doc object, ref string) object {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	for key := range jsontext.Pointer(pointer).Tokens() {
		doc, _ = doc[key].(object)
	}
	return doc
}

// walk calls visit for a schema of draft 2020-12, and then for each schema in it.
func walk(node any, visit func(schema object)) {
	schema, ok := node.(object)
	if !ok {
		return
	}
	visit(schema)
	for keyword, value := range schema {
		switch keyword {
		case "items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else",
			"unevaluatedItems", "unevaluatedProperties":
			walk(value, visit)
		case "allOf", "anyOf", "oneOf", "prefixItems":
			for _, part := range listAt(schema, keyword) {
				walk(part, visit)
			}
		case "properties", "patternProperties", "dependentSchemas", "$defs":
			parts, _ := value.(object)
			for _, part := range parts {
				walk(part, visit)
			}
		}
	}
}

func propertiesOf(schema object) object {
	properties, _ := schema["properties"].(object)
	return properties
}

func listAt(schema object, keyword string) []any {
	list, _ := schema[keyword].([]any)
	return list
}

func isRequired(schema object, name string) bool {
	return slices.Contains(listAt(schema, "required"), any(name))
}

func hasType(schema object, name string) bool {
	return schema["type"] == name || slices.Contains(listAt(schema, "type"), any(name))
}

func hasAny(schema object, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool {
		_, has := schema[keyword]
		return has
	})
}

func sortedKeys(fields object) []string { return slices.Sorted(maps.Keys(fields)) }
