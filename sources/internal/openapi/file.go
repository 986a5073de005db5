package openapi

import (
	"slices"

	"github.com/wf/wf/sources/internal/upload"
)

// bareUploadField is the field for a file where the document names none. Jira and most other APIs call it so.
const bareUploadField = "file"

// fileSchema returns the schema of a file that a document declares. A binary reply fits it, so that a
// download can be passed to an upload. It requires no key, because deployments are bound to it.
func fileSchema() object {
	return object{
		"description": `Text, a stored file, or an object with "base64" or "text".`,
		"anyOf":       []any{typeSchema("string"), upload.ObjectSchema(upload.Keys...), upload.StoredSchema()},
	}
}

// readUpload takes a string as a file's content. It ignores an object's other keys, which
// the schema has either refused or allowed.
func readUpload(value any, files *upload.Reader) (upload.File, error) {
	if upload.IsStored(value) {
		return files.Read(asObject(value))
	}
	if text, ok := value.(string); ok {
		return files.Read(object{"text": text})
	}
	fields := object{}
	for _, key := range upload.Keys {
		if given := asObject(value)[key]; given != nil {
			fields[key] = asText(given)
		}
	}
	return files.Read(fields)
}

// hasFileContent reports whether a value is a stored file, or an object with the content of a file.
func hasFileContent(value any) bool {
	fields := asObject(value)
	return fields["base64"] != nil || fields["text"] != nil || upload.IsStored(value)
}

// looksLikeFile recognizes a file in a field that the document doesn't declare to be one.
func looksLikeFile(item any) bool {
	return upload.IsStored(item) || hasFileContent(item) && asObject(item)["filename"] != nil
}

// freeFieldSchema returns the schema of a multipart field that no document describes. An object
// there is always a file, so that a malformed one is refused and not sent as JSON.
func freeFieldSchema() object {
	scalar := object{"type": []string{"string", "number", "boolean", "null"}}
	return oneOrMore(object{"anyOf": []any{scalar, upload.Schema()}})
}

func oneOrMore(item object) object {
	return object{"anyOf": []any{item, object{"type": "array", "items": item}}}
}

// bareUploadSchema returns the schema of a multipart body whose fields the document doesn't name.
func bareUploadSchema() object {
	files := oneOrMore(object{"anyOf": []any{typeSchema("string"), upload.Schema()}})
	form := object{"type": "object", "properties": object{bareUploadField: files}, "additionalProperties": freeFieldSchema()}
	return object{"anyOf": []any{form, files}}
}

// bareUploadForm returns a value of bareUploadSchema as a form. An object that holds no file must be one itself.
func bareUploadForm(value any, files *upload.Reader) (object, error) {
	form := asObject(value)
	if form[bareUploadField] != nil || holdsFile(form) {
		return form, nil
	}
	if form != nil {
		// The schema may have taken it for a form, and let any key pass.
		if _, err := files.Read(form); err != nil {
			return nil, err
		}
	}
	return object{bareUploadField: value}, nil
}

func holdsFile(form object) bool {
	for _, value := range form {
		if slices.ContainsFunc(itemsOf(value), hasFileContent) {
			return true
		}
	}
	return false
}
