package openapi

import (
	"cmp"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"strings"
	"unicode"

	"github.com/wf/wf/sources/internal/upload"
)

// formPart is one part of a multipart body.
type formPart struct {
	name string
	// filename is set for a file, and for nothing else.
	filename    string
	contentType string
	content     upload.Content
}

// writeMultipart returns the content of a multipart form, and its Content-Type with the boundary.
func (b *requestBody) writeMultipart(form object, files *upload.Reader) (content upload.Content, contentType string, err error) {
	formParts, err := b.formParts(form, files)
	if err != nil {
		return upload.Content{}, "", err
	}
	var parts []upload.Part
	for _, part := range formParts {
		// A line break would let an input add headers to the part.
		if strings.ContainsFunc(part.name+part.filename+part.contentType, unicode.IsControl) {
			return upload.Content{}, "", fmt.Errorf("%q: a part's name, filename or content_type has a control character", part.name)
		}
		parts = append(parts, upload.Part{Header: part.header(), Content: part.content})
	}
	content, boundary := upload.Multipart(parts)
	return content, typeMultipart + "; boundary=" + boundary, nil
}

// formParts puts files last, because some servers read no field that follows one.
func (b *requestBody) formParts(form object, files *upload.Reader) ([]formPart, error) {
	var fieldParts, fileParts []formPart
	for _, name := range sortedKeys(form) {
		parts, err := b.field(name).parts(name, form[name], files)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, part := range parts {
			if part.filename == "" {
				fieldParts = append(fieldParts, part)
			} else {
				fileParts = append(fileParts, part)
			}
		}
	}
	return append(fieldParts, fileParts...), nil
}

func (b *requestBody) field(name string) formField {
	field, isDescribed := b.fields[name]
	field.isFree = !isDescribed && b.hasFreeFields
	return field
}

// parts writes a field of a multipart form.
func (f formField) parts(name string, value any, files *upload.Reader) ([]formPart, error) {
	var parts []formPart
	if f.style != nil {
		for _, p := range f.style.pairs(name, value, verbatim) {
			parts = append(parts, formPart{name: p.name, content: upload.Bytes([]byte(p.value))})
		}
		return parts, nil
	}
	for _, item := range f.items(value) {
		part, err := f.part(name, item, files)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (f formField) part(name string, item any, files *upload.Reader) (formPart, error) {
	if f.isFile || looksLikeFile(item) || f.isFree && asObject(item) != nil {
		return f.filePart(name, item, files)
	}
	part := formPart{name: name, content: upload.Bytes([]byte(f.text(item)))}
	switch {
	case asObject(item) != nil || asList(item) != nil:
		part.contentType = sendableType(f.contentType, typeJSON)
	case f.contentType != "":
		part.contentType = sendableType(f.contentType, "text/plain")
	}
	return part, nil
}

// filePart names a file after its field, unless the input gives a filename.
func (f formField) filePart(name string, item any, files *upload.Reader) (formPart, error) {
	file, err := readUpload(item, files)
	if err != nil {
		return formPart{}, err
	}
	return formPart{
		name:        name,
		filename:    cmp.Or(file.Name, name),
		contentType: sendableType(file.ContentType, f.contentType),
		content:     file.Content,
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
