package smtp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime/quotedprintable"
	"net/textproto"

	"github.com/wf/wf/sources/internal/upload"
)

// part is a MIME entity, with its content encoded.
type part = upload.Part

// body returns the message's content: its text in each form, and then its attachments.
func (in input) body(files *upload.Reader) (part, error) {
	html := in.HTML
	if in.Markdown != "" {
		if html != "" {
			return part{}, errors.New(`give "markdown" or "html", not both`)
		}
		rendered, err := renderMarkdown(in.Markdown)
		if err != nil {
			return part{}, err
		}
		html = rendered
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
	for i, fields := range in.Attachments {
		attached, err := attachmentPart(files, fields, fmt.Sprintf("attachment-%d", i+1))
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
	return part{Header: header, Content: upload.Bytes(content.Bytes())}
}

// joinParts makes one part of several. A single one needs no wrapper.
func joinParts(mediaType string, parts []part) part {
	if len(parts) == 1 {
		return parts[0]
	}
	content, boundary := upload.Multipart(parts)
	header := textproto.MIMEHeader{"Content-Type": {mediaType + ";" + fold + "boundary=" + boundary}}
	return part{Header: header, Content: content}
}
