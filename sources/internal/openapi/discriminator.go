package openapi

import (
	"maps"
	"slices"
	"strings"
)

// addDiscriminatorTags gives each member of a converted union the values that the discriminator
// maps to it, so that a workflow's test of that field narrows the type. in is the document's
// schema, and out the converted one.
func (d *document) addDiscriminatorTags(out, in object) {
	discriminator := asObject(in["discriminator"])
	if discriminator == nil {
		return
	}
	field := asText(discriminator["propertyName"])
	mapping := asObject(discriminator["mapping"])
	for _, keyword := range []string{"oneOf", "anyOf"} {
		declared := asList(in[keyword])
		for i, converted := range asList(out[keyword]) {
			member := asObject(converted)
			tags := tagsOf(mapping, refOf(declared[i]))
			if tags != nil && member["properties"] == nil {
				values := tagValues(tags, d.fieldSchemas(field, declared[i], in))
				member["properties"] = object{field: object{"enum": values}}
			}
		}
	}
}

// fieldSchemas returns all that the owners say of one of their fields, also through $ref and allOf.
func (d *document) fieldSchemas(field string, owners ...any) []object {
	var schemas []object
	for _, owner := range owners {
		for _, included := range d.schemaParts(owner, "allOf") {
			schemas = append(schemas, d.schemaParts(asObject(included["properties"])[field], "allOf")...)
		}
	}
	return schemas
}

// tagValues returns the values that tags stand for. A mapping's keys are always strings, so "1"
// stands for the number in a field of integers.
func tagValues(tags []string, fieldSchemas []object) []any {
	isText := !slices.ContainsFunc(fieldSchemas, refusesText)
	var values []any
	for _, tag := range tags {
		var value any = tag
		if !isText && isJSON(tag) {
			value, _ = decode([]byte(tag))
		}
		values = append(values, value)
	}
	return values
}

// refusesText reports whether a schema's type, enum or const allows no string.
func refusesText(schema object) bool {
	if types := schema["type"]; types != nil {
		return types != "string" && !slices.Contains(asList(types), "string")
	}
	values := asList(schema["enum"])
	if only := schema["const"]; only != nil {
		values = []any{only}
	}
	isString := func(v any) bool {
		_, ok := v.(string)
		return ok
	}
	return len(values) > 0 && !slices.ContainsFunc(values, isString)
}

// tagsOf returns the values that a discriminator's mapping gives to the schema at ref. By the
// standard, a schema's own name is a tag too. That is not used here, because documents without
// a mapping often use other values.
func tagsOf(mapping object, ref string) []string {
	if ref == "" {
		return nil
	}
	var tags []string
	for _, tag := range sortedKeys(mapping) {
		// A mapping's target is a $ref, or the bare name of a schema.
		target := asText(mapping[tag])
		if target == ref || strings.HasSuffix(ref, "/schemas/"+target) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// replaceOneOf turns oneOf into anyOf. Real documents list members that overlap, with which
// oneOf would refuse every value.
func replaceOneOf(schema object) {
	members := schema["oneOf"]
	delete(schema, "oneOf")
	if members == nil {
		return
	}
	if schema["anyOf"] == nil {
		schema["anyOf"] = members
		return
	}
	schema["allOf"] = append(asList(schema["allOf"]), object{"anyOf": members})
}

// withSubtypes handles a parent schema that has a discriminator and lists no members. It returns
// a copy that is a union of the schemas that inherit from the parent, and of the parent alone.
// Any other schema is returned as it is.
func (d *document) withSubtypes(ref string, schema any) any {
	parent := asObject(schema)
	listsMembers := parent["oneOf"] != nil || parent["anyOf"] != nil
	if parent["discriminator"] == nil || listsMembers {
		return schema
	}
	subtypes := d.subtypesOf(ref)
	if len(subtypes) == 0 {
		return schema
	}
	union := maps.Clone(parent)
	union["anyOf"] = append(subtypes, object{})
	return union
}

// subtypesOf returns a reference to each named schema that inherits from the one at parentRef.
func (d *document) subtypesOf(parentRef string) []any {
	section, named := d.namedSchemas()
	refersToParent := func(part object) bool { return part["$ref"] == parentRef }
	var subtypes []any
	for _, name := range sortedKeys(named) {
		if slices.ContainsFunc(d.schemaParts(named[name], "allOf"), refersToParent) {
			subtypes = append(subtypes, object{"$ref": section + "/" + name})
		}
	}
	return subtypes
}

// namedSchemas returns the document's schemas by name, and the $ref of their section.
func (d *document) namedSchemas() (section string, named object) {
	section = "#/components/schemas"
	if d.isSwagger {
		section = "#/definitions"
	}
	found, _ := d.lookUp(section) // A document may have none.
	return section, asObject(found)
}
