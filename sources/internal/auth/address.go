package auth

import (
	"net/netip"
	"net/url"
)

// isSecureURL reports whether what is sent to the address can't be read on the
// way: it is HTTPS, or it never leaves this machine.
func isSecureURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	return u.Scheme == "https" || isLoopbackHTTP(address)
}

// isLoopbackHTTP reports whether the address starts with http:// and is on this machine.
func isLoopbackHTTP(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // A name gives the zero address, which is no loopback.
	return ip.IsLoopback() || u.Hostname() == "localhost"
}
