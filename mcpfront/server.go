package mcpfront

import (
	"context"
	"runtime/debug"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
)

const instructions = "wf runs typed workflows over the capabilities of its sources. " +
	"Find capabilities with cap_list, then give publish a workflow and an input to check, save and run it in one call. " +
	"Diagnostics say what to mend, and next_actions what to call next."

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
	server.AddReceivingMiddleware(f.recovering, f.identifying, listingOnlyAllowed(roles))
	return server
}

// recovering is needed because handlers run on the SDK's goroutines, where a
// panic would end the process.
func (f *Front) recovering(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if p := recover(); p != nil {
				f.opts.Logger.Error("an MCP request panicked", "method", method, "panic", p, "stack", string(debug.Stack()))
				err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: method + " failed on a bug in wf; the server's log has the details"}
			}
		}()
		return next(ctx, method, request)
	}
}

// identifying replaces the context's principal, which in a session is that of
// whoever opened it.
func (f *Front) identifying(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		caller := core.Principal{Role: core.Author}
		if extra := request.GetExtra(); extra != nil && f.opts.Caller != nil {
			caller = f.opts.Caller(extra.Header)
		}
		return next(core.WithPrincipal(ctx, caller), method, request)
	}
}

// listingOnlyAllowed hides the tools that the operations would refuse the caller.
func listingOnlyAllowed(roles map[string]core.Role) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				role := core.PrincipalOf(ctx).Role
				list.Tools = slices.DeleteFunc(list.Tools, func(t *mcp.Tool) bool { return roles[t.Name] > role })
			}
			return result, err
		}
	}
}
