package mcpfront

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// wantsFull also reads a boolean sent as a string, which an operation accepts.
func wantsFull(params jsontext.Value) bool {
	return string(bytes.Trim(member(params, "full"), `" `)) == "true"
}

// withoutTracedHeaders drops the headers of the HTTP replies in a page of a trace.
// They often outweigh the bodies, and an agent seldom needs them.
func withoutTracedHeaders(page jsontext.Value) jsontext.Value {
	return editMember(page, "items", func(items jsontext.Value) jsontext.Value {
		return editChildren(items, func(_ string, item jsontext.Value) jsontext.Value {
			item = editMember(item, "error", func(failure jsontext.Value) jsontext.Value {
				return editMember(failure, "data", withoutHeaders)
			})
			isCall := member(item, "use") != nil
			if isCall {
				return editMember(item, "output", withoutHeaders)
			}
			return editMember(item, "output", withoutNestedHeaders)
		})
	})
}

// withoutNestedHeaders is for the output of a block, a foreach or a parallel, which passes its calls' replies on.
func withoutNestedHeaders(output jsontext.Value) jsontext.Value {
	if isHTTPReply(output) {
		return withoutHeaders(output)
	}
	return editChildren(output, func(_ string, child jsontext.Value) jsontext.Value { return withoutNestedHeaders(child) })
}

func withoutHeaders(value jsontext.Value) jsontext.Value {
	if !isHTTPReply(value) {
		return value
	}
	return setMember(value, "headers", nil)
}

// isHTTPReply tells a reply from other data that has "headers", such as a mail or a table.
func isHTTPReply(value jsontext.Value) bool {
	return member(value, "status").Kind() == jsontext.KindNumber && member(value, "headers").Kind() == jsontext.KindBeginObject
}
