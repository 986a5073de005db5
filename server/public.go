package server

import (
	"net/http"

	"github.com/wf/wf/internal/linktoken"
	"github.com/wf/wf/server/internal/approval"
	"github.com/wf/wf/server/internal/form"
	"github.com/wf/wf/server/internal/public"
)

// withPublicPages adds the pages for people without an account to the handler of webhooks.
// A page's path has several segments, where a webhook's has one.
func (s *Server) withPublicPages(webhooks http.Handler, maxRequestBytes int) http.Handler {
	site := public.New(public.Options{
		Files:          s.api.Files(),
		MaxUploadBytes: int64(maxRequestBytes),
		Log:            s.logger,
	})
	kinds := map[string]http.Handler{
		"form":            form.Handler(s.api, site),
		linktoken.Segment: approval.Handler(s.api, site),
	}
	return site.Handler(kinds, webhooks)
}
