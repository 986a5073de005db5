// Package access decides which requests reach a front, and who sent them.
package access

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/wf/wf/core"
)

// Policy is the access of a server that serves only this machine.
type Policy struct {
	// AdminToken makes its bearer a core.Admin.
	AdminToken string
}

// Caller names who sent a request. Without the admin token, that is a core.Author.
func (p Policy) Caller(header http.Header) core.Principal {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	matches := subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(p.AdminToken)) == 1
	if matches && p.AdminToken != "" && strings.EqualFold(scheme, "Bearer") {
		return core.Principal{Name: "admin", Role: core.Admin}
	}
	return core.Principal{Role: core.Author}
}

// Guard keeps web pages out: a foreign Host is one whose name was pointed at this
// machine, and a foreign Origin one that calls across sites. Other requests go
// to next, with their Caller in the context.
func (p Policy) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := &url.URL{Host: r.Host}
		switch {
		case !IsLoopback(host.Hostname()):
			http.Error(w, "forbidden: the Host header must be localhost or a loopback address", http.StatusForbidden)
		case !fromOwnOrigin(r.Header, host):
			http.Error(w, "forbidden: the Origin header must be this server's own, or absent", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r.WithContext(core.WithPrincipal(r.Context(), p.Caller(r.Header))))
		}
	})
}

// fromOwnOrigin counts another port of this machine as foreign. It applies to
// every method, where http.CrossOriginProtection would let a GET through.
func fromOwnOrigin(header http.Header, host *url.URL) bool {
	for _, written := range header.Values("Origin") {
		origin, err := url.Parse(written)
		if err != nil || !IsLoopback(origin.Hostname()) || origin.Port() != host.Port() {
			return false
		}
	}
	return true
}

// IsLoopback reports whether a host, without a port, can only be this machine.
// It looks no name up.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
