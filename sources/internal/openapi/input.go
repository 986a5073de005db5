package openapi

import (
	"net/http"
	"slices"
)

const idempotencyKey = "Idempotency-Key"

// input fills in an operation's parameters and body. It returns the schema of its
// input, and the converter that made its parts.
func (im *importer) input(e entry, op *operation) (object, *converter, error) {
	declared, err := im.declared(e.item, e.declared)
	if err != nil {
		return nil, nil, err
	}
	request, err := im.follow(e.declared["requestBody"])
	if err != nil {
		return nil, nil, err
	}
	if im.swagger {
		request = im.swaggerBody(e.declared, declared)
		declared = slices.DeleteFunc(declared, func(p object) bool { return p["in"] == "body" || p["in"] == "formData" })
	}
	m, err := im.preferred(asObject(request["content"]))
	if err != nil {
		return nil, nil, err
	}
	c := im.requests
	if m != nil && m.format == asMultipart {
		c = im.uploads
	}
	fields, required, err := im.places(c, op, matchTemplate(op.path+op.query, declared))
	if err != nil || m == nil {
		return record(fields, required), c, err
	}
	op.body, err = im.body(m)
	if fields["body"] = described(c.requestBody(m), request["description"]); request["required"] == true {
		required = append(required, "body")
	}
	return record(fields, required), c, err
}

// places returns the schema of each place that has parameters, and the places that an input needs.
func (im *importer) places(c *converter, op *operation, declared []object) (places object, needed []string, err error) {
	fields, required := map[string]object{inHeader: {}}, map[string][]string{}
	for _, written := range declared {
		p, schema, err := im.parameter(written)
		if err != nil {
			return nil, nil, err
		}
		if im.guards(p.in, p.name) {
			continue
		}
		if p.in == inHeader && slices.Contains([]string{"Accept", "Content-Type", idempotencyKey}, http.CanonicalHeaderKey(p.name)) {
			p.required = false // wf has a value for these.
		}
		if fields[p.in] == nil {
			fields[p.in] = object{}
		}
		if fields[p.in][p.name] = described(c.convert(schema), written["description"]); p.required {
			required[p.in] = append(required[p.in], p.name)
		}
		op.parameters = append(op.parameters, p)
	}
	places = object{}
	for in := range fields {
		places[in] = record(fields[in], required[in])
	}
	asObject(places[inHeader])["additionalProperties"] = typed("string")
	return places, keys(required), nil
}

func (c *converter) requestBody(m *media) any {
	switch {
	case m.format == asPlain:
		return typed("string")
	case m.format >= asBinary:
		return fileSchema()
	case m.schema == nil && m.format != asJSON:
		return typed("object")
	}
	return c.convert(m.schema)
}
