// Package web is what the families that speak HTTP share.
package web

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// idleConnTimeout is below the 5 s after which Node and uvicorn close an idle
// connection. A call written just as that happens would be in doubt.
const idleConnTimeout = 4 * time.Second

// Transport returns a new pool of connections. The timeout bounds the dial and
// the TLS handshake of each, and not the requests on it.
func Transport(timeout time.Duration) *http.Transport {
	dialer := &net.Dialer{Timeout: timeout}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: timeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     idleConnTimeout,
	}
}

// ParseURL reads a server's address. Its error follows a setting's name, and
// doesn't repeat the address, which may hold a secret.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !isWebAddress(u) {
		return nil, errors.New("must be an address that starts with http:// or https://")
	}
	return u, nil
}

func isWebAddress(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Hostname() != ""
}

// IsHeader reports whether a name and a value can be sent as one header.
func IsHeader(name, value string) bool {
	validName := name != "" && !strings.ContainsFunc(name, forbiddenInName)
	return validName && !strings.ContainsFunc(value, forbiddenInValue)
}

// forbiddenInName is true for all but visible ASCII, and for HTTP's delimiters.
func forbiddenInName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// forbiddenInValue is true for the ASCII control characters other than tab.
func forbiddenInValue(r rune) bool {
	isControl := r < ' ' || r == 0x7f
	return isControl && r != '\t'
}
