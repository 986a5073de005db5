package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// replies is what an operation declares of its successful answers.
type replies struct {
	// bodies is by status, "2XX" or "DEFAULT".
	bodies map[string]reading
	// headers has the JSON type of each header that is not text.
	headers map[string]string
	accept  []string
}

// reading says how a body is read.
type reading struct {
	format format
	// text says that the JSON value is a string, which servers also send bare.
	text bool
}

// successes returns the statuses whose responses describe an output.
func successes(responses object) []string {
	statuses := slices.DeleteFunc(keys(responses), func(status string) bool { return !strings.HasPrefix(status, "2") })
	// Beside a redirect, "default" describes the errors.
	redirects := slices.ContainsFunc(keys(responses), func(status string) bool { return strings.HasPrefix(status, "3") })
	if len(statuses) == 0 && !redirects && responses["default"] != nil {
		return []string{"default"}
	}
	return statuses
}

// output fills in an operation's replies, and returns the schema of its output.
func (c *converter) output(op *operation, declared object) (object, error) {
	r := replies{bodies: map[string]reading{}, headers: map[string]string{}}
	responses, headers := asObject(declared["responses"]), object{}
	var bodies []any
	var empty, silent bool
	for _, status := range successes(responses) {
		response, err := c.follow(responses[status])
		if err != nil {
			return nil, err
		}
		content := asObject(response["content"])
		if c.swagger && response["schema"] != nil {
			content = c.swaggerContent(declared, "produces", response["schema"])
		}
		m, err := c.preferred(content)
		switch {
		case err != nil:
			return nil, err
		case status == "204" || status == "205" || op.method == http.MethodHead:
			empty = true
		case m == nil:
			silent = true
		default:
			r.bodies[strings.ToUpper(status)] = reading{m.format, c.says(m.schema, "type") == "string"}
			r.accept, bodies = append(r.accept, m.name), append(bodies, c.replyBody(m))
		}
		c.replyHeaders(asObject(response["headers"]), headers, r.headers)
	}
	// A response without content may still have some, unless its siblings say what theirs is.
	if empty && !silent || (empty || silent) && bodies != nil {
		bodies = append(bodies, typed("null"))
	}
	slices.Sort(r.accept)
	r.accept = slices.Compact(r.accept)
	op.replies = r
	return object{"type": "object", "required": []string{"status", "headers", "body"}, "properties": object{
		"status":  typed("integer"),
		"headers": object{"type": "object", "properties": headers, "additionalProperties": typed("string")},
		"body":    either(bodies),
	}}, nil
}

func either(schemas []any) any {
	switch schemas = slices.CompactFunc(schemas, func(a, b any) bool { return bytes.Equal(encode(a), encode(b)) }); len(schemas) {
	case 0:
		return object{}
	case 1:
		return schemas[0]
	}
	return object{"anyOf": schemas}
}

func (c *converter) replyBody(m *media) any {
	switch m.format {
	case asJSON, undeclared:
		return c.convert(m.schema)
	case asPlain, asForm:
		return typed("string")
	}
	return record(object{"base64": typed("string"), "content_type": typed("string")}, []string{"base64", "content_type"})
}

func (d *document) replyHeaders(declared, schemas object, kinds map[string]string) {
	for _, written := range keys(declared) {
		header, _ := d.follow(declared[written])
		name, kind := strings.ToLower(written), asText(d.says(schemaOf(header), "type"))
		if name == "set-cookie" || schemas[name] != nil {
			continue
		}
		if kind == "integer" || kind == "number" || kind == "boolean" {
			kinds[name] = kind
		}
		schemas[name] = described(typed(cmp.Or(kinds[name], "string")), header["description"])
	}
}

func (r replies) readingOf(status int) reading {
	for _, key := range []string{strconv.Itoa(status), "2XX", "DEFAULT"} {
		if found, ok := r.bodies[key]; ok && status != http.StatusNoContent {
			return found
		}
	}
	return reading{format: undeclared}
}

// headerValues leaves out cookies, and a header that is not of its declared type.
func (r replies) headerValues(header http.Header) object {
	out := object{}
	for name, values := range header {
		name, text := strings.ToLower(name), strings.Join(values, ", ")
		_, notInteger := strconv.ParseInt(text, 10, 64)
		_, notNumber := strconv.ParseFloat(text, 64)
		switch kind := r.headers[name]; {
		case name == "set-cookie" || name == "set-cookie2":
		case kind == "":
			out[name] = text
		case kind == "boolean" && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
			out[name] = strings.EqualFold(text, "true")
		case (kind == "integer" && notInteger == nil || kind == "number" && notNumber == nil) && isJSON(text):
			out[name] = json.RawMessage(text)
		}
	}
	return out
}

// binary is a body that is not text.
type binary struct {
	Data        []byte `json:"base64"`
	ContentType string `json:"content_type"`
}

var errNotJSON = errors.New("the reply is not the JSON that its Content-Type says")

// read returns a body as a value. With errNotJSON, that is its text.
func (r reading) read(contentType string, data []byte) (any, error) {
	format, said := r.format, formatOf(contentType)
	switch {
	case len(data) == 0 && (format == asJSON || format == undeclared):
		return nil, nil
	case format == undeclared && said != undeclared:
		format = said
	}
	if format == asBinary || format == asMultipart || format == undeclared && !utf8.Valid(data) {
		return binary{data, contentType}, nil
	}
	text := toText(contentType, data)
	switch {
	case format == asPlain || format == asForm || r.text && said != asJSON:
	case isJSON(text):
		return json.RawMessage(text), nil
	case said == asJSON && !r.text:
		return text, errNotJSON
	}
	return text, nil
}

// toText decodes by the byte-order mark, else the charset, else as UTF-8.
func toText(contentType string, data []byte) string {
	charset := unicode.UTF8
	_, params, _ := mime.ParseMediaType(contentType)
	if named, err := htmlindex.Get(params["charset"]); err == nil {
		charset = named
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), data) // These decoders never fail.
	return string(text)
}
