package console

import (
	"net/http"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/rpcfront"
)

// Options is what the console needs of a server.
type Options struct {
	API core.Invoker
	// Base is the path at which the console is served, such as "/ui".
	Base string
	// Lookup returns whose token it is. It is asked at sign-in and at every request after it.
	Lookup func(token string) (core.Principal, bool)
	// NeedsToken refuses operations until sign-in. Without it, a browser that has
	// not signed in is the principal of its request's context.
	NeedsToken bool
	// MaxRequestBytes is 0 for the default limit.
	MaxRequestBytes int
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

type console struct {
	Options
	rpc http.Handler
}

// Handler serves Base and every path below it, which it takes unstripped. It
// refuses requests from other sites that could change something, but doesn't check the Host.
func Handler(opts Options) http.Handler {
	opts.Base = strings.TrimSuffix(opts.Base, "/")
	rpc := rpcfront.Handler(pagesOnly{api: opts.API}, rpcfront.Options{MaxRequestBytes: opts.MaxRequestBytes})
	return http.NewCrossOriginProtection().Handler(&console{Options: opts, rpc: rpc})
}

func (c *console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	path := strings.TrimPrefix(r.URL.Path, c.Base)
	switch {
	case path == "/rpc":
		c.serveOperations(w, r)
	case path == "/session":
		c.serveSession(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		refuseMethod(w, "GET, HEAD")
	case strings.HasPrefix(path, "/static/"):
		serveFile(w, r, path[1:])
	default:
		c.servePage(w)
	}
}

// serveOperations does JSON-RPC requests as the visitor, in place of the bearer of a token.
func (c *console) serveOperations(w http.ResponseWriter, r *http.Request) {
	who := c.visitorOf(r)
	if who.Role < core.Viewer {
		http.Error(w, "sign in first", http.StatusUnauthorized)
		return
	}
	ctx := core.WithPrincipal(r.Context(), who.Principal)
	c.rpc.ServeHTTP(w, r.WithContext(ctx))
}

func refuseMethod(w http.ResponseWriter, allowed string) {
	w.Header().Set("Allow", allowed)
	http.Error(w, "this path takes "+allowed, http.StatusMethodNotAllowed)
}
