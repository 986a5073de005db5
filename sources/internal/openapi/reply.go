package openapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// replies says how to read the successful responses of an API operation.
type replies struct {
	// readers has a reader for each declared body. Its keys are statuses, "2XX" and "DEFAULT".
	readers map[string]bodyReader
	// headerTypes has the JSON type of each header that is not text, by its name in lower case.
	headerTypes map[string]string
	// accept has the media types for the request's Accept header.
	accept []string
	// isLenient says that a reply may break its schema.
	isLenient bool
}

// takesAsText reports whether a body that is not the JSON which it claims to be is output as text,
// for the schema to judge. One that starts as an object or a list never is, since it may be cut off.
func (r replies) takesAsText(body string) bool {
	body = strings.TrimSpace(body)
	return r.isLenient && !strings.HasPrefix(body, "{") && !strings.HasPrefix(body, "[")
}

// readerFor returns the reader of the most specific response that fits a status.
func (r replies) readerFor(status int) bodyReader {
	if status == http.StatusNoContent {
		return undeclaredBody
	}
	for _, key := range []string{strconv.Itoa(status), "2XX", "DEFAULT"} {
		if reader, ok := r.readers[key]; ok {
			return reader
		}
	}
	return undeclaredBody
}

// headerValues returns output.headers. It leaves out cookies, which may be credentials, and a
// header that is not of its declared type, which would make the whole output invalid.
func (r replies) headerValues(header http.Header) object {
	values := object{}
	for name, lines := range header {
		name = strings.ToLower(name)
		if name == "set-cookie" || name == "set-cookie2" {
			continue
		}
		if value, ok := parseHeader(strings.Join(lines, ", "), r.headerTypes[name]); ok {
			values[name] = value
		}
	}
	return values
}

// parseHeader reads a header's text as a JSON type, and reports whether it has that type.
func parseHeader(text, jsonType string) (value any, ok bool) {
	switch jsonType {
	case "boolean":
		isTrue := strings.EqualFold(text, "true")
		return isTrue, isTrue || strings.EqualFold(text, "false")
	case "integer":
		// Go also parses numbers that JSON doesn't have, such as +1 and NaN.
		_, err := strconv.ParseInt(text, 10, 64)
		return json.RawMessage(text), err == nil && isJSON(text)
	case "number":
		_, err := strconv.ParseFloat(text, 64)
		return json.RawMessage(text), err == nil && isJSON(text)
	}
	return text, true
}
