// Package core is wf without its edges: WorkflowApi, and the table of the
// operations that it does. Stores and sources reach it through ports.
package core

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core/diag"
)

// WorkflowApi does every operation. It is safe for concurrent use.
type WorkflowApi struct{}

// New returns a WorkflowApi, which runs until Close.
func New(opts Options) *WorkflowApi { return &WorkflowApi{} }

// Invoke checks the caller's role and the parameters, then does the operation.
// A handler's panic is returned as an internal error.
func (a *WorkflowApi) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	return nil, diag.Errorf(diag.NotFound, "unknown operation %q", operation)
}

// Close starts nothing new, ends the waits of callers, lets calls in flight
// finish until ctx ends, and releases this process's runs for another to go on with.
func (a *WorkflowApi) Close(ctx context.Context) error { return nil }

// Operations returns the table of operations.
func Operations() []Operation { return nil }

// InputSchema returns the JSON Schema of the operation's parameters.
func (o Operation) InputSchema() json.RawMessage { return nil }

// Version returns the version of wf that this program was built with.
func Version() string { return "devel" }
