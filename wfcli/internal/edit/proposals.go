package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/wfcli/internal/object"
)

// propose returns the ways to write an operation, the least intrusive first. Value is the file's, as JSON.
func (d *document) propose(op diag.PatchOp, value json.RawMessage) ([]proposal, error) {
	path := jsontext.Pointer(op.Path)
	parent := d.find(path.Parent())
	if parent == nil || parent.kind == aliasKind {
		return nil, errShared
	}
	index := parent.indexOf(path.LastToken())
	isObject := parent.kind == objectKind
	switch {
	case op.Op == "move" && isObject:
		return d.rename(parent, jsontext.Pointer(op.From).LastToken(), path.LastToken())
	case op.Op == "add" && isObject && index < 0:
		return d.add(parent, path.LastToken(), op.Value), nil
	case index < 0:
		return nil, errShared
	case op.Op == "remove" && isObject:
		return d.remove(parent, index), nil
	case op.Op == "replace", op.Op == "add" && isObject:
		return d.replace(parent.members[index].value, object.At(value, op.Path), op.Value)
	}
	return nil, errLayout
}

func (d *document) rename(parent *node, from, to string) ([]proposal, error) {
	if parent.indexOf(to) >= 0 {
		return nil, fmt.Errorf("the key %q is there already", to)
	}
	i := parent.indexOf(from)
	if i < 0 {
		return nil, errShared
	}
	key := parent.members[i].key
	return []proposal{d.retype(key, to), {{key.span, quoted(to)}}}, nil
}

func (d *document) replace(n *node, old, value json.RawMessage) ([]proposal, error) {
	var proposals []proposal
	if text, isText := object.Text(value); isText && n.kind == scalarKind {
		proposals = append(proposals, d.retype(n, text))
	}
	proposals = append(proposals, d.wrap(n, old, value)...)
	if d.hasComment(n) {
		if proposals == nil {
			return nil, errComments
		}
		return proposals, nil
	}
	for _, spelling := range d.spellings(value) {
		// The header of a block scalar may have a comment after it, which stays.
		if header := d.text[n.start:d.lineEnd(n.start)]; n.quote == '|' || n.quote == '>' {
			spelling += string(bytes.TrimLeft(header, "|>+-0123456789"))
		}
		proposals = append(proposals, proposal{{n.span, spelling}})
	}
	return proposals, nil
}

// wrap keeps a value's text where the new value only has it inside a list, or under one key. Otherwise it returns nil.
func (d *document) wrap(n *node, old, value json.RawMessage) []proposal {
	around := func(opening, closing string) proposal {
		return proposal{{span{n.start, n.start}, opening}, {span{n.end, n.end}, closing}}
	}
	isBlock := n.kind != scalarKind && n.kind != aliasKind && !n.inBrackets
	if items := object.List(value); len(items) == 1 && isSameValue(items[0], old) && !isBlock {
		return []proposal{around("[", "]")}
	}
	members := object.Parse(value)
	if len(members) != 1 || !isSameValue(members[0].Value, old) {
		return nil
	}
	key := d.spellKey(members[0].Name)
	if !isBlock {
		return []proposal{around("{"+key+": ", "}")}
	}
	// YAML lets a list stand as far to the left as its key. One that does so already must move to the right.
	const step = "  "
	indented := proposal{insertAt(n.start, step+key+":"+d.newLine(n.start)+step)}
	for at := n.start; at < n.end; at++ {
		if d.text[at] == '\n' && d.lineEnd(at+1) > at+1 {
			indented = append(indented, insertAt(at+1, step))
		}
	}
	return []proposal{around(key+":"+d.newLine(n.start), ""), indented}
}

func (d *document) add(parent *node, name string, value json.RawMessage) []proposal {
	var proposals []proposal
	for _, spelling := range d.spellings(value) {
		entry := d.spellKey(name) + ": " + spelling
		switch {
		case len(parent.members) == 0:
			proposals = append(proposals, proposal{insertAt(parent.start+1, entry)})
		case name == "id": // By custom it comes first.
			proposals = append(proposals, d.prepend(parent, entry))
		default:
			proposals = append(proposals, d.appendTo(parent, entry), d.prepend(parent, entry))
		}
	}
	return proposals
}

func insertAt(offset int, text string) splice { return splice{span{offset, offset}, text} }

func (d *document) prepend(parent *node, entry string) proposal {
	first := parent.members[0].key.start
	switch {
	case !parent.inBrackets:
		entry += d.newLine(first)
	case d.startsLine(first):
		entry += "," + d.newLine(first)
	default:
		entry += ", "
	}
	return proposal{insertAt(first, entry)}
}

// appendTo leaves a comment on the line of the member that it follows.
func (d *document) appendTo(parent *node, entry string) proposal {
	last := parent.members[len(parent.members)-1]
	lineEnd := d.lineEnd(last.value.end)
	onNewLine := d.newLine(last.key.start) + entry
	switch {
	case !parent.inBrackets:
		return proposal{insertAt(lineEnd, onNewLine)}
	case parent.end <= lineEnd || !d.startsLine(last.key.start):
		return proposal{insertAt(last.value.end, ", "+entry)}
	case d.byteAt(d.skipBlank(last.value.end)) == ',':
		return proposal{insertAt(lineEnd, onNewLine+",")}
	}
	return proposal{insertAt(last.value.end, ","), insertAt(lineEnd, onNewLine)}
}

func (d *document) remove(parent *node, index int) []proposal {
	m := parent.members[index]
	entry := span{m.key.start, m.value.end}
	if !parent.inBrackets {
		if len(parent.members) == 1 {
			return []proposal{{{entry, "{}"}}}
		}
		return []proposal{{{d.withItsSpace(entry), ""}}}
	}
	comma := d.skipBlank(entry.end)
	switch {
	case d.byteAt(comma) == ',' && comma == entry.end:
		return []proposal{{{d.withItsSpace(span{entry.start, comma + 1}), ""}}}
	case d.byteAt(comma) == ',':
		return []proposal{{{entry, ""}, {span{comma, comma + 1}, ""}}}
	case index == 0:
		return []proposal{{{d.withItsSpace(entry), ""}}}
	}
	comma = d.skipBlank(parent.members[index-1].value.end)
	if parent.end <= d.lineEnd(comma) && !d.isCommentIn(span{comma, entry.start}) {
		return []proposal{{{span{comma, entry.end}, ""}}}
	}
	return []proposal{{{span{comma, comma + 1}, ""}, {d.withItsSpace(entry), ""}}}
}

// withItsSpace widens a span that is to be removed: to its whole lines if they hold nothing else, or else over the spaces after it.
func (d *document) withItsSpace(s span) span {
	for d.byteAt(s.end) == ' ' || d.byteAt(s.end) == '\t' {
		s.end++
	}
	if s.end != d.lineEnd(s.end) {
		return s
	}
	if !d.startsLine(s.start) {
		// After a list's dash, the next member moves up.
		if next := len(d.text) - len(bytes.TrimLeftFunc(d.text[s.end:], isSpace)); d.isYAML && d.byteAt(next) != '#' {
			s.end = next
		}
		return s
	}
	s.start = d.lineStart(s.start)
	if _, rest, found := bytes.Cut(d.text[s.end:], []byte("\n")); found {
		s.end = len(d.text) - len(rest)
	}
	return s
}

func (d *document) startsLine(at int) bool {
	return len(bytes.TrimSpace(d.text[d.lineStart(at):at])) == 0
}

// newLine returns the line break that the file has near an offset, and the indentation up to that offset's column.
func (d *document) newLine(at int) string {
	before := d.text[d.lineStart(at):at]
	indentation := string(before)
	if !d.startsLine(at) {
		indentation = strings.Repeat(" ", utf8.RuneCount(before))
	}
	hasReturn := d.byteAt(d.lineEnd(at)) == '\r' || bytes.HasSuffix(d.text[:d.lineStart(at)], []byte("\r\n"))
	if hasReturn {
		return "\r\n" + indentation
	}
	return "\n" + indentation
}

// plainWord matches a text that needs no quotes in YAML, unless it reads as another type.
var plainWord = lazy.Regexp(`^[A-Za-z_][\w.-]*$`)

func (d *document) spellKey(name string) string {
	if d.isYAML && plainWord().MatchString(name) {
		return name
	}
	return quoted(name)
}

// spellings returns the ways to write a new value on one line, the most natural first.
func (d *document) spellings(value json.RawMessage) []string {
	asJSON := jsontext.Value(slices.Clone(value))
	_ = asJSON.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // The patch has been applied, so it is JSON.
	if text, isText := object.Text(value); isText && d.isYAML && plainWord().MatchString(text) {
		return []string{text, string(asJSON)}
	}
	return []string{string(asJSON)}
}
