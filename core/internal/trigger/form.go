package trigger

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// maxFormParts bounds the work of one delivery, since each file is synced on its own.
const maxFormParts = 1000

// readForm returns the parts of a multipart/form-data body. Its errors are fit to show to the sender.
func readForm(data []byte, boundary string) ([]part, error) {
	if boundary == "" {
		return nil, malformedForm(errors.New("its Content-Type names no boundary"))
	}
	// The library takes a body that ends within a part's headers for a whole one.
	if !bytes.Contains(data, []byte("--"+boundary+"--")) {
		return nil, malformedForm(errors.New("it is cut off before its closing boundary"))
	}
	reader := multipart.NewReader(bytes.NewReader(data), boundary)
	var parts []part
	for range maxFormParts + 1 {
		next, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF says that the body is cut off.
			return parts, nil
		}
		if err != nil {
			return nil, malformedForm(err)
		}
		p := part{field: next.FormName(), fileName: next.FileName(), contentType: next.Header.Get("Content-Type")}
		if p.field == "" {
			return nil, malformedForm(errors.New("a part has no name in its Content-Disposition"))
		}
		p.data, err = io.ReadAll(next)
		if err != nil {
			return nil, malformedForm(err)
		}
		// A browser sends such a part for a file field in which nothing was chosen.
		isUnchosen := len(p.data) == 0 && strings.Contains(next.Header.Get("Content-Disposition"), `filename=""`)
		if !isUnchosen {
			parts = append(parts, p)
		}
	}
	return nil, diag.Errorf(diag.TooLarge, "the multipart body has more than %d parts", maxFormParts)
}

func malformedForm(cause error) error {
	return diag.Errorf(diag.InvalidParams, "the multipart body can't be read: %v", cause)
}

// readURLEncoded returns the fields of a form such as a=1&b=2, or nil if the data is not one.
func readURLEncoded(data []byte, charset string) []part {
	text := string(bytes.TrimSpace(data))
	isBrokenJSON := strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
	if isBrokenJSON || strings.Count(text, "&") >= maxFormParts {
		return nil
	}
	contentType := "text/plain"
	if charset != "" {
		contentType = mime.FormatMediaType(contentType, map[string]string{"charset": charset})
	}
	var parts []part
	for pair := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '&' }) {
		escapedName, escapedValue, hasValue := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(escapedName)
		content, valueErr := url.QueryUnescape(escapedValue)
		field, charsetErr := decodeText([]byte(name), contentType)
		if !hasValue || name == "" || errors.Join(nameErr, valueErr, charsetErr) != nil {
			return nil
		}
		parts = append(parts, part{field: string(field), contentType: contentType, data: []byte(content)})
	}
	return parts
}

func (s *Service) multipartInput(ctx context.Context, b body, wanted *schema.Schema) (any, error) {
	if b.malformed != nil {
		return nil, b.malformed
	}
	return s.formInput(ctx, b.parts, wanted)
}

// formInput returns an object with a field for each name. A field is a list if its name
// is repeated, or if the input schema has a list there and the part is not one itself.
func (s *Service) formInput(ctx context.Context, parts []part, wanted *schema.Schema) (any, error) {
	partsOf := map[string][]part{}
	for _, p := range parts {
		partsOf[p.field] = append(partsOf[p.field], p)
	}
	input := map[string]any{}
	for _, field := range value.Keys(partsOf) {
		v, err := s.fieldValue(ctx, partsOf[field], wanted.Type.Props[field])
		if err != nil {
			return nil, err
		}
		input[field] = v
	}
	return s.Decoder.Decode(value.Encode(input), wanted) // This applies the limits of any input.
}

// fieldValue returns the value of the parts that share a name. Declared is nil for a field that the schema lacks.
func (s *Service) fieldValue(ctx context.Context, parts []part, declared *schema.Type) (any, error) {
	wanted := schema.DynType
	if declared != nil {
		wanted = declared.NonNull()
	}
	wantsList := wanted.Kind == schema.List
	if wantsList {
		wanted = wanted.Items
	}
	var values []any
	for _, p := range parts {
		v, err := s.partValue(ctx, p, wanted)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	if len(values) == 1 && (!wantsList || schema.KindOf(values[0]) == schema.List) {
		return values[0], nil
	}
	return values, nil
}

// partValue returns a file or a text. Where the schema allows no string, the text is read as JSON, such as 12 or true.
func (s *Service) partValue(ctx context.Context, p part, wanted *schema.Type) (any, error) {
	if p.fileName != "" || wanted.IsFile {
		return s.storePart(ctx, p)
	}
	text, err := decodeText(p.data, p.contentType)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the part %.100q has no filename, so it must be text, but %v", p.field, err)
	}
	if wanted.Kind == schema.Dyn || wanted.Can(schema.String) {
		return string(text), nil
	}
	decoded, err := s.Decoder.Decode(text, schema.Any)
	if err != nil || len(text) == 0 {
		return string(text), nil // The check of the input then names the field and its type.
	}
	return decoded, nil
}
