package schema

import (
	"slices"

	"github.com/wf/wf/core/internal/value"
)

// fileRef is the $ref that stands for a stored file: see capability.File.
const fileRef = "wf:file"

// fileMarker is the keyword that tells a file's definition from that of any other object.
const fileMarker = "x-wf-file"

// ReadFileHint ends the message about a file that stands where a string is wanted.
const ReadFileHint = "; get its text with wf.file.read, or the rows of a table with wf.file.read_table"

// fileDefinition returns the schema that fileRef stands for, already normalised.
func fileDefinition() map[string]any {
	return map[string]any{
		fileMarker: true,
		"type":     "object",
		"properties": map[string]any{
			"kind":         map[string]any{"const": "file"},
			"id":           map[string]any{"type": "string", "description": "Pass on a stored file's whole value; wf.file.write makes one."},
			"name":         map[string]any{"type": "string"},
			"content_type": map[string]any{"type": "string"},
			"size":         map[string]any{"type": "integer"},
			"sha256":       map[string]any{"type": "string"},
		},
		"required":             []any{"kind", "id", "name", "content_type", "size", "sha256"},
		"additionalProperties": false,
	}
}

// refToFile copies the file's definition into defs, once, and returns the $ref to that copy.
// So a normalised schema stands alone, for any reader of JSON Schema.
func (n *normalizer) refToFile() string {
	if _, seen := n.refs[fileRef]; !seen {
		name := n.reserveName("wf_file")
		n.refs[fileRef] = defsPrefix + name
		n.defs[name] = fileDefinition()
	}
	return n.refs[fileRef]
}

// FileIDsIn returns the ids of all that looks like a stored file in a value, whatever its type says, in a fixed order.
func FileIDsIn(v any) []string {
	var ids []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			ids = append(ids, FileIDsIn(item)...)
		}
	case map[string]any:
		if id, hasID := v["id"].(string); hasID && v["kind"] == "file" && v["sha256"] != nil {
			ids = append(ids, id)
		}
		for _, name := range value.Keys(v) {
			ids = append(ids, FileIDsIn(v[name])...)
		}
	}
	return ids
}

// HasFile reports whether some part of the schema is a file.
func (s *Schema) HasFile() bool {
	defs, _ := s.Doc["$defs"].(map[string]any)
	for _, def := range defs {
		if def.(map[string]any)[fileMarker] != nil {
			return true
		}
	}
	return false
}

// CanBeFile reports whether t is a file, or a union that has one.
func (t *Type) CanBeFile() bool {
	return slices.ContainsFunc(t.Variants(), func(v *Type) bool { return v.IsFile })
}

// Located is a part of a value.
type Located struct {
	// Path is a JSON Pointer into the value.
	Path  string
	Value any
}

// FilesIn returns the parts of v that stand where the type allows a file, in a fixed order.
func (t *Type) FilesIn(v any) []Located { return filesIn("", v, []*Type{t}) }

// filesIn follows all members of a union at once, so that it visits each part of v only once.
func filesIn(path string, v any, types []*Type) []Located {
	var found []Located
	descend := func(path string, child any, typeOf func(*Type) *Type) {
		var inner []*Type
		for _, t := range types {
			for _, variant := range t.Variants() {
				if next := typeOf(variant); next != nil && !slices.Contains(inner, next) {
					inner = append(inner, next)
				}
			}
		}
		if inner != nil {
			found = append(found, filesIn(path, child, inner)...)
		}
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			descend(value.Index(path, i), item, func(t *Type) *Type { return t.Items })
		}
	case map[string]any:
		if slices.ContainsFunc(types, (*Type).CanBeFile) {
			found = append(found, Located{Path: path, Value: v})
		}
		for _, name := range value.Keys(v) {
			descend(value.Key(path, name), v[name], func(t *Type) *Type { return t.fieldType(name) })
		}
	}
	return found
}
