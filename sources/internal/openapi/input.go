package openapi

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/wf/wf/sources/internal/upload"
)

const idempotencyKey = "Idempotency-Key"

// defaultedHeaders are those that wf has a value for, so that an input never has to give them.
var defaultedHeaders = []string{"Accept", "Content-Type", idempotencyKey}

// importInput sets the parameters and the body of op. It returns the schema of the capability's
// input, and the converter that made its parts, which has the definitions that they refer to.
func (im *importer) importInput(spec specOperation, op *apiOperation) (object, *converter, error) {
	parameters, body, err := im.doc.declaredInput(spec)
	if err != nil {
		return nil, nil, err
	}
	offered, err := im.doc.requestMedia(asObject(body["content"]))
	if err != nil {
		return nil, nil, err
	}
	schemas := im.requestSchemas
	if slices.ContainsFunc(offered, func(media *mediaType) bool { return media.format == formatMultipart }) {
		schemas = im.uploadSchemas
	}

	parameters = matchPlaceholders(op.path+op.query, parameters)
	fields, required, err := im.importParameters(schemas, op, parameters)
	if err != nil {
		return nil, nil, err
	}
	if op.method != http.MethodHead {
		fields[downloadField] = downloadSchema()
	}
	if len(offered) == 0 {
		return closedObjectSchema(fields, required), schemas, nil
	}

	isBodyOptional := im.importTokenField(op, offered)
	bodySchema, err := im.importBodies(schemas, op, offered)
	if err != nil {
		return nil, nil, err
	}
	fields["body"] = withDescription(bodySchema, body["description"])
	if body["required"] == true && !isBodyOptional {
		required = append(required, "body")
	}
	return closedObjectSchema(fields, required), schemas, nil
}

// importBodies sets the bodies of op, and returns the schema of input.body. It fails only if wf
// can't send the preferred media type, and leaves out any other that it can't send.
func (im *importer) importBodies(schemas *converter, op *apiOperation, offered []*mediaType) (any, error) {
	var bodySchemas []any
	for i, media := range offered {
		body, err := im.doc.requestBody(media)
		if err != nil && i == 0 {
			return nil, err
		}
		if err == nil {
			op.bodies = append(op.bodies, body)
			bodySchemas = append(bodySchemas, schemas.requestBodySchema(media))
		}
	}
	return unionSchema(bodySchemas), nil
}

// declaredInput returns an API operation's parameters and its requestBody, in the form of
// OpenAPI 3. The body is nil if there is none.
func (d *document) declaredInput(spec specOperation) (parameters []object, body object, err error) {
	parameters, err = d.declaredParameters(spec)
	if err != nil {
		return nil, nil, err
	}
	body, err = d.follow(spec.fields["requestBody"])
	if err != nil {
		return nil, nil, err
	}
	if d.isSwagger {
		body = d.swaggerBody(spec, parameters)
		parameters = slices.DeleteFunc(parameters, isSwaggerBodyParameter)
	}
	return parameters, body, nil
}

// importParameters sets the parameters of op. It returns the input's fields, of which there is
// one for each location that has parameters, and the names of those that are required.
// "header" is always a field, because it also takes headers that the document doesn't declare.
func (im *importer) importParameters(schemas *converter, op *apiOperation, declared []object) (object, []string, error) {
	schemasByLocation := map[string]object{inHeader: {}}
	requiredByLocation := map[string][]string{}
	for _, written := range declared {
		p, schema, err := im.doc.parseParameter(written)
		if err != nil {
			return nil, nil, err
		}
		if im.api.isProtected(p.in, p.name) {
			continue
		}
		if p.in == inHeader && slices.Contains(defaultedHeaders, http.CanonicalHeaderKey(p.name)) {
			p.required = false
		}
		if p.required && im.isCredential(op, p.in, p.name, asText(written["description"])) {
			op.token = &tokenParameter{in: p.in, name: p.name}
			p.required = false
		}
		if schemasByLocation[p.in] == nil {
			schemasByLocation[p.in] = object{}
		}
		schemasByLocation[p.in][p.name] = withDescription(schemas.convert(schema), written["description"])
		if p.required {
			requiredByLocation[p.in] = append(requiredByLocation[p.in], p.name)
		}
		op.parameters = append(op.parameters, p)
	}

	fields := object{}
	for location, properties := range schemasByLocation {
		schema := closedObjectSchema(properties, requiredByLocation[location])
		if location == inHeader {
			schema["additionalProperties"] = typeSchema("string")
		}
		if location == inPath {
			schema = withPlaceholderNames(schema, op.parameters)
		}
		fields[location] = schema
	}
	return fields, sortedKeys(requiredByLocation), nil
}

// withPlaceholderNames lets input.path name its values as the template does, with the plus of {+name}.
// Saved workflows do that.
func withPlaceholderNames(pathSchema object, parameters []parameter) object {
	if !slices.ContainsFunc(parameters, func(p parameter) bool { return p.placeholder != "" }) {
		return pathSchema
	}
	fields := object{}
	for _, p := range parameters {
		if p.in == inPath {
			fields[cmp.Or(p.placeholder, p.name)] = object{}
		}
	}
	return object{"anyOf": []any{pathSchema, closedObjectSchema(fields, sortedKeys(fields))}}
}

// requestBodySchema returns the schema of input.body. The document's own schema counts only for
// JSON and for forms. For XML, say, it describes a structure, while the input is the text.
func (c *converter) requestBodySchema(media *mediaType) any {
	if media.isBareUpload {
		return bareUploadSchema()
	}
	switch media.format {
	case formatText:
		return object{"anyOf": []any{typeSchema("string"), upload.StoredSchema()}}
	case formatBinary, formatUndeclared:
		return fileSchema()
	case formatForm, formatMultipart:
		if media.schema == nil {
			return typeSchema("object")
		}
	}
	return c.convert(media.schema)
}
