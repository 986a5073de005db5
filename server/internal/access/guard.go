package access

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/server/config"
)

// Guard keeps web pages out of the listener that is bound to bound: a foreign Host
// is one whose name was pointed at this machine, and a foreign Origin one that
// calls across sites. Other requests go to next, with their Caller in the context.
func (p Policy) Guard(bound string, next http.Handler) http.Handler {
	// A listener on the network is reached by names that it can't know, and tokens guard it.
	anyHost := p.needsToken && len(p.hosts) == 0 && !config.IsLoopback(bound)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := &url.URL{Host: strings.ToLower(r.Host)}
		switch {
		case !anyHost && !p.isOwnHost(host.Hostname()):
			http.Error(w, fmt.Sprintf("forbidden: the Host %.100q is neither localhost nor in server.access.allowed_hosts", r.Host), http.StatusForbidden)
		case slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool { return !p.isOwnOrigin(origin, host) }):
			http.Error(w, "forbidden: the Origin header must be this server's own, be in server.access.allowed_hosts, or be absent", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r.WithContext(core.WithPrincipal(r.Context(), p.Caller(r.Header))))
		}
	})
}

// isOwnHost takes any IP address where there are tokens, as health checks and scrapers send one.
func (p Policy) isOwnHost(name string) bool {
	_, notIP := netip.ParseAddr(name)
	return config.IsLoopback(name) || p.needsToken && notIP == nil ||
		slices.ContainsFunc(p.hosts, func(host string) bool { return (&url.URL{Host: host}).Hostname() == name })
}

// isOwnOrigin counts another port of the same host as foreign. It applies to
// every method, where http.CrossOriginProtection would let a GET through.
func (p Policy) isOwnOrigin(written string, host *url.URL) bool {
	origin, err := url.Parse(strings.ToLower(written))
	if err != nil || origin.Host == "" {
		return false
	}
	return origin.Host == host.Host || slices.Contains(p.hosts, origin.Host) ||
		origin.Scheme == "https" && slices.Contains(p.hosts, origin.Host+":443") ||
		config.IsLoopback(origin.Hostname()) && config.IsLoopback(host.Hostname()) && origin.Port() == host.Port()
}

// SignedIn passes on a request to which Guard has given a role, and answers any other with 401.
func SignedIn(next http.Handler, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case core.PrincipalOf(r.Context()).Role >= core.Viewer:
			next.ServeHTTP(w, r)
		case Bearer(r.Header) == "":
			w.Header().Set("WWW-Authenticate", `Bearer realm="wf"`)
			http.Error(w, `unauthorized: this server needs the header "Authorization: Bearer TOKEN"`, http.StatusUnauthorized)
		default:
			log.Info("an unknown token was refused", "path", r.URL.Path, "from", r.RemoteAddr)
			w.Header().Set("WWW-Authenticate", `Bearer realm="wf", error="invalid_token"`)
			http.Error(w, "unauthorized: this server knows no such token", http.StatusUnauthorized)
		}
	})
}
