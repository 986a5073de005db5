package openapi

import (
	"mime"
	"slices"
	"strings"
)

// These are the media types that wf treats specially.
const (
	typeJSON      = "application/json"
	typeForm      = "application/x-www-form-urlencoded"
	typeMultipart = "multipart/form-data"
	typeBytes     = "application/octet-stream"
)

// bodyFormat is how a body is written or read.
type bodyFormat int

// The formats are in order of preference. Where an API operation offers several, the first is used.
const (
	formatJSON bodyFormat = iota
	formatForm
	formatMultipart
	formatText
	formatBinary
	// formatUndeclared is a wildcard or nothing. A reply's Content-Type then tells its format.
	formatUndeclared
)

// mediaType is one entry of a "content".
type mediaType struct {
	name   string
	format bodyFormat
	schema any
	// encoding says how each field of a form is written.
	encoding object
}

// baseType returns a media type in lower case, without parameters such as the charset.
func baseType(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func formatOf(contentType string) bodyFormat {
	name := baseType(contentType)
	// This is "json" for both application/json and application/problem+json.
	syntax := name[strings.LastIndexAny(name, "/+")+1:]
	switch {
	case syntax == "json":
		return formatJSON
	case name == typeForm:
		return formatForm
	case name == typeMultipart:
		return formatMultipart
	case name == "" || name == "*/*" || name == "application/*":
		return formatUndeclared
	case strings.HasPrefix(name, "text/"):
		return formatText
	}
	switch strings.TrimPrefix(syntax, "x-") {
	case "xml", "yaml", "ndjson", "jsonl", "javascript", "graphql", "sql", "jwt":
		return formatText
	}
	return formatBinary
}

// preferredMedia returns the entry of a "content" that wf uses, or nil if it has none. Among
// entries of the same format, plain application/json wins, and else the first by name.
func (d *document) preferredMedia(content object) (*mediaType, error) {
	var best *mediaType
	for _, name := range sortedKeys(content) {
		media, err := d.parseMedia(name, content[name])
		if err != nil {
			return nil, err
		}
		if best == nil || media.format < best.format {
			best = media
		} else if media.format == best.format && baseType(name) == typeJSON {
			best = media
		}
	}
	return best, nil
}

// parseMedia lets the schema correct the name, because many documents give one name to all bodies.
func (d *document) parseMedia(name string, declared any) (*mediaType, error) {
	fields, err := d.follow(declared)
	if err != nil {
		return nil, err
	}
	media := &mediaType{
		name:     name,
		format:   formatOf(name),
		schema:   fields["schema"],
		encoding: asObject(fields["encoding"]),
	}
	switch {
	case d.isFile(media.schema) && media.format != formatText:
		media.format = formatBinary
	case media.format == formatUndeclared && media.schema != nil:
		media.name = typeJSON
		media.format = formatJSON
	}
	return media, nil
}

// isFile reports whether a schema, or one that it inherits from, describes raw bytes.
func (d *document) isFile(schema any) bool {
	return slices.ContainsFunc(d.schemaParts(schema, "allOf"), isBinary)
}

// sendableType returns the first of the names that can be sent as a Content-Type, which a
// wildcard can't. If there is none, it returns the type for any bytes.
func sendableType(names ...string) string {
	for _, name := range names {
		if _, _, err := mime.ParseMediaType(name); err == nil && !strings.Contains(name, "*") {
			return name
		}
	}
	return typeBytes
}
