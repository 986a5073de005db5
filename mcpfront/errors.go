package mcpfront

import (
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/diag"
)

// codeOperation is the number of every error that JSON-RPC has none for.
const codeOperation = -32000

func tooLarge(limit int64) *diag.Error {
	return diag.Errorf(diag.TooLarge, "the request is larger than max_request_bytes (%d)", limit)
}

// refusal returns the response to a request that never reaches the SDK. id is nil if it is unknown.
func refusal(id jsontext.Value, code int64, cause *diag.Error) []byte {
	return encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": protocolError(code, cause)})
}

// protocolError is for a request that reaches no operation. An operation's own error is an errorResult.
func protocolError(code int64, cause *diag.Error) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: cause.Message, Data: withToolNames(encodeError(cause))}
}

// errorResult has text only, because some clients drop the message of an error
// that has structured content.
func (f *Front) errorResult(cause *diag.Error) *mcp.CallToolResult {
	text := withToolNames(f.withOfferedActions(encodeError(cause)))
	return &mcp.CallToolResult{IsError: true, Content: textContent(text)}
}

// encodeError gives an error a next action if it has none, as one from outside core doesn't.
func encodeError(cause *diag.Error) []byte {
	shown := *cause
	if len(shown.NextActions) == 0 {
		shown.NextActions = []diag.NextAction{defaultNextAction(cause.Code)}
	}
	return encode(shown)
}

func defaultNextAction(code string) diag.NextAction {
	switch code {
	case diag.Unavailable, diag.Internal:
		return diag.NextAction{
			Operation: "status",
			Params:    object{},
			Why:       "see whether the server answers, and how it is",
		}
	case diag.NotFound:
		return diag.NextAction{
			Operation: "deploy.list",
			Params:    object{},
			Why:       "see the workflows that run_start can run",
		}
	}
	// The guide explains every code, such as needs_newer_wf.
	return diag.NextAction{Operation: "guide", Params: object{"topic": code}, Why: "read what this means"}
}
