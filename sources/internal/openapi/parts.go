package openapi

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
)

// A decoded document takes many times the memory of its text. So a document keeps its text, and
// decodes a part, such as one path or one named schema, only while that is being read.

// part is an object of a document that is decoded on demand. asObject sees through it.
type part struct {
	text []byte
	// members is nil unless the part has been read since the last document.release.
	members object
}

func (p *part) object() object {
	if p.members == nil {
		value, _ := decodeTree(p.text) // splitDocument has read this text already.
		p.members = asObject(value)
	}
	return p.members
}

// MarshalJSON writes a part that a converted schema has copied as a plain value.
func (p *part) MarshalJSON() ([]byte, error) { return encode(p.object()), nil }

// splitDocument decodes the outer levels of a document, given as compact JSON. The members of its
// sections, such as "paths", "definitions" and "components/schemas", become parts.
func splitDocument(text []byte) (root any, parts []*part, err error) {
	r := newTreeReader(text)
	r.isPart = func() bool {
		depth := r.decoder.StackDepth()
		return depth > 2 || (depth == 2 && !jsontext.Pointer("/components").Contains(r.decoder.StackPointer()))
	}
	root, err = r.read()
	return root, r.parts, err
}

// release frees the decoded form of each part.
func (d *document) release() {
	for _, p := range d.parts {
		p.members = nil
	}
}

// decodeTree gives what decode gives, in far less time.
func decodeTree(text []byte) (any, error) { return newTreeReader(text).read() }

// treeReader decodes JSON that jsonfile has checked.
type treeReader struct {
	text    []byte
	decoder *jsontext.Decoder
	// isPart, if set, reports whether the object that comes next is left as text. parts collects those.
	isPart func() bool
	parts  []*part
}

func newTreeReader(text []byte) *treeReader {
	// A decoder reads a bytes.Buffer in place. Looking for duplicate names again would only take time.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	return &treeReader{text: text, decoder: decoder}
}

func (r *treeReader) read() (any, error) {
	if r.isPart != nil && r.decoder.PeekKind() == '{' && r.isPart() {
		return r.readPart()
	}
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return r.readMembers()
	case '[':
		return r.readItems()
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 'n':
		return nil, nil
	}
	return token.Bool(), nil
}

func (r *treeReader) readPart() (*part, error) {
	text, err := r.readText()
	if err != nil {
		return nil, err
	}
	p := &part{text: text}
	r.parts = append(r.parts, p)
	return p, nil
}

// readText returns the next value as a slice of the text, which later reads leave valid.
func (r *treeReader) readText() (json.RawMessage, error) {
	value, err := r.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(r.decoder.InputOffset())
	return r.text[end-len(value) : end], nil
}

func (r *treeReader) readMembers() (object, error) {
	members := object{}
	for {
		token, err := r.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		name := token.String() // The next read voids the token.
		members[name], err = r.read()
		if err != nil {
			return nil, err
		}
	}
}

func (r *treeReader) readItems() ([]any, error) {
	items := []any{}
	for r.decoder.PeekKind() != ']' {
		item, err := r.read()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.decoder.ReadToken()
	return items, err
}
