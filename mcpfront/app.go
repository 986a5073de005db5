package mcpfront

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// appPage is the MCP App, which shows a run inside a chat. Its source is server/internal/console/app.
// To build it, run: node .ci/npm/bundle.mjs
//
//go:embed app.html
var appPage string

const (
	appURI       = "ui://wf/run"
	appMIMEType  = "text/html;profile=mcp-app"
	appExtension = "io.modelcontextprotocol/ui"
)

// operationsWithApp are those whose results the app shows.
var operationsWithApp = []string{"run.inspect", "run.start", "publish"}

// appTool passes some operations on for the app. Unlike the model's tools, it takes its parameters as
// JSON text, so that a host can't round a large integer, and it is there in every toolset.
type appTool struct {
	name       string
	role       core.Role
	readOnly   bool
	operations []string
}

// appTools are two, so that a host can allow the reads without asking.
var appTools = []appTool{
	{"app_read", core.Viewer, true, []string{"status", "run.inspect", "run.trace", "artifact.inspect", "artifact.graph"}},
	{"app_answer", core.Operator, false, []string{"run.resume"}},
}

// appMeta returns the _meta of an operation's tool.
func appMeta(operation string) mcp.Meta {
	if !slices.Contains(operationsWithApp, operation) {
		return nil
	}
	return mcp.Meta{"ui": object{"resourceUri": appURI}}
}

// addApp offers the app as a resource, and the tools that it calls. It declares no domain, so a host lets it load nothing.
func (f *Front) addApp(server *mcp.Server, roles toolRoles) {
	meta := mcp.Meta{"ui": object{"prefersBorder": true}}
	resource := &mcp.Resource{
		URI:         appURI,
		Name:        "run_view",
		MIMEType:    appMIMEType,
		Description: "The page on which a chat shows a run to its user. It is not for a model to read.",
		Meta:        meta,
	}
	server.AddResource(resource, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{MIMEType: appMIMEType, Text: appPage, Meta: meta}}}, nil
	})
	for _, tool := range appTools {
		roles[tool.name] = tool.role
		server.AddTool(&mcp.Tool{
			Name:        tool.name,
			Description: "Only for wf's view of a run.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"operation":{"type":"string"},"params":{"type":"string"}}}`),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.readOnly},
			Meta:        mcp.Meta{"ui": object{"visibility": []string{"app"}}},
		}, f.appHandler(tool))
	}
}

// appHandler does the operation as the caller, and gives its reply as text, unchanged.
func (f *Front) appHandler(tool appTool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var call struct{ Operation, Params string }
		err := json.Unmarshal(argumentsOf(request), &call)
		params := jsontext.Value(call.Params)
		if err != nil || !slices.Contains(tool.operations, call.Operation) || !params.IsValid() {
			return f.errorResult(diag.Errorf(diag.InvalidParams,
				"%s takes an operation (%s), and its params as JSON text", tool.name, strings.Join(tool.operations, ", "))), nil
		}
		ctx, cancel := f.untilClosed(ctx)
		defer cancel()
		reply, err := f.invoke(ctx, call.Operation, editMember(params, waitParam, capWait))
		if err != nil {
			return f.errorResult(diag.AsError(err)), nil
		}
		return &mcp.CallToolResult{Content: textContent(reply)}, nil
	}
}

// hideAppTools keeps the app's tools from a client that knows no apps, and so would show them to its model.
func (f *Front) hideAppTools(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		listing, isListing := request.(*mcp.ListToolsRequest)
		if err != nil || !isListing || f.mayShowApps(listing) {
			return result, err
		}
		if list, isList := result.(*mcp.ListToolsResult); isList {
			list.Tools = slices.DeleteFunc(list.Tools, func(listed *mcp.Tool) bool {
				return slices.ContainsFunc(appTools, func(tool appTool) bool { return tool.name == listed.Name })
			})
		}
		return result, nil
	}
}

// mayShowApps is also true of an older client without a session, whose capabilities are not known.
func (f *Front) mayShowApps(request *mcp.ListToolsRequest) bool {
	if f.opts.Stateless && request.ProtocolVersion() < firstSessionless {
		return true
	}
	capabilities := request.ClientCapabilities()
	return capabilities != nil && capabilities.Extensions[appExtension] != nil
}
