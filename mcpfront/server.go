package mcpfront

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/tracing"
)

// toolRoles has the least role of each operation's tool. It has no flow tools.
type toolRoles map[string]core.Role

// newServer returns the SDK's server, which HTTP and stdio share.
func (f *Front) newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "wf", Version: core.Version()}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{
			Logging:    &mcp.LoggingCapabilities{}, //nolint:staticcheck // It is the default, which older clients still use.
			Extensions: map[string]any{appExtension: object{}},
		},
		Instructions: instructions,
		// The list of tools depends on who asks.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	roles := toolRoles{}
	for _, op := range core.Operations() {
		if f.offers(op) {
			server.AddTool(toolOf(op), f.toolHandler(op))
			roles[toolName(op.Name)] = op.Role
		}
	}
	f.addGuide(server)
	f.addFiles(server)
	f.addApp(server, roles)
	// A request passes through these in order.
	server.AddReceivingMiddleware(
		f.recoverPanics,
		f.identifyCaller,
		joinCallersTrace,
		f.sessions.recordOpened,
		f.findTool(roles),
		f.hideForbiddenTools(roles),
		f.hideAppTools,
	)
	return server
}

// recoverPanics is needed because handlers run on the SDK's goroutines, where a
// panic would end the process.
func (f *Front) recoverPanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if p := recover(); p != nil {
				f.opts.Logger.Error("an MCP request panicked",
					"method", method, "panic", p, "stack", string(debug.Stack()))
				cause := diag.Errorf(diag.Internal,
					"%s failed on a bug in wf; the server's log has the details", method)
				err = protocolError(jsonrpc.CodeInternalError, cause)
			}
		}()
		return next(ctx, method, request)
	}
}

// identifyCaller replaces the context's principal, which in a session is that of
// whoever opened it.
func (f *Front) identifyCaller(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		return next(core.WithPrincipal(ctx, f.opts.Caller(headerOf(request))), method, request)
	}
}

// joinCallersTrace takes a tool call's traceparent from its _meta, or else from its HTTP request.
// It replaces the context's, which in a session is that of the request that opened it.
func joinCallersTrace(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, _ := request.GetParams().(*mcp.CallToolParamsRaw)
		if call == nil {
			return next(ctx, method, request)
		}
		traceparent, _ := call.Meta[tracing.ParentKey].(string)
		tracestate, _ := call.Meta[tracing.StateKey].(string)
		parent := tracing.ParseParent(traceparent, tracestate)
		if !parent.Exists() {
			parent = tracing.FromHeader(headerOf(request).Values)
		}
		return next(tracing.WithParent(ctx, parent), method, request)
	}
}

// headerOf returns nil on stdio.
func headerOf(request mcp.Request) http.Header {
	extra := request.GetExtra()
	if extra == nil {
		return nil
	}
	return extra.Header
}

// findTool brings the flow tools up to date for a request that needs them, and refuses the call of an unknown tool.
func (f *Front) findTool(roles toolRoles) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				f.refreshFlows(ctx)
			}
			call, _ := request.GetParams().(*mcp.CallToolParamsRaw)
			if call == nil {
				return next(ctx, method, request)
			}
			if _, isOperation := roles[call.Name]; !isOperation && !f.hasFlow(ctx, call.Name) {
				return nil, f.unknownTool(call.Name, roles)
			}
			return next(ctx, method, request)
		}
	}
}

func (f *Front) unknownTool(name string, roles toolRoles) error {
	hint := diag.Hint(name, slices.Sorted(maps.Keys(roles)))
	if strings.HasPrefix(name, flowPrefix) {
		hint = "; deploy_list shows the deployments, and run_start runs any of them"
	} else if f.opts.CoreTools {
		hint = " in the toolset core" + hint
	}
	return protocolError(jsonrpc.CodeInvalidParams, diag.Errorf(diag.NotFound, "there is no tool %q%s", name, hint))
}

// hideForbiddenTools hides the tools that the operations would refuse the caller.
func (f *Front) hideForbiddenTools(roles toolRoles) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if err != nil {
				return result, err
			}
			list, isList := result.(*mcp.ListToolsResult)
			if !isList {
				return result, nil
			}
			role := f.roleOf(ctx, request)
			list.Tools = slices.DeleteFunc(list.Tools, func(tool *mcp.Tool) bool {
				return cmp.Or(roles[tool.Name], flowRole) > role
			})
			return list, nil
		}
	}
}

// roleOf returns the role under which the operations will take a request.
func (f *Front) roleOf(ctx context.Context, request mcp.Request) core.Role {
	role := core.PrincipalOf(ctx).Role
	if isStdio := headerOf(request) == nil; isStdio {
		return min(role, f.grantedRole(ctx))
	}
	return role
}

// grantedRole asks the API for the caller's role. Behind stdio it may be a remote
// server, where a token decides. Without an answer nothing is hidden, so that a
// call can say what is wrong.
func (f *Front) grantedRole(ctx context.Context) core.Role {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	var status struct{ Caller struct{ Role string } }
	_ = f.query(ctx, "status", map[string]any{}, &status)
	return cmp.Or(core.RoleNamed(status.Caller.Role), core.Admin)
}
