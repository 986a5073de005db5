package mcpfront

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// maxWaitSeconds keeps a call inside the 60 s after which clients give up on it.
const maxWaitSeconds = 45

func toolName(operation string) string { return strings.ReplaceAll(operation, ".", "_") }

// toolOf gives no output schema: they would outweigh the rest of the list.
func toolOf(op core.Operation) *mcp.Tool {
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: op.ReadOnly, IdempotentHint: op.ReadOnly}
	if !op.ReadOnly {
		annotations.DestructiveHint = new(op.Destroys)
	}
	return &mcp.Tool{Name: toolName(op.Name), Description: op.Description, InputSchema: op.InputSchema(), Annotations: annotations}
}

// toolHandler is a raw handler, because the SDK's typed ones round large integers.
func (f *Front) toolHandler(op core.Operation) mcp.ToolHandler {
	deploys := op.Name == "publish" || strings.HasPrefix(op.Name, "deploy.") && !op.ReadOnly
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if deploys {
			defer f.refreshFlows(ctx)
		}
		return f.call(ctx, request, op.Name, argumentsOf(request)), nil
	}
}

func argumentsOf(request *mcp.CallToolRequest) jsontext.Value {
	arguments := jsontext.Value(request.Params.Arguments)
	if len(arguments) == 0 || arguments.Kind() == jsontext.KindNull {
		return jsontext.Value("{}")
	}
	return arguments
}

// waits holds the operations that can wait for a run.
var waits = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for _, op := range core.Operations() {
		all[op.Name] = slices.ContainsFunc(op.Params, func(p core.Param) bool { return p.Name == waitParam })
	}
	return all
})

func (f *Front) call(ctx context.Context, request *mcp.CallToolRequest, operation string, params jsontext.Value) *mcp.CallToolResult {
	ctx, cancel := f.untilClosed(ctx)
	defer cancel()
	canWait := waits()[operation] && params.Kind() == jsontext.KindBeginObject
	if canWait {
		params = editMember(params, waitParam, capWait)
	}
	var reply jsontext.Value
	var err error
	if canWait && request.Params.GetProgressToken() != nil && waitOf(operation, params) > sliceSeconds {
		reply, err = f.follow(ctx, request, operation, params)
	} else {
		reply, err = f.invoke(ctx, operation, params)
	}
	if err != nil {
		return errorResult(diag.AsError(err))
	}
	reply = respell(reply)
	return &mcp.CallToolResult{Content: text(reply), StructuredContent: json.RawMessage(reply)}
}

func (f *Front) invoke(ctx context.Context, operation string, params jsontext.Value) (jsontext.Value, error) {
	reply, err := f.api.Invoke(ctx, operation, json.RawMessage(params))
	return jsontext.Value(reply), err
}

func capWait(wait jsontext.Value) jsontext.Value {
	if secondsOf(wait) > maxWaitSeconds {
		return encode(maxWaitSeconds)
	}
	return wait
}

// secondsOf also reads a number sent as a string, which an operation accepts.
func secondsOf(wait jsontext.Value) (seconds float64) {
	_ = json.Unmarshal(bytes.Trim(wait, `" `), &seconds) // The operation judges what is no number.
	return seconds
}

// errorResult has text only: some clients drop the message of an error that has
// structured content.
func errorResult(cause *diag.Error) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: text(advised(cause))}
}

// advised encodes an error with next actions, which one from outside core lacks.
func advised(cause *diag.Error) []byte {
	shown := *cause
	switch {
	case len(cause.NextActions) > 0:
	case cause.Code == diag.Unavailable || cause.Code == diag.Internal:
		shown.NextActions = []diag.NextAction{{Operation: "status", Params: object{}, Why: "see whether the server answers, and how it is"}}
	case cause.Code == diag.NotFound:
		shown.NextActions = []diag.NextAction{{Operation: "deploy.list", Params: object{}, Why: "see the workflows that run_start can run"}}
	default:
		shown.NextActions = []diag.NextAction{{Operation: "guide", Params: object{"topic": cause.Code}, Why: "read what this means"}}
	}
	return respell(encode(shown))
}

func text(value []byte) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: string(value)}} }

// respell names the operations of a reply's own next_actions as tools. The same
// key further down may be a user's data, and stays as it is.
func respell(reply []byte) []byte {
	return editMember(reply, "next_actions", func(actions jsontext.Value) jsontext.Value {
		return editChildren(actions, func(_ string, action jsontext.Value) jsontext.Value {
			return editMember(action, "operation", func(name jsontext.Value) jsontext.Value {
				return jsontext.Value(toolName(string(name)))
			})
		})
	})
}
