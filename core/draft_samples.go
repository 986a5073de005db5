package core

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/check"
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
	}
	out.OutputSchema = callMockSchema(step, attempt.Use)
	if step.Pages != nil {
		out.Key = attempt.Address // One mock for all pages would never end.
	}
	out.Use = attempt.Use.String()
	out.Input = value.Encode(attempt.Input)
	return out
}

// callMockSchema has what the step says of the output, such as the schema that a model's answer fits.
// It leaves out a model's usage, which a mock need not give.
func callMockSchema(step *workflow.Step, contract *check.Contract) jsontext.Value {
	if step.OutputSchema == nil && !contract.ReportsUsage() {
		return jsontext.Value(contract.Output.JSON()) // Unlike the type, this has the titles and descriptions.
	}
	output := contract.Output.Type
	if step.OutputSchema != nil {
		output = schema.Overlay(output, step.OutputSchema.Type)
	}
	if !contract.ReportsUsage() {
		return value.Encode(output.Doc())
	}
	whole, _ := schema.New(output.Doc())
	return value.Encode(whole.Without(schema.Mask{check.UsageField: nil}))
}

// agentMockSchema has the least that the mock of a whole agent gives.
func agentMockSchema(agent *workflow.AgentSettings) jsontext.Value {
	fields := map[string]*schema.Type{"text": schema.StringType}
	if agent.Schema != nil {
		fields = map[string]*schema.Type{"value": agent.Schema.Type}
	}
	return value.Encode(schema.ObjectOf(fields).Doc())
}
