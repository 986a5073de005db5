package openapi

import (
	"fmt"
	"strings"
)

// escapeFunc makes a name or a value fit for its place in a request.
type escapeFunc func(string) string

// verbatim escapes nothing. The caller must check what it writes.
func verbatim(text string) string { return text }

// escape percent-encodes all but the unreserved characters of RFC 3986.
func escape(text string) string { return escapeExcept(text, "") }

// escapeAllowingReserved is for allowReserved. It still encodes what would end the value or
// change it, such as &, # and +.
func escapeAllowingReserved(text string) string { return escapeExcept(text, "%:/?@!$'()*,;=") }

// escapeSegments is for a path value of several segments, and keeps its slashes.
func escapeSegments(text string) string { return escapeExcept(text, "/") }

// escapeExcept is escape, but it also keeps the allowed characters. An allowed "%" is kept only
// where it starts an escape.
func escapeExcept(text, allowed string) string {
	var out []byte
	for i, c := range []byte(text) {
		keep := isUnreserved(c) || strings.IndexByte(allowed, c) >= 0
		if keep && c == '%' {
			keep = startsWithHexByte(text[i+1:])
		}
		if keep {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

func isUnreserved(c byte) bool {
	switch {
	case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
		return true
	}
	return strings.IndexByte("-._~", c) >= 0
}

func startsWithHexByte(text string) bool {
	const hexDigits = "0123456789abcdefABCDEF"
	return len(text) >= 2 && strings.IndexByte(hexDigits, text[0]) >= 0 && strings.IndexByte(hexDigits, text[1]) >= 0
}
