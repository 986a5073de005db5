package openapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/internal/weburl"
	"github.com/wf/wf/sources/internal/web"
)

// An http source's limits are enforced in its transport, which every request passes,
// also the one after a redirect.

// forbiddenError says that a request was not sent, because the source may not reach its address.
type forbiddenError struct {
	address *url.URL
	reason  string
}

func (e *forbiddenError) Error() string { return withoutQuery(e.address) + " " + e.reason }

// withoutQuery writes an address for a message. Its query and its user may hold a secret.
func withoutQuery(address *url.URL) string {
	return fmt.Sprintf("%s://%s%s", address.Scheme, address.Host, address.EscapedPath())
}

// checkUnderBase returns a *forbiddenError unless an address is the base, or has the base's
// origin and begins with its segments.
func checkUnderBase(address, base *url.URL) error {
	rest, hasPrefix := strings.CutPrefix(address.EscapedPath(), strings.TrimRight(base.EscapedPath(), "/"))
	startsSegment := rest == "" || rest[0] == '/'
	if !sameOrigin(address, base) || !hasPrefix || !startsSegment {
		return &forbiddenError{address: address, reason: "is not under the source's base_url"}
	}
	if hasParentSegment(rest) {
		return &forbiddenError{address: address, reason: `has a ".." that may lead out of the source's base_url`}
	}
	return nil
}

// hasParentSegment reports whether some server would read a segment of an escaped path as "..".
// Servers take %2E for a dot, and some drop what follows a semicolon.
func hasParentSegment(escapedPath string) bool {
	for segment := range strings.SplitSeq(escapedPath, "/") {
		name, _, _ := strings.Cut(segment, ";")
		if strings.ReplaceAll(strings.ToLower(name), "%2e", ".") == ".." {
			return true
		}
	}
	return false
}

// baseGuard is the transport of an http source with "base_url".
type baseGuard struct {
	*web.Transport
	source *plainSource
}

// RoundTrip sends a request only if it is under base_url.
func (g *baseGuard) RoundTrip(req *http.Request) (*http.Response, error) {
	a, err := g.source.resolved()
	if err != nil {
		return nil, err
	}
	if err := checkUnderBase(req.URL, a.baseURL); err != nil {
		return nil, err
	}
	return g.Transport.RoundTrip(req)
}

// allowPublic is the entry of "allow" that stands for every public address.
const allowPublic = "public"

// allowList is the transport of an http source with "allow".
type allowList struct {
	hosts        []hostPattern
	allowsPublic bool
	// The two have pools of their own, so a request never gets a connection that it could not have made.
	toListed *web.Transport
	toPublic *web.Transport
}

// newAllowList takes entries that have been checked.
func newAllowList(entries []string) *allowList {
	list := &allowList{toListed: web.NewTransport(connectTimeout), toPublic: web.NewPublicTransport(connectTimeout)}
	for _, entry := range entries {
		if entry == allowPublic {
			list.allowsPublic = true
			continue
		}
		pattern, _ := parseHostPattern(entry)
		list.hosts = append(list.hosts, pattern)
	}
	return list
}

// RoundTrip sends a request only if its host is listed, or if "public" is and its address is public.
func (l *allowList) RoundTrip(req *http.Request) (*http.Response, error) {
	if slices.ContainsFunc(l.hosts, func(p hostPattern) bool { return p.matches(req.URL) }) {
		return l.toListed.RoundTrip(req)
	}
	if !l.allowsPublic {
		return nil, &forbiddenError{address: req.URL, reason: `is on a host that the source's "allow" doesn't list`}
	}
	resp, err := l.toPublic.RoundTrip(req)
	if errors.Is(err, web.ErrNotPublic) {
		return nil, &forbiddenError{
			address: req.URL,
			reason:  `is not at a public address, and the source's "allow" doesn't list its host`,
		}
	}
	return resp, err
}

// CloseIdleConnections closes the connections that carry no request.
func (l *allowList) CloseIdleConnections() {
	l.toListed.CloseIdleConnections()
	l.toPublic.CloseIdleConnections()
}

// hostPattern is a host in "allow".
type hostPattern struct {
	// name is in lower case. With isWildcard, it is the domain whose subdomains match.
	name       string
	isWildcard bool
	// port is empty if only the default port of a request's scheme matches.
	port string
}

// parseHostPattern reads host, *.domain or [IPv6], each with an optional port.
func parseHostPattern(entry string) (hostPattern, bool) {
	host, isWildcard := strings.CutPrefix(strings.ToLower(entry), "*.")
	parsed, err := url.Parse("http://" + host)
	if err != nil || parsed.Host != host {
		return hostPattern{}, false
	}
	p := hostPattern{name: parsed.Hostname(), isWildcard: isWildcard, port: parsed.Port()}
	if _, err := strconv.ParseUint(p.port, 10, 16); err != nil && p.port != "" {
		return hostPattern{}, false
	}
	if _, err := netip.ParseAddr(p.name); err == nil {
		return p, !isWildcard
	}
	return p, p.name != "" && strings.Trim(p.name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

func (p hostPattern) matches(address *url.URL) bool {
	port := p.port
	if port == "" {
		port = weburl.Port(&url.URL{Scheme: address.Scheme})
	}
	if weburl.Port(address) != port {
		return false
	}
	name := strings.ToLower(address.Hostname())
	if !p.isWildcard {
		return name == p.name
	}
	// The zone of an IPv6 address can end like a name, as in [::1%25.example.com].
	return strings.HasSuffix(name, "."+p.name) && !strings.Contains(name, ":")
}
