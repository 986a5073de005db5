package std

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Description is what source.inspect says about wf.std.
const Description = "Constants, time, ids, JSON, CSV, HTML, XML and feeds. State reducers: replace, append, merge, add, min, max, union."

// function is one capability, with its code.
type function struct {
	name        string
	description string
	// input and output are JSON Schemas.
	input  string
	output string
	// run returns a value that encodes as the output. It must be safe for concurrent use.
	run func(input json.RawMessage) (any, error)
}

// source never changes after New, so it needs no lock.
type source struct {
	listing   capability.Listing
	functions map[string]function
}

// New returns the source wf.std, which has no settings.
func New() capability.Source {
	all := []function{
		constant(), now(), newUUID(), parseJSON(), parseCSV(), formatCSV(), formatTime(),
		parseTime(), parseHTML(), parseXML(), parseFeed(),
	}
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

// Call runs a function in the caller's goroutine. None of them waits, so the context is not used.
func (s *source) Call(_ context.Context, call capability.Call) capability.Result {
	f, ok := s.functions[call.Capability]
	if !ok {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing, "wf.std has no capability %q", call.Capability)
	}
	value, err := f.run(call.Input)
	if coded, ok := errors.AsType[*diag.Error](err); ok {
		return capability.Failed(capability.Answered, coded.Code, "%s", coded.Message)
	}
	if err != nil {
		return capability.Failed(capability.Answered, capability.CallFailed, "%v", err)
	}
	output, err := encode(value)
	if err != nil {
		return capability.Failed(capability.Answered, diag.Internal, "encode the output: %v", err)
	}
	return capability.Result{Output: output}
}

// typed adapts a function that takes its input as a struct. An empty input is the zero struct.
func typed[In any](run func(In) (any, error)) func(json.RawMessage) (any, error) {
	return func(raw json.RawMessage) (any, error) {
		var in In
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &in); err != nil {
				return nil, fmt.Errorf("read the input: %w", err)
			}
		}
		return run(in)
	}
}

// valueField is an input or an output of the form {"value": …}.
type valueField struct {
	Value json.RawMessage `json:"value"`
}

// textField is an input or an output of the form {"text": "…"}.
type textField struct {
	Text string `json:"text"`
}

// textOutput is the schema of a textField.
const textOutput = `{"type":"object","required":["text"],"properties":{"text":{"type":"string"}}}`

// constant's output schema has x-wf-same-as, which gives the output the type of the input's "value".
func constant() function {
	return function{
		name:        "constant",
		description: "Output the given value unchanged.",
		input: `{"type":"object","required":["value"],"additionalProperties":false,"properties":{
			"value":{"description":"Any JSON value."}}}`,
		output: `{"type":"object","required":["value"],"properties":{"value":{"x-wf-same-as":"value"}}}`,
		run:    typed(func(in valueField) (any, error) { return in, nil }),
	}
}

func newUUID() function {
	return function{
		name:        "uuid",
		description: "Make a random UUID (version 4).",
		input:       `{"type":"object","additionalProperties":false,"properties":{}}`,
		output:      `{"type":"object","required":["uuid"],"properties":{"uuid":{"type":"string","format":"uuid"}}}`,
		run: func(json.RawMessage) (any, error) {
			return map[string]string{"uuid": uuid.NewString()}, nil
		},
	}
}
