// Package upload reads a file in a call's input, which is a stored file or an object with the content
// in it. The http, openapi and smtp sources all take one the same way. An HTTP reply's body has one of
// those shapes too, so it can be passed on as it is.
package upload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"path"
	"slices"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Keys are the keys of a file that has its content in it. Nobody modifies the slice.
var Keys = []string{"text", "base64", "filename", "content_type"}

// File is a file of an input, ready to be sent.
type File struct {
	// Name and ContentType are empty unless the input or the store gives them.
	Name        string
	ContentType string
	Content     Content
	// IsText says that the content was given as "text".
	IsText bool
}

// Reader reads the files in the input of one call. It is not safe for concurrent use.
type Reader struct {
	// ctx is the call's.
	ctx    context.Context
	store  capability.Files
	opened []io.Closer
}

// NewReader returns a Reader, which the caller must close when the call is over.
func NewReader(ctx context.Context, store capability.Files) *Reader {
	return &Reader{ctx: ctx, store: store}
}

// Close closes the stored files. Their Content can't be read afterwards.
func (r *Reader) Close() {
	for _, content := range r.opened {
		_ = content.Close() // It was only read.
	}
}

// Read returns the file that an object describes. It opens a stored one at once, so that a call with
// a missing file sends nothing. Unsent turns an error into the call's result.
func (r *Reader) Read(fields map[string]any) (File, error) {
	given, isStored := capability.FileOf(fields)
	if !isStored {
		return readInline(fields)
	}
	file, content, err := r.store.Open(r.ctx, given.ID)
	if _, hasCode := errors.AsType[*diag.Error](err); hasCode {
		return File{}, err
	}
	if err != nil {
		return File{}, diag.Errorf(capability.CallFailed, "the file %q can't be read: %v", given.Name, err)
	}
	r.opened = append(r.opened, content)
	open := func() io.Reader { return io.NewSectionReader(content, 0, file.Size) }
	return File{Name: file.Name, ContentType: file.ContentType, Content: Content{Size: file.Size, Open: open}}, nil
}

// Unsent returns the result of a call whose input can't be sent. That is the input's fault, unless
// the error has a code of its own, as that of a missing file does.
func Unsent(err error) capability.Result {
	code := capability.InvalidInput
	if coded, ok := errors.AsType[*diag.Error](err); ok {
		code = coded.Code
	}
	return capability.Failed(capability.Unsent, code, "%v", err)
}

// IsStored reports whether a value refers to a stored file.
func IsStored(value any) bool {
	_, isStored := capability.FileOf(value)
	return isStored
}

// TypeByName returns the media type that goes with a name's extension, or "".
func TypeByName(name string) string {
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";") // Its charset is only a guess.
	return mediaType
}

func readInline(fields map[string]any) (File, error) {
	text, hasText := fields["text"].(string)
	encoded, hasBase64 := fields["base64"].(string)
	if hasText == hasBase64 {
		return File{}, errors.New(`a file needs either "base64" or "text", with its content as a string, or must be a whole stored file`)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(Keys, key) {
			return File{}, fmt.Errorf("a file has no key %q; known: %s", key, strings.Join(Keys, ", "))
		}
	}

	file := File{Content: Bytes([]byte(text)), IsText: hasText}
	file.Name, _ = fields["filename"].(string)
	file.ContentType, _ = fields["content_type"].(string)
	if hasText {
		return file, nil
	}
	data, err := DecodeBase64(encoded)
	if err != nil {
		return File{}, err
	}
	file.Content = Bytes(data)
	return file, nil
}

// Schema returns the schema of what Read takes, so that the check finds a file without content.
func Schema() map[string]any {
	withText := ObjectSchema("text", "filename", "content_type")
	withText["required"] = []string{"text"}
	withBase64 := ObjectSchema("base64", "filename", "content_type")
	withBase64["required"] = []string{"base64"}
	return map[string]any{
		"description": `A stored file, or an object with the content in "text" or "base64".`,
		"anyOf":       []any{withText, withBase64, StoredSchema()},
	}
}

// StoredSchema returns the schema of a stored file.
func StoredSchema() map[string]any { return map[string]any{"$ref": "wf:file"} }

// ObjectSchema returns the schema of an object that may have these of a file's Keys, and no others.
func ObjectSchema(keys ...string) map[string]any {
	// No value fits "content". Left undeclared, this common guess would be corrected to "content_type".
	properties := map[string]any{
		"content": map[string]any{"enum": []any{}, "description": `Use "text" or "base64".`},
	}
	for _, key := range keys {
		properties[key] = map[string]any{"type": "string"}
	}
	return map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
}
