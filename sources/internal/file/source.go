package file

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Description is what source.inspect says about wf.file.
const Description = "Reads and writes files, and tables in CSV and Excel."

// fileSchema describes a capability.File.
const fileSchema = `{"$ref":"wf:file"}`

// function is one capability, with its code.
type function struct {
	name        string
	description string
	// input and output are JSON Schemas.
	input  string
	output string
	// run returns a value that encodes as the output. It must be safe for concurrent use.
	run func(ctx context.Context, files capability.Files, input json.RawMessage) (any, error)
}

// source never changes after New, so it needs no lock.
type source struct {
	listing   capability.Listing
	functions map[string]function
}

// New returns the source wf.file. None of its outputs exceeds maxValueBytes.
func New(maxValueBytes int) capability.Source {
	all := []function{read(maxValueBytes), write(), readTable(), writeTable()}
	s := &source{functions: map[string]function{}}
	for _, f := range all {
		s.functions[f.name] = f
		s.listing.Capabilities = append(s.listing.Capabilities, capability.Capability{
			Name:         f.name,
			Description:  f.description,
			InputSchema:  json.RawMessage(f.input),
			OutputSchema: json.RawMessage(f.output),
			Local:        true,
			Idempotent:   true,
		})
	}
	return s
}

// List always returns the same listing.
func (s *source) List(context.Context) (*capability.Listing, error) { return &s.listing, nil }

// Call runs a function in the caller's goroutine.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	f, ok := s.functions[call.Capability]
	if !ok {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing, "wf.file has no capability %q", call.Capability)
	}
	value, err := f.run(ctx, call.Files, call.Input)
	if coded, ok := errors.AsType[*diag.Error](err); ok {
		return capability.Failed(capability.Answered, coded.Code, "%s", coded.Message)
	}
	if err != nil {
		return capability.Failed(capability.Answered, capability.CallFailed, "%v", err)
	}

	var output bytes.Buffer
	encoder := json.NewEncoder(&output)
	encoder.SetEscapeHTML(false) // The escapes would count against max_value_bytes.
	if err := encoder.Encode(value); err != nil {
		return capability.Failed(capability.Answered, diag.Internal, "encode the output: %v", err)
	}
	return capability.Result{Output: bytes.TrimSpace(output.Bytes())}
}

// typed adapts a function that takes its input as a struct.
func typed[In any](
	run func(context.Context, capability.Files, In) (any, error),
) func(context.Context, capability.Files, json.RawMessage) (any, error) {
	return func(ctx context.Context, files capability.Files, raw json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(raw, &in); err != nil {
			return nil, fmt.Errorf("read the input: %w", err)
		}
		return run(ctx, files, in)
	}
}
