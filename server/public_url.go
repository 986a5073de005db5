package server

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
)

func isWebhook(t config.Transport) bool { return t.Kind == config.WebhookHTTP }

// webhookTransport returns the first transport that takes webhooks, or the zero Transport.
func webhookTransport(cfg *config.Config) config.Transport {
	if i := slices.IndexFunc(cfg.Server.Transports, isWebhook); i >= 0 {
		return cfg.Server.Transports[i]
	}
	return config.Transport{}
}

// webhookURL returns the whole URL of the webhook transport, without a slash at its end. It returns
// "" if there is no such transport, or if that takes any free port and doesn't listen in this process.
func (s *Server) webhookURL() string {
	t := webhookTransport(s.cfg)
	if !isWebhook(t) {
		return ""
	}
	path := strings.TrimSuffix((&url.URL{Path: t.Path}).EscapedPath(), "/")
	if public := s.cfg.Server.PublicURL; public != "" {
		return public + path
	}
	port := cmp.Or(*t.Port, int(s.webhookPort.Load()))
	if port == 0 {
		return ""
	}
	scheme := "http://"
	if s.cfg.Server.TLS != (config.TLS{}) {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(reachableHost(t.Host), strconv.Itoa(port)) + path
}

// reachableHost puts this machine's name in the place of an address such as 0.0.0.0, which nobody can call.
func reachableHost(host string) string {
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsUnspecified() {
		return host
	}
	name, _ := os.Hostname() // It is "" on an error.
	return cmp.Or(name, "localhost")
}

// noteWebhookPort remembers the port that the webhook transport was given, once the endpoints listen.
func (s *Server) noteWebhookPort(endpoints *endpoints) {
	t := webhookTransport(s.cfg)
	for _, e := range endpoints.all {
		if slices.Contains(e.transports, t) {
			s.webhookPort.Store(int64(e.listener.Addr().(*net.TCPAddr).Port))
		}
	}
}

// guard puts the policy's guard before a listener's routes. The host of server.public_url opens only
// the public ones, so a tunnel to a server without tokens doesn't let strangers author workflows.
func (s *Server) guard(policy access.Policy, boundHost string, all routes) http.Handler {
	private := policy.Guard(boundHost, all)
	publicURL, err := url.Parse(s.cfg.Server.PublicURL)
	if err != nil || publicURL.Host == "" {
		return private
	}
	public := policy.WithHost(publicURL.Host).Guard(boundHost, all)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if all.find(r.URL.Path).public {
			public.ServeHTTP(w, r)
			return
		}
		private.ServeHTTP(w, r)
	})
}
