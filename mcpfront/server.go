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
)

// newServer returns a server that depends on no transport.
func (f *Front) newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "wf", Version: core.Version()}, &mcp.ServerOptions{
		Instructions: instructions,
		// The list of tools depends on who asks.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	roles := map[string]core.Role{}
	for _, op := range core.Operations() {
		if op.Role < core.Admin || f.opts.Admin {
			server.AddTool(toolOf(op), f.toolHandler(op))
			roles[toolName(op.Name)] = op.Role
		}
	}
	f.addGuide(server)
	server.AddReceivingMiddleware(f.recovering, f.identifying, f.sessions.recording, f.findingTools(roles), f.listingOnlyAllowed(roles))
	return server
}

// recovering is needed because handlers run on the SDK's goroutines, where a
// panic would end the process.
func (f *Front) recovering(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if p := recover(); p != nil {
				f.opts.Logger.Error("an MCP request panicked", "method", method, "panic", p, "stack", string(debug.Stack()))
				err = protocolError(jsonrpc.CodeInternalError, diag.Errorf(diag.Internal, "%s failed on a bug in wf; the server's log has the details", method))
			}
		}()
		return next(ctx, method, request)
	}
}

// identifying replaces the context's principal, which in a session is that of
// whoever opened it.
func (f *Front) identifying(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		return next(core.WithPrincipal(ctx, f.opts.Caller(headerOf(request))), method, request)
	}
}

// headerOf returns nil on stdio.
func headerOf(request mcp.Request) http.Header {
	return cmp.Or(request.GetExtra(), &mcp.RequestExtra{}).Header
}

// findingTools brings the flow tools up to date for a request that needs them, and explains a name that is no tool's.
func (f *Front) findingTools(roles map[string]core.Role) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				f.refreshFlows(ctx)
			}
			call, _ := request.GetParams().(*mcp.CallToolParamsRaw)
			if call == nil || roles[call.Name] != 0 || strings.HasPrefix(call.Name, flowPrefix) && f.hasFlow(ctx, call.Name) {
				return next(ctx, method, request)
			}
			hint := diag.Hint(call.Name, slices.Sorted(maps.Keys(roles)))
			if strings.HasPrefix(call.Name, flowPrefix) {
				hint = "; deploy_list shows the deployments, and run_start runs any of them"
			}
			return nil, protocolError(jsonrpc.CodeInvalidParams, diag.Errorf(diag.NotFound, "there is no tool %q%s", call.Name, hint))
		}
	}
}

// listingOnlyAllowed hides the tools that the operations would refuse the caller.
func (f *Front) listingOnlyAllowed(roles map[string]core.Role) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				role := core.PrincipalOf(ctx).Role
				if headerOf(request) == nil {
					role = min(role, f.grantedRole(ctx))
				}
				list.Tools = slices.DeleteFunc(list.Tools, func(t *mcp.Tool) bool { return cmp.Or(roles[t.Name], flowRole) > role })
			}
			return result, err
		}
	}
}

// grantedRole asks the API, which behind stdio may be a server that goes by a token.
// Without an answer nothing is hidden, so that a call can say what is wrong.
func (f *Front) grantedRole(ctx context.Context) core.Role {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	var status struct{ Caller struct{ Role string } }
	_ = f.ask(ctx, "status", map[string]any{}, &status)
	return cmp.Or(core.RoleNamed(status.Caller.Role), core.Admin)
}
