package settings

import (
	"fmt"
	"strings"

	"github.com/wf/wf/sources/internal/web"
)

// ExpandHeader returns the value of a header in a source's settings, if the two can be sent.
func ExpandHeader(name, written string) (string, error) {
	value, err := Expand(written)
	if err != nil {
		return "", err
	}
	value = strings.TrimSpace(value)
	if !web.IsHeader(name, value) {
		return "", fmt.Errorf("%q is not a valid header name, or its value is not one line", name)
	}
	return value, nil
}

// HideHost takes the host of an address out of a text, if that host came from a variable,
// because the value of a variable may be a secret.
func HideHost(text, writtenURL string) string {
	expanded, _ := Expand(writtenURL) // An address that doesn't resolve has no host to hide.
	address, err := web.ParseURL(expanded)
	if err != nil || strings.Contains(writtenURL, address.Hostname()) {
		return text
	}
	return strings.NewReplacer(address.Host, "<host>", address.Hostname(), "<host>").Replace(text)
}
