// Package web is what the families that speak HTTP share.
package web

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// idleConnection is below the 5 s after which Node and uvicorn close one. A
// call written just as that happens would be in doubt.
const idleConnection = 4 * time.Second

// Transport returns a pool of connections, each made within the timeout.
func Transport(timeout time.Duration) *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: idleConnection,
		DialContext: (&net.Dialer{Timeout: timeout}).DialContext, TLSHandshakeTimeout: timeout,
	}
}

// ParseURL reads a server's address. Its error follows a setting's name, and
// doesn't repeat the address, which may hold a secret.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("must be an address that starts with http:// or https://")
	}
	return u, nil
}

// RetryAfter reads that header, as seconds or a date. Anything else is no wait.
func RetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// IsHeader reports whether a name and a value can be sent as one header.
func IsHeader(name, value string) bool {
	notInName := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	notInValue := func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }
	return name != "" && !strings.ContainsFunc(name, notInName) && !strings.ContainsFunc(value, notInValue)
}
