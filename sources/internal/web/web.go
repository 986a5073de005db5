// Package web is what the families that speak HTTP share. Its Transport decides
// whether a request may have reached a server, and status.go what a response says
// of that. docs/guarantees.md lists the outcomes.
package web

import (
	"errors"
	"net/url"
	"strings"

	"github.com/wf/wf/internal/weburl"
)

// ParseURL reads a server's address. Its error follows a setting's name, and
// doesn't repeat the address, which may hold a secret.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !weburl.IsHTTP(u) || u.Hostname() == "" {
		return nil, errors.New("must be an address that starts with http:// or https://")
	}
	return u, nil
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
