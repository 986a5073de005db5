package smtp

import (
	"bytes"
	"cmp"
	"encoding/base64"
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

	"github.com/wf/wf/sources/internal/upload"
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
		attached, err := attachmentPart(file, fmt.Sprintf("attachment-%d", i+1))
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

// attachmentPart encodes even text as base64, which keeps its line endings.
func attachmentPart(fields object, defaultName string) (part, error) {
	file, err := upload.Read(fields)
	if err != nil {
		return part{}, err
	}
	filename := cmp.Or(oneLine(file.Name), defaultName)
	if len(filename) > maxFilenameBytes {
		return part{}, fmt.Errorf(`"filename" exceeds %d bytes`, maxFilenameBytes)
	}
	contentType, err := contentTypeOf(file)
	if err != nil {
		return part{}, err
	}
	var content []byte
	for line := range slices.Chunk(file.Data, base64LineBytes) {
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

// contentTypeOf returns the given type, or else that of the filename's extension.
func contentTypeOf(file upload.File) (string, error) {
	fallback := "application/octet-stream"
	if file.IsText {
		fallback = "text/plain"
	}
	guessed, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(file.Name)), ";") // Its charset is only a guess.
	mediaType, params, err := mime.ParseMediaType(cmp.Or(file.ContentType, guessed, fallback))
	// A reader would take a multipart for more parts of the message.
	isFileType := err == nil && strings.Contains(mediaType, "/") && !strings.HasPrefix(mediaType, "multipart/")
	if isFileType && strings.HasPrefix(mediaType, "text/") && params["charset"] == "" && utf8.Valid(file.Data) {
		params["charset"] = "utf-8"
	}
	formatted := mime.FormatMediaType(mediaType, params)
	if !isFileType || len(formatted) > maxValueBytes {
		return "", fmt.Errorf(`"content_type" must be a file's media type, such as "text/csv", not %.200q`, file.ContentType)
	}
	return formatted, nil
}
