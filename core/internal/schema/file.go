package schema

// fileRef is the $ref that stands for a stored file: see capability.File.
const fileRef = "wf:file"

// fileMarker is the keyword that tells a file's definition from that of any other object.
const fileMarker = "x-wf-file"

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
