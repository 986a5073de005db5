package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/sources/internal/upload"
)

// requestBody says how the input.body of an API operation is sent.
type requestBody struct {
	// format is never formatUndeclared.
	format bodyFormat
	// contentType is the declared media type, which may be a wildcard.
	contentType string
	// fields has the fields of a form that need more than the zero formField.
	fields map[string]formField
	// jsonType is the "type" of a JSON body's schema. It is "" if the schema names none, or several.
	jsonType string
	// isAnyType and isBareUpload are those of the mediaType.
	isAnyType    bool
	isBareUpload bool
	// hasFreeFields says that the fields of a multipart form which are not in fields have freeFieldSchema.
	hasFreeFields bool
}

// formField says how one field of a URL-encoded or multipart form is sent.
type formField struct {
	// style is nil if the document gives none. A list then repeats the field, and an object is JSON.
	style       *style
	contentType string
	isFile      bool
	// isFree says that an object is a file, and any other value is text.
	isFree bool
}

// requestBody returns how a body of the given media type is sent, or why wf can't send one.
func (d *document) requestBody(media *mediaType) (*requestBody, error) {
	body := &requestBody{
		format:       media.format,
		contentType:  media.name,
		isAnyType:    media.isAnyType,
		isBareUpload: media.isBareUpload,
	}
	switch media.format {
	case formatJSON:
		body.jsonType = asText(d.inheritedKeyword(media.schema, "type"))
		if body.jsonType == "" && d.inheritedKeyword(media.schema, "properties") != nil {
			body.jsonType = "object"
		}
	case formatBinary, formatUndeclared:
		if strings.HasPrefix(baseType(media.name), "multipart/") {
			return nil, fmt.Errorf("its body is %s, and wf sends only multipart/form-data", media.name)
		}
		body.format = formatBinary
	case formatForm, formatMultipart:
		fields, err := d.formFields(media)
		if err != nil {
			return nil, err
		}
		if media.isBareUpload {
			fields[bareUploadField] = formField{isFile: true}
			body.hasFreeFields = true
		}
		body.fields = fields
	}
	return body, nil
}

// formFields reads which fields are files from a form's schema, and the rest from its "encoding".
func (d *document) formFields(media *mediaType) (map[string]formField, error) {
	fields := map[string]formField{}
	for _, part := range d.schemaParts(media.schema, "allOf", "anyOf", "oneOf") {
		for name, schema := range asObject(part["properties"]) {
			if d.mayHoldFiles(schema) {
				fields[name] = formField{isFile: true}
			}
		}
	}
	for _, name := range sortedKeys(media.encoding) {
		encoding := asObject(media.encoding[name])
		field := fields[name]
		// The document may list several types, with commas.
		field.contentType, _, _ = strings.Cut(asText(encoding["contentType"]), ",")
		hasStyle := d.isSwagger || encoding["style"] != nil || encoding["explode"] != nil
		if hasStyle && !field.isFile {
			fieldStyle, err := d.parseStyle(encoding, "form")
			if err != nil {
				return nil, fmt.Errorf("the field %q of its body: %w", name, err)
			}
			field.style = &fieldStyle
		}
		fields[name] = field
	}
	return fields, nil
}

// mayHoldFiles reports whether any alternative of a schema is a file, or a list of files.
func (d *document) mayHoldFiles(schema any) bool {
	for _, alternative := range d.schemaParts(schema, "allOf", "anyOf", "oneOf") {
		if isBinary(alternative) || d.isFile(alternative["items"]) {
			return true
		}
	}
	return false
}

// write returns the content of a body, and its Content-Type. A json.RawMessage must be for a JSON body,
// or a string for a text body.
func (b *requestBody) write(value any, files *upload.Reader) (content upload.Content, contentType string, err error) {
	raw, isRaw := value.(json.RawMessage)
	switch {
	case isRaw && b.format == formatText:
		text, err := jsontext.AppendUnquote(nil, raw)
		return upload.Bytes(text), sendableType(b.contentType, typeText), err
	case isRaw:
		return upload.Bytes(raw), sendableType(b.contentType, typeJSON), nil
	case b.format == formatJSON:
		return upload.Bytes(encode(value)), sendableType(b.contentType, typeJSON), nil
	case b.format == formatBinary, b.format == formatText && upload.IsStored(value):
		return b.writeFile(value, files)
	case b.format == formatText:
		return upload.Bytes([]byte(plainText(value))), sendableType(b.contentType, typeText), nil
	}
	if b.isBareUpload {
		value, err = bareUploadForm(value, files)
		if err != nil {
			return upload.Content{}, "", err
		}
	}
	form, ok := value.(object)
	if !ok {
		return upload.Content{}, "", errors.New("a form must be an object")
	}
	if upload.IsStored(form) {
		return upload.Content{}, "", errors.New(`a form is an object of fields; put the file in one, as in {"file": …}`)
	}
	if b.format == formatMultipart {
		return b.writeMultipart(form, files)
	}
	return b.writeURLEncoded(form)
}

func (b *requestBody) writeURLEncoded(form object) (content upload.Content, contentType string, err error) {
	var pairs []pair
	for _, name := range sortedKeys(form) {
		if slices.ContainsFunc(itemsOf(form[name]), upload.IsStored) {
			return upload.Content{}, "", fmt.Errorf("%s: a URL-encoded form can't hold a file; send it as multipart", name)
		}
		pairs = append(pairs, b.fields[name].pairs(name, form[name])...)
	}
	return upload.Bytes([]byte(joinPairs(pairs, "&"))), b.contentType, nil
}

// writeFile uses the file's own content_type only where the document leaves the type open.
func (b *requestBody) writeFile(value any, files *upload.Reader) (content upload.Content, contentType string, err error) {
	file, err := readUpload(value, files)
	if err != nil {
		return upload.Content{}, "", err
	}
	if b.contentType == typeBytes || strings.Contains(b.contentType, "*") {
		return file.Content, sendableType(file.ContentType), nil
	}
	return file.Content, b.contentType, nil
}

// pairs writes a field of a URL-encoded form.
func (f formField) pairs(name string, value any) []pair {
	if f.style != nil {
		return f.style.pairs(name, value, escape)
	}
	var pairs []pair
	for _, item := range f.items(value) {
		pairs = append(pairs, pair{name: escape(name), value: escape(f.text(item))})
	}
	return pairs
}

// items returns a value for each time that the field is sent. A list repeats the field, unless
// the field is declared to be JSON. Null is never sent.
func (f formField) items(value any) []any {
	items := []any{value}
	if f.isFile || !f.isJSON() {
		items = slices.Clone(itemsOf(value))
	}
	return slices.DeleteFunc(items, func(item any) bool { return item == nil })
}

func (f formField) text(item any) string {
	if f.isJSON() {
		return string(encode(item))
	}
	return plainText(item)
}

func (f formField) isJSON() bool { return formatOf(f.contentType) == formatJSON }
