package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wf/wf/internal/lazy"
)

// These are the locations of a parameter, which are also the fields of an input.
const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
	inCookie = "cookie"
)

// defaultStyles has the style of a parameter that declares none, for each location.
var defaultStyles = map[string]string{inPath: "simple", inQuery: "form", inHeader: "simple", inCookie: "form"}

// placeholderPattern matches {name} in a path or a server's URL. It is compiled at first use,
// so that a command that calls no HTTP API doesn't pay for it.
var placeholderPattern = lazy.Regexp(`\{([^{}]+)\}`)

// parameter says how one value of an input is sent.
type parameter struct {
	in       string
	name     string
	style    style
	required bool
	// allowReserved says that characters such as / and ? go into the query unescaped. In a path, only / does.
	allowReserved bool
	// placeholder is how the template writes a path parameter, if that is {+name} or {name+}.
	// The input may have the value under that name too.
	placeholder string
	// isJSON says that the value is sent as its JSON text.
	isJSON bool
	// isWholeQuery says that the value is the whole query string, which OpenAPI 3.2 allows.
	isWholeQuery bool
}

// declaredParameters returns the parameters of an API operation's path, and then its own.
// A later parameter replaces an earlier one of the same name and location.
func (d *document) declaredParameters(spec specOperation) ([]object, error) {
	var all []object
	for _, written := range slices.Concat(asList(spec.pathItem["parameters"]), asList(spec.fields["parameters"])) {
		declared, err := d.follow(written)
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(earlier object) bool { return replaces(declared, earlier) })
		all = append(all, declared)
	}
	return all, nil
}

// replaces reports whether two declarations are of one parameter. Only a header's name ignores case.
func replaces(later, earlier object) bool {
	in := asText(later["in"])
	name := asText(later["name"])
	if earlier["in"] != in {
		return false
	}
	if in == inHeader {
		return strings.EqualFold(asText(earlier["name"]), name)
	}
	return earlier["name"] == name
}

// placeholderKey is where matchPlaceholders notes the placeholder of a declared parameter.
const placeholderKey = "x-wf-placeholder"

// matchPlaceholders makes the path parameters match the template's placeholders. Real documents
// forget to declare some, and declare others that the path doesn't have.
func matchPlaceholders(template string, declared []object) []object {
	indexOf := func(name string) int {
		return slices.IndexFunc(declared, func(p object) bool { return p["in"] == inPath && p["name"] == name })
	}
	for _, match := range placeholderPattern().FindAllStringSubmatch(template, -1) {
		placeholder := match[1]
		name := placeholder
		if indexOf(name) < 0 {
			name = nameIn(placeholder)
		}
		if indexOf(name) < 0 {
			declared = append(declared, object{"in": inPath, "name": name})
		}
		i := indexOf(name)
		declared[i] = maps.Clone(declared[i]) // The document is never changed.
		declared[i][placeholderKey] = placeholder
	}
	lacksPlaceholder := func(p object) bool { return p["in"] == inPath && p[placeholderKey] == nil }
	return slices.DeleteFunc(declared, lacksPlaceholder)
}

// nameIn returns a placeholder without the plus that allows several segments. Google writes
// {+name}, as RFC 6570 does, and Amazon writes {name+}.
func nameIn(placeholder string) string { return cmp.Or(strings.Trim(placeholder, "+"), placeholder) }

// setPlaceholder notes how the template writes a path parameter.
func (p *parameter) setPlaceholder(placeholder string) {
	if nameIn(placeholder) != placeholder {
		p.allowReserved = true
	}
	if placeholder != p.name {
		p.placeholder = placeholder
	}
}

// parseParameter returns a parameter, and the document's schema for its value.
func (d *document) parseParameter(declared object) (parameter, any, error) {
	p := parameter{
		in:            asText(declared["in"]),
		name:          asText(declared["name"]),
		allowReserved: declared["allowReserved"] == true,
	}
	if p.in == inPath {
		p.setPlaceholder(asText(declared[placeholderKey]))
	}
	if p.in == "querystring" {
		p.in = inQuery
		p.isWholeQuery = true
	}
	defaultStyle, isKnownLocation := defaultStyles[p.in]
	if !isKnownLocation || p.name == "" {
		err := fmt.Errorf(`the parameter %q needs a "name", and an "in" of path, query, header or cookie`, p.name)
		return parameter{}, nil, err
	}
	p.required = declared["required"] == true || p.in == inPath

	var err error
	p.style, err = d.parseStyle(declared, defaultStyle)
	if err != nil {
		return parameter{}, nil, fmt.Errorf("the parameter %q: %w", p.name, err)
	}
	offered, err := d.rankedMedia(asObject(declared["content"]))
	if err != nil {
		return parameter{}, nil, err
	}
	if len(offered) == 0 {
		return p, declaredSchema(declared), nil
	}
	p.isJSON = offered[0].format == formatJSON
	return p, offered[0].schema, nil
}

// declaredSchema returns the schema of a parameter or a header. Swagger 2.0 has no "schema"
// there, and writes the keywords beside the name.
func declaredSchema(declared object) any {
	if declared["schema"] != nil || declared["type"] == nil {
		return declared["schema"]
	}
	schema := maps.Clone(declared)
	for _, key := range []string{"name", "in", "required", "collectionFormat", "allowEmptyValue"} {
		delete(schema, key)
	}
	return schema
}

// valueIn returns the parameter's value in an input, ready for its style. It is nil if there is none.
func (p parameter) valueIn(input object) any {
	given := asObject(input[p.in])
	v := given[p.name]
	if v == nil && p.placeholder != "" {
		v = given[p.placeholder]
	}
	if p.isJSON && v != nil {
		return string(encode(v))
	}
	return v
}

// escaper returns the function that escapes the parameter in a path, a query or a cookie.
func (p parameter) escaper() escapeFunc {
	switch {
	case p.in == inPath && p.allowReserved:
		return escapeSegments
	case p.in == inCookie && p.style.name == "cookie":
		return verbatim
	case p.in == inQuery && p.allowReserved:
		return escapeAllowingReserved
	}
	return escape
}
