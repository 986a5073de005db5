package core

import (
	"context"
	"encoding/json"
	"reflect"
)

// Invoker does operations by name. WorkflowApi and the JSON-RPC client are both
// one. A verdict, such as an invalid draft or a failed run, is a reply; an
// operation that can't be done gives a *diag.Error.
type Invoker interface {
	Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error)
}

// Operation is one row of the table from which every front is derived.
type Operation struct {
	// Name is the JSON-RPC spelling, such as "run.start".
	Name        string
	Description string
	// Role is the least that may call it.
	Role     Role
	ReadOnly bool
	// Destroys says that it removes something stored.
	Destroys bool
	// Params come in their declared order.
	Params []Param

	request reflect.Type
	handle  func(api *WorkflowApi, ctx context.Context, params json.RawMessage) (any, error)
}

// Param is one parameter of an Operation.
type Param struct {
	Name        string
	Description string
	// Type is "string", "integer", "number", "boolean", "object", "array", or
	// "any" for a parameter that takes every JSON value.
	Type     string
	Required bool
	// Positional makes it an argument on the command line, not a flag.
	Positional bool
}
