package openapi

import (
	"maps"
	"slices"
	"strings"
)

// Some documents, such as Slack's, declare the credential twice: as a security scheme, and as a
// required parameter of each API operation. The source's "auth" fills such a parameter.

// inBody is the location of a form's field.
const inBody = "body"

// tokenNames are the names that such a parameter may have.
var tokenNames = []string{"token", "access_token"}

// tokenParameter is a required parameter, or field of a form, that is the credential.
type tokenParameter struct {
	in   string
	name string
}

// isCredential reports whether a required parameter is the credential of an API operation. It must be sure,
// because a "token" may be data, such as the one to revoke. So outside a header, the description counts too.
func (im *importer) isCredential(op *apiOperation, in, name, description string) bool {
	takesBearer := len(op.security.schemes) == 0 || slices.Contains(op.security.schemes, bearerScheme)
	if !im.config.hasAuth || op.security.isPublic || !takesBearer || op.token != nil {
		return false
	}
	if !slices.Contains(tokenNames, strings.ToLower(name)) {
		return false
	}
	saysSo := strings.Contains(strings.ToLower(description), "authenticat")
	switch in {
	case inHeader:
		return true
	case inQuery:
		return saysSo || description == ""
	case inBody:
		return saysSo
	}
	return false
}

// importTokenField looks for the credential among the required fields of a form, and makes it optional in
// each media type. It reports whether the input may leave out the whole body, since nothing else is required.
func (im *importer) importTokenField(op *apiOperation, offered []*mediaType) (isBodyOptional bool) {
	for _, media := range offered {
		if !media.format.isForm() {
			continue
		}
		form, _ := im.doc.follow(media.schema) // A broken $ref has no fields.
		for _, required := range asList(form["required"]) {
			name := asText(required)
			description := asText(asObject(asObject(form["properties"])[name])["description"])
			if im.isCredential(op, inBody, name, description) {
				op.token = &tokenParameter{in: inBody, name: name}
				im.doc.makeOptional(offered, name)
				return len(asList(form["required"])) == 1
			}
		}
	}
	return false
}

// makeOptional gives each media type that requires a field a copy of its schema that doesn't.
func (d *document) makeOptional(offered []*mediaType, field string) {
	isField := func(name any) bool { return name == field }
	for _, media := range offered {
		schema, _ := d.follow(media.schema)
		if required := asList(schema["required"]); slices.ContainsFunc(required, isField) {
			schema = maps.Clone(schema)
			schema["required"] = slices.DeleteFunc(slices.Clone(required), isField)
			media.schema = schema
		}
	}
}

// fillToken puts the token into the API operation's tokenParameter, unless the input has a value for that.
func (x *exchange) fillToken(op *apiOperation, input object, token string) error {
	p := op.token
	if p == nil || token == "" {
		return nil
	}
	for name, value := range asObject(input[p.in]) {
		if sameName(p.in, name, p.name) && value != nil {
			return nil
		}
	}
	if p.in != inBody {
		x.secrets.add(scheme{in: p.in, name: p.name}, token)
		return nil
	}
	if given := input[inBody]; given != nil && asObject(given) == nil {
		return nil // The body is of another media type, which has no fields.
	}
	form := object{}
	maps.Copy(form, asObject(input[inBody]))
	form[p.name] = token
	x.header = x.header.Clone() // The caller may send the request again.
	return x.setBody(op, form)
}
