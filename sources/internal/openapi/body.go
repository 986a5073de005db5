package openapi

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"
	"unicode"
)

// body says how an operation's input.body is sent.
type body struct {
	format      format
	contentType string
	fields      map[string]field
}

// field is what a form or a multipart body declares of one field.
type field struct {
	// style is nil where the kind of the value decides.
	style       *style
	contentType string
	file        bool
}

// swaggerBody returns the body or the form parameters of version 2.0 as a requestBody.
func (d *document) swaggerBody(operation object, declared []object) object {
	fields, encoding, required, files := object{}, object{}, []any{}, false
	for _, p := range declared {
		switch name := asText(p["name"]); p["in"] {
		case "body":
			return object{"required": p["required"], "description": p["description"], "content": d.swaggerContent(operation, "consumes", p["schema"])}
		case "formData":
			fields[name], encoding[name] = schemaOf(p), p
			files = files || p["type"] == "file" || asObject(p["items"])["type"] == "file"
			if p["required"] == true {
				required = append(required, name)
			}
		}
	}
	if len(fields) == 0 {
		return nil
	}
	name := "application/x-www-form-urlencoded"
	if offered := d.swaggerContent(operation, "consumes", nil); files || offered[name] == nil && offered["multipart/form-data"] != nil {
		name = "multipart/form-data"
	}
	schema := object{"type": "object", "properties": fields, "required": required}
	return object{"required": len(required) > 0, "content": object{name: object{"schema": schema, "encoding": encoding}}}
}

func (d *document) body(m *media) (*body, error) {
	b := &body{format: min(m.format, asBinary), contentType: m.name, fields: map[string]field{}}
	if b.format == asBinary && strings.HasPrefix(essence(m.name), "multipart/") {
		return nil, fmt.Errorf("its body is %s, and wf sends only multipart/form-data", m.name)
	}
	if b.format != asForm && b.format != asMultipart {
		return b, nil
	}
	for _, part := range d.parts(m.schema, "allOf", "anyOf", "oneOf") {
		for name, schema := range asObject(part["properties"]) {
			for _, choice := range d.parts(schema, "allOf", "anyOf", "oneOf") {
				if isBinary(choice) || d.isFile(choice["items"]) {
					b.fields[name] = field{file: true}
				}
			}
		}
	}
	for _, name := range keys(m.encoding) {
		f, encoding := b.fields[name], asObject(m.encoding[name])
		f.contentType, _, _ = strings.Cut(asText(encoding["contentType"]), ",")
		if !f.file && (d.swagger || encoding["style"] != nil || encoding["explode"] != nil) {
			s, err := d.styleOf(encoding, "form")
			if err != nil {
				return nil, fmt.Errorf("the field %q of its body: %w", name, err)
			}
			f.style = &s
		}
		b.fields[name] = f
	}
	return b, nil
}

// write returns the bytes of a body, and their Content-Type.
func (b *body) write(v any) (data []byte, contentType string, err error) {
	switch b.format {
	case asJSON:
		return encode(v), concrete(b.contentType, "application/json"), nil
	case asPlain:
		return []byte(plain(v)), concrete(b.contentType, "text/plain; charset=utf-8"), nil
	case asBinary:
		data, err = fileBytes(v)
		if b.contentType == concrete() || strings.Contains(b.contentType, "*") {
			return data, concrete(asText(asObject(v)["content_type"])), err
		}
		return data, b.contentType, err
	}
	fields, ok := v.(object)
	if !ok {
		return nil, "", errors.New("a form must be an object")
	}
	if b.format == asMultipart {
		return b.multipart(fields)
	}
	var pairs []pair
	for _, name := range keys(fields) {
		pairs = append(pairs, b.fields[name].pairs(name, fields[name], escape)...)
	}
	return []byte(joinPairs(pairs, "&")), b.contentType, nil
}

func (f field) pairs(name string, v any, escape func(string) string) (pairs []pair) {
	if f.style != nil {
		return f.style.pairs(name, v, escape)
	}
	for _, item := range f.items(v) {
		pairs = append(pairs, pair{escape(name), escape(f.text(item))})
	}
	return pairs
}

// items repeats a field for each item of a list, unless the field is declared to be JSON.
func (f field) items(v any) []any {
	items := spread(v, f.file || formatOf(f.contentType) != asJSON)
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return item == nil })
}

func (f field) text(v any) string {
	if formatOf(f.contentType) == asJSON {
		return string(encode(v))
	}
	return plain(v)
}

// part is one part of a multipart body. Only a file has a filename.
type part struct {
	name, filename, contentType string
	data                        []byte
}

// multipart puts files last, since some servers read no field that follows one.
func (b *body) multipart(fields object) ([]byte, string, error) {
	var all []part
	for _, name := range keys(fields) {
		parts, err := b.fields[name].parts(name, fields[name])
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, parts...)
	}
	slices.SortStableFunc(all, func(a, b part) int { return min(len(a.filename), 1) - min(len(b.filename), 1) })
	var data bytes.Buffer
	writer := multipart.NewWriter(&data)
	for _, p := range all {
		if strings.ContainsFunc(p.name+p.filename+p.contentType, unicode.IsControl) {
			return nil, "", fmt.Errorf("%q: a part's name, filename or content_type has a control character", p.name)
		}
		to, _ := writer.CreatePart(p.header()) // A Buffer takes every write.
		_, _ = to.Write(p.data)
	}
	err := writer.Close()
	return data.Bytes(), writer.FormDataContentType(), err
}

func (f field) parts(name string, v any) (parts []part, err error) {
	if f.style != nil {
		for _, p := range f.style.pairs(name, v, verbatim) {
			parts = append(parts, part{name: p.name, data: []byte(p.value)})
		}
		return parts, nil
	}
	for _, item := range f.items(v) {
		p, given := part{name: name, data: []byte(f.text(item))}, asObject(item)
		switch {
		case f.file || given["filename"] != nil && (given["base64"] != nil || given["text"] != nil):
			p.filename = cmp.Or(asText(given["filename"]), name)
			p.contentType = concrete(asText(given["content_type"]), f.contentType)
			if p.data, err = fileBytes(item); err != nil {
				return nil, err
			}
		case given != nil || asList(item) != nil:
			p.contentType = concrete(f.contentType, "application/json")
		case f.contentType != "":
			p.contentType = concrete(f.contentType, "text/plain")
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (p part) header() textproto.MIMEHeader {
	header := textproto.MIMEHeader{}
	disposition := multipart.FileContentDisposition(p.name, p.filename)
	header.Set("Content-Disposition", strings.TrimSuffix(disposition, `; filename=""`))
	if p.contentType != "" {
		header.Set("Content-Type", p.contentType)
	}
	return header
}

// fileSchema is that of bytes to send. A binary reply fits it.
func fileSchema() object {
	text := typed("string")
	fields := record(object{"base64": text, "text": text, "filename": text, "content_type": text}, nil)
	return object{"description": `Text, or an object with "base64" or "text".`, "anyOf": []any{text, fields}}
}

func fileBytes(v any) ([]byte, error) {
	text, isText := v.(string)
	switch given := asObject(v); {
	case isText:
		return []byte(text), nil
	case (given["base64"] == nil) == (given["text"] == nil):
		return nil, errors.New(`a file needs either "base64" or "text"`)
	case given["text"] != nil:
		return []byte(asText(given["text"])), nil
	default:
		return base64.StdEncoding.DecodeString(asText(given["base64"]))
	}
}
