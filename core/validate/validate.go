// Package validate lets a source or a form hold JSON to a schema by the same rules, and in the same
// words, as wf holds a workflow's values.
package validate

import (
	"encoding/json"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// Schema is a JSON Schema whose formats, such as "date", are rules. It is safe for concurrent use.
type Schema struct {
	compiled *schema.Schema
}

// New reads a schema of any draft. If a rule of it is malformed, the error says which,
// and the Schema has the other rules. It is never nil.
func New(document json.RawMessage) (*Schema, error) {
	decoded, err := value.Decode(document)
	if err != nil {
		return &Schema{compiled: schema.Any}, err
	}
	compiled, notes := schema.NewCheckingFormats(decoded)
	for _, note := range notes {
		if !note.Unknown && !note.Harmless {
			return &Schema{compiled: compiled}, fmt.Errorf("at #%s: %s", note.Path, note.Message)
		}
	}
	return &Schema{compiled: compiled}, nil
}

// JSON returns the schema in draft 2020-12.
func (s *Schema) JSON() json.RawMessage { return s.compiled.JSON() }

// Problems returns each way in which a JSON text breaks the schema, with its place, as in
// "items[2].id: expected integer, found string". A text that is not JSON has one problem.
func (s *Schema) Problems(text []byte) []string {
	decoded, err := value.Decode(text)
	if err != nil {
		return []string{"it is not JSON: " + err.Error()}
	}
	var problems []string
	for _, issue := range s.compiled.Validate(decoded) {
		problems = append(problems, issue.String())
	}
	return problems
}

// Diagnostics is Problems with each one's code and JSON Pointer apart from its message.
func (s *Schema) Diagnostics(text []byte) []diag.Diagnostic {
	decoded, err := value.Decode(text)
	if err != nil {
		return []diag.Diagnostic{diag.Problem(diag.InvalidValue, "", "it is not JSON: %v", err)}
	}
	return schema.Refusal("", "", s.compiled.Validate(decoded)).Diagnostics
}
