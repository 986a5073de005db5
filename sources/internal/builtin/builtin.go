// Package builtin makes a source of Go functions that run in wf's own process, as wf.std and wf.file do.
package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Function is one capability, with its code. It is listed as local and idempotent.
type Function struct {
	Name        string
	Description string
	// Input and Output are JSON Schemas.
	Input  string
	Output string
	Run    Code
}

// Code returns a value that encodes as the output. It must be safe for concurrent use.
// A *diag.Error keeps its code, and any other error becomes call_failed.
type Code func(ctx context.Context, files capability.Files, input json.RawMessage) (any, error)

// Typed adapts a function that needs only its input, as a struct.
func Typed[In any](run func(In) (any, error)) Code {
	return WithFiles(func(_ context.Context, _ capability.Files, in In) (any, error) { return run(in) })
}

// WithFiles adapts a function that reads or writes files. An empty input is the zero struct.
func WithFiles[In any](run func(context.Context, capability.Files, In) (any, error)) Code {
	return func(ctx context.Context, files capability.Files, raw json.RawMessage) (any, error) {
		var in In
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &in); err != nil {
				return nil, fmt.Errorf("read the input: %w", err)
			}
		}
		return run(ctx, files, in)
	}
}

// source never changes after New, so it needs no lock.
type source struct {
	name    string
	listing capability.Listing
	code    map[string]Code
}

// New returns a source that lists the functions in the order given. Its name appears in errors.
func New(name string, functions ...Function) capability.Source {
	s := &source{name: name, code: map[string]Code{}}
	for _, f := range functions {
		s.code[f.Name] = f.Run
		s.listing.Capabilities = append(s.listing.Capabilities, capability.Capability{
			Name:         f.Name,
			Description:  f.Description,
			InputSchema:  json.RawMessage(f.Input),
			OutputSchema: json.RawMessage(f.Output),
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
	run, ok := s.code[call.Capability]
	if !ok {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing, "%s has no capability %q", s.name, call.Capability)
	}
	value, err := run(ctx, call.Files, call.Input)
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
