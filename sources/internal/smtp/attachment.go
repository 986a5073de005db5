package smtp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/textproto"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/upload"
)

const (
	// base64LineBytes of a file make one line of 76 characters.
	base64LineBytes = 57
	// linesPerRead is how many lines are encoded at a time.
	linesPerRead     = 512
	maxFilenameBytes = 255
)

// attachmentPart encodes even text as base64, which keeps its line endings.
func attachmentPart(files *upload.Reader, fields object, defaultName string) (part, error) {
	file, err := files.Read(fields)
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
	header := textproto.MIMEHeader{
		"Content-Type":              {contentType},
		"Content-Disposition":       {mime.FormatMediaType("attachment", map[string]string{"filename": filename})},
		"Content-Transfer-Encoding": {"base64"},
	}
	return part{Header: header, Content: inBase64(file.Content)}, nil
}

// contentTypeOf returns the given type, or else that of the filename's extension.
func contentTypeOf(file upload.File) (string, error) {
	fallback := "application/octet-stream"
	if file.IsText {
		fallback = "text/plain"
	}
	mediaType, params, err := mime.ParseMediaType(cmp.Or(file.ContentType, upload.TypeByName(file.Name), fallback))
	// A reader would take a multipart for more parts of the message.
	isFileType := err == nil && strings.Contains(mediaType, "/") && !strings.HasPrefix(mediaType, "multipart/")
	if isFileType && strings.HasPrefix(mediaType, "text/") && params["charset"] == "" && isUTF8(file.Content) {
		params["charset"] = "utf-8"
	}
	formatted := mime.FormatMediaType(mediaType, params)
	if !isFileType || len(formatted) > maxValueBytes {
		return "", fmt.Errorf(`"content_type" must be a file's media type, such as "text/csv", not %.200q`, file.ContentType)
	}
	return formatted, nil
}

func isUTF8(content upload.Content) bool {
	_, err := io.Copy(io.Discard, transform.NewReader(content.Open(), encoding.UTF8Validator))
	return err == nil
}

// inBase64 returns content as lines of base64, which are encoded as they are read.
func inBase64(content upload.Content) upload.Content {
	characters := (content.Size + 2) / 3 * 4
	lines := (content.Size + base64LineBytes - 1) / base64LineBytes
	open := func() io.Reader { return &base64Lines{source: content.Open(), left: content.Size} }
	return upload.Content{Size: characters + lines*int64(len("\r\n")), Open: open}
}

type base64Lines struct {
	source io.Reader
	// left counts the bytes of source that are yet to be encoded.
	left    int64
	encoded bytes.Buffer
}

func (r *base64Lines) Read(into []byte) (int, error) {
	if r.encoded.Len() == 0 && r.left > 0 {
		if err := r.encodeMore(); err != nil {
			return 0, err
		}
	}
	return r.encoded.Read(into)
}

func (r *base64Lines) encodeMore() error {
	data := make([]byte, min(r.left, linesPerRead*base64LineBytes))
	if _, err := io.ReadFull(r.source, data); err != nil {
		return &localError{code: capability.CallFailed, message: "an attachment can't be read, and nothing was sent: " + err.Error()}
	}
	r.left -= int64(len(data))
	for line := range slices.Chunk(data, base64LineBytes) {
		r.encoded.Write(base64.StdEncoding.AppendEncode(r.encoded.AvailableBuffer(), line))
		r.encoded.WriteString("\r\n")
	}
	return nil
}
