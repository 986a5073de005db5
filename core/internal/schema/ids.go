package schema

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

// ids holds what the "$id" and "$anchor" of a schema declare. Nothing is ever fetched: an address only names a part.
type ids struct {
	// pointers has the JSON Pointer of each part by its absolute address. An anchor is that address's fragment.
	pointers map[string]string
	// bases has the address of the root, and of each part that has an "$id", by its pointer.
	bases map[string]*url.URL
}

func findIDs(root any) *ids {
	// The root needs an absolute address, against which those of its parts are resolved.
	unnamed := &url.URL{Scheme: "schema", Host: "root", Path: "/"}
	found := &ids{pointers: map[string]string{unnamed.String(): ""}, bases: map[string]*url.URL{"": unnamed}}
	Walk(root, "", func(s map[string]any, pointer string) {
		id, _ := s["$id"].(string)
		draft4ID, _ := s["id"].(string)
		found.declare(cmp.Or(id, draft4ID), pointer)
		if anchor, ok := s["$anchor"].(string); ok {
			found.declare("#"+anchor, pointer)
		}
	})
	return found
}

// declare gives a part an id. One that is only a fragment is an anchor, as draft 7 writes it.
func (x *ids) declare(id, pointer string) {
	address, err := x.baseAt(pointer).Parse(id)
	if id == "" || err != nil {
		return
	}
	if _, isTaken := x.pointers[address.String()]; !isTaken {
		x.pointers[address.String()] = pointer
	}
	if address.Fragment == "" && id != "#" {
		x.bases[pointer] = address
	}
}

// baseAt returns the address of the nearest part around a pointer that has one.
func (x *ids) baseAt(pointer string) *url.URL {
	for x.bases[pointer] == nil {
		pointer = pointer[:strings.LastIndex(pointer, "/")]
	}
	return x.bases[pointer]
}

// resolve returns the pointer that the $ref at path leads to, and false if it names an unknown id or anchor.
func (x *ids) resolve(ref, path string) (pointer string, ok bool) {
	address, err := x.baseAt(path).Parse(ref)
	if ref == "" || err != nil {
		return "", false
	}
	below := ""
	if strings.HasPrefix(address.Fragment, "/") {
		below = address.Fragment
		address.Fragment = ""
	}
	pointer, ok = x.pointers[address.String()]
	return pointer + below, ok
}

// Walk calls visit for a schema of any draft, and then for each schema in it. It doesn't follow a $ref.
func Walk(node any, pointer string, visit func(s map[string]any, pointer string)) {
	s, ok := node.(map[string]any)
	if !ok {
		return
	}
	visit(s, pointer)
	for _, key := range value.Keys(s) {
		at := value.Key(pointer, key)
		switch shape := keywords[key]; {
		case shape == schemaMap || key == "$defs" || key == "definitions" || key == "dependencies":
			schemas, _ := s[key].(map[string]any)
			for _, name := range value.Keys(schemas) {
				Walk(schemas[name], value.Key(at, name), visit)
			}
		case shape == oneSchema || shape == schemaList:
			Walk(s[key], at, visit)
			list, _ := s[key].([]any)
			for i, item := range list {
				Walk(item, value.Index(at, i), visit)
			}
		}
	}
}
