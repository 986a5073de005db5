package server

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/internal/signin"
	"github.com/wf/wf/mcpfront"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
	"github.com/wf/wf/server/internal/console"
	"github.com/wf/wf/server/internal/logs"
	"github.com/wf/wf/server/internal/transfer"
	"github.com/wf/wf/server/internal/webhook"
)

// routes holds one listener's handlers by path. Paths come from the config, so
// they are compared as text rather than read as http.ServeMux patterns.
type routes map[string]route

type route struct {
	http.Handler
	// subtree gives the route the paths below its own too.
	subtree bool
	// public lets requests reach the route under the host of server.public_url too.
	public bool
	// takesBearer makes the route a protected resource, in OAuth's terms.
	takesBearer bool
}

// frontSetup is what a listener's routes are built from, at the start and at each reload.
type frontSetup struct {
	policy access.Policy
	// limits have their defaults filled in.
	limits    core.Limits
	mcpFronts map[string]*mcpfront.Front
}

// routes returns the handlers of the transports that share a listener. "/" leads to the
// console, and files are served beside JSON-RPC, unless a transport has that path.
func (s *Server) routes(transports []config.Transport, setup frontSetup) routes {
	all := routes{"/healthz": {Handler: http.HandlerFunc(s.serveHealth)}}
	for _, t := range transports {
		all[t.Path] = s.route(t, setup)
		if _, taken := all["/"]; t.Kind == config.UIHTTP && !taken {
			home := url.URL{Path: t.Path + "/"}
			all["/"] = route{Handler: http.RedirectHandler(home.String(), http.StatusFound)}
		}
	}
	for _, t := range transports {
		path := rpcfront.FilesPath(t.Path)
		if _, taken := all[path]; t.Kind == config.RPCHTTP && !taken {
			files := stripPrefix(path, s.transfers(setup.limits))
			all[path] = route{Handler: s.resource(path, setup).SignedIn(files), subtree: true, takesBearer: true}
		}
	}
	if setup.policy.OIDC() != nil {
		maps.Copy(all, s.metadataRoutes(all, setup))
	}
	return all
}

func (s *Server) resource(path string, setup frontSetup) access.Resource {
	return access.Resource{Policy: setup.policy, Path: path, PublicURL: s.cfg.Server.PublicURL, Log: s.logger}
}

// metadataRoutes describe each route that takes bearer tokens, and the server as a whole.
func (s *Server) metadataRoutes(all routes, setup frontSetup) routes {
	described := routes{signin.MetadataPath: {Handler: http.HandlerFunc(s.resource("/", setup).ServeMetadata)}}
	for path, r := range all {
		if r.takesBearer && path != "/" {
			described[signin.MetadataPath+path] = route{Handler: http.HandlerFunc(s.resource(path, setup).ServeMetadata)}
		}
	}
	return described
}

// transfers returns the handler of uploads and downloads.
func (s *Server) transfers(limits core.Limits) transfer.Handler {
	return transfer.Handler{
		Files:        s.api.Files(),
		MaxBytes:     limits.MaxFileBytes,
		StallTimeout: s.timeouts.request,
	}
}

func (s *Server) openFile(ctx context.Context, id string) (capability.File, io.ReadCloser, error) {
	return s.api.Files().Open(ctx, id)
}

// route builds the front of one transport. It requires a bearer token, except of
// the console, which has a cookie, and of webhooks, which have their own secrets.
func (s *Server) route(t config.Transport, setup frontSetup) route {
	api := logs.Operations(s.api, s.logger)
	limit := setup.limits.MaxRequestBytes
	r := route{takesBearer: true}
	switch t.Kind {
	case config.UIHTTP:
		front := console.Handler(console.Options{
			API:             api,
			Base:            t.Path,
			Lookup:          setup.policy.Lookup,
			OIDC:            setup.policy.OIDC(),
			NeedsToken:      setup.policy.NeedsToken(),
			MaxRequestBytes: limit,
			Transfers:       s.transfers(setup.limits),
		})
		return route{Handler: front, subtree: true}
	case config.WebhookHTTP:
		return route{Handler: stripPrefix(t.Path, s.withPublicPages(webhook.Handler(s.api, limit), limit)), subtree: true, public: true}
	case config.RPCHTTP:
		r.Handler = rpcfront.Handler(api, rpcfront.Options{MaxRequestBytes: limit})
	case config.MCPHTTP:
		r.Handler = setup.mcpFronts[t.Path]
	case config.MetricsHTTP:
		r.Handler = s.metrics.Handler(s.store.Ports().Runs, s.catalog)
	}
	r.Handler = s.resource(t.Path, setup).SignedIn(r.Handler)
	return r
}

// newMCPFront returns a front that names each caller by the policy in force at that moment.
func (s *Server) newMCPFront(t config.Transport) *mcpfront.Front {
	return mcpfront.New(logs.Operations(s.api, s.logger), mcpfront.Options{
		Admin:     t.Admin,
		Stateless: t.Stateless,
		CoreTools: t.Toolset == "core",
		Caller:    func(header http.Header) core.Principal { return s.reloader.policy.Load().Caller(header) },
		OpenFile:  s.openFile,
		Logger:    s.logger,
	})
}

// stripPrefix is http.StripPrefix for a prefix that clients may spell with escapes.
func stripPrefix(prefix string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rest := strings.TrimLeft(strings.TrimPrefix(r.URL.Path, prefix), "/")
		inner := *r
		inner.URL = &url.URL{Path: "/" + rest, RawQuery: r.URL.RawQuery}
		next.ServeHTTP(w, &inner)
	})
}

func (all routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler := all.find(r.URL.Path).Handler
	if handler == nil {
		paths := slices.Sorted(maps.Keys(all))
		http.Error(w, "not found; this address serves "+strings.Join(paths, ", "), http.StatusNotFound)
		return
	}
	handler.ServeHTTP(w, r)
}

// find returns the route of the path itself, else of the deepest subtree that has it, else the zero route.
func (all routes) find(path string) route {
	path = "/" + strings.Trim(path, "/")
	if exact, ok := all[path]; ok {
		return exact
	}
	var found route
	deepest := ""
	for root, r := range all {
		hasPath := r.subtree && strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
		if hasPath && len(root) > len(deepest) {
			deepest = root
			found = r
		}
	}
	return found
}

// serveHealth answers 503 while the server drains, so that a load balancer sends its callers elsewhere.
func (s *Server) serveHealth(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	status := "ok"
	if s.draining.Load() {
		status = "draining"
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = fmt.Fprintf(w, `{"status":%q}`+"\n", status) // A caller who left has nobody to tell.
}
