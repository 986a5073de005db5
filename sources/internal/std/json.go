package std

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// byteOrderMark begins many text files that were saved on Windows.
const byteOrderMark = "\uFEFF"

func parseJSON() function {
	return function{
		name:        "parse_json",
		description: "Parse JSON text into a value.",
		input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":"string","description":"One JSON value. A duplicate key is an error."}}}`,
		output: `{"type":"object","required":["value"],"properties":{"value":{"description":"The parsed value."}}}`,
		run:    typed(readJSON),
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

// encode is json.Marshal without the escapes for HTML, which would count against size limits.
func encode(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(buffer.Bytes()), nil
}
