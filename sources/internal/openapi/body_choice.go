package openapi

import (
	"slices"
	"strings"

	"github.com/wf/wf/sources/internal/upload"
)

// requestMedia returns the media types of a request's "content", in order of preference. It corrects
// the schemas that real documents get wrong there.
func (d *document) requestMedia(content object) ([]*mediaType, error) {
	offered, err := d.rankedMedia(content)
	if err != nil {
		return nil, err
	}
	hasMergePatch := slices.ContainsFunc(offered, func(media *mediaType) bool { return baseType(media.name) == typeMergePatch })
	for _, media := range offered {
		name := baseType(media.name)
		isList := d.inheritedKeyword(media.schema, "type") == "array"
		switch {
		case name == typeJSONPatch && hasMergePatch && !isList:
			// The document has one schema for both, though a JSON Patch is always a list.
			media.schema = object{"type": "array", "items": typeSchema("object")}
		case name == typeMultipart && (d.isFile(media.schema) || isList && len(offered) == 1):
			media.format = formatMultipart
			media.isBareUpload = true
		case media.format.isForm() && media.schema == nil && baseType(offered[0].name) == typeJSON:
			// Without a schema, it would let any mistake in the JSON body pass the check.
			media.schema = offered[0].schema
		}
	}
	return offered, nil
}

// bodyFor returns how a value is sent: as the media type that contentType names, else as the first that
// suits the value, else as the default. The API operation must take a body.
func (op *apiOperation) bodyFor(value any, contentType string) *requestBody {
	if chosen := op.bodyNamed(value, baseType(contentType)); chosen != nil {
		return chosen
	}
	for _, body := range op.bodies {
		if body.format == formatMultipart && body.hasUploadIn(value) {
			return body
		}
	}
	for _, body := range op.bodies {
		if body.suits(value) {
			return body
		}
	}
	return op.bodies[0]
}

// bodyNamed returns nil if the document has no such media type.
func (op *apiOperation) bodyNamed(value any, name string) *requestBody {
	if name == "" {
		return nil
	}
	for _, body := range op.bodies {
		if baseType(body.contentType) == name {
			return body
		}
	}
	for _, body := range op.bodies {
		isRange := strings.HasSuffix(body.contentType, "*")
		if isRange && includesType(body.contentType, name) {
			return body
		}
		if body.isAnyType && formatOf(name) != formatJSON && hasFileContent(value) {
			return &requestBody{format: formatBinary, contentType: name}
		}
	}
	return nil
}

// hasUploadIn reports whether a form has a file object in one of the body's file fields.
func (b *requestBody) hasUploadIn(form any) bool {
	for name, value := range asObject(form) {
		if b.fields[name].isFile && slices.ContainsFunc(itemsOf(value), hasFileContent) {
			return true
		}
	}
	return false
}

// suits reports whether a value has the outer shape of the body. It doesn't look at the value's parts.
func (b *requestBody) suits(value any) bool {
	_, isText := value.(string)
	switch {
	case b.format == formatText:
		return isText || upload.IsStored(value)
	case b.format == formatBinary:
		return isText || hasFileContent(value)
	case upload.IsStored(value):
		return b.isBareUpload
	case value == nil:
		return b.format == formatJSON
	case b.format != formatJSON, b.jsonType == "object":
		return asObject(value) != nil
	case b.jsonType == "array":
		return asList(value) != nil
	}
	return true
}
