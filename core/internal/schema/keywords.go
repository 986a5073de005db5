package schema

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

// shape is what a keyword's value must be, in words for a message.
type shape string

const (
	dropped    shape = "anything, and is left out"
	anything   shape = "anything"
	oneSchema  shape = "a schema"
	schemaList shape = "a list of schemas"
	schemaMap  shape = "an object of schemas"
	text       shape = "a string"
	number     shape = "a number"
	positive   shape = "a number above zero"
	count      shape = "a whole number from zero"
	flag       shape = "true or false"
	valueList  shape = "a list"
	stringList shape = `a list of field names, on the object that has the fields`
	listMap    shape = "an object of lists of field names"
)

// keywords are those of every draft, and OpenAPI's, with the shape of their values.
var keywords = map[string]shape{
	"$schema": dropped, "$id": dropped, "$anchor": dropped, "$comment": dropped, "$defs": dropped,
	"definitions": dropped, "nullable": dropped, "example": dropped, "discriminator": dropped,

	"$ref": text, "type": anything, "enum": valueList, "const": anything, "default": anything,
	"title": text, "description": text, "format": text, "examples": valueList,
	"deprecated": flag, "readOnly": flag, "writeOnly": flag, "contentEncoding": text, "contentMediaType": text,

	"minimum": number, "maximum": number, "exclusiveMinimum": number, "exclusiveMaximum": number,
	"multipleOf": positive, "minLength": count, "maxLength": count, "pattern": text,

	"items": oneSchema, "prefixItems": schemaList, "additionalItems": oneSchema, "unevaluatedItems": oneSchema,
	"minItems": count, "maxItems": count, "uniqueItems": flag,
	"contains": oneSchema, "minContains": count, "maxContains": count,

	"properties": schemaMap, "patternProperties": schemaMap, "additionalProperties": oneSchema, "required": stringList,
	"unevaluatedProperties": oneSchema, "propertyNames": oneSchema, "minProperties": count, "maxProperties": count,
	"dependencies": listMap, "dependentRequired": listMap, "dependentSchemas": schemaMap,

	"allOf": schemaList, "anyOf": schemaList, "oneOf": schemaList, "not": oneSchema,
	"if": oneSchema, "then": oneSchema, "else": oneSchema,
}

// IsKeyword reports whether a name is a keyword of JSON Schema or OpenAPI.
func IsKeyword(name string) bool { return keywords[name] != "" }

// unmodelled are the keywords that a Type doesn't capture. A schema with one of
// them is validated by jsonschema-go too.
var unmodelled = []string{
	"prefixItems", "unevaluatedItems", "uniqueItems", "contains", "patternProperties", "unevaluatedProperties",
	"propertyNames", "dependentRequired", "dependentSchemas", "oneOf", "not", "if",
}

// choiceKeywords are those that make a union.
var choiceKeywords = []string{"anyOf", "oneOf"}

var kindByName = map[string]Kind{
	"null": Null, "boolean": Bool, "integer": Int, "number": Number, "string": String, "array": List, "object": Object,
}

// foreignTypeNames are what people write who think in a programming language, with what they mean.
var foreignTypeNames = map[string]string{
	"list": "array", "dict": "object", "map": "object", "float": "number", "double": "number", "text": "string",
	"str": "string", "int": "integer", "bool": "boolean",
}

// fits reports whether a keyword of this shape may have the value v.
func (s shape) fits(v any) bool {
	kind := KindOf(v)
	f, _ := value.AsFloat(v)
	switch s {
	case oneSchema:
		return kind == Object || kind == Bool
	case schemaList:
		return kind == List && len(v.([]any)) > 0
	case valueList:
		return kind == List
	case schemaMap:
		return kind == Object
	case text:
		return kind == String
	case number:
		return kind.Numeric()
	case positive:
		return f > 0
	case count:
		return kind == Int && f >= 0 && f < 1<<31
	case flag:
		return kind == Bool
	case stringList:
		return kind == List && allStrings(v.([]any))
	case listMap:
		return kind == Object && allStringLists(v.(map[string]any))
	}
	return true
}

func allStrings(list []any) bool {
	return !slices.ContainsFunc(list, func(item any) bool { return KindOf(item) != String })
}

func allStringLists(object map[string]any) bool {
	for _, v := range object {
		if !stringList.fits(v) {
			return false
		}
	}
	return true
}

// asList reads a keyword that takes one value or a list of them.
func asList(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}

// contains is slices.Contains for values, which == can't compare.
func contains(list []any, v any) bool {
	return slices.ContainsFunc(list, func(item any) bool { return value.Equal(item, v) })
}

// FromFields returns the schema that was meant by one that lists fields at its top,
// as {"path": "string"} does, or nil if doc is not of that form.
func FromFields(doc any) map[string]any {
	fields, _ := doc.(map[string]any)
	props := map[string]any{}
	onlyKeywords := true
	for name, v := range fields {
		prop := fieldSchema(name, v)
		if prop == nil {
			return nil
		}
		props[name] = prop
		if _, isKeyword := keywords[name]; !isKeyword && !isExtension(name) {
			onlyKeywords = false
		}
	}
	if onlyKeywords {
		return nil
	}
	required := []any{}
	for _, name := range value.Keys(props) {
		required = append(required, name)
	}
	return map[string]any{"type": "object", "properties": props, "required": required}
}

// fieldSchema reads v as the name of a type or as a schema that has a type. It returns nil if v is neither.
func fieldSchema(name string, v any) map[string]any {
	typeName, _ := v.(string)
	if _, isType := kindByName[typeName]; isType && name != "type" {
		return map[string]any{"type": typeName}
	}
	object, _ := v.(map[string]any)
	if _, hasType := object["type"].(string); hasType {
		return object
	}
	return nil
}

func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }
