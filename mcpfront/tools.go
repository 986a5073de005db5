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

// toolName spells an operation as a tool, since many clients allow no dot in a name.
func toolName(operation string) string { return strings.ReplaceAll(operation, ".", "_") }

// harmlessWrites lose nothing that is stored, and neither call a capability nor let a run do so.
// Any other write is marked as destructive, since a capability may do anything.
var harmlessWrites = []string{
	"draft.create", "draft.patch", "draft.save", "deploy.save", "deploy.rollback",
	"source.refresh", "source.disable", "trigger.pause",
}

// toolOf gives a tool no output schema, since those would outweigh the rest of the list.
func toolOf(op core.Operation) *mcp.Tool {
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: op.ReadOnly, IdempotentHint: op.ReadOnly}
	if !op.ReadOnly {
		annotations.DestructiveHint = new(!slices.Contains(harmlessWrites, op.Name))
	}
	return &mcp.Tool{
		Name:        toolName(op.Name),
		Description: op.Description,
		InputSchema: op.InputSchema(),
		Annotations: annotations,
		Meta:        appMeta(op.Name),
	}
}

// toolHandler is a raw handler, because the SDK's typed ones round large integers.
func (f *Front) toolHandler(op core.Operation) mcp.ToolHandler {
	writesDeployment := strings.HasPrefix(op.Name, "deploy.") && !op.ReadOnly
	mayChangeFlows := writesDeployment || op.Name == "publish" || op.Name == "project.apply"
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if mayChangeFlows {
			defer f.refreshFlows(ctx)
		}
		return f.call(ctx, request, op.Name, argumentsOf(request)), nil
	}
}

// argumentsOf gives {} for a call without arguments.
func argumentsOf(request *mcp.CallToolRequest) jsontext.Value {
	arguments := jsontext.Value(request.Params.Arguments)
	if len(arguments) == 0 || arguments.Kind() == jsontext.KindNull {
		return jsontext.Value("{}")
	}
	return arguments
}

// waitsByOperation says of each operation whether it can wait for a run.
var waitsByOperation = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for _, op := range core.Operations() {
		all[op.Name] = slices.ContainsFunc(op.Params, func(p core.Param) bool { return p.Name == waitParam })
	}
	return all
})

// call does the operation behind a tool, and turns its reply or its error into the tool's result.
func (f *Front) call(
	ctx context.Context, request *mcp.CallToolRequest, operation string, params jsontext.Value,
) *mcp.CallToolResult {
	ctx, cancel := f.untilClosed(ctx)
	defer cancel()
	if isRetry(request) || mayAskUser(request, operation, params) {
		return f.callAndAsk(ctx, request, operation, params)
	}
	reply, err := f.invokeAndWait(ctx, request, operation, withAgentDefaults(operation, params))
	if err != nil {
		return f.errorResult(diag.AsError(err))
	}
	return f.replyResult(f.forAgent(operation, params, reply))
}

func (f *Front) replyResult(reply jsontext.Value) *mcp.CallToolResult {
	reply = withToolNames(f.withOfferedActions(reply))
	return &mcp.CallToolResult{Content: textContent(reply), StructuredContent: json.RawMessage(reply)}
}

// forAgent rewrites the replies of those operations that an agent reads differently.
func (f *Front) forAgent(operation string, params, reply jsontext.Value) jsontext.Value {
	switch {
	case operation == "guide":
		return editMember(reply, "text", func(text jsontext.Value) jsontext.Value {
			return encode(f.spellOperations(withoutLinks(textOf(text))))
		})
	case operation == "draft.test":
		return f.tested.offer(member(params, "workflow"), reply)
	case operation == "run.trace" && !wantsFull(params):
		return withoutTracedHeaders(reply)
	}
	return reply
}

// invokeAndWait caps the wait for a run, and reports progress during it if the client has asked for that.
func (f *Front) invokeAndWait(
	ctx context.Context, request *mcp.CallToolRequest, operation string, params jsontext.Value,
) (jsontext.Value, error) {
	canWait := waitsByOperation()[operation] && params.Kind() == jsontext.KindBeginObject
	if !canWait {
		return f.invoke(ctx, operation, params)
	}
	params = editMember(params, waitParam, capWait)
	wantsProgress := request.Params.GetProgressToken() != nil
	if wantsProgress && waitOf(operation, params) > progressSeconds {
		return f.invokeWithProgress(ctx, request, operation, params)
	}
	return f.invoke(ctx, operation, params)
}

func (f *Front) invoke(ctx context.Context, operation string, params jsontext.Value) (jsontext.Value, error) {
	params, err := f.tested.expand(params)
	if err != nil {
		return nil, err
	}
	reply, err := f.api.Invoke(ctx, operation, json.RawMessage(params))
	return jsontext.Value(reply), err
}

// withAgentDefaults asks for the brief form of a capability's list or details, unless the caller has chosen.
func withAgentDefaults(operation string, params jsontext.Value) jsontext.Value {
	hasBriefForm := operation == "cap.list" || operation == "cap.inspect"
	if !hasBriefForm || params.Kind() != jsontext.KindBeginObject {
		return params
	}
	if chosen := member(params, "brief"); chosen != nil && chosen.Kind() != jsontext.KindNull {
		return params
	}
	return setMember(params, "brief", encode(true))
}

func capWait(wait jsontext.Value) jsontext.Value {
	if secondsOf(wait) > maxWaitSeconds {
		return encode(maxWaitSeconds)
	}
	return wait
}

// secondsOf also reads a number sent as a string, which an operation accepts.
func secondsOf(wait jsontext.Value) (seconds float64) {
	_ = json.Unmarshal(bytes.Trim(wait, `" `), &seconds) // The operation refuses what is not a number.
	return seconds
}

func textContent(value []byte) []mcp.Content {
	return []mcp.Content{&mcp.TextContent{Text: string(value)}}
}

// withToolNames spells the operations of a reply's own next_actions as tools. The same
// key further down may be a user's data, and stays as it is.
func withToolNames(reply []byte) []byte {
	return editMember(reply, "next_actions", func(actions jsontext.Value) jsontext.Value {
		return editChildren(actions, func(_ string, action jsontext.Value) jsontext.Value {
			return editMember(action, "operation", func(name jsontext.Value) jsontext.Value {
				return jsontext.Value(toolName(string(name)))
			})
		})
	})
}
