package core

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/params"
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

	params *params.Set
	// reply is a nil pointer to the reply's type, from which its fields are recorded.
	reply  any
	handle func(api *WorkflowApi, ctx context.Context, given json.RawMessage) (any, error)
}

// Param is one parameter of an Operation.
type Param struct {
	Name        string
	Description string
	// Type is "string", "integer", "number", "boolean", "object" or "array".
	Type     string
	Required bool
	// Positional makes it an argument on the command line, not a flag.
	Positional bool
}

// InputSchema returns the JSON Schema of the operation's parameters.
func (o Operation) InputSchema() json.RawMessage { return o.params.Schema() }

// Operations returns the table of operations.
func Operations() []Operation { return slices.Clone(table()) }

var table = sync.OnceValue(func() []Operation {
	return slices.Concat(guideOperations(), statusOperations(), sourceOperations(), capOperations(), draftOperations(),
		artifactOperations(), deployOperations(), publishOperations(), runOperations(), controlOperations(),
		graphOperations(), triggerOperations(), authOperations())
})

// effect is what an operation does to what is stored.
type effect int

const (
	reads effect = iota
	writes
	destroys
)

// operation makes a row of the table. Package params says how Request's fields are read.
func operation[Request, Reply any](name string, role Role, effect effect, description string,
	handler func(*WorkflowApi, context.Context, Request) (Reply, error),
) Operation {
	o := Operation{
		Name: name, Description: description, Role: role, ReadOnly: effect == reads, Destroys: effect == destroys,
		params: params.Of(reflect.TypeFor[Request]()), reply: (*Reply)(nil),
	}
	for _, f := range o.params.Fields {
		o.Params = append(o.Params, Param{f.Name, f.Description, f.Type, f.Required, f.Positional})
	}
	o.handle = func(api *WorkflowApi, ctx context.Context, given json.RawMessage) (any, error) {
		var request Request
		if err := o.params.Decode(given, &request, api.limits.MaxDepth); err != nil {
			return nil, err
		}
		return handler(api, ctx, request)
	}
	return o
}

// advised gives an error that suggests nothing the action that helps most with its code.
func (o Operation) advised(err *diag.Error) *diag.Error {
	if len(err.NextActions) > 0 {
		return err
	}
	noun, _, _ := strings.Cut(o.Name, ".")
	switch {
	case err.Code == diag.InvalidParams:
		again := with{}
		for _, p := range o.Params {
			if p.Required || p.Positional {
				again[p.Name] = "<" + p.Type + ">"
			}
		}
		return advise(err, o.Name, again, "call it again, mended as the message says")
	case o.Name == "guide":
		return advise(err, "guide", with{}, "read the first page")
	case err.Code == diag.TooLarge || err.Code == diag.Forbidden:
		return advise(err, "guide", with{"topic": err.Code}, "read what this means")
	case err.Code == diag.InUse:
		return advise(err, "deploy.list", with{}, "see what uses it")
	case o.Name == "status":
		return advise(err, "status", with{}, "try again once the cause is mended")
	case err.Code == diag.Unavailable || err.Code == diag.Internal || noun == "store":
		return advise(err, "status", with{}, "see how the store and the sources are")
	case noun == "publish":
		noun = "deploy"
	}
	return advise(err, noun+".list", with{}, "see how things stand")
}
