package smtp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// base64LineBytes of a file make one line of 76 characters.
	base64LineBytes  = 57
	maxFilenameBytes = 255
)

// part is a MIME entity, with its content encoded. Writing one can't fail, since it goes to a buffer.
type part struct {
	header  textproto.MIMEHeader
	content []byte
}

// body returns the message's content: its text in each form, and then its attachments.
func (in input) body() (part, error) {
	html := in.HTML
	if in.Markdown != "" {
		if html != "" {
			return part{}, errors.New(`give "markdown" or "html", not both`)
		}
		html = renderMarkdown(in.Markdown)
	}
	text := cmp.Or(in.Text, in.Markdown)

	// A reader shows the last form that it knows.
	var forms []part
	if text != "" || html == "" {
		forms = append(forms, textPart("text/plain", text))
	}
	if html != "" {
		forms = append(forms, textPart("text/html", html))
	}
	parts := []part{joinParts("multipart/alternative", forms)}
	for i, file := range in.Attachments {
		attached, err := file.part(fmt.Sprintf("attachment-%d", i+1))
		if err != nil {
			return part{}, fmt.Errorf("attachments[%d]: %w", i, err)
		}
		parts = append(parts, attached)
	}
	return joinParts("multipart/mixed", parts), nil
}

func textPart(mediaType, text string) part {
	var content bytes.Buffer
	encoder := quotedprintable.NewWriter(&content)
	_, _ = encoder.Write([]byte(text))
	_ = encoder.Close()
	header := textproto.MIMEHeader{
		"Content-Type":              {mediaType + "; charset=utf-8"},
		"Content-Transfer-Encoding": {"quoted-printable"},
	}
	return part{header: header, content: content.Bytes()}
}

// joinParts makes one part of several. A single one needs no wrapper.
func joinParts(mediaType string, parts []part) part {
	if len(parts) == 1 {
		return parts[0]
	}
	var content bytes.Buffer
	writer := multipart.NewWriter(&content)
	for _, p := range parts {
		out, _ := writer.CreatePart(p.header)
		_, _ = out.Write(p.content)
	}
	_ = writer.Close()
	header := textproto.MIMEHeader{"Content-Type": {mediaType + ";" + fold + "boundary=" + writer.Boundary()}}
	return part{header: header, content: content.Bytes()}
}

// attachment is a file as HTTP sources take and give one, so that a download can be passed on as it is.
type attachment struct {
	Base64      *string `json:"base64"`
	Text        *string `json:"text"`
	Filename    string  `json:"filename"`
	ContentType string  `json:"content_type"`
}

// UnmarshalJSON takes a string as the file's text.
func (a *attachment) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &a.Text)
	}
	type fields attachment // It has no UnmarshalJSON.
	return json.Unmarshal(data, (*fields)(a))
}

// part encodes even text as base64, which keeps its line endings.
func (a attachment) part(defaultName string) (part, error) {
	data, err := a.bytes()
	if err != nil {
		return part{}, err
	}
	filename := cmp.Or(oneLine(a.Filename), defaultName)
	if len(filename) > maxFilenameBytes {
		return part{}, fmt.Errorf(`"filename" exceeds %d bytes`, maxFilenameBytes)
	}
	contentType, err := a.contentType(data)
	if err != nil {
		return part{}, err
	}
	var content []byte
	for line := range slices.Chunk(data, base64LineBytes) {
		content = base64.StdEncoding.AppendEncode(content, line)
		content = append(content, "\r\n"...)
	}
	header := textproto.MIMEHeader{
		"Content-Type":              {contentType},
		"Content-Disposition":       {mime.FormatMediaType("attachment", map[string]string{"filename": filename})},
		"Content-Transfer-Encoding": {"base64"},
	}
	return part{header: header, content: content}, nil
}

func (a attachment) bytes() ([]byte, error) {
	hasText := a.Text != nil
	hasBase64 := a.Base64 != nil
	if hasText == hasBase64 {
		return nil, errors.New(`a file needs either "base64" or "text"`)
	}
	if hasText {
		return []byte(*a.Text), nil
	}
	data, err := base64.StdEncoding.DecodeString(*a.Base64)
	if err != nil {
		return nil, fmt.Errorf(`"base64": %w`, err)
	}
	return data, nil
}

// contentType is the given type, or else that of the filename's extension.
func (a attachment) contentType(data []byte) (string, error) {
	fallback := "application/octet-stream"
	if a.Text != nil {
		fallback = "text/plain"
	}
	guessed, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(a.Filename)), ";") // Its charset is only a guess.
	mediaType, params, err := mime.ParseMediaType(cmp.Or(a.ContentType, guessed, fallback))
	// A reader would take a multipart for more parts of the message.
	isFileType := err == nil && strings.Contains(mediaType, "/") && !strings.HasPrefix(mediaType, "multipart/")
	if isFileType && strings.HasPrefix(mediaType, "text/") && params["charset"] == "" && utf8.Valid(data) {
		params["charset"] = "utf-8"
	}
	formatted := mime.FormatMediaType(mediaType, params)
	if !isFileType || len(formatted) > maxValueBytes {
		return "", fmt.Errorf(`"content_type" must be a file's media type, such as "text/csv", not %.200q`, a.ContentType)
	}
	return formatted, nil
}
