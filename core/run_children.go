package core

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/internal/tracing"
)

// startStepInput is what the machine sends for a start step.
type startStepInput struct {
	Deployment string          `json:"deployment"`
	Input      json.RawMessage `json:"input"`
	Key        string          `json:"key"`
}

type startStepOutput struct {
	ID      string `json:"id"`
	Created bool   `json:"created"`
}

// startChild is the storeCall of a start step.
func (a *WorkflowApi) startChild(ctx context.Context, call capability.Call) (any, error) {
	var in startStepInput
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return nil, err
	}
	ctx = tracing.WithParent(ctx, tracing.ParseParent(call.TraceParent, call.TraceState))
	id, created, err := a.admitter.StartChild(ctx, admit.Child{
		Deployment: in.Deployment,
		Input:      in.Input,
		Key:        in.Key,
		Parent:     call.Run,
		Step:       stepKey(call),
	})
	if refusal, ok := errors.AsType[*admit.Refusal](err); ok {
		return nil, diag.Errorf(codeForStep(refusal), "%s", refusal.Cause.Message)
	}
	if err != nil {
		return nil, err
	}
	return startStepOutput{ID: id, Created: created}, nil
}

// codeForStep returns the code that a workflow reads in errors.<step>.
func codeForStep(refusal *admit.Refusal) string {
	switch {
	case refusal.Reason == admit.NoDeployment:
		return diag.NotFound
	case refusal.Cause.Code == diag.InvalidParams:
		return journal.CodeInvalidInput
	}
	return refusal.Cause.Code
}
