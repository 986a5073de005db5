package rpcfront

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core/diag"
)

// maxBatch is the most requests that one POST may hold.
const maxBatch = 1000

// nullID answers a request whose id can't be read. Nobody may modify it.
var nullID = jsontext.Value("null")

// message is one request, with its members as they were written. An absent member is nil.
type message struct {
	version, method, id, params jsontext.Value
}

// lenient leaves it to the operation to judge the text and keys of its params.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// parse splits a body into its requests, or refuses it whole. The library can't
// do this, since it reads no batches.
func parse(body []byte) (messages []message, isBatch bool, refused *jsonrpc2.Error) {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient...)
	isBatch = decoder.PeekKind() == jsontext.KindBeginArray
	if isBatch {
		messages, refused = readBatch(decoder, body)
	} else {
		messages, refused = readSingle(decoder, body)
	}
	if refused != nil {
		return nil, false, refused
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, false, parseError(errors.New("text follows the request"))
	}
	if len(messages) == 0 {
		return nil, false, invalidRequest("the batch is empty")
	}
	return messages, isBatch, nil
}

func readSingle(decoder *jsontext.Decoder, body []byte) ([]message, *jsonrpc2.Error) {
	m, err := readMessage(decoder, body)
	if err != nil {
		return nil, parseError(err)
	}
	return []message{m}, nil
}

func readBatch(decoder *jsontext.Decoder, body []byte) ([]message, *jsonrpc2.Error) {
	_, _ = decoder.ReadToken() // The caller has seen that this is "[".
	var messages []message
	for decoder.PeekKind() != jsontext.KindEndArray {
		if len(messages) == maxBatch {
			cause := diag.Errorf(diag.TooLarge, "a batch holds at most %d requests", maxBatch)
			return nil, rpcError(codeOperation, cause)
		}
		m, err := readMessage(decoder, body)
		if err != nil {
			return nil, parseError(err)
		}
		messages = append(messages, m)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, parseError(err)
	}
	return messages, nil
}

// readMessage returns the zero message for a value that is not an object. The
// members are slices of body, so they outlive the decoder's next read.
func readMessage(decoder *jsontext.Decoder, body []byte) (message, error) {
	if decoder.PeekKind() != jsontext.KindBeginObject {
		_, err := decoder.ReadValue()
		return message{}, err
	}
	_, _ = decoder.ReadToken() // This is "{".
	var m message
	for {
		key, err := decoder.ReadToken()
		if err != nil {
			return message{}, err
		}
		if key.Kind() == jsontext.KindEndObject {
			return m, nil
		}
		name := key.String() // The token is void after the next read.
		value, err := decoder.ReadValue()
		if err != nil {
			return message{}, err
		}
		end := int(decoder.InputOffset())
		m.set(name, body[end-len(value):end:end])
	}
}

// set ignores a member that JSON-RPC doesn't define.
func (m *message) set(name string, value jsontext.Value) {
	switch name {
	case "jsonrpc":
		m.version = value
	case "method":
		m.method = value
	case "id":
		m.id = value
	case "params":
		m.params = value
	}
}

// check returns why the message is not a valid request, or nil.
func (m *message) check() *jsonrpc2.Error {
	switch {
	case !m.hasValidID():
		return invalidRequest(`"id" must be a string, a number or null`)
	case m.version == nil && m.method == nil:
		return invalidRequest(`a request is an object with "jsonrpc", "method", "params" and "id"`)
	case !m.isVersion2():
		return invalidRequest(`"jsonrpc" must be "2.0"`)
	case m.method.Kind() != jsontext.KindString:
		return invalidRequest(`"method" must be a string`)
	case !isAbsentOr(m.params, jsontext.KindBeginObject, jsontext.KindBeginArray, jsontext.KindNull):
		return invalidRequest(`"params" must be an object`)
	}
	return nil
}

func (m *message) isVersion2() bool {
	if string(m.version) == `"2.0"` {
		return true
	}
	unescaped, _ := jsontext.AppendUnquote(nil, m.version) // A value that is not a string gives nothing.
	return string(unescaped) == "2.0"
}

func (m *message) hasValidID() bool {
	return isAbsentOr(m.id, jsontext.KindString, jsontext.KindNumber, jsontext.KindNull)
}

// isNotification reports whether a valid request wants no response. One whose id is null does want it.
func (m *message) isNotification() bool { return m.id == nil }

// responseID returns the id by which the message is answered. An invalid
// request is answered even if it has none.
func (m *message) responseID() jsontext.Value {
	if m.id == nil || !m.hasValidID() {
		return nullID
	}
	return m.id
}

// head returns the part of a valid request that the library decodes. See postStream for the rest.
func (m *message) head() []byte {
	if m.isNotification() {
		return []byte(`{"method":` + string(m.method) + `}`)
	}
	return []byte(`{"method":` + string(m.method) + `,"id":0}`)
}

func isAbsentOr(value jsontext.Value, kinds ...jsontext.Kind) bool {
	return value == nil || slices.Contains(kinds, value.Kind())
}
