package openapi

import (
	"encoding/json"

	"github.com/wf/wf/core/capability"
)

// Most bodies are sent as the JSON that they come as. Decoding a large one and encoding it again
// would take many times its size in memory, so it stays JSON text unless the request needs its parts.

// largeBodyBytes is far more than the reference to a stored file takes, so a large body is never one.
const largeBodyBytes = 16 << 10

// inputOf returns a call's input. A large body is a json.RawMessage, until decodeBody is called.
// The input has been checked, so only an empty one fails to decode.
func inputOf(call capability.Call) object {
	r := newTreeReader(call.Input)
	if token, err := r.decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil
	}
	input := object{}
	for r.decoder.PeekKind() == '"' {
		token, _ := r.decoder.ReadToken()
		name := token.String()
		if name == inBody {
			input[name], _ = r.readText()
		} else {
			input[name], _ = r.read()
		}
	}
	if body, _ := input[inBody].(json.RawMessage); len(body) < largeBodyBytes {
		decodeBody(input)
	}
	return input
}

// decodeBody decodes a body that inputOf has left as text.
func decodeBody(input object) {
	if body, isRaw := input[inBody].(json.RawMessage); isRaw {
		input[inBody], _ = decodeTree(body)
	}
}

// isJSONString reports whether a body is a string, decoded or not.
func isJSONString(body any) bool {
	if raw, isRaw := body.(json.RawMessage); isRaw {
		return raw[0] == '"'
	}
	_, isDecoded := body.(string)
	return isDecoded
}

// sendsBodyAsItIs reports whether every body of the API operation is sent as JSON, with nothing added.
func (op *apiOperation) sendsBodyAsItIs() bool {
	hasTokenInBody := op.token != nil && op.token.in == inBody
	if hasTokenInBody || len(op.bodies) != 1 {
		return false
	}
	return op.bodies[0].format == formatJSON && !op.bodies[0].isAnyType
}
