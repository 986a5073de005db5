package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const defaultPort = 8765

// defaultPaths has every kind of transport.
var defaultPaths = map[string]string{
	RPCHTTP:     "/rpc",
	MCPHTTP:     "/mcp",
	UIHTTP:      "/ui",
	WebhookHTTP: "/hooks",
	MetricsHTTP: "/metrics",
}

// transports gives each the port, if that is not nil.
func (r *resolver) transports(written []Transport, port *int, at string) []Transport {
	if len(written) == 0 {
		written = []Transport{
			{Kind: RPCHTTP},
			{Kind: MCPHTTP},
			{Kind: UIHTTP},
			{Kind: WebhookHTTP},
			{Kind: MetricsHTTP},
		}
	}
	resolved := make([]Transport, len(written))
	servedBy := map[string]string{} // From an address and path to the pointer of its transport.
	for i, t := range written {
		at := fmt.Sprintf("%s/%d", at, i)
		if !r.kind(t.Kind, at, slices.Sorted(maps.Keys(defaultPaths))...) {
			continue
		}
		t.Port = cmp.Or(port, t.Port)
		t = r.transport(t, at)
		endpoint := net.JoinHostPort(t.Host, strconv.Itoa(*t.Port)) + t.Path
		if first, ok := servedBy[endpoint]; ok {
			r.report(at, "%s is already served by %s", endpoint, first)
		}
		resolved[i] = t
		servedBy[endpoint] = at
	}
	return resolved
}

func (r *resolver) transport(t Transport, at string) Transport {
	t.Host = r.host(t.Host, at+"/host")
	t.Port = cmp.Or(t.Port, new(defaultPort))
	if *t.Port < 0 || *t.Port > 65535 {
		r.report(at+"/port", `"port" must be between 0 and 65535, not %d`, *t.Port)
	}
	t.Path = "/" + strings.Trim(cmp.Or(t.Path, defaultPaths[t.Kind]), "/")
	if t.Path == "/healthz" {
		r.report(at+"/path", "/healthz is the health check's path")
	}
	if strings.ContainsAny(t.Path, "?#%: ") {
		r.report(at+"/path", `"path" must be a plain path such as %q, not %q`, defaultPaths[t.Kind], t.Path)
	}
	if t.Admin && t.Kind != MCPHTTP {
		r.report(at+"/admin",
			`only an %s transport takes "admin"; %s always has the admin operations, for callers whose role is admin`,
			MCPHTTP, RPCHTTP)
	}
	if t.Stateless && t.Kind != MCPHTTP {
		r.report(at+"/stateless", `only an %s transport takes "stateless"; the others have no sessions`, MCPHTTP)
	}
	if !slices.Contains([]string{"", "default", "core"}, t.Toolset) {
		r.report(at+"/toolset", `"toolset" must be "default" or "core", not %q`, t.Toolset)
	}
	if t.Toolset != "" && t.Kind != MCPHTTP {
		r.report(at+"/toolset", `only an %s transport takes "toolset"; the others have no tools`, MCPHTTP)
	}
	if t.Toolset == "core" && t.Admin {
		r.report(at+"/toolset", `the toolset "core" has no admin tools; for those, add a transport with another "path"`)
	}
	return t
}

// host gives one spelling to each address, so that its entries share a listener.
func (r *resolver) host(host, at string) string {
	if host == "" || strings.EqualFold(host, "localhost") {
		return "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ip.Unmap().String()
	}
	if strings.ContainsAny(host, ":/ ") {
		r.report(at, `"host" must be a name or an IP address, with no scheme or port, not %q`, host)
	}
	return host
}
