// Package jsonfile reads JSON and YAML files as people save them, and says
// where a mistake is.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"fmt"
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
// An error reads "name:line: cause". A duplicate key is one.
func ToJSON(name string, data []byte) (json.RawMessage, error) {
	text := toText(data)
	if line := lineNotUTF8(text); line > 0 {
		return nil, fmt.Errorf("%s:%d: the file is not UTF-8; save it as UTF-8", name, line)
	}
	convert := fromJSON
	if isYAML(name, text) {
		convert = fromYAML
	}
	value, err := convert(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	return value, nil
}

// Line returns the line of the value at a JSON Pointer, or of its nearest
// parent that exists. For an object's member that is the line of its key. It
// returns 0 if the file can't be parsed.
func Line(name string, data []byte, pointer string) int {
	text := toText(data)
	if isYAML(name, text) {
		return yamlLine(text, jsontext.Pointer(pointer))
	}
	return jsonLine(text, jsontext.Pointer(pointer))
}

// toText leaves invalid UTF-8 as it is, for ToJSON to refuse with its line.
func toText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // These decoders never fail.
	return text
}

// lineNotUTF8 returns the first such line, else 0.
func lineNotUTF8(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return number
		}
	}
	return 0
}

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

func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %s", line, fmt.Sprintf(format, args...))
}

func tooDeep(line int) error {
	return errorAt(line, "values are nested more than %d deep", maxDepth)
}

func noValue() error { return errorAt(1, "the file is empty") }

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}
