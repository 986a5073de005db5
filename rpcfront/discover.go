package rpcfront

import (
	"encoding/json"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core"
)

// discoverMethod is OpenRPC's name for the method by which a server describes itself.
const discoverMethod = "rpc.discover"

// descriptor is OpenRPC's content descriptor: a parameter or a result.
type descriptor struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Required    bool            `json:"required,omitempty"`
	Schema      json.RawMessage `json:"schema"`
}

// discover returns the OpenRPC document of the table of operations.
var discover = sync.OnceValues(func() (json.RawMessage, error) {
	var methods []any
	for _, op := range core.Operations() {
		method, err := describe(op)
		if err != nil {
			return nil, err
		}
		methods = append(methods, method)
	}
	return json.Marshal(map[string]any{
		"openrpc": "1.3.2",
		"info":    map[string]string{"title": "wf", "version": core.Version()},
		"methods": methods,
	})
})

// describe returns OpenRPC's method object for an operation.
func describe(op core.Operation) (map[string]any, error) {
	var schema struct{ Properties map[string]json.RawMessage }
	if err := json.Unmarshal(op.InputSchema(), &schema); err != nil {
		return nil, err
	}
	// OpenRPC wants the required parameters first.
	required := []descriptor{}
	var optional []descriptor
	for _, p := range op.Params {
		param := descriptor{
			Name:        p.Name,
			Description: p.Description,
			Required:    p.Required,
			Schema:      schema.Properties[p.Name],
		}
		if p.Required {
			required = append(required, param)
		} else {
			optional = append(optional, param)
		}
	}
	return map[string]any{
		"name":           op.Name,
		"description":    op.Description,
		"paramStructure": "by-name",
		"params":         append(required, optional...),
		"result":         descriptor{Name: "reply", Schema: json.RawMessage(`{"type":"object"}`)},
		"errors": []map[string]any{
			{"code": jsonrpc2.CodeInvalidParams, "message": "The parameters are invalid; data says how."},
			{"code": codeOperation, "message": "The operation can't be done; data has its code and next actions."},
		},
		"x-role":      op.Role.String(),
		"x-read-only": op.ReadOnly,
		"x-destroys":  op.Destroys,
	}, nil
}
