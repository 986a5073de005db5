package testfile

import (
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/wfcli/internal/object"
)

// lineWidth is the width beyond which an object or a list is spread over several lines.
const lineWidth = 140

// Format returns the text of a test file with one case.
func Format(workflow string, exported json.RawMessage) string {
	file := object.Object{}.With("workflow", object.Encode(workflow)).With("cases", object.Encode([]json.RawMessage{exported}))
	return layOut(file.JSON(), "", 0) + "\n"
}

// layOut writes a value that stands at an indentation, after a key of that width.
func layOut(value json.RawMessage, indentation string, keyWidth int) string {
	line, _ := jsontext.AppendFormat(nil, value, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // It is valid.
	if len(indentation)+keyWidth+len(line) <= lineWidth {
		return string(line)
	}
	inner := indentation + "  "
	var parts []string
	for _, member := range object.Parse(value) {
		key := string(object.Encode(member.Name)) + ": "
		parts = append(parts, key+layOut(member.Value, inner, len(key)))
	}
	for _, item := range object.List(value) {
		parts = append(parts, layOut(item, inner, 0))
	}
	if len(parts) == 0 {
		return string(line)
	}
	return string(line[0]) + "\n" + inner + strings.Join(parts, ",\n"+inner) + "\n" + indentation + string(line[len(line)-1])
}
