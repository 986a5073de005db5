package server

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/mcpfront"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
	"github.com/wf/wf/server/internal/console"
	"github.com/wf/wf/server/internal/logs"
	"github.com/wf/wf/server/internal/webhook"
)

// routes holds one listener's handlers by path. Paths come from the config, so
// they are compared as text rather than read as http.ServeMux patterns.
type routes map[string]route

type route struct {
	http.Handler
	// tree gives it the paths below its own too.
	tree bool
	// close, if not nil, ends what it keeps between requests.
	close func(context.Context) error
}

func (s *Server) routes(transports []config.Transport, policy access.Policy) routes {
	all := routes{"/healthz": {Handler: http.HandlerFunc(healthy)}}
	for _, t := range transports {
		all[t.Path] = s.route(t, policy)
		if _, taken := all["/"]; t.Kind == config.UIHTTP && !taken {
			all["/"] = route{Handler: http.RedirectHandler((&url.URL{Path: t.Path + "/"}).String(), http.StatusFound)}
		}
	}
	return all
}

// route asks for a bearer token, but of a front that has a proof of its own.
func (s *Server) route(t config.Transport, policy access.Policy) route {
	api, limit := logs.Operations(s.api, s.logger), s.cfg.Server.Limits.MaxRequestBytes
	var r route
	switch t.Kind {
	case config.UIHTTP:
		return route{tree: true, Handler: console.Handler(console.Options{
			API: api, Base: t.Path, Lookup: policy.Lookup, NeedsToken: policy.NeedsToken(), MaxRequestBytes: limit,
		})}
	case config.WebhookHTTP:
		return route{tree: true, Handler: below(t.Path, webhook.Handler(s.api, limit))}
	case config.RPCHTTP:
		r.Handler = rpcfront.Handler(api, rpcfront.Options{MaxRequestBytes: limit})
	case config.MCPHTTP:
		front := mcpfront.New(api, mcpfront.Options{Admin: t.Admin, Stateless: t.Stateless, Caller: policy.Caller, MaxRequestBytes: limit, Logger: s.logger})
		r.Handler, r.close = front, front.Close
	case config.MetricsHTTP:
		r.Handler = s.metrics.Handler(s.store.Ports().Runs, s.catalog)
	}
	r.Handler = access.SignedIn(r.Handler, s.logger)
	return r
}

// below is http.StripPrefix for a prefix that clients may spell with escapes.
func below(prefix string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inner := *r
		inner.URL = &url.URL{Path: "/" + strings.TrimLeft(strings.TrimPrefix(r.URL.Path, prefix), "/"), RawQuery: r.URL.RawQuery}
		next.ServeHTTP(w, &inner)
	})
}

func (all routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler := all.find("/" + strings.Trim(r.URL.Path, "/")); handler != nil {
		handler.ServeHTTP(w, r)
		return
	}
	http.Error(w, "not found; this address serves "+strings.Join(slices.Sorted(maps.Keys(all)), ", "), http.StatusNotFound)
}

// find returns the handler of the path itself, else of the deepest tree that has it, else nil.
func (all routes) find(path string) (found http.Handler) {
	if exact, ok := all[path]; ok {
		return exact.Handler
	}
	deepest := ""
	for root, r := range all {
		if r.tree && len(root) > len(deepest) && strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/") {
			deepest, found = root, r.Handler
		}
	}
	return found
}

func healthy(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":"ok"}`+"\n") // A caller who left has nobody to tell.
}
