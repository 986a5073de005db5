package model

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/validate"
)

// answerFormat asks for an answer of one schema, and reads it. Nobody modifies one.
type answerFormat struct {
	*boxedSchema
	written *validate.Schema
	// malformed says which rule of the schema can't be checked, if any.
	malformed error
	// forOpenAI and forAnthropic are nil if that vendor can't enforce the schema.
	forOpenAI    jsontext.Value
	forAnthropic jsontext.Value
}

func newAnswerFormat(schema []byte) *answerFormat {
	f := &answerFormat{}
	f.written, f.malformed = validate.New(schema)
	f.boxedSchema = newBoxedSchema(f.written, func(doc object) bool {
		return isPlainObject(doc) && hasAny(doc, "type", "properties")
	})
	f.forOpenAI = openAIDialect.translate(f.doc)
	f.forAnthropic = anthropicDialect.translate(f.doc)
	return f
}

// instruction is always sent. A translated schema lacks some rules, a local server
// shows the model none of it, and some servers ignore it.
func (f *answerFormat) instruction(hasTools bool) string {
	start := "Answer"
	if hasTools {
		start = "Call the tools that you need first. Then give your final answer"
	}
	return start + " with one JSON value that fits this JSON Schema, and no other text:\n" + string(f.text)
}

// read returns an answer as JSON text for the schema as written. One that is not JSON stays as it is.
func (f *answerFormat) read(answer string) string {
	text := withoutFence(answer)
	if !isJSON(text) {
		return answer
	}
	value := decodeExactly([]byte(text))
	f.dropNulls(value, f.alternatives(f.doc))
	return string(f.unbox(encode(value)))
}

// withoutFence returns the content of an answer's one block of Markdown code, unless the answer is JSON itself.
func withoutFence(answer string) string {
	_, rest, _ := strings.Cut(answer, "```")
	end := strings.LastIndex(rest, "```")
	if end < 0 || isJSON(answer) {
		return answer
	}
	return strings.TrimPrefix(rest[:end], "json")
}

// dropNulls takes out each null that stands for an absent field, as OpenAI's strict mode has it.
// The value is meant to fit one of the schemas.
func (f *answerFormat) dropNulls(value any, schemas []object) {
	switch value := value.(type) {
	case []any:
		var items []any
		for _, schema := range schemas {
			items = append(items, schema["items"])
		}
		itemSchemas := f.alternatives(items...)
		for _, item := range value {
			f.dropNulls(item, itemSchemas)
		}
	case object:
		schemas = slices.DeleteFunc(slices.Clone(schemas), func(schema object) bool { return hasOtherTag(schema, value) })
		for name, field := range value {
			var declared []any
			isOptional := false
			for _, schema := range schemas {
				if property, ok := propertiesOf(schema)[name]; ok {
					declared = append(declared, property)
					isOptional = isOptional || !isRequired(schema, name)
				}
			}
			fieldSchemas := f.alternatives(declared...)
			if field == nil && isOptional && !slices.ContainsFunc(fieldSchemas, namesNull) {
				delete(value, name)
			}
			f.dropNulls(field, fieldSchemas)
		}
	}
}

// hasOtherTag reports whether a schema is the alternative for another value of a field, such as "kind".
func hasOtherTag(schema, value object) bool {
	for name, property := range propertiesOf(schema) {
		tag, isText := value[name].(string)
		rules, _ := property.(object)
		if allowed := literalsOf(rules); isText && len(allowed) == 1 && allowed[0] != tag {
			return true
		}
	}
	return false
}

// alternatives returns the schemas, and those that they refer to or are combined from.
func (f *answerFormat) alternatives(nodes ...any) []object {
	var found []object
	var followed []string
	for len(nodes) > 0 {
		schema, _ := nodes[0].(object)
		nodes = slices.Concat(nodes[1:], listAt(schema, "anyOf"), listAt(schema, "oneOf"), listAt(schema, "allOf"))
		if ref, ok := schema["$ref"].(string); ok && !slices.Contains(followed, ref) {
			followed = append(followed, ref)
			nodes = append(nodes, resolve(f.doc, ref))
		}
		found = append(found, schema)
	}
	return found
}

// namesNull reports whether a schema itself has null among its types or values.
func namesNull(schema object) bool {
	if literals := literalsOf(schema); literals != nil {
		return slices.Contains(literals, nil)
	}
	return hasType(schema, "null")
}

// literalsOf returns the values that a schema allows, or nil if it doesn't list them.
func literalsOf(schema object) []any {
	if value, ok := schema["const"]; ok {
		return []any{value}
	}
	return listAt(schema, "enum")
}
