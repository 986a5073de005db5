package openapi

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

// outputBuilder collects what an API operation's successful responses declare.
type outputBuilder struct {
	doc     *document
	schemas *converter
	spec    specOperation

	replies       replies
	headerSchemas object
	bodySchemas   []any
	// hasEmptyReply says that a response can't have a body, as a 204 can't.
	hasEmptyReply bool
	// hasUndescribedReply says that a response may have a body, and declares none.
	hasUndescribedReply bool
}

// importOutput sets the replies of op, and returns the schema of the capability's output.
func (im *importer) importOutput(spec specOperation, op *apiOperation) (object, error) {
	b := &outputBuilder{
		doc:           im.doc,
		schemas:       im.replySchemas,
		spec:          spec,
		replies:       replies{readers: map[string]bodyReader{}, headerTypes: map[string]string{}},
		headerSchemas: object{},
	}
	responses := asObject(spec.fields["responses"])
	for _, status := range successStatuses(responses) {
		if err := b.addResponse(status, responses[status]); err != nil {
			return nil, err
		}
	}
	slices.Sort(b.replies.accept)
	b.replies.accept = slices.Compact(b.replies.accept)
	b.replies.isLenient = !im.config.strict
	op.replies = b.replies
	return b.outputSchema(), nil
}

// successStatuses returns the keys of the responses that describe an output. "default" does so
// only where there is no 2xx and no redirect; beside those, it describes the errors.
func successStatuses(responses object) []string {
	var statuses []string
	hasRedirect := false
	for _, status := range sortedKeys(responses) {
		switch {
		case strings.HasPrefix(status, "2"):
			statuses = append(statuses, status)
		case strings.HasPrefix(status, "3"):
			hasRedirect = true
		}
	}
	if len(statuses) == 0 && !hasRedirect && responses["default"] != nil {
		return []string{"default"}
	}
	return statuses
}

func (b *outputBuilder) addResponse(status string, declared any) error {
	response, err := b.doc.follow(declared)
	if err != nil {
		return err
	}
	content := asObject(response["content"])
	if b.doc.isSwagger && response["schema"] != nil {
		content = b.doc.swaggerContent(b.spec, "produces", response["schema"])
	}
	media, err := b.doc.preferredMedia(content)
	if err != nil {
		return err
	}
	switch {
	case status == "204" || status == "205" || b.spec.method == http.MethodHead:
		b.hasEmptyReply = true
	case media == nil:
		b.hasUndescribedReply = true
	default:
		b.addBody(status, media)
	}
	b.addHeaders(asObject(response["headers"]))
	return nil
}

func (b *outputBuilder) addBody(status string, media *mediaType) {
	b.replies.readers[strings.ToUpper(status)] = bodyReader{
		format:   media.format,
		isString: b.doc.inheritedKeyword(media.schema, "type") == "string",
	}
	b.replies.accept = append(b.replies.accept, media.name)
	b.bodySchemas = append(b.bodySchemas, b.schemas.replyBodySchema(media))
}

// addHeaders adds the headers of a response. Where several responses declare one, the first counts.
func (b *outputBuilder) addHeaders(declared object) {
	for _, written := range sortedKeys(declared) {
		name := strings.ToLower(written)
		if name == "set-cookie" || b.headerSchemas[name] != nil {
			continue
		}
		header, _ := b.doc.follow(declared[written]) // A header with a broken $ref is text.
		jsonType := asText(b.doc.inheritedKeyword(declaredSchema(header), "type"))
		switch jsonType {
		case "integer", "number", "boolean":
			b.replies.headerTypes[name] = jsonType
		default:
			jsonType = "string"
		}
		b.headerSchemas[name] = withDescription(typeSchema(jsonType), header["description"])
	}
}

func (b *outputBuilder) outputSchema() object {
	bodies := b.bodySchemas
	if b.declaresNullBody() {
		bodies = append(bodies, typeSchema("null"))
	}
	headers := object{"type": "object", "properties": b.headerSchemas, "additionalProperties": typeSchema("string")}
	return object{
		"type":     "object",
		"required": []string{"status", "headers", "body"},
		"properties": object{
			"status":  typeSchema("integer"),
			"headers": headers,
			"body":    unionSchema(bodies),
			"links":   linksSchema(),
		},
	}
}

// declaresNullBody reports whether null is one of the body's declared types. A response that
// declares no content is taken to be empty if another response does declare some. If none does,
// the document probably leaves its bodies out, and the body may be anything.
func (b *outputBuilder) declaresNullBody() bool {
	if len(b.bodySchemas) > 0 {
		return b.hasEmptyReply || b.hasUndescribedReply
	}
	return b.hasEmptyReply && !b.hasUndescribedReply
}

// unionSchema returns a schema that allows any of the given ones, or anything if there are none.
func unionSchema(schemas []any) any {
	schemas = slices.CompactFunc(schemas, func(a, b any) bool { return bytes.Equal(encode(a), encode(b)) })
	switch len(schemas) {
	case 0:
		return object{}
	case 1:
		return schemas[0]
	}
	return object{"anyOf": schemas}
}

// replyBodySchema returns the schema of what bodyReader.read makes of a body.
func (c *converter) replyBodySchema(media *mediaType) any {
	switch media.format {
	case formatJSON, formatUndeclared:
		return c.convert(media.schema)
	case formatText, formatForm:
		return typeSchema("string")
	}
	fields := object{"base64": typeSchema("string"), "content_type": typeSchema("string")}
	return closedObjectSchema(fields, []string{"base64", "content_type"})
}
