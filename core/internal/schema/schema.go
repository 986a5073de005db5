package schema

import (
	"encoding/json"
	"regexp"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Schema is a normalised JSON Schema. It is safe for concurrent use.
type Schema struct {
	// Doc is the schema in draft 2020-12.
	Doc  map[string]any
	Type *Type
	// Filled is the type of a value once its defaults are applied.
	Filled func() *Type
	// Passed is the type of a value whose defaults are yet to be applied.
	Passed func() *Type

	// resolved is nil where Type says it all.
	resolved func() *jsonschema.Resolved
}

// Any allows every value.
var Any, _ = New(true)

// New reads a schema of any draft. What it can't keep it leaves out, with a note.
func New(doc any) (*Schema, []Note) {
	normal, notes := normalize(doc)
	t, exact := compile(normal, nil)
	view := func(defaultedAreRequired bool) func() *Type {
		return sync.OnceValue(func() *Type {
			t, _ := compile(normal, &defaultedAreRequired)
			return t
		})
	}
	s := &Schema{Doc: normal, Type: t, Filled: view(true), Passed: view(false)}
	if !exact {
		s.resolved = sync.OnceValue(s.resolve)
	}
	return s, notes
}

// Parse is New for a JSON text. No text, or null, allows every value.
func Parse(data []byte) (*Schema, []Note) {
	if len(data) == 0 || string(data) == "null" {
		return Any, nil
	}
	doc, err := value.Decode(data)
	if err != nil {
		return Any, []Note{{Message: "the schema is not JSON: " + err.Error()}}
	}
	return New(doc)
}

// JSON returns the normalised schema.
func (s *Schema) JSON() json.RawMessage { return value.Encode(s.Doc) }

// Validate returns how v breaks the schema. The Type is asked first, because
// it finds every issue and its place, where jsonschema-go stops at one.
func (s *Schema) Validate(v any) []Issue {
	if issues := s.Type.Check(v); len(issues) > 0 || s.resolved == nil {
		return issues
	}
	if resolved := s.resolved(); resolved != nil {
		if err := resolved.Validate(v); err != nil {
			message := libraryPrefix.ReplaceAllString(err.Error(), "")
			return []Issue{{Code: diag.InvalidValue, Message: value.Preview([]byte(message), 300)}}
		}
	}
	return nil
}

var libraryPrefix = regexp.MustCompile(`^(validating [^ ]+: )+`)

// resolve returns nil for a schema that jsonschema-go can't take; its Type then stands alone.
func (s *Schema) resolve() *jsonschema.Resolved {
	var parsed jsonschema.Schema
	if json.Unmarshal(value.Encode(withoutInexact(s.Doc)), &parsed) != nil {
		return nil
	}
	resolved, _ := parsed.Resolve(nil)
	return resolved
}

// withoutInexact takes out what jsonschema-go would get wrong by going through
// float64: a fractional multipleOf, and constants past 2^53. The Type checks those.
func withoutInexact(node any) any {
	switch node := node.(type) {
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = withoutInexact(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, item := range node {
			if key == "multipleOf" && KindOf(item) == Number || (key == "const" || key == "enum") && holdsHugeInteger(item) {
				continue
			}
			if out[key] = item; key != "not" && key != "if" { // Taking a rule out of those would turn it round.
				out[key] = withoutInexact(item)
			}
		}
		return out
	}
	return node
}

func holdsHugeInteger(v any) bool {
	list, _ := v.([]any)
	for _, item := range list {
		if holdsHugeInteger(item) {
			return true
		}
	}
	f, _ := value.AsFloat(v)
	return f >= 1<<53 || f <= -1<<53
}
