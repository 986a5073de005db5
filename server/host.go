package server

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core"
	"github.com/wf/wf/mcpfront"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
)

// host is the HTTP server of one endpoint.
type host struct {
	*http.Server
	server        *Server
	endpoint      *endpoint
	takesWebhooks bool
	// mcpFronts has each MCP transport's front, by its path. They hold sessions, and so outlast a reload.
	mcpFronts map[string]*mcpfront.Front
	// handler is replaced at each reload. A request keeps the one that it began with.
	handler atomic.Pointer[http.Handler]
}

func (s *Server) newHost(e *endpoint) *host {
	h := &host{
		server:        s,
		endpoint:      e,
		takesWebhooks: slices.ContainsFunc(e.transports, isWebhook),
		mcpFronts:     map[string]*mcpfront.Front{},
	}
	for _, t := range e.transports {
		if t.Kind == config.MCPHTTP {
			h.mcpFronts[t.Path] = s.newMCPFront(t)
		}
	}
	h.Server = s.timeouts.httpServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*h.handler.Load()).ServeHTTP(w, r)
	}))
	h.ErrorLog = slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn)
	s.reloader.addHost(h)
	return h
}

// configure builds the handlers for the requests that come from now on.
func (h *host) configure(policy access.Policy, limits core.Limits) {
	all := h.server.routes(h.endpoint.transports, frontSetup{policy: policy, limits: limits, mcpFronts: h.mcpFronts})
	h.handler.Store(new(h.server.joinCallersTrace(h.server.guard(policy, h.endpoint.host, all))))
	for _, front := range h.mcpFronts {
		front.Reload(limits.MaxRequestBytes)
	}
}

// stop lets requests finish until ctx ends, and then drops their connections.
// The errors that it ignores say only that ctx did end.
func (h *host) stop(ctx context.Context) {
	var fronts sync.WaitGroup
	for _, front := range h.mcpFronts {
		fronts.Go(func() { _ = front.Close(ctx) })
	}
	_ = h.Shutdown(ctx)
	_ = h.Close()
	fronts.Wait()
}
