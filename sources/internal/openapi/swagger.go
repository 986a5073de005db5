package openapi

// This file rewrites the bodies of Swagger 2.0 in the form of OpenAPI 3, so that the rest of
// the importer reads one form only.

// isSwaggerBodyParameter reports whether a parameter is the body, or a field of a form.
func isSwaggerBodyParameter(declared object) bool {
	return declared["in"] == "body" || declared["in"] == "formData"
}

// swaggerBody returns an API operation's body parameter, or else its form parameters, as a
// requestBody. It returns nil if there are neither.
func (d *document) swaggerBody(spec specOperation, parameters []object) object {
	var formFields []object
	for _, p := range parameters {
		switch p["in"] {
		case "body":
			return object{
				"required":    p["required"],
				"description": p["description"],
				"content":     d.swaggerContent(spec, "consumes", p["schema"]),
			}
		case "formData":
			formFields = append(formFields, p)
		}
	}
	if len(formFields) == 0 {
		return nil
	}
	return d.swaggerForm(spec, formFields)
}

// swaggerForm returns form parameters as a requestBody. A form with a file is only multipart.
// Any other is of the kinds that the API takes, and by default URL-encoded.
func (d *document) swaggerForm(spec specOperation, formFields []object) object {
	properties := object{}
	encoding := object{}
	required := []any{}
	hasFile := false
	for _, p := range formFields {
		name := asText(p["name"])
		properties[name] = declaredSchema(p)
		encoding[name] = p // It has the field's collectionFormat.
		if p["type"] == "file" || asObject(p["items"])["type"] == "file" {
			hasFile = true
		}
		if p["required"] == true {
			required = append(required, name)
		}
	}

	schema := object{"type": "object", "properties": properties, "required": required}
	media := object{"schema": schema, "encoding": encoding}
	consumed := d.swaggerContent(spec, "consumes", nil)
	content := object{}
	if hasFile || consumed[typeMultipart] != nil {
		content[typeMultipart] = media
	}
	if !hasFile && (consumed[typeForm] != nil || consumed[typeMultipart] == nil) {
		content[typeForm] = media
	}
	return object{"required": len(required) > 0, "content": content}
}

// swaggerContent returns a schema as a "content", with an entry for each media type that is
// listed under key, which is "consumes" or "produces". The API operation's list replaces the document's.
func (d *document) swaggerContent(spec specOperation, key string, schema any) object {
	names, hasOwnList := spec.fields[key].([]any)
	if !hasOwnList {
		names = asList(d.root[key])
	}
	if len(names) == 0 {
		names = []any{"*/*"}
	}
	content := object{}
	for _, name := range names {
		content[asText(name)] = object{"schema": schema}
	}
	return content
}
