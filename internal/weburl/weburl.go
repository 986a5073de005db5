// Package weburl answers the questions that wf asks of a web address. It makes no DNS query.
package weburl

import (
	"net/netip"
	"net/url"
	"strings"
)

// IsHTTP reports whether an address has the scheme http or https.
func IsHTTP(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// Port returns the port of an http or https address, which may be the default one.
func Port(u *url.URL) string {
	if port := u.Port(); port != "" {
		return port
	}
	if u.Scheme == "https" {
		return "443"
	}
	return "80"
}

// IsLoopback reports whether a host, without a port, can only be this machine.
func IsLoopback(host string) bool {
	if strings.EqualFold(host, "localhost") {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}

// IsLoopbackHTTP reports whether an address has the scheme http and is on this machine.
func IsLoopbackHTTP(u *url.URL) bool { return u.Scheme == "http" && IsLoopback(u.Hostname()) }

// IsSecure reports whether a token may be sent to an address: it is https, or http on this machine.
func IsSecure(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	return u.Scheme == "https" || IsLoopbackHTTP(u)
}
