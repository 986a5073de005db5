package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth protects the parsers' stacks; a server has its own, lower limit.
const maxDepth = 1000

// ToJSON returns a file's value as compact JSON, with the order of keys and the
// digits of numbers kept. The file may have a byte-order mark, CRLF, comments
// and trailing commas. It is YAML if its name ends in .yaml or .yml, or has no
// JSON extension and the text doesn't start as JSON does.
//
// An error is an [*Error], and reads "name:line: cause". A duplicate key is one.
func ToJSON(name string, data []byte) (json.RawMessage, error) {
	value, err := convert(name, toText(data))
	if mistake, ok := errors.AsType[*Error](err); ok {
		mistake.File = name
	}
	return value, err
}

func convert(name string, text []byte) ([]byte, error) {
	if line := firstLineNotUTF8(text); line > 0 {
		return nil, safeErrorAt(line, "the file is not UTF-8; save it as UTF-8")
	}
	if isYAML(name, text) {
		return fromYAML(text)
	}
	return fromJSON(text)
}

// Line returns the line of the value at a JSON Pointer, or of its nearest
// parent that exists. For an object's member that is the line of its key. It
// returns 0 if the file can't be parsed.
func Line(name string, data []byte, pointer string) int {
	line, _ := Position(name, data, pointer)
	return line
}

// Position is [Line] with the column, which counts characters from 1.
func Position(name string, data []byte, pointer string) (line, column int) {
	text := toText(data)
	if isYAML(name, text) {
		return yamlPosition(text, jsontext.Pointer(pointer))
	}
	return jsonPosition(text, jsontext.Pointer(pointer))
}

// toText removes a byte-order mark, and converts UTF-16 that has one. It leaves
// invalid UTF-8 as it is, for ToJSON to refuse with its line.
func toText(data []byte) []byte {
	if utf8.Valid(data) {
		return bytes.TrimPrefix(data, []byte("\ufeff")) // This spares a large file a copy.
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // These decoders never fail.
	return text
}

// firstLineNotUTF8 returns 0 if all lines are valid.
func firstLineNotUTF8(text []byte) int {
	if utf8.Valid(text) {
		return 0
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) {
			return number
		}
	}
	return 0
}

// isYAML goes by the name's extension, and else by the first character: JSON
// starts with a bracket, a quote or a comment.
func isYAML(name string, text []byte) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml":
		return true
	case ".json", ".jsonc", ".hujson":
		return false
	}
	text = bytes.TrimSpace(text)
	return len(text) > 0 && !strings.ContainsRune(`{["/`, rune(text[0]))
}

// lineAt returns the number of the line that holds the byte at offset.
func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}
