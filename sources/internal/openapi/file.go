package openapi

import (
	"encoding/base64"
	"errors"
)

// bareUploadField is the field for a file where the document names none. Jira and most other APIs call it so.
const bareUploadField = "file"

// fileSchema returns the schema of a file in an input. A binary reply fits it, so that a
// download can be passed to an upload.
func fileSchema() object {
	text := typeSchema("string")
	fields := object{"base64": text, "text": text, "filename": text, "content_type": text}
	return object{
		"description": `Text, or an object with "base64" or "text".`,
		"anyOf":       []any{text, closedObjectSchema(fields, nil)},
	}
}

// fileBytes returns the content of a value of fileSchema.
func fileBytes(file any) ([]byte, error) {
	if text, ok := file.(string); ok {
		return []byte(text), nil
	}
	fields := asObject(file)
	hasText := fields["text"] != nil
	hasBase64 := fields["base64"] != nil
	if hasText == hasBase64 {
		return nil, errors.New(`a file needs either "base64" or "text"`)
	}
	if hasText {
		return []byte(asText(fields["text"])), nil
	}
	return base64.StdEncoding.DecodeString(asText(fields["base64"]))
}

// hasFileContent reports whether a value is an object with the content of a file.
func hasFileContent(value any) bool {
	fields := asObject(value)
	return fields["base64"] != nil || fields["text"] != nil
}

// looksLikeFile recognizes a file in a field that the document doesn't declare to be one.
func looksLikeFile(item any) bool { return hasFileContent(item) && asObject(item)["filename"] != nil }

// bareUploadSchema returns the schema of a multipart body whose fields the document doesn't name.
func bareUploadSchema() object {
	files := object{"anyOf": []any{fileSchema(), object{"type": "array", "items": fileSchema()}}}
	form := object{"type": "object", "properties": object{bareUploadField: files}, "additionalProperties": true}
	return object{"anyOf": []any{form, files}}
}

// bareUploadForm returns a value of bareUploadSchema as a form.
func bareUploadForm(value any) object {
	form := asObject(value)
	isForm := form != nil && (form[bareUploadField] != nil || !hasFileContent(form))
	if isForm {
		return form
	}
	return object{bareUploadField: value}
}
