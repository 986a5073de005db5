package openapi

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

// maxDefinitionBytes bounds the named schemas that one input or output carries.
// In some documents each operation reaches nearly all of them.
const maxDefinitionBytes = 128 << 10

// converter makes JSON Schemas for one use of a document's schemas. What only
// differs between drafts it leaves to core.
type converter struct {
	*document
	// foreign marks the fields of the other direction: readOnly or writeOnly.
	foreign string
	// files says that a binary string is given as a file.
	files bool
	warn  func(error)

	definitions map[string]*definition
	taken       map[string]bool
	// used collects the definitions that the schema being converted refers to.
	used []*definition
}

// definition is the target of a $ref. It is converted once, when first needed.
type definition struct {
	ref, name string
	target    any
	text      json.RawMessage
	uses      []*definition
}

var (
	oneSchema = []string{
		"items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "not", "if", "then", "else",
	}
	schemaList = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	schemaMap  = []string{"properties", "patternProperties", "dependentSchemas"}
	leftOut    = []string{"$ref", "$defs", "definitions", "discriminator", "example", "examples", "externalDocs", "xml"}
	// besideRef are the keywords that count next to a $ref before 3.1. The
	// specification ignores these too, but authors mean them.
	besideRef = []string{"description", "title", "default", "deprecated", "nullable", "readOnly", "writeOnly"}
)

func newConverter(d *document, foreign string, warn func(error)) *converter {
	return &converter{document: d, foreign: foreign, warn: warn, definitions: map[string]*definition{}, taken: map[string]bool{}}
}

// standalone returns a schema made of converted parts, with the definitions that
// they use, nearest first. Those past the bound allow anything.
func (c *converter) standalone(schema object) (text json.RawMessage, cut bool) {
	defs, size := object{}, 0
	for queue := c.used; len(queue) > 0; queue = queue[1:] {
		switch def := queue[0]; {
		case defs[def.name] != nil:
		case size > maxDefinitionBytes:
			defs[def.name], cut = object{}, true
		default:
			c.fill(def)
			defs[def.name], size, queue = def.text, size+len(def.text), append(queue, def.uses...)
		}
	}
	if c.used = nil; len(defs) > 0 {
		schema["$defs"] = defs
	}
	return encode(schema), cut
}

func (c *converter) fill(def *definition) {
	if def.text == nil {
		c.used = nil
		def.text = encode(c.convert(c.withHeirs(def.ref, def.target)))
		def.uses = c.used
	}
}

func (c *converter) convert(v any) any { return c.convertPart(v, nil) }

// convertPart takes the foreign fields of the schema that v is a part of.
func (c *converter) convertPart(v any, foreign []string) any {
	in, isObject := v.(object)
	switch {
	case v == nil:
		return object{}
	case !isObject:
		return v
	case c.files && isBinary(in):
		return described(fileSchema(), in["description"])
	}
	if in["required"] != nil || in["allOf"] != nil || in["properties"] != nil {
		foreign = append(c.foreignFields(in), foreign...)
	}
	out, ref := object{}, asText(in["$ref"])
	for _, key := range keys(in) {
		if !strings.HasPrefix(key, "x-") && !slices.Contains(leftOut, key) && (ref == "" || c.modern || slices.Contains(besideRef, key)) {
			out[key] = c.keyword(key, in[key], foreign)
		}
	}
	if ref != "" {
		c.refer(out, ref)
	}
	if in["type"] == "file" {
		out["type"] = "string"
	}
	if isNullable(in) {
		out["nullable"] = true
	}
	c.excuse(out, foreign)
	c.choose(out, in)
	return out
}

func (c *converter) keyword(key string, v any, foreign []string) any {
	switch list, isList := v.([]any); {
	case isList && (key == "items" || slices.Contains(schemaList, key)):
		out := make([]any, len(list))
		for i, member := range list {
			if strings.HasSuffix(key, "Of") {
				out[i] = c.convertPart(member, foreign)
			} else {
				out[i] = c.convert(member)
			}
		}
		return out
	case slices.Contains(oneSchema, key):
		return c.convert(v)
	case slices.Contains(schemaMap, key):
		out := object{}
		for _, name := range keys(asObject(v)) {
			out[name] = c.convert(asObject(v)[name])
		}
		return out
	}
	return v
}

func (c *converter) refer(out object, ref string) {
	def := c.definitions[ref]
	if def == nil {
		target, err := c.lookUp(ref)
		if err != nil {
			c.warn(err)
			return
		}
		def = &definition{ref: ref, target: target, name: c.freeName(ref)}
		c.definitions[ref] = def
	}
	out["$ref"], c.used = "#/$defs/"+def.name, append(c.used, def)
}

func (c *converter) freeName(ref string) string {
	stem := words(path.Base(ref))
	name := stem
	for n := 2; name == "" || c.taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	c.taken[name] = true
	return name
}

func (c *converter) foreignFields(schema object) (names []string) {
	for _, part := range c.parts(schema, "allOf") {
		for name, field := range asObject(part["properties"]) {
			if c.says(field, c.foreign) == true {
				names = append(names, name)
			}
		}
	}
	return names
}

// excuse makes foreign fields optional. A reply's type loses them, but a
// request's doesn't, so that what was read can be sent back.
func (c *converter) excuse(out object, foreign []string) {
	if required, isList := out["required"].([]any); isList {
		out["required"] = slices.DeleteFunc(slices.Clone(required), func(name any) bool { return slices.Contains(foreign, asText(name)) })
	} else {
		delete(out, "required") // Some write "required": true on the field.
	}
	if c.foreign == "writeOnly" {
		for _, name := range foreign {
			delete(asObject(out["properties"]), name)
		}
	}
}

// isNullable also takes the word of an allOf's own member, which is how authors
// add nullable to a $ref.
func isNullable(schema object) bool {
	return schema["nullable"] == true || schema["x-nullable"] == true ||
		slices.ContainsFunc(asList(schema["allOf"]), func(member any) bool { return isNullable(asObject(member)) })
}

func isBinary(schema object) bool {
	return schema["type"] == "file" || schema["format"] == "binary" || schema["contentMediaType"] != nil && schema["contentEncoding"] == nil
}

func described(schema, description any) any {
	if s := asObject(schema); s != nil && asText(description) != "" {
		s["description"] = description
	}
	return schema
}

// record returns the schema of an object with these fields, and no others.
func record(fields object, required []string) object {
	schema := object{"type": "object", "properties": fields, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func typed(name string) object { return object{"type": name} }
