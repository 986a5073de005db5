package core

import (
	"encoding/json"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// validInput decodes an input, which is {} if absent, and holds it to its schema.
func (a *WorkflowApi) validInput(data []byte, wanted *schema.Schema, withDefaults bool, of string) (any, error) {
	if len(data) > a.limits.MaxValueBytes {
		return nil, diag.Errorf(diag.TooLarge, "the input is past max_value_bytes (%d)", a.limits.MaxValueBytes)
	}
	var input any = map[string]any{}
	if len(data) > 0 {
		var err error
		if input, err = value.Decode(data); err != nil {
			return nil, diag.Errorf(diag.InvalidParams, "the input can't be read: %v", err)
		}
	}
	slips := wanted.Type.Slips(input)
	if withDefaults {
		input = wanted.Type.WithDefaults(input)
	}
	issues := wanted.Validate(input)
	if len(issues) == 0 {
		issues = slips
	}
	if len(issues) > 0 {
		return nil, schema.Refusal("the input doesn't fit the input schema of "+of, "/input", issues)
	}
	return input, nil
}

// sameInput is a request's input as a next action repeats it: only a short one is written out.
func sameInput(input json.RawMessage) any {
	if len(input) > 300 {
		return "<the same input>"
	}
	return input
}
