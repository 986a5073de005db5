package mcp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"unicode"
)

// A tool may mark arguments with "x-mcp-header". A call over HTTP repeats each as a header, for a
// proxy to route by. The SDK can do that only on a session that has listed the tool itself, and
// not at all if the tool's schema has a list of types.

const (
	base64Prefix = "=?base64?"
	base64Suffix = "?="
)

// headerMarks is the part of an input schema that says which arguments are headers too.
type headerMarks struct {
	Header     string                 `json:"x-mcp-header"`
	Properties map[string]headerMarks `json:"properties"`
}

// marksOf returns nil for a schema that marks nothing.
func marksOf(inputSchema json.RawMessage) *headerMarks {
	if !strings.Contains(string(inputSchema), "x-mcp-header") {
		return nil
	}
	marks := &headerMarks{}
	_ = json.Unmarshal(inputSchema, marks) // A part of the wrong type marks nothing.
	return marks
}

// addHeaders adds a header for each marked part of value that is a string, a number or a boolean.
func (m headerMarks) addHeaders(header http.Header, value json.RawMessage) {
	if text, ok := headerText(value); ok && isHeaderName(m.Header) {
		header.Set("Mcp-Param-"+m.Header, text)
	}
	if len(m.Properties) == 0 {
		return
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(value, &members) // What is no object has no members.
	for name, member := range members {
		if marks := m.Properties[name]; marks.Header != "" || marks.Properties != nil {
			marks.addHeaders(header, member)
		}
	}
}

func isHeaderName(name string) bool {
	isForbidden := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	return name != "" && !strings.ContainsFunc(name, isForbidden)
}

// headerText returns false for null, an object and a list.
func headerText(value json.RawMessage) (string, bool) {
	if len(value) == 0 || strings.IndexByte("n{[", value[0]) >= 0 {
		return "", false
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return escapeHeaderValue(text), true
	}
	text = string(value)
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		text = strconv.FormatFloat(number, 'f', -1, 64) // 2.0 is the integer 2.
	}
	return text, true
}

// escapeHeaderValue uses the protocol's Base64 form for a text that a header would not keep as it is.
func escapeHeaderValue(text string) string {
	isUnsafe := strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) })
	looksEscaped := strings.HasPrefix(text, base64Prefix) && strings.HasSuffix(text, base64Suffix)
	// Servers take an empty header for a missing one.
	if text == "" || isUnsafe || looksEscaped || strings.TrimSpace(text) != text {
		return base64Prefix + base64.StdEncoding.EncodeToString([]byte(text)) + base64Suffix
	}
	return text
}

// argumentHeaders returns the headers that repeat a call's arguments, or nil. A server
// without sessions refuses a call that lacks them, so its listing is brought up to date first.
func (s *source) argumentHeaders(ctx context.Context, sess *session, tool string, input json.RawMessage) (http.Header, *fault) {
	if s.kind != kindStreamable {
		return nil, nil
	}
	if sess.client.InitializeResult().ProtocolVersion >= versionWithoutSessions {
		if _, err := s.List(ctx); err != nil && s.listed.Load() == nil {
			return nil, unavailable("%v", err)
		}
	}
	marks := s.traitsOf(tool).marks
	if marks == nil {
		return nil, nil
	}
	header := http.Header{}
	marks.addHeaders(header, input)
	return header, nil
}
