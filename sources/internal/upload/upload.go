// Package upload reads a file in a call's input. The http, openapi and smtp sources all write one
// the same way, and an HTTP download has that shape too, so it can be passed on as it is.
package upload

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Keys are the keys of a file. Nobody modifies the slice.
var Keys = []string{"text", "base64", "filename", "content_type"}

// File is a file with its content decoded.
type File struct {
	// Name and ContentType are empty unless the input gives them.
	Name        string
	ContentType string
	Data        []byte
	// IsText says that the content was given as "text".
	IsText bool
}

// Read returns the file that an object describes. Its errors are the input's fault.
func Read(fields map[string]any) (File, error) {
	text, hasText := fields["text"].(string)
	encoded, hasBase64 := fields["base64"].(string)
	if hasText == hasBase64 {
		return File{}, errors.New(`a file needs either "base64" or "text", with its content as a string`)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(Keys, key) {
			return File{}, fmt.Errorf("a file has no key %q; known: %s", key, strings.Join(Keys, ", "))
		}
	}

	file := File{Data: []byte(text), IsText: hasText}
	file.Name, _ = fields["filename"].(string)
	file.ContentType, _ = fields["content_type"].(string)
	if hasText {
		return file, nil
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return File{}, fmt.Errorf(`"base64": %w`, err)
	}
	file.Data = data
	return file, nil
}

// Schema returns the schema of what Read takes, so that the check finds a file without content.
func Schema() map[string]any {
	withText := ObjectSchema("text", "filename", "content_type")
	withText["required"] = []string{"text"}
	withBase64 := ObjectSchema("base64", "filename", "content_type")
	withBase64["required"] = []string{"base64"}
	return map[string]any{
		"description": `A file, with its content in "text" or "base64".`,
		"anyOf":       []any{withText, withBase64},
	}
}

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
