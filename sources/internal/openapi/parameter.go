package openapi

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The places of a parameter, which are also the fields of an input.
const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
	inCookie = "cookie"
)

var defaultStyles = map[string]string{inPath: "simple", inQuery: "form", inHeader: "simple", inCookie: "form"}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{([^{}]+)\}`) })

type parameter struct {
	in, name string
	style
	required      bool
	allowReserved bool
	// json says that the value is sent as its JSON text.
	json bool
	// whole says that the value is the whole query string.
	whole bool
}

// declared returns an operation's parameters, after those of its path that it doesn't replace.
func (d *document) declared(item, operation object) (all []object, err error) {
	for _, v := range slices.Concat(asList(item["parameters"]), asList(operation["parameters"])) {
		p, err := d.follow(v)
		if err != nil {
			return nil, err
		}
		all = append(slices.DeleteFunc(all, func(other object) bool {
			in, name := asText(p["in"]), asText(p["name"])
			return other["in"] == in && (other["name"] == name || in == inHeader && strings.EqualFold(asText(other["name"]), name))
		}), p)
	}
	return all, nil
}

// matchTemplate gives a path one parameter for each of its placeholders, declared or not.
func matchTemplate(path string, declared []object) []object {
	var names []string
	for _, match := range placeholder().FindAllStringSubmatch(path, -1) {
		names = append(names, match[1])
		if !slices.ContainsFunc(declared, func(p object) bool { return p["in"] == inPath && p["name"] == match[1] }) {
			declared = append(declared, object{"in": inPath, "name": match[1]})
		}
	}
	return slices.DeleteFunc(declared, func(p object) bool { return p["in"] == inPath && !slices.Contains(names, asText(p["name"])) })
}

// parameter returns a parameter, and the schema of its value.
func (d *document) parameter(declared object) (p parameter, schema any, err error) {
	p = parameter{in: asText(declared["in"]), name: asText(declared["name"]), allowReserved: declared["allowReserved"] == true}
	if p.in == "querystring" {
		p.in, p.whole = inQuery, true
	}
	if defaultStyles[p.in] == "" || p.name == "" {
		return p, nil, fmt.Errorf(`the parameter %q needs a "name", and an "in" of path, query, header or cookie`, p.name)
	}
	p.required = declared["required"] == true || p.in == inPath
	if p.style, err = d.styleOf(declared, defaultStyles[p.in]); err != nil {
		return p, nil, fmt.Errorf("the parameter %q: %w", p.name, err)
	}
	content, err := d.preferred(asObject(declared["content"]))
	if content != nil {
		p.json = content.format == asJSON
		return p, content.schema, nil
	}
	return p, schemaOf(declared), err
}

// schemaOf returns the schema of a parameter or a header. Version 2.0 writes its keywords in place.
func schemaOf(declared object) any {
	if declared["schema"] != nil || declared["type"] == nil {
		return declared["schema"]
	}
	schema := maps.Clone(declared)
	for _, key := range []string{"name", "in", "required", "collectionFormat", "allowEmptyValue"} {
		delete(schema, key)
	}
	return schema
}

// value returns what the style is applied to.
func (p parameter) value(input object) any {
	v := asObject(input[p.in])[p.name]
	if p.json && v != nil {
		return string(encode(v))
	}
	return v
}
