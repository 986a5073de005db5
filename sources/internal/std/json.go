package std

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/sources/internal/builtin"
)

// byteOrderMark begins many text files that were saved on Windows.
const byteOrderMark = "\uFEFF"

func parseJSON() builtin.Function {
	return builtin.Function{
		Name:        "parse_json",
		Description: "Parse JSON text into a value.",
		Input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":"string","description":"One JSON value. A duplicate key is an error."}}}`,
		Output: `{"type":"object","required":["value"],"properties":{"value":{"description":"The parsed value."}}}`,
		Run:    builtin.Typed(readJSON),
	}
}

// readJSON never decodes the value, so that its numbers keep their digits and its keys their order.
func readJSON(in textField) (any, error) {
	text := strings.TrimPrefix(in.Text, byteOrderMark)
	value := jsontext.Value(text)
	err := value.Format()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line, column := position(text, int(syntax.ByteOffset))
		return nil, fmt.Errorf("the text is not JSON: line %d, column %d: %w", line, column, syntax.Err)
	}
	if err != nil {
		return nil, err
	}
	return valueField{Value: json.RawMessage(value)}, nil
}

// position returns the line and the column of a byte offset. Both start at 1, and columns count characters.
func position(text string, offset int) (line, column int) {
	before := text[:min(offset, len(text))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	line = strings.Count(before, "\n") + 1
	column = utf8.RuneCountInString(before[lineStart:]) + 1
	return line, column
}
