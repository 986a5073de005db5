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
	"github.com/wf/wf/core/internal/reply"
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
	// reply is a nil pointer to the reply's type. The test of the public surface reads the reply's fields from it.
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

// Operations returns the table of operations, in the order in which fronts and the reference list them.
func Operations() []Operation { return slices.Clone(table()) }

var table = sync.OnceValue(func() []Operation {
	return slices.Concat(
		guideOperations(),
		statusOperations(),
		configOperations(),
		storeOperations(),
		sourceOperations(),
		capOperations(),
		draftOperations(),
		editingOperations(),
		artifactOperations(),
		deployOperations(),
		publishOperations(),
		projectOperations(),
		runOperations(),
		graphOperations(),
		triggerOperations(),
		eventOperations(),
		authOperations(),
	)
})

// effect is what an operation does to what is stored.
type effect int

const (
	reads effect = iota
	writes
	destroys
)

// operation makes a row of the table. The fields of Request are the parameters,
// and package params says how their tags are read. If the handler returns an
// error, its reply is ignored.
func operation[Request, Reply any](name string, role Role, effect effect, description string,
	handler func(*WorkflowApi, context.Context, Request) (Reply, error),
) Operation {
	o := Operation{
		Name:        name,
		Description: description,
		Role:        role,
		ReadOnly:    effect == reads,
		Destroys:    effect == destroys,
		params:      params.Of(reflect.TypeFor[Request]()),
		reply:       (*Reply)(nil),
	}
	for _, field := range o.params.Fields {
		o.Params = append(o.Params, Param{
			Name:        field.Name,
			Description: field.Description,
			Type:        field.Type,
			Required:    field.Required,
			Positional:  field.Positional,
		})
	}
	o.handle = func(api *WorkflowApi, ctx context.Context, given json.RawMessage) (any, error) {
		var request Request
		if err := o.params.Decode(given, &request, api.limits().MaxDepth); err != nil {
			return nil, err
		}
		return handler(api, ctx, request)
	}
	return o
}

// withAdvice makes sure that an error has a next action. If the handler has
// suggested none, it adds the one that helps most with the error's code.
func (o Operation) withAdvice(err *diag.Error) *diag.Error {
	if len(err.NextActions) > 0 {
		return err
	}
	noun, _, _ := strings.Cut(o.Name, ".")
	isFault := err.Code == diag.Unavailable || err.Code == diag.Internal
	switch {
	case err.Code == diag.InvalidParams && strings.HasSuffix(o.Name, "_many"):
		// With only its required parameters, such an operation would take every run.
		return reply.Advise(err, "run.list", reply.Params{}, "find the runs first; it takes the same filters")
	case err.Code == diag.InvalidParams:
		return reply.Advise(err, o.Name, o.placeholders(), "call it again, fixed as the message says")
	case o.Name == "guide":
		return reply.Advise(err, "guide", reply.Params{}, "read the first page")
	case err.Code == diag.TooLarge, err.Code == diag.Forbidden, err.Code == diag.NeedsNewerWf:
		return reply.Advise(err, "guide", reply.Params{"topic": err.Code}, "read what this means")
	case err.Code == diag.InUse:
		return reply.Advise(err, "deploy.list", reply.Params{}, "see what uses it")
	case noun == "config":
		return reply.Advise(err, o.Name, reply.Params{}, "try again once the cause is fixed")
	case o.Name == "status":
		return reply.Advise(err, "status", reply.Params{}, "try again once the cause is fixed")
	case isFault || noun == "store":
		return reply.Advise(err, "status", reply.Params{}, "see how the store and the sources are")
	case noun == "publish" || noun == "project":
		return reply.Advise(err, "deploy.list", reply.Params{}, "see how things stand")
	}
	return reply.Advise(err, noun+".list", reply.Params{}, "see how things stand")
}

// placeholders returns the parameters that a call needs, each with its type in place of a value.
func (o Operation) placeholders() reply.Params {
	needed := reply.Params{}
	for _, p := range o.Params {
		if p.Required || p.Positional {
			needed[p.Name] = "<" + p.Type + ">"
		}
	}
	return needed
}
