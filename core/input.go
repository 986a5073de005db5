package core

import (
	"encoding/json"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// decodeInput reads an input or a payload, which is {} if absent.
func (a *WorkflowApi) decodeInput(data []byte, wanted *schema.Schema) (any, error) {
	if !wanted.Type.Can(schema.String) {
		data = params.Unquote(data)
	}
	switch {
	case len(data) == 0:
		return map[string]any{}, nil
	case len(data) > a.limits.MaxValueBytes:
		return nil, diag.Errorf(diag.TooLarge, "the input is past max_value_bytes (%d)", a.limits.MaxValueBytes)
	case params.TooDeep(data, a.limits.MaxDepth):
		return nil, diag.Errorf(diag.TooLarge, "the input is nested past max_depth (%d)", a.limits.MaxDepth)
	}
	input, err := value.Decode(data)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the input can't be read: %v", err)
	}
	return input, nil
}

// validInput decodes a caller's input, and holds it to its schema.
func (a *WorkflowApi) validInput(data []byte, wanted *schema.Schema, withDefaults bool, of string) (any, error) {
	input, err := a.decodeInput(data, wanted)
	if err != nil {
		return nil, err
	}
	slips := wanted.Type.Slips(input)
	if withDefaults {
		input = wanted.Type.WithDefaults(input)
	}
	issues := wanted.Validate(input)
	if len(issues) == 0 {
		issues = slips
	}
	return input, misfit(of, issues)
}

// validOldInput is for the input of an earlier run.
func (a *WorkflowApi) validOldInput(data []byte, wanted *schema.Schema, of string) (any, error) {
	input, err := a.decodeInput(data, wanted)
	if err != nil {
		return nil, err
	}
	return fitted(input, wanted, of)
}

// fitted adds the defaults, and holds to its schema an input that nobody has just
// written. That may have fields which look like slips: nobody is there to mend them.
func fitted(input any, wanted *schema.Schema, of string) (any, error) {
	input = wanted.Type.WithDefaults(input)
	return input, misfit(of, wanted.Validate(input))
}

// misfit refuses an input that has issues.
func misfit(of string, issues []schema.Issue) error {
	if len(issues) == 0 {
		return nil
	}
	return schema.Refusal("the input doesn't fit the input schema of "+of, "/input", issues)
}

// sameInput is a request's input as a next action repeats it: only a short one is written out.
func sameInput(input json.RawMessage) any {
	if len(input) > 300 {
		return "<the same input>"
	}
	return input
}
