package model

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/charset"
	"github.com/wf/wf/sources/internal/upload"
)

// maxFileBytes bounds the files of one call together. They are held in memory, and the vendors take little more.
const maxFileBytes = 32 << 20

const (
	textType = "text/plain"
	pdfType  = "application/pdf"
)

// binaryTypes are those that both APIs take.
var binaryTypes = []string{pdfType, "image/png", "image/jpeg", "image/gif", "image/webp"}

// attachment is a file as it is sent.
type attachment struct {
	name string
	// mediaType is textType or one of the binaryTypes.
	mediaType string
	// content is a text with its file's name, or else base64.
	content string
}

// attachFiles gives each message the content of its files.
func attachFiles(ctx context.Context, store capability.Files, messages []message) error {
	files := upload.NewReader(ctx, store)
	defer files.Close()
	var size int64
	for i := range messages {
		for _, fields := range messages[i].Files {
			file, err := files.Read(fields)
			if err != nil {
				return err
			}
			size += file.Content.Size
			if size > maxFileBytes {
				return diag.Errorf(diag.TooLarge, "the files exceed %d MiB, which is the most that a model is sent", maxFileBytes>>20)
			}
			attached, err := attach(file)
			if err != nil {
				return err
			}
			messages[i].attachments = append(messages[i].attachments, attached)
		}
	}
	return nil
}

// attach goes by a file's first bytes, because a vendor refuses an image whose declared type is wrong.
func attach(file upload.File) (attachment, error) {
	name := cmp.Or(file.Name, "unnamed")
	data, err := io.ReadAll(file.Content.Open())
	if err != nil {
		return attachment{}, diag.Errorf(capability.CallFailed, "the file %q can't be read: %v", name, err)
	}
	if file.IsText {
		return textAttachment(name, data), nil
	}
	found := http.DetectContentType(data)
	if slices.Contains(binaryTypes, found) {
		return attachment{name: name, mediaType: found, content: base64.StdEncoding.EncodeToString(data)}, nil
	}
	text, err := charset.Decode(data, file.ContentType, "")
	if err != nil && strings.HasPrefix(found, "text/") {
		return attachment{}, fmt.Errorf("the file %q can't be read as text: %w", name, err)
	}
	if err != nil || slices.Contains(text, 0) {
		return attachment{}, fmt.Errorf("the file %q is %s, and a model takes only text, PDF, PNG, JPEG, GIF and WebP",
			name, cmp.Or(file.ContentType, found))
	}
	return textAttachment(name, text), nil
}

func textAttachment(name string, text []byte) attachment {
	return attachment{name: name, mediaType: textType, content: fmt.Sprintf("<file name=%q>\n%s\n</file>", name, text)}
}

func (a attachment) dataURL() string { return "data:" + a.mediaType + ";base64," + a.content }

// contentParts returns a user's message with the files before the text, as the vendors advise.
func contentParts(m message, binaryPart func(attachment) object) []any {
	var parts []any
	for _, file := range m.attachments {
		if file.mediaType == textType {
			parts = append(parts, textPart(file.content))
		} else {
			parts = append(parts, binaryPart(file))
		}
	}
	if !isBlank(m.Content) {
		parts = append(parts, textPart(m.Content))
	}
	return parts
}

// textPart has the same form in both APIs.
func textPart(text string) object { return object{"type": "text", "text": text} }
