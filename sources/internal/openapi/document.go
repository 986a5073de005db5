package openapi

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/jsonfile"
)

// maxRefChain limits a chain of $refs, which may be a loop.
const maxRefChain = 32

// document is a spec as plain JSON, with the files that it refers to. It is not safe for
// concurrent use, because it reads those files when they are first needed.
type document struct {
	root object
	// text is the spec as compact JSON, and parts are the objects of root that are decoded on demand.
	text  []byte
	parts []*part
	// isSwagger is set for version 2.0, and isModern for 3.1 or later. Version 3.0 has neither.
	isSwagger bool
	isModern  bool
	// name is the spec's file name, by which a $ref can lead back to it.
	name string
	// readFile returns a file by its path from the spec's folder. It is nil for a spec_url.
	readFile func(name string) ([]byte, error)
	files    map[string]referencedFile
}

// referencedFile is a file that a $ref names, or the reason why it can't be read.
type referencedFile struct {
	value any
	err   error
}

// digest covers the spec, and the files that have been read for its $refs.
func (d *document) digest() [sha256.Size]byte {
	hash := sha256.New()
	hash.Write(d.text)
	for _, name := range sortedKeys(d.files) {
		_, _ = fmt.Fprint(hash, name, d.files[name].value) // Maps are printed in the order of their keys.
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// parseDocument parses a spec in JSON or YAML, and checks its version.
func parseDocument(name string, data []byte, readFile func(string) ([]byte, error)) (*document, error) {
	text, err := jsonfile.ToJSON(name, data)
	if err != nil {
		return nil, err
	}
	return newDocument(name, text, readFile)
}

// newDocument is parseDocument for compact JSON.
func newDocument(name string, text []byte, readFile func(string) ([]byte, error)) (*document, error) {
	root, parts, err := splitDocument(text)
	if err != nil {
		return nil, err
	}
	d := &document{
		root:     asObject(root),
		text:     text,
		parts:    parts,
		name:     path.Base(name),
		readFile: readFile,
		files:    map[string]referencedFile{},
	}
	// In YAML, a version without quotes is a number.
	swaggerVersion := fmt.Sprint(d.root["swagger"])
	openAPIVersion := fmt.Sprint(d.root["openapi"])
	switch {
	case strings.HasPrefix(openAPIVersion+".", "3."):
		d.isModern = openAPIVersion != "3" && !strings.HasPrefix(openAPIVersion, "3.0")
	case strings.HasPrefix(swaggerVersion+".", "2."):
		d.isSwagger = true
	case d.root["openapi"] != nil:
		return nil, fmt.Errorf("%s is OpenAPI %.20s, and wf reads 2.0 and 3.x", name, openAPIVersion)
	default:
		return nil, fmt.Errorf(
			`%s is not an OpenAPI document: it has neither "openapi": "3.…" nor "swagger": "2.0"`, name)
	}
	return d, nil
}

func parseFile(name string, data []byte) (any, error) {
	text, err := jsonfile.ToJSON(name, data)
	if err != nil {
		return nil, err
	}
	return decodeTree(text)
}

// follow returns the object that v is, or that its chain of $refs ends at. It returns nil
// for a value that is absent or not an object.
func (d *document) follow(v any) (object, error) {
	for range maxRefChain {
		ref := refOf(v)
		if ref == "" {
			return asObject(v), nil
		}
		target, err := d.lookUp(ref)
		if err != nil {
			return nil, err
		}
		v = target
	}
	return nil, fmt.Errorf("the $ref %q is part of a loop", asObject(v)["$ref"])
}

// refOf returns the $ref of v, or "" if it has none.
func refOf(v any) string { return asText(asObject(v)["$ref"]) }

// lookUp returns the value that a $ref names, which may itself be a $ref.
func (d *document) lookUp(ref string) (any, error) {
	name, fragment, _ := strings.Cut(ref, "#")
	root, err := d.file(name)
	if err != nil {
		return nil, fmt.Errorf("the $ref %q can't be followed: %w", ref, err)
	}
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	target := valueAt(root, fragment)
	if target == nil {
		return nil, fmt.Errorf("the $ref %q leads nowhere", ref)
	}
	return target, nil
}

// valueAt returns the value at a JSON Pointer, or nil. A fragment that is not a pointer,
// such as the name of an anchor, gives nil too.
func valueAt(v any, pointer string) any {
	if pointer != "" && pointer[0] != '/' {
		return nil
	}
	for token := range jsontext.Pointer(pointer).Tokens() {
		items := asList(v)
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(items) {
			v = items[i]
		} else {
			v = asObject(v)[token]
		}
	}
	return v
}

// file returns the content of the file that a $ref names. Each file is read only once.
func (d *document) file(name string) (any, error) {
	if name == "" || path.Clean(name) == d.name {
		return d.root, nil
	}
	if isRemote(name) || d.readFile == nil {
		return nil, errors.New("nothing is fetched from the network, so bundle the spec into one file")
	}
	name = path.Clean(name)
	file, isRead := d.files[name]
	if !isRead {
		file.value, file.err = d.parseReferenced(name)
		d.files[name] = file
	}
	return file.value, file.err
}

func (d *document) parseReferenced(name string) (any, error) {
	data, err := d.readFile(name)
	if err != nil {
		return nil, err
	}
	value, err := parseFile(name, data)
	if err != nil {
		return nil, err
	}
	rebaseRefs(value, name)
	return value, nil
}

func isRemote(name string) bool { return strings.Contains(name, ":") || strings.HasPrefix(name, "//") }

// rebaseRefs makes each $ref in a file's content relative to the spec. After that, lookUp
// doesn't need to know which file a $ref came from.
func rebaseRefs(v any, fileName string) {
	if ref := refOf(v); ref != "" {
		asObject(v)["$ref"] = rebasedRef(ref, fileName)
	}
	for _, member := range asObject(v) {
		rebaseRefs(member, fileName)
	}
	for _, item := range asList(v) {
		rebaseRefs(item, fileName)
	}
}

func rebasedRef(ref, fileName string) string {
	name, fragment, _ := strings.Cut(ref, "#")
	if name == "" {
		return fileName + "#" + fragment
	}
	if isRemote(name) {
		return ref
	}
	return path.Join(path.Dir(fileName), name) + "#" + fragment
}

// schemaParts returns a schema, followed by those that it includes by $ref or by one of the
// keywords, to any depth. Each $ref is followed once, so a loop is harmless.
func (d *document) schemaParts(schema any, keywords ...string) []object {
	var parts []object
	var followed []string
	var visit func(any)
	visit = func(v any) {
		included := asObject(v)
		if included == nil {
			return
		}
		parts = append(parts, included)
		if ref := refOf(included); ref != "" && !slices.Contains(followed, ref) {
			followed = append(followed, ref)
			target, _ := d.lookUp(ref) // The converter warns of a broken $ref.
			visit(target)
		}
		for _, keyword := range keywords {
			for _, member := range asList(included[keyword]) {
				visit(member)
			}
		}
	}
	visit(schema)
	return parts
}

// inheritedKeyword returns the first value that a schema gives a keyword, itself or through
// $ref and allOf. It returns nil if there is none.
func (d *document) inheritedKeyword(schema any, keyword string) any {
	for _, part := range d.schemaParts(schema, "allOf") {
		if v, ok := part[keyword]; ok {
			return v
		}
	}
	return nil
}
