package core

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// missingMock is the step at which a test has stopped, with what it takes to give it a mock.
type missingMock struct {
	// Step is the address, and Key what its mock goes by.
	Step string `json:"step"`
	Key  string `json:"key"`
	// OutputSchema is that of the mock's output.
	OutputSchema jsontext.Value `json:"output_schema"`
	// Use and Input are the call that would be sent. A wait and an agent have none.
	Use   string         `json:"use,omitzero"`
	Input jsontext.Value `json:"input,omitzero"`
}

// missingMockOf returns nil unless the test has stopped for want of a mock.
func missingMockOf(result replay.Rehearsed) *missingMock {
	attempt := result.Unmocked
	if result.Error == nil || result.Error.Code != journal.CodeMockMissing || attempt == nil {
		return nil
	}
	step := attempt.Step
	out := &missingMock{Step: attempt.Address, Key: step.ID}
	switch {
	case step.Owner != nil:
		out.OutputSchema = agentMockSchema(workflow.AgentOf(step.Owner))
		return out
	case attempt.Use == nil:
		out.OutputSchema = jsontext.Value(step.OutputSchema.JSON())
		return out
	case step.OutputSchema != nil:
		out.OutputSchema = value.Encode(schema.Overlay(attempt.Use.Output.Type, step.OutputSchema.Type).Doc())
	default:
		out.OutputSchema = jsontext.Value(attempt.Use.Output.JSON())
	}
	if step.Pages != nil {
		out.Key = attempt.Address // One mock for all pages would never end.
	}
	out.Use = attempt.Use.String()
	out.Input = value.Encode(attempt.Input)
	return out
}

// agentMockSchema has the least that the mock of a whole agent gives.
func agentMockSchema(agent *workflow.AgentSettings) jsontext.Value {
	fields := map[string]*schema.Type{"text": schema.StringType}
	if agent.Schema != nil {
		fields = map[string]*schema.Type{"value": agent.Schema.Type}
	}
	return value.Encode(schema.ObjectOf(fields).Doc())
}
