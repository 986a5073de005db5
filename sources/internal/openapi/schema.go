package openapi

import (
	"slices"
	"strings"
)

// schemaUse is what a converter's schemas describe.
type schemaUse int

const (
	forRequest schemaUse = iota
	// forUpload is a multipart request, in which a binary string is given as a file.
	forUpload
	forReply
)

// converter turns a document's schemas into JSON Schemas, for one use. It handles what is
// OpenAPI's own, and leaves to core what only differs between drafts of JSON Schema.
// It never changes the document.
type converter struct {
	doc *document
	use schemaUse
	// isOutline is set for the index, which needs only the names of a schema's fields.
	isOutline bool
	// warn is told of each $ref that can't be followed.
	warn func(error)

	// definitions has the targets of the $refs met so far, by $ref, and takenNames their names.
	definitions map[string]*definition
	takenNames  map[string]bool
	// used collects the definitions that the schema being converted refers to.
	used []*definition
}

var (
	// These keywords hold one schema, a list of schemas, and schemas by name.
	schemaKeywords = []string{
		"items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "not", "if", "then", "else",
	}
	schemaListKeywords = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	schemaMapKeywords  = []string{"properties", "patternProperties", "dependentSchemas"}

	// droppedKeywords are not copied. They say nothing about a value, or are rewritten.
	droppedKeywords = []string{
		"$ref", "$defs", "definitions", "discriminator", "example", "examples", "externalDocs", "xml",
	}
	// keywordsBesideRef are the keywords that count next to a $ref before OpenAPI 3.1.
	// The standard ignores these too, but authors mean them.
	keywordsBesideRef = []string{"description", "title", "default", "deprecated", "nullable", "readOnly", "writeOnly"}
)

func newConverter(doc *document, use schemaUse, warn func(error)) *converter {
	return &converter{
		doc:         doc,
		use:         use,
		warn:        warn,
		definitions: map[string]*definition{},
		takenNames:  map[string]bool{},
	}
}

// convert returns a schema of the document as a JSON Schema. Its $refs point into "$defs",
// which standalone adds. An absent schema allows anything.
func (c *converter) convert(schema any) any {
	if c.isOutline {
		return c.outline(schema)
	}
	return c.convertPart(schema, nil)
}

// convertPart converts a schema that may be a member of an allOf, anyOf or oneOf. oneWay has the
// one-way fields of the schema around it, because one member may require what another marks readOnly.
func (c *converter) convertPart(schema any, oneWay []string) any {
	if schema == nil {
		return object{}
	}
	in := asObject(schema)
	if in == nil {
		return schema // true and false are schemas too.
	}
	if c.use == forUpload && isBinary(in) {
		return withDescription(fileSchema(), in["description"])
	}
	if in["required"] != nil || in["allOf"] != nil || in["properties"] != nil {
		oneWay = append(c.oneWayFields(in), oneWay...)
	}

	out := object{}
	ref := refOf(in)
	for _, keyword := range sortedKeys(in) {
		if c.keeps(keyword, ref != "") {
			out[keyword] = c.convertKeyword(keyword, in[keyword], oneWay)
		}
	}
	if ref != "" {
		c.addRef(out, ref)
	}
	if in["type"] == "file" {
		out["type"] = "string"
	}
	if out["type"] == "string" && isIntOrString(in) {
		out["type"] = []any{"integer", "string"}
	}
	if isNullable(in) {
		out["nullable"] = true
	}
	c.relaxOneWayFields(out, oneWay)
	c.doc.addDiscriminatorTags(out, in)
	replaceOneOf(out)
	return out
}

// keeps reports whether a keyword is copied into the converted schema.
func (c *converter) keeps(keyword string, isBesideRef bool) bool {
	if isExtension(keyword) || slices.Contains(droppedKeywords, keyword) {
		return false
	}
	if isBesideRef && !c.doc.isModern {
		return slices.Contains(keywordsBesideRef, keyword)
	}
	return true
}

// convertKeyword converts the schemas in a keyword's value. Any other value stays as it is.
func (c *converter) convertKeyword(keyword string, value any, oneWay []string) any {
	members, isList := value.([]any)
	// In older drafts, "items" may be a list too.
	takesList := keyword == "items" || slices.Contains(schemaListKeywords, keyword)
	switch {
	case isList && takesList:
		// Only the members of allOf, anyOf and oneOf describe the same object as their schema does.
		if !strings.HasSuffix(keyword, "Of") {
			oneWay = nil
		}
		out := make([]any, len(members))
		for i, member := range members {
			out[i] = c.convertPart(member, oneWay)
		}
		return out
	case slices.Contains(schemaKeywords, keyword):
		return c.convert(value)
	case slices.Contains(schemaMapKeywords, keyword):
		named := asObject(value)
		out := object{}
		for _, name := range sortedKeys(named) {
			out[name] = c.convert(named[name])
		}
		return out
	}
	return value
}

// oneWayFields returns the fields that travel only in the other direction. For a request they
// are the readOnly ones, and for a reply the writeOnly ones.
func (c *converter) oneWayFields(schema object) []string {
	mark := "readOnly"
	if c.use == forReply {
		mark = "writeOnly"
	}
	var names []string
	for _, part := range c.doc.schemaParts(schema, "allOf") {
		for name, field := range asObject(part["properties"]) {
			if c.doc.inheritedKeyword(field, mark) == true {
				names = append(names, name)
			}
		}
	}
	return names
}

// relaxOneWayFields makes one-way fields optional. A reply's schema loses them altogether, but
// a request's keeps them, so that what was read can be sent back.
func (c *converter) relaxOneWayFields(out object, oneWay []string) {
	if required, isList := out["required"].([]any); isList {
		isOneWay := func(name any) bool { return slices.Contains(oneWay, asText(name)) }
		out["required"] = slices.DeleteFunc(slices.Clone(required), isOneWay)
	} else {
		delete(out, "required") // Some authors write "required": true on the field itself.
	}
	if c.use == forReply {
		for _, name := range oneWay {
			delete(asObject(out["properties"]), name)
		}
	}
}

// isNullable reports whether a schema allows null. A member of its allOf may say so too, which
// is how authors add nullable to a $ref.
func isNullable(schema object) bool {
	if schema["nullable"] == true || schema["x-nullable"] == true {
		return true
	}
	return slices.ContainsFunc(asList(schema["allOf"]), func(member any) bool { return isNullable(asObject(member)) })
}

// isIntOrString reports whether a schema has one of Kubernetes' marks for a value such as a port,
// which is a number or a name. Its documents give such a value the type string.
func isIntOrString(schema object) bool {
	return schema["format"] == "int-or-string" || schema["x-kubernetes-int-or-string"] == true
}

// isBinary reports whether a schema describes raw bytes, as Swagger 2.0, OpenAPI 3.0 or 3.1 says it.
func isBinary(schema object) bool {
	isUnencodedMedia := schema["contentMediaType"] != nil && schema["contentEncoding"] == nil
	return schema["type"] == "file" || schema["format"] == "binary" || isUnencodedMedia
}

// withDescription sets the description of a converted schema, unless the given one is empty.
func withDescription(schema, description any) any {
	if fields := asObject(schema); fields != nil && asText(description) != "" {
		fields["description"] = description
	}
	return schema
}

// closedObjectSchema returns the schema of an object with these fields, and no others.
func closedObjectSchema(fields object, required []string) object {
	schema := object{"type": "object", "properties": fields, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func typeSchema(jsonType string) object { return object{"type": jsonType} }
