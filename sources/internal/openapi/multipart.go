package openapi

import (
	"bytes"
	"cmp"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"strings"
	"unicode"
)

// formPart is one part of a multipart body.
type formPart struct {
	name string
	// filename is set for a file, and for nothing else.
	filename    string
	contentType string
	data        []byte
}

// writeMultipart returns the bytes of a multipart form, and their Content-Type with its boundary.
func (b *requestBody) writeMultipart(form object) (data []byte, contentType string, err error) {
	parts, err := b.formParts(form)
	if err != nil {
		return nil, "", err
	}
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	for _, part := range parts {
		// A line break would let an input add headers to the part.
		if strings.ContainsFunc(part.name+part.filename+part.contentType, unicode.IsControl) {
			return nil, "", fmt.Errorf("%q: a part's name, filename or content_type has a control character", part.name)
		}
		content, _ := writer.CreatePart(part.header()) // A Buffer takes every write.
		_, _ = content.Write(part.data)
	}
	if err := writer.Close(); err != nil {
		return nil, "", err
	}
	return buffer.Bytes(), writer.FormDataContentType(), nil
}

// formParts puts files last, because some servers read no field that follows one.
func (b *requestBody) formParts(form object) ([]formPart, error) {
	var fields, files []formPart
	for _, name := range sortedKeys(form) {
		parts, err := b.field(name).parts(name, form[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, part := range parts {
			if part.filename == "" {
				fields = append(fields, part)
			} else {
				files = append(files, part)
			}
		}
	}
	return append(fields, files...), nil
}

func (b *requestBody) field(name string) formField {
	field, isDescribed := b.fields[name]
	field.isFree = !isDescribed && b.hasFreeFields
	return field
}

// parts writes a field of a multipart form.
func (f formField) parts(name string, value any) ([]formPart, error) {
	var parts []formPart
	if f.style != nil {
		for _, p := range f.style.pairs(name, value, verbatim) {
			parts = append(parts, formPart{name: p.name, data: []byte(p.value)})
		}
		return parts, nil
	}
	for _, item := range f.items(value) {
		part, err := f.part(name, item)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (f formField) part(name string, item any) (formPart, error) {
	if f.isFile || looksLikeFile(item) || f.isFree && asObject(item) != nil {
		return f.filePart(name, item)
	}
	part := formPart{name: name, data: []byte(f.text(item))}
	switch {
	case asObject(item) != nil || asList(item) != nil:
		part.contentType = sendableType(f.contentType, typeJSON)
	case f.contentType != "":
		part.contentType = sendableType(f.contentType, "text/plain")
	}
	return part, nil
}

// filePart names a file after its field, unless the input gives a filename.
func (f formField) filePart(name string, item any) (formPart, error) {
	file, err := readUpload(item)
	if err != nil {
		return formPart{}, err
	}
	return formPart{
		name:        name,
		filename:    cmp.Or(file.Name, name),
		contentType: sendableType(file.ContentType, f.contentType),
		data:        file.Data,
	}, nil
}

func (p formPart) header() textproto.MIMEHeader {
	header := textproto.MIMEHeader{}
	// mime/multipart quotes the names only in a file's header. Without its filename, that is a field's.
	disposition := multipart.FileContentDisposition(p.name, p.filename)
	header.Set("Content-Disposition", strings.TrimSuffix(disposition, `; filename=""`))
	if p.contentType != "" {
		header.Set("Content-Type", p.contentType)
	}
	return header
}
