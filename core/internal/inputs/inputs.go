// Package inputs decodes the input of a run or a call, and checks it against its schema.
//
// How strict the check is depends on who wrote the input. A caller who has just
// written it is told about a near miss: an undeclared field that looks like a
// misspelling of a declared one. A stored or delivered input may have such
// fields, because nobody is there to correct them.
package inputs

import (
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// Decoder decodes inputs within the limits max_value_bytes and max_depth.
type Decoder struct {
	MaxBytes int
	MaxDepth func() int
	// Files has the files that an input may refer to. It checks no role.
	Files capability.Files
}

// Decode reads an input or a payload, which is {} if data is empty. Some clients
// send JSON inside a string; that is unwrapped unless the schema wants a string.
func (d Decoder) Decode(data []byte, wanted *schema.Schema) (any, error) {
	if !wanted.Type.Can(schema.String) {
		data = params.Unquote(data)
	}
	switch {
	case len(data) == 0:
		return map[string]any{}, nil
	case len(data) > d.MaxBytes:
		return nil, diag.Errorf(diag.TooLarge, "the input exceeds max_value_bytes (%d)", d.MaxBytes)
	case params.TooDeep(data, d.MaxDepth()):
		return nil, diag.Errorf(diag.TooLarge, "the input's nesting exceeds max_depth (%d)", d.MaxDepth())
	}
	input, err := value.Decode(data)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the input can't be read: %v", err)
	}
	return input, nil
}

// FromCaller decodes and checks a workflow's input that a caller has just
// written, and adds the defaults. The owner is the workflow's name, for messages.
func (d Decoder) FromCaller(data []byte, wanted *schema.Schema, owner string) (any, error) {
	input, err := d.Decode(data, wanted)
	if err != nil {
		return nil, err
	}
	// Near misses come first, because a default would hide that its field was misspelled.
	nearMisses := wanted.Type.NearMisses(input)
	input, err = Check(input, wanted, owner)
	if err != nil {
		return nil, err
	}
	if len(nearMisses) > 0 {
		return nil, Mismatch(owner, nearMisses)
	}
	return input, nil
}

// ForSource is FromCaller for a call that goes to a source. It adds no defaults:
// the source applies its own.
func (d Decoder) ForSource(data []byte, wanted *schema.Schema, owner string) (any, error) {
	input, err := d.Decode(data, wanted)
	if err != nil {
		return nil, err
	}
	if issues := wanted.Validate(input); len(issues) > 0 {
		return nil, Mismatch(owner, issues)
	}
	if nearMisses := wanted.Type.NearMisses(input); len(nearMisses) > 0 {
		return nil, Mismatch(owner, nearMisses)
	}
	return input, nil
}

// FromStore decodes and checks the input of an earlier run, and adds the defaults.
func (d Decoder) FromStore(data []byte, wanted *schema.Schema, owner string) (any, error) {
	input, err := d.Decode(data, wanted)
	if err != nil {
		return nil, err
	}
	return Check(input, wanted, owner)
}

// Check adds the defaults to a decoded input, and checks the result. It accepts near misses.
func Check(input any, wanted *schema.Schema, owner string) (any, error) {
	input = wanted.Type.WithDefaults(input)
	if issues := wanted.Validate(input); len(issues) > 0 {
		return nil, Mismatch(owner, issues)
	}
	return input, nil
}

// Mismatch returns the invalid_params error for an input with at least one issue.
func Mismatch(owner string, issues []schema.Issue) error {
	err := schema.Refusal("the input doesn't fit the input schema of "+owner, "/input", issues)
	if slices.ContainsFunc(issues, wantsFile) {
		err.Message += "; a file must be uploaded, as with --file FIELD=PATH, POST /files or wf.file.write"
	}
	return err
}
