package openapi

import (
	"net/url"
	"testing"
)

// The patterns are only compared with the addresses. Nothing is sent.
func TestHostPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, address string
		want             bool
	}{
		{"api.example.com", "https://API.example.com/a", true},
		{"api.example.com", "http://api.example.com:80", true},
		{"api.example.com", "https://api.example.com:8443", false},
		{"api.example.com", "https://a.api.example.com", false},
		{"api.example.com:8443", "https://api.example.com:8443", true},
		{"api.example.com:8443", "https://api.example.com", false},
		{"*.example.com", "https://a.b.example.com", true},
		{"*.example.com", "https://example.com", false},
		{"*.example.com", "https://notexample.com", false},
		{"*.example.com", "https://a.example.com.test", false},
		{"*.example.com", "http://[::1%25.example.com]", false},
		{"[::1]:9000", "http://[::1]:9000", true},
	} {
		pattern, isValid := parseHostPattern(c.pattern)
		address, err := url.Parse(c.address)
		if !isValid || err != nil {
			t.Fatalf("%s or %s can't be read: %v", c.pattern, c.address, err)
		}
		if got := pattern.matches(address); got != c.want {
			t.Errorf("%s matches %s: got %t, want %t", c.pattern, c.address, got, c.want)
		}
	}
}
