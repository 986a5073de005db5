package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// withKeysOfInput gives a field of the output the keys that the step's input writes out,
// as parse_html's "selected" has those of "select". A misspelt key is then found by the check.
func (c *checker) withKeysOfInput(s *workflow.Step, output *schema.Type) *schema.Type {
	if s.Input == nil || s.Pages != nil { // The pages' inputs may differ.
		return output
	}
	for name, prop := range output.Props {
		given := s.Input.Fields[prop.KeysOf]
		if prop.KeysOf == "" || prop.Extra == nil || given == nil || given.Fields == nil {
			continue
		}
		fields := map[string]*schema.Type{}
		for key := range given.Fields {
			fields[key] = prop.Extra
		}
		typed := schema.ObjectOf(fields)
		typed.Closed = true
		output = output.With(name, typed)
	}
	return output
}
