package openapi

import (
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
	// otherSchemas are those of the bodies that wf doesn't ask for.
	otherSchemas []any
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
	offered, err := b.doc.rankedMedia(content)
	if err != nil {
		return err
	}
	switch {
	case status == "204" || status == "205" || b.spec.method == http.MethodHead:
		b.hasEmptyReply = true
	case len(offered) == 0:
		b.hasUndescribedReply = true
	default:
		b.addBody(status, offered[0], offered[1:])
	}
	b.addHeaders(asObject(response["headers"]))
	return nil
}

// addBody adds the body of a response: the media type that wf asks for, and the others that an input may ask for.
func (b *outputBuilder) addBody(status string, preferred *mediaType, others []*mediaType) {
	reader := bodyReader{
		format:   preferred.format,
		isString: b.doc.inheritedKeyword(preferred.schema, "type") == "string",
	}
	for _, media := range others {
		if media.format != preferred.format && media.format != formatUndeclared {
			reader.others = append(reader.others, otherMedia{name: media.name, format: media.format})
		}
	}
	b.replies.readers[strings.ToUpper(status)] = reader
	b.replies.accept = append(b.replies.accept, preferred.name)
	b.bodySchemas = append(b.bodySchemas, b.schemas.replyBodySchema(preferred))
	b.addOtherSchema(reader.others, bodyFormat.isText)
	b.addOtherSchema(reader.others, bodyFormat.isFile)
}

// addOtherSchema adds one schema for the media types whose format fits. Its x-wf-accept lists them,
// so that the check gives a step this type only if its Accept header asks for one.
func (b *outputBuilder) addOtherSchema(others []otherMedia, fits func(bodyFormat) bool) {
	var schema object
	var names []string
	for _, other := range others {
		if fits(other.format) {
			schema = textOrFileSchema(other.format)
			names = append(names, baseType(other.name))
		}
	}
	if schema != nil {
		schema["x-wf-accept"] = names
		schema["description"] = "With header.Accept: " + strings.Join(names, " or ")
		b.otherSchemas = append(b.otherSchemas, schema)
	}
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
	bodies = append(bodies, b.otherSchemas...)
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
	if len(schemas) > 1 {
		schemas = withoutRepeats(schemas)
	}
	switch len(schemas) {
	case 0:
		return object{}
	case 1:
		return schemas[0]
	}
	return object{"anyOf": schemas}
}

func withoutRepeats(schemas []any) []any {
	seen := map[string]bool{}
	var distinct []any
	for _, schema := range schemas {
		text := string(encode(schema))
		if !seen[text] {
			distinct = append(distinct, schema)
		}
		seen[text] = true
	}
	return distinct
}

// replyBodySchema returns the schema of what bodyReader.read makes of a body.
func (c *converter) replyBodySchema(media *mediaType) any {
	if media.format == formatJSON || media.format == formatUndeclared {
		return c.convert(media.schema)
	}
	return textOrFileSchema(media.format)
}

func textOrFileSchema(format bodyFormat) object {
	if format.isText() {
		return typeSchema("string")
	}
	fields := object{"base64": typeSchema("string"), "content_type": typeSchema("string")}
	return closedObjectSchema(fields, []string{"base64", "content_type"})
}
