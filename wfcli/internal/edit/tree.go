package edit

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

type kind int

const (
	scalarKind kind = iota
	objectKind
	listKind
	aliasKind
)

// node is a value and its place in the text.
type node struct {
	span
	kind kind
	// inBrackets is true for all JSON, and for YAML's flow style.
	inBrackets bool
	members    []member
	// text is a scalar's value, and quote the character with which it starts: one of " ' | >, or else 0.
	text  string
	quote byte
}

// member is an object's member, or a list's item, which has no key.
type member struct{ key, value *node }

// document is a file's text, as UTF-8 without a byte-order mark, and its tree.
type document struct {
	text   []byte
	isYAML bool
	root   *node
}

// encodingOf goes by the byte-order mark. The encoding that it returns writes that mark again.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// parse takes a text that jsonfile.ToJSON accepts, so its depth is limited.
func parse(name string, text []byte) (*document, error) {
	d := &document{text: text}
	// hujson wants a last comment to end its line. A YAML file that is JSON too can be edited as JSON.
	if value, err := hujson.Parse(append(bytes.Clone(text), '\n')); err == nil {
		d.root = fromJSON(value)
		return d, nil
	}
	var parsed yaml.Node
	if err := yaml.Unmarshal(text, &parsed); err != nil {
		return nil, err
	}
	if len(parsed.Content) == 0 {
		return nil, errors.New(name + " is empty")
	}
	d.isYAML = true
	d.root = yamlReader{document: d, lineStarts: yamlLineStarts(text)}.read(parsed.Content[0])
	return d, nil
}

func fromJSON(value hujson.Value) *node {
	n := &node{span: span{value.StartOffset, value.EndOffset}, inBrackets: true}
	switch value := value.Value.(type) {
	case *hujson.Object:
		n.kind = objectKind
		for _, m := range value.Members {
			n.members = append(n.members, member{key: fromJSON(m.Name), value: fromJSON(m.Value)})
		}
	case *hujson.Array:
		n.kind = listKind
		for _, item := range value.Elements {
			n.members = append(n.members, member{value: fromJSON(item)})
		}
	case hujson.Literal:
		n.text = value.String()
		if value.Kind() == '"' {
			n.quote = '"'
		}
	}
	return n
}

// yamlReader works out where nodes end, which the parser doesn't tell.
type yamlReader struct {
	*document
	lineStarts []int
}

// yamlLineStarts counts lines as the parser does, for which more characters end one than for an editor.
func yamlLineStarts(text []byte) []int {
	starts := []int{0}
	for i, r := range string(text) {
		isLoneReturn := r == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n"))
		if isLoneReturn || slices.Contains([]rune{'\n', '\u0085', '\u2028', '\u2029'}, r) {
			starts = append(starts, i+utf8.RuneLen(r))
		}
	}
	return starts
}

// startOf returns the offset of a node, after its anchor and its tag.
func (r yamlReader) startOf(parsed *yaml.Node) int {
	at := r.lineStarts[min(parsed.Line, len(r.lineStarts))-1]
	for range parsed.Column - 1 {
		_, size := utf8.DecodeRune(r.text[at:])
		at += size
	}
	for r.byteAt(at) == '&' || r.byteAt(at) == '!' {
		for at < len(r.text) && !isSpace(rune(r.text[at])) {
			at++
		}
		at = r.skipBlank(at)
	}
	return at
}

func (r yamlReader) read(parsed *yaml.Node) *node {
	n := &node{text: parsed.Value}
	n.start = r.startOf(parsed)
	switch parsed.Kind {
	case yaml.AliasNode:
		n.kind = aliasKind
		n.end = n.start + len("*") + len(parsed.Value)
		return n
	case yaml.MappingNode:
		n.kind = objectKind
		for pair := range slices.Chunk(parsed.Content, 2) {
			n.members = append(n.members, member{key: r.read(pair[0]), value: r.read(pair[1])})
		}
	case yaml.SequenceNode:
		n.kind = listKind
		for _, item := range parsed.Content {
			n.members = append(n.members, member{value: r.read(item)})
		}
	default:
		if parsed.Style&^yaml.TaggedStyle != 0 {
			n.quote = r.byteAt(n.start)
		}
		n.end = r.scalarEnd(n)
		return n
	}
	n.inBrackets = parsed.Style&yaml.FlowStyle != 0
	n.end = r.collectionEnd(n)
	return n
}

func (r yamlReader) collectionEnd(n *node) int {
	end := n.start + 1
	if len(n.members) > 0 {
		end = n.members[len(n.members)-1].value.end
	}
	// The pair in [key: value] has no brackets of its own.
	if opening := r.byteAt(n.start); opening != '{' && opening != '[' {
		return end
	}
	end = r.skipBlank(end)
	if r.byteAt(end) == ',' {
		end = r.skipBlank(end + 1)
	}
	return min(end+1, len(r.text))
}

// byteAt returns 0 beyond the text.
func (d *document) byteAt(offset int) byte {
	if offset >= len(d.text) {
		return 0
	}
	return d.text[offset]
}

// skipBlank returns the offset after the white space and the comments at an offset.
func (d *document) skipBlank(at int) int {
	for at < len(d.text) {
		rest := d.text[at:]
		switch {
		case isSpace(rune(rest[0])):
			at++
		case rest[0] == '#', !d.isYAML && bytes.HasPrefix(rest, []byte("//")):
			at = d.lineEnd(at)
		case !d.isYAML && bytes.HasPrefix(rest, []byte("/*")):
			_, after, _ := bytes.Cut(rest[2:], []byte("*/"))
			at = len(d.text) - len(after)
		default:
			return at
		}
	}
	return at
}

func (d *document) lineStart(at int) int { return bytes.LastIndexByte(d.text[:at], '\n') + 1 }

// lineEnd returns the offset of the line break at or after an offset, or the end of the text.
func (d *document) lineEnd(at int) int {
	if i := bytes.IndexAny(d.text[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(d.text)
}

// find returns the node at a JSON Pointer, or nil. It doesn't go through an alias or a merge, which other values share.
func (d *document) find(pointer jsontext.Pointer) *node {
	n := d.root
	for token := range pointer.Tokens() {
		i := n.indexOf(token)
		if i < 0 {
			return nil
		}
		n = n.members[i].value
	}
	return n
}

// indexOf returns the index of the member that a token of a pointer names, or -1.
func (n *node) indexOf(token string) int {
	if n.kind == objectKind {
		return slices.IndexFunc(n.members, func(m member) bool { return m.key.text == token })
	}
	if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(n.members) {
		return i
	}
	return -1
}

// hasComment reports whether there is a comment between the parts of a node.
func (d *document) hasComment(n *node) bool {
	if n.kind == scalarKind || n.kind == aliasKind {
		return false
	}
	at := n.start
	for _, m := range n.members {
		for _, part := range []*node{m.key, m.value} {
			if part == nil {
				continue
			}
			if d.isCommentIn(span{at, max(at, part.start)}) || d.hasComment(part) {
				return true
			}
			at = max(at, part.end)
		}
	}
	return d.isCommentIn(span{at, max(at, n.end)})
}

// isCommentIn takes a span that holds no value.
func (d *document) isCommentIn(gap span) bool {
	return bytes.ContainsAny(d.text[gap.start:gap.end], "#/")
}
