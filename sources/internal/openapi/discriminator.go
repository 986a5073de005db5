package openapi

import (
	"maps"
	"slices"
	"strings"
)

// choose turns oneOf into anyOf: real documents list members that overlap, and
// would refuse every value. It gives each member its tags from the discriminator.
func (c *converter) choose(out, in object) {
	for _, keyword := range []string{"oneOf", "anyOf"} {
		members := asList(out[keyword])
		for i, member := range members {
			field, tags := c.tags(in, asText(asObject(asList(in[keyword])[i])["$ref"]))
			if tags != nil && asObject(member)["properties"] == nil {
				asObject(member)["properties"] = object{field: object{"enum": tags}}
			}
		}
	}
	if members := out["oneOf"]; members != nil && out["anyOf"] == nil {
		out["anyOf"] = members
	} else if members != nil {
		out["allOf"] = append(asList(out["allOf"]), object{"anyOf": members})
	}
	delete(out, "oneOf")
}

// tags returns the values that a schema's discriminator maps to a member. A name
// alone is no tag here: documents without a mapping often use other values.
func (d *document) tags(schema object, ref string) (field string, tags []any) {
	discriminator := asObject(schema["discriminator"])
	mapping := asObject(discriminator["mapping"])
	for _, tag := range keys(mapping) {
		if target := asText(mapping[tag]); ref != "" && (target == ref || strings.HasSuffix(ref, "/schemas/"+target)) {
			tags = append(tags, tag)
		}
	}
	return asText(discriminator["propertyName"]), tags
}

// withHeirs makes a parent that has a discriminator, and lists no members, a
// choice of the schemas that inherit from it. Its own fields remain one choice.
func (d *document) withHeirs(ref string, v any) any {
	parent := asObject(v)
	if parent["discriminator"] == nil || parent["oneOf"] != nil || parent["anyOf"] != nil {
		return v
	}
	prefix := "#/components/schemas/"
	if d.swagger {
		prefix = "#/definitions/"
	}
	named, _ := d.lookUp(strings.TrimSuffix(prefix, "/"))
	var heirs []any
	for _, name := range keys(asObject(named)) {
		if slices.ContainsFunc(d.parts(asObject(named)[name], "allOf"), func(part object) bool { return part["$ref"] == ref }) {
			heirs = append(heirs, object{"$ref": prefix + name})
		}
	}
	if heirs == nil {
		return v
	}
	parent = maps.Clone(parent)
	parent["anyOf"] = append(heirs, object{})
	return parent
}
