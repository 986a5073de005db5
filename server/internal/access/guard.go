package access

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/server/config"
)

// Guard keeps web pages out of a listener that is bound to boundHost. It refuses
// a foreign Host, which is a name that was pointed at this machine (DNS
// rebinding), and a foreign Origin, which is a page that calls across sites.
// Other requests go to next, with their caller in the context. Guard asks no provider, since
// a webhook's bearer token is not for one: Resource.SignedIn does that.
func (p Policy) Guard(boundHost string, next http.Handler) http.Handler {
	// A listener on the network is reached by names that it can't know, and tokens guard it.
	anyHost := p.needsToken && len(p.allowedHosts) == 0 && !config.IsLoopback(boundHost)
	if p.publicHost != "" {
		p.allowedHosts = slices.Concat(p.allowedHosts, []string{p.publicHost})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := &url.URL{Host: strings.ToLower(r.Host)}
		if !anyHost && !p.isOwnHost(host.Hostname()) {
			const format = "forbidden: the Host %.100q is neither localhost nor in server.access.allowed_hosts"
			http.Error(w, fmt.Sprintf(format, r.Host), http.StatusForbidden)
			return
		}
		for _, origin := range r.Header.Values("Origin") {
			if !p.isOwnOrigin(origin, host) {
				http.Error(w, "forbidden: the Origin header must be this server's own, "+
					"be in server.access.allowed_hosts, or be absent", http.StatusForbidden)
				return
			}
		}
		ctx := core.WithPrincipal(r.Context(), p.fixedCaller(r.Header))
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// isOwnHost takes a host without its port. Where there are tokens it accepts any
// IP address, since health checks and scrapers send one.
func (p Policy) isOwnHost(name string) bool {
	if config.IsLoopback(name) {
		return true
	}
	if _, err := netip.ParseAddr(name); err == nil && p.needsToken {
		return true
	}
	return slices.ContainsFunc(p.allowedHosts, func(allowed string) bool {
		return (&url.URL{Host: allowed}).Hostname() == name
	})
}

// isOwnOrigin counts another port of the same host as foreign. It applies to
// every method, where http.CrossOriginProtection would let a GET through.
func (p Policy) isOwnOrigin(written string, host *url.URL) bool {
	origin, err := url.Parse(strings.ToLower(written))
	if err != nil || origin.Host == "" {
		return false
	}
	if origin.Host == host.Host || slices.Contains(p.allowedHosts, origin.Host) {
		return true
	}
	// A browser leaves out the default port, which the config may have.
	if origin.Scheme == "https" && slices.Contains(p.allowedHosts, origin.Host+":443") {
		return true
	}
	bothLoopback := config.IsLoopback(origin.Hostname()) && config.IsLoopback(host.Hostname())
	return bothLoopback && origin.Port() == host.Port()
}
