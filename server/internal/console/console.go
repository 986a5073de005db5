package console

import (
	"net/http"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server/internal/access"
	"github.com/wf/wf/server/internal/transfer"
)

// Options is what the console needs of a server.
type Options struct {
	API core.Invoker
	// Base is the path at which the console is served, such as "/ui".
	Base string
	// Lookup returns whose token it is. It is asked at sign-in and at every request after it.
	Lookup func(token string) (core.Principal, bool)
	// OIDC is nil unless the server has a provider.
	OIDC *access.OIDC
	// NeedsToken refuses operations until sign-in. Without it, a browser that has
	// not signed in is the principal of its request's context.
	NeedsToken bool
	// MaxRequestBytes is 0 for the default limit.
	MaxRequestBytes int
	// Transfers takes the files of forms, and serves downloads.
	Transfers transfer.Handler
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

type console struct {
	Options
	rpc       http.Handler
	transfers http.Handler
}

// Handler serves Base and every path below it, which it takes unstripped. It
// refuses requests from other sites that could change something, but doesn't check the Host.
func Handler(opts Options) http.Handler {
	opts.Base = strings.TrimSuffix(opts.Base, "/")
	rpc := rpcfront.Handler(pagesOnly{api: opts.API}, rpcfront.Options{MaxRequestBytes: opts.MaxRequestBytes})
	transfers := http.StripPrefix(opts.Base+"/files", opts.Transfers)
	return http.NewCrossOriginProtection().Handler(&console{Options: opts, rpc: rpc, transfers: transfers})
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
		c.serveAsVisitor(c.rpc, w, r)
	case path == "/files" || strings.HasPrefix(path, "/files/"):
		c.serveAsVisitor(c.transfers, w, r)
	case path == "/session":
		c.serveSession(w, r)
	case path == "/session/provider":
		c.serveProvider(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		refuseMethod(w, "GET, HEAD")
	case strings.HasPrefix(path, "/static/"):
		serveFile(w, r, path[1:])
	default:
		c.servePage(w)
	}
}

// serveAsVisitor lets next serve a request as the visitor, in place of the bearer of a token.
func (c *console) serveAsVisitor(next http.Handler, w http.ResponseWriter, r *http.Request) {
	who := c.visitorOf(r)
	if !who.signedIn && r.Method == http.MethodGet {
		who = c.renew(w, r) // A download's link can't do that and try again, as a script does.
	}
	if who.Role < core.Viewer {
		http.Error(w, "you need to sign in first", http.StatusUnauthorized)
		return
	}
	if shown := r.Header.Get(visitorHeader); shown != "" && shown != who.id() {
		http.Error(w, "this browser's sign-in has changed since the page was shown", http.StatusPreconditionFailed)
		return
	}
	ctx := core.WithPrincipal(r.Context(), who.Principal)
	next.ServeHTTP(w, r.WithContext(ctx))
}

func refuseMethod(w http.ResponseWriter, allowed string) {
	w.Header().Set("Allow", allowed)
	http.Error(w, "this path takes "+allowed, http.StatusMethodNotAllowed)
}
