package auth

import (
	"net/url"

	"github.com/wf/wf/internal/signin"
)

// isLoopbackHTTP reports whether the address starts with http:// and is on this machine.
func isLoopbackHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "http" && signin.IsSecureURL(address)
}
