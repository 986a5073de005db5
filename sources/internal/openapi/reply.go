package openapi

import (
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

// bodyReader says how the body of a response is read.
type bodyReader struct {
	format bodyFormat
	// isString says that the declared JSON value is a string. Servers also send one without quotes.
	isString bool
}

// undeclaredBody reads a body by its Content-Type alone.
var undeclaredBody = bodyReader{format: formatUndeclared}

// binaryBody is the output for a body that is not text.
type binaryBody struct {
	Data        []byte `json:"base64"`
	ContentType string `json:"content_type"`
}

var errNotJSON = errors.New("the reply is not the JSON that its Content-Type says")

// read returns a body as nil, a string, a json.RawMessage or a binaryBody. The declared format
// wins over the Content-Type, so that the output fits its schema. The only error is errNotJSON,
// which comes with the body's text, so that a failure can show it.
func (r bodyReader) read(contentType string, data []byte) (any, error) {
	if len(data) == 0 && (r.format == formatJSON || r.format == formatUndeclared) {
		return nil, nil
	}
	sentFormat := formatOf(contentType)
	format := r.format
	if format == formatUndeclared {
		format = sentFormat
	}
	looksBinary := format == formatUndeclared && !utf8.Valid(data)
	if format == formatBinary || format == formatMultipart || looksBinary {
		return binaryBody{Data: data, ContentType: contentType}, nil
	}

	text := decodeText(contentType, data)
	isBareString := r.isString && sentFormat != formatJSON
	if format == formatText || format == formatForm || isBareString {
		return text, nil
	}
	if isJSON(text) {
		return json.RawMessage(text), nil
	}
	if sentFormat == formatJSON && !r.isString {
		return text, errNotJSON
	}
	return text, nil
}

// decodeText decodes by the byte-order mark, else by the charset, else as UTF-8.
func decodeText(contentType string, data []byte) string {
	charset := unicode.UTF8
	_, params, _ := mime.ParseMediaType(contentType) // A malformed type has no charset.
	if named, err := htmlindex.Get(params["charset"]); err == nil {
		charset = named
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), data) // These decoders never fail.
	return string(text)
}
