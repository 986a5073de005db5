package mcpfront

import (
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// summarySchema describes a flow tool's result: the summary of a run, in any status. A client
// throws away a result that breaks the schema, so it requires little and allows other fields.
// outputSchema is the workflow's own, or nil.
func summarySchema(outputSchema json.RawMessage) object {
	return object{
		"type":     "object",
		"required": []any{"status"},
		"properties": object{
			"id": object{"type": "string"},
			"status": object{
				"type":        "string",
				"description": "Only a completed run has an output. A large one is left out, and named in truncated.",
			},
			"output":       outline(inlined(decodeSchema(outputSchema))),
			"error":        object{"type": "object"},
			"next_actions": object{"type": "array", "items": object{"type": "object"}},
		},
	}
}

// outline keeps the types, fields and descriptions of an inlined schema, and so allows all that
// the schema allows. It drops the rest, such as format and pattern, which a client's validator
// may judge more strictly than wf's.
func outline(schema any) object {
	given, _ := schema.(object)
	s := object{}
	for keyword, value := range given {
		switch keyword {
		case "type", "description", "required", "enum", "const":
			s[keyword] = value
		case "properties":
			properties := object{}
			for name, property := range propertiesOf(given) {
				properties[name] = outline(property)
			}
			s[keyword] = properties
		case "items":
			s[keyword] = outline(value)
		case "allOf", "anyOf":
			s[keyword] = outlines(value)
		}
	}
	if given["prefixItems"] != nil {
		s["items"] = object{} // The given one holds only for the items after the prefix.
	}
	if given["oneOf"] != nil && given["anyOf"] == nil {
		s["anyOf"] = outlines(given["oneOf"]) // A value may fit the outlines of several branches.
	}
	return s
}

func outlines(branches any) []any {
	var all []any
	for _, branch := range listOf(branches) {
		all = append(all, outline(branch))
	}
	return all
}

// endedWithoutOutput reports whether a run has failed or was cancelled.
func endedWithoutOutput(run jsontext.Value) bool {
	return slices.Contains([]string{`"failed"`, `"cancelled"`}, string(member(run, "status")))
}
