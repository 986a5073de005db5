package mcpfront

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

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
	waits := slices.ContainsFunc(op.Params, func(p core.Param) bool { return p.Name == "wait_seconds" })
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		params := jsontext.Value(request.Params.Arguments)
		if len(params) == 0 || params.Kind() == jsontext.KindNull {
			params = jsontext.Value("{}")
		}
		if waits {
			params = editMember(params, "wait_seconds", capWait)
		}
		ctx, cancel := f.untilClosed(ctx)
		defer cancel()
		reply, err := f.api.Invoke(ctx, op.Name, json.RawMessage(params))
		if err != nil {
			return errorResult(diag.AsError(err))
		}
		reply = respell(reply)
		return &mcp.CallToolResult{Content: text(reply), StructuredContent: reply}, nil
	}
}

// capWait also caps a number sent as a string, which an operation accepts.
func capWait(wait jsontext.Value) jsontext.Value {
	if seconds, err := strconv.ParseFloat(strings.Trim(string(wait), `" `), 64); err == nil && seconds > maxWaitSeconds {
		return strconv.AppendInt(nil, maxWaitSeconds, 10)
	}
	return wait
}

// errorResult has text only: some clients drop the message of an error that has
// structured content.
func errorResult(cause *diag.Error) (*mcp.CallToolResult, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(cause); err != nil {
		return nil, err
	}
	return &mcp.CallToolResult{IsError: true, Content: text(respell(bytes.TrimSpace(encoded.Bytes())))}, nil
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
