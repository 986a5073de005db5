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

func readJSON(in textField) (any, error) {
	text := strings.TrimPrefix(in.Text, byteOrderMark)
	value := jsontext.Value(text)
	err := value.Format()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		before := text[:min(int(syntax.ByteOffset), len(text))]
		line := strings.Count(before, "\n") + 1
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		return nil, fmt.Errorf("the text is not JSON: line %d, column %d: %w", line, column, syntax.Err)
	}
	return valueField{json.RawMessage(value)}, err
}

// encode is json.Marshal without the escapes for HTML, which would count against size limits.
func encode(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}
