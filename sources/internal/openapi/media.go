package openapi

import (
	"cmp"
	"mime"
	"slices"
	"strings"
)

// These are the media types that wf treats specially.
const (
	typeJSON       = "application/json"
	typeText       = "text/plain; charset=utf-8"
	typeForm       = "application/x-www-form-urlencoded"
	typeMultipart  = "multipart/form-data"
	typeBytes      = "application/octet-stream"
	typeJSONPatch  = "application/json-patch+json"
	typeMergePatch = "application/merge-patch+json"
)

// bodyFormat is how a body is written or read.
type bodyFormat int

// The formats are in order of preference. Where an API operation offers several, the first is the default.
const (
	formatJSON bodyFormat = iota
	formatForm
	formatMultipart
	formatText
	formatBinary
	// formatUndeclared is a wildcard or nothing. A reply's Content-Type then tells its format.
	formatUndeclared
)

// isFile reports whether a reply of this format is output as a file.
func (f bodyFormat) isFile() bool { return f == formatBinary || f == formatMultipart }

// isForm reports whether a request of this format is made of fields.
func (f bodyFormat) isForm() bool { return f == formatForm || f == formatMultipart }

// isText reports whether a reply of this format is output as a string.
func (f bodyFormat) isText() bool { return f == formatText || f == formatForm }

// mediaType is one entry of a "content".
type mediaType struct {
	name   string
	format bodyFormat
	schema any
	// encoding says how each field of a form is written.
	encoding object
	// isAnyType says that the document has a wildcard, which wf takes for JSON because it has a schema.
	isAnyType bool
	// isBareUpload says that the schema of a multipart form describes its files, and not its fields.
	isBareUpload bool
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

// includesType reports whether a declared media type, which may be a range such as image/*, includes a base type.
func includesType(declared, name string) bool {
	prefix, isRange := strings.CutSuffix(baseType(declared), "*")
	if isRange {
		return strings.HasPrefix(name, prefix)
	}
	return prefix == name
}

// rankedMedia returns the entries of a "content", beginning with the one that wf prefers. Among
// entries of the same format, plain application/json is first, and the others go by name.
func (d *document) rankedMedia(content object) ([]*mediaType, error) {
	var plainJSON, others []*mediaType
	for _, name := range sortedKeys(content) {
		media, err := d.parseMedia(name, content[name])
		if err != nil {
			return nil, err
		}
		if baseType(name) == typeJSON {
			plainJSON = slices.Insert(plainJSON, 0, media)
		} else {
			others = append(others, media)
		}
	}
	ranked := append(plainJSON, others...)
	slices.SortStableFunc(ranked, func(a, b *mediaType) int { return cmp.Compare(a.format, b.format) })
	return ranked, nil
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
		media.isAnyType = true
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
