package edit

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/internal/lazy"
)

// Position returns the line and the column in a file of one character of the string at a JSON Pointer. All three
// count from 1, and the last two in characters. It reports false if the file doesn't have that string at that place.
func Position(name string, data []byte, pointer string, character int) (line, column int, ok bool) {
	text, err := encodingOf(data).NewDecoder().Bytes(data)
	if err != nil {
		return 0, 0, false
	}
	d, err := parse(name, text)
	if err != nil {
		return 0, 0, false
	}
	n := d.find(jsontext.Pointer(pointer))
	if n == nil || n.kind != scalarKind || n.text == "" {
		return 0, 0, false
	}
	characters := d.characters(n)
	at := characters[len(characters)-1].end
	if character <= len(characters) {
		at = characters[max(character, 1)-1].start
	}
	return 1 + bytes.Count(text[:at], []byte("\n")), 1 + utf8.RuneCount(text[d.lineStart(at):at]), true
}

func isSpace(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\n' }

// escape matches an escape in double quotes: a surrogate pair, a code, or one character.
var escape = lazy.Regexp(`^(?is:\\ud[89ab]..\\u....|(?-i:\\u....|\\U........|\\x..)|\\.)`)

// contentStart returns the offset at which a scalar's first character, or the indentation before it, is written.
func (d *document) contentStart(n *node) int {
	switch n.quote {
	case 0:
		return n.start
	case '|', '>':
		return d.lineEnd(n.start)
	}
	return n.start + 1
}

// characters returns the place of each character of a scalar. YAML folds and indents white
// space, so the place of a space or a line break is only within the right stretch of white space.
func (d *document) characters(n *node) []span {
	var places []span
	at := d.contentStart(n)
	for _, r := range n.text {
		if !isSpace(r) {
			for d.isSpaceAt(n, at) {
				at += d.widthAt(n, at)
			}
		}
		end := at
		if !isSpace(r) || d.isSpaceAt(n, at) {
			end += d.widthAt(n, at)
		}
		places = append(places, span{at, end})
		at = end
	}
	return places
}

// isSpaceAt reports whether white space is written at an offset within a scalar, as it is or escaped.
func (d *document) isSpaceAt(n *node, at int) bool {
	if n.quote != '"' || d.byteAt(at) != '\\' {
		return isSpace(rune(d.byteAt(at)))
	}
	escaped := strings.ToLower(string(d.text[at+1 : at+d.widthAt(n, at)]))
	switch escaped {
	case "u0009", "u000a", "u000d", "u0020", "x09", "x0a", "x0d", "x20":
		return true
	}
	return strings.IndexByte("ntr \t\r\n", d.byteAt(at+1)) >= 0
}

// widthAt returns how many bytes the character takes that is written at an offset within a scalar.
func (d *document) widthAt(n *node, at int) int {
	rest := d.text[at:]
	switch {
	case n.quote == '"' && bytes.HasPrefix(rest, []byte(`\`)):
		return max(len(escape().Find(rest)), 1)
	case n.quote == '\'' && bytes.HasPrefix(rest, []byte("''")), bytes.HasPrefix(rest, []byte("\r\n")):
		return 2
	}
	_, size := utf8.DecodeRune(rest)
	return size
}

// scalarEnd returns the offset after a YAML scalar's closing quote, or else after its last visible character.
func (d *document) scalarEnd(n *node) int {
	visible := *n
	visible.text = strings.TrimRightFunc(n.text, isSpace)
	end := d.contentStart(n)
	if characters := d.characters(&visible); len(characters) > 0 {
		end = characters[len(characters)-1].end
	}
	if n.quote != '"' && n.quote != '\'' {
		return end
	}
	for d.isSpaceAt(n, end) {
		end += d.widthAt(n, end)
	}
	return min(end+1, len(d.text))
}

// retype returns the least edits that give a scalar another text, in the quoting that it has.
func (d *document) retype(n *node, text string) proposal {
	characters := d.characters(n)
	var edits proposal
	for _, h := range differences([]rune(n.text), []rune(text)) {
		place := span{d.contentStart(n), d.contentStart(n)}
		switch {
		case h.end > h.start:
			place = span{characters[h.start].start, characters[h.end-1].end}
		case h.start < len(characters) && !isSpace([]rune(n.text)[h.start]):
			place = span{characters[h.start].start, characters[h.start].start}
		case h.start > 0:
			place = span{characters[h.start-1].end, characters[h.start-1].end}
		}
		edits = append(edits, splice{place, escapeFor(n.quote, h.text)})
	}
	return edits
}

func escapeFor(quote byte, text string) string {
	switch quote {
	case '"':
		inQuotes := quoted(text)
		return inQuotes[1 : len(inQuotes)-1]
	case '\'':
		return strings.ReplaceAll(text, "'", "''")
	}
	return text
}

func quoted(text string) string {
	inQuotes, _ := jsontext.AppendQuote(nil, text) // It was read from JSON, so it is UTF-8.
	return string(inQuotes)
}
