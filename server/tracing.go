package server

import (
	"net/http"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/tracing"
	"github.com/wf/wf/server/internal/otlp"
)

// startTracing returns nil unless the OTEL_* variables ask for traces. A mistake in them
// is only a warning, since they may be set for a whole machine, and meant for another program.
func (s *Server) startTracing() tracing.Tracer {
	settings, err := otlp.ReadSettings()
	if settings != nil {
		s.exporter, err = otlp.New(settings, otlp.Options{
			Version: core.Version(),
			Logger:  s.logger,
			ModelOf: s.catalog.Model,
			Count:   s.metrics.AddSpans,
		})
	}
	if err != nil {
		s.logger.Warn("tracing is off", "error", err)
	}
	if s.exporter == nil {
		return nil
	}
	return s.exporter
}

// stopTracing follows the drain, after which no run makes a span.
func (s *Server) stopTracing() {
	if s.exporter != nil {
		s.exporter.Close()
	}
}

// joinCallersTrace makes the runs that a request starts part of the trace in its traceparent header.
func (s *Server) joinCallersTrace(next http.Handler) http.Handler {
	if s.exporter == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if parent := tracing.FromHeader(r.Header.Values); parent.Exists() {
			r = r.WithContext(tracing.WithParent(r.Context(), parent))
		}
		next.ServeHTTP(w, r)
	})
}
