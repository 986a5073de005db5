package file

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/charset"
	"github.com/wf/wf/sources/internal/builtin"
)

type readInput struct {
	File     capability.File `json:"file"`
	Encoding string          `json:"encoding"`
}

func read(maxValueBytes int) builtin.Function {
	return builtin.Function{
		Name:        "read",
		Description: "Read a file as text.",
		Input: `{"type":"object","required":["file"],"additionalProperties":false,"properties":{
			"file":` + fileSchema + `,
			"encoding":{"type":"string","description":"Such as windows-1252, for a file that is not UTF-8 and doesn't say what it is."}}}`,
		Output: `{"type":"object","required":["text"],"properties":{"text":{"type":"string"}}}`,
		Run: builtin.WithFiles(func(ctx context.Context, files capability.Files, in readInput) (any, error) {
			text, err := readText(ctx, files, in, maxValueBytes)
			return map[string]string{"text": text}, err
		}),
	}
}

func readText(ctx context.Context, files capability.Files, in readInput, maxBytes int) (string, error) {
	file, content, err := files.Open(ctx, in.File.ID)
	if err != nil {
		return "", err
	}
	defer content.Close()
	if file.Size > int64(maxBytes) {
		return "", diag.Errorf(diag.TooLarge,
			"the file %q has %d bytes, which exceeds max_value_bytes (%d); pass it on as a file, or read a table in pages",
			file.Name, file.Size, maxBytes)
	}
	data := make([]byte, file.Size)
	if _, err := io.ReadFull(content, data); err != nil {
		return "", fmt.Errorf("read the file %q: %w", file.Name, err)
	}
	return decodeText(file, data, in.Encoding)
}

// decodeText ignores the file's own charset if an encoding is given.
func decodeText(file capability.File, data []byte, encoding string) (string, error) {
	contentType := file.ContentType
	if encoding != "" {
		if err := charset.Check(encoding); err != nil {
			return "", err
		}
		contentType = ""
	}
	text, err := charset.Decode(data, contentType, encoding)
	if bytes.IndexByte(text, 0) >= 0 {
		return "", fmt.Errorf(`the file %q is not text: it has zero bytes in it. If it is UTF-16, give "encoding": "utf-16le"`, file.Name)
	}
	if err != nil {
		return "", fmt.Errorf(`the file %q can't be read as text: %w. If it is text, give its "encoding"`, file.Name, err)
	}
	return string(text), nil
}
