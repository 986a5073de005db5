package server

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/wf/wf/mcpfront"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
)

// routes holds one listener's handlers by path. Paths come from the config, so
// they are compared as text rather than read as http.ServeMux patterns.
type routes map[string]http.Handler

func (s *Server) routes(transports []config.Transport, policy access.Policy) routes {
	all := routes{"/healthz": http.HandlerFunc(healthy)}
	limit := s.cfg.Server.Limits.MaxRequestBytes
	for _, t := range transports {
		switch t.Kind {
		case config.RPCHTTP:
			all[t.Path] = rpcfront.Handler(s.api, limit)
		case config.MCPHTTP:
			all[t.Path] = mcpfront.Handler(s.api, mcpfront.Options{Admin: t.Admin, Caller: policy.Caller, MaxRequestBytes: limit, Logger: s.logger})
		}
	}
	return all
}

func (all routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler := all["/"+strings.Trim(r.URL.Path, "/")]; handler != nil {
		handler.ServeHTTP(w, r)
		return
	}
	http.Error(w, "not found; this address serves "+strings.Join(slices.Sorted(maps.Keys(all)), ", "), http.StatusNotFound)
}

func healthy(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":"ok"}`+"\n") // A caller who left has nobody to tell.
}
