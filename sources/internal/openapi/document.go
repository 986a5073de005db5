package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/jsonfile"
)

// maxHops bounds a chain of references, which may be a loop.
const maxHops = 32

// object is a JSON object. Its numbers are json.Numbers, and so keep their digits.
type object = map[string]any

// These read a value as a kind, and give the zero value for any other: a slip in
// one corner of a document costs that corner only.
func asObject(v any) object { o, _ := v.(object); return o }
func asList(v any) []any    { l, _ := v.([]any); return l }
func asText(v any) string   { s, _ := v.(string); return s }

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func decode(data []byte) (v any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&v)
	return v, err
}

// encode takes only what has a JSON form.
func encode(v any) json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n"))
}

// document is a spec as plain JSON, with the files that it refers to.
type document struct {
	root object
	// swagger is version 2.0, and modern is 3.1 or later.
	swagger, modern bool
	name            string
	// read returns a file by its path from the spec's folder.
	read  func(name string) ([]byte, error)
	files map[string]file
}

type file struct {
	value any
	err   error
}

func parseFile(name string, data []byte) (any, error) {
	text, err := jsonfile.ToJSON(name, data)
	if err != nil {
		return nil, err
	}
	return decode(text)
}

func parseDocument(name string, data []byte, read func(string) ([]byte, error)) (*document, error) {
	value, err := parseFile(name, data)
	if err != nil {
		return nil, err
	}
	d := &document{root: asObject(value), name: path.Base(name), read: read, files: map[string]file{}}
	// In YAML, a version without quotes is a number.
	switch v2, v3 := fmt.Sprint(d.root["swagger"]), fmt.Sprint(d.root["openapi"]); {
	case strings.HasPrefix(v3+".", "3."):
		d.modern = v3 != "3" && !strings.HasPrefix(v3, "3.0")
	case strings.HasPrefix(v2+".", "2."):
		d.swagger = true
	case d.root["openapi"] != nil:
		return nil, fmt.Errorf("%s is OpenAPI %.20s, and wf reads 2.0 and 3.x", name, v3)
	default:
		return nil, fmt.Errorf(`%s is no OpenAPI document: it has neither "openapi": "3.…" nor "swagger": "2.0"`, name)
	}
	return d, nil
}

// lookUp returns what a $ref names.
func (d *document) lookUp(ref string) (any, error) {
	name, fragment, _ := strings.Cut(ref, "#")
	v, err := d.file(name)
	if err != nil {
		return nil, fmt.Errorf("the $ref %q can't be followed: %w", ref, err)
	}
	if plain, err := url.PathUnescape(fragment); err == nil {
		fragment = plain
	}
	if fragment != "" && fragment[0] != '/' {
		v = nil
	}
	for token := range jsontext.Pointer(fragment).Tokens() {
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(asList(v)) {
			v = asList(v)[i]
		} else {
			v = asObject(v)[token]
		}
	}
	if v == nil {
		return nil, fmt.Errorf("the $ref %q leads nowhere", ref)
	}
	return v, nil
}

func (d *document) file(name string) (any, error) {
	switch {
	case name == "" || path.Clean(name) == d.name:
		return d.root, nil
	case isRemote(name) || d.read == nil:
		return nil, errors.New("nothing is fetched from the network, so bundle the spec into one file")
	}
	name = path.Clean(name)
	f, seen := d.files[name]
	if !seen {
		var data []byte
		if data, f.err = d.read(name); f.err == nil {
			f.value, f.err = parseFile(name, data)
		}
		rebase(f.value, name)
		d.files[name] = f
	}
	return f.value, f.err
}

func isRemote(name string) bool { return strings.Contains(name, ":") || strings.HasPrefix(name, "//") }

// rebase makes each $ref of a file relative to the spec.
func rebase(v any, in string) {
	if ref := asText(asObject(v)["$ref"]); ref != "" {
		if name, fragment, _ := strings.Cut(ref, "#"); name == "" {
			asObject(v)["$ref"] = in + "#" + fragment
		} else if !isRemote(name) {
			asObject(v)["$ref"] = path.Join(path.Dir(in), name) + "#" + fragment
		}
	}
	for _, member := range asObject(v) {
		rebase(member, in)
	}
	for _, item := range asList(v) {
		rebase(item, in)
	}
}

// follow returns the object that v is, or refers to.
func (d *document) follow(v any) (object, error) {
	for range maxHops {
		ref := asText(asObject(v)["$ref"])
		if ref == "" {
			return asObject(v), nil
		}
		var err error
		if v, err = d.lookUp(ref); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the $ref %q is part of a loop", asObject(v)["$ref"])
}

// parts returns a schema, and those that it takes in by $ref or by one of the keywords.
func (d *document) parts(schema any, keywords ...string) (found []object) {
	var seen []string
	var visit func(any)
	visit = func(v any) {
		s := asObject(v)
		if s == nil {
			return
		}
		found = append(found, s)
		if ref := asText(s["$ref"]); ref != "" && !slices.Contains(seen, ref) {
			seen = append(seen, ref)
			target, _ := d.lookUp(ref)
			visit(target)
		}
		for _, keyword := range keywords {
			for _, member := range asList(s[keyword]) {
				visit(member)
			}
		}
	}
	visit(schema)
	return found
}

// says returns the first value that a schema, with all that it inherits, gives a keyword.
func (d *document) says(schema any, keyword string) any {
	for _, s := range d.parts(schema, "allOf") {
		if v, ok := s[keyword]; ok {
			return v
		}
	}
	return nil
}
