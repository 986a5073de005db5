package openapi

import (
	"mime"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// format is how a body is written. Where an operation offers several, the least is used.
type format int

const (
	asJSON format = iota
	asForm
	asMultipart
	asPlain
	asBinary
	// undeclared is a reply whose Content-Type must tell.
	undeclared
)

// media is one entry of a "content".
type media struct {
	name     string
	format   format
	schema   any
	encoding object
}

func essence(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func formatOf(contentType string) format {
	name := essence(contentType)
	suffix := name[strings.LastIndexAny(name, "/+")+1:]
	switch {
	case suffix == "json":
		return asJSON
	case name == "application/x-www-form-urlencoded":
		return asForm
	case name == "multipart/form-data":
		return asMultipart
	case name == "" || name == "*/*" || name == "application/*":
		return undeclared
	case strings.HasPrefix(name, "text/"):
		return asPlain
	}
	switch strings.TrimPrefix(suffix, "x-") {
	case "xml", "yaml", "ndjson", "jsonl", "javascript", "graphql", "sql", "jwt":
		return asPlain
	}
	return asBinary
}

// preferred returns the entry of a "content" that wf uses, or nil if it has none.
func (d *document) preferred(content object) (best *media, err error) {
	for _, name := range keys(content) {
		entry, err := d.follow(content[name])
		if err != nil {
			return nil, err
		}
		m := &media{name: name, format: formatOf(name), schema: entry["schema"], encoding: asObject(entry["encoding"])}
		if d.isFile(m.schema) && m.format != asPlain {
			m.format = asBinary
		} else if m.format == undeclared && m.schema != nil {
			m.name, m.format = "application/json", asJSON
		}
		if best == nil || m.format < best.format || m.format == best.format && essence(name) == "application/json" {
			best = m
		}
	}
	return best, nil
}

func (d *document) isFile(schema any) bool {
	for _, part := range d.parts(schema, "allOf") {
		if isBinary(part) {
			return true
		}
	}
	return false
}

// swaggerContent returns a schema of version 2.0 as a "content", for the types
// that the operation "consumes" or "produces".
func (d *document) swaggerContent(operation object, key string, schema any) object {
	names, own := operation[key].([]any)
	if !own {
		names = asList(d.root[key])
	}
	if len(names) == 0 {
		names = []any{"*/*"}
	}
	content := object{}
	for _, name := range names {
		content[asText(name)] = object{"schema": schema}
	}
	return content
}

// concrete returns the first of the names that can be sent as a Content-Type.
func concrete(names ...string) string {
	for _, name := range names {
		if _, _, err := mime.ParseMediaType(name); err == nil && !strings.Contains(name, "*") {
			return name
		}
	}
	return "application/octet-stream"
}

func isJSON(text string) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
