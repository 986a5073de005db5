package rpcfront

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core/diag"
)

const (
	maxBatch = 1000
	// maxBatchReplyBytes bounds the responses that are held until their batch ends.
	maxBatchReplyBytes = 64 << 20
)

// message is one request, with its members as they were written. jsonrpc2
// would mangle some ids and sort the keys of params, so it is given neither.
type message struct {
	version, method, id, params jsontext.Value
}

// lenient leaves it to the operation to judge the text and keys of its params.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// parse splits a body into its requests, or refuses it whole.
func parse(body []byte) (messages []message, batch bool, refused *jsonrpc2.Error) {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient...)
	if batch = decoder.PeekKind() == jsontext.KindBeginArray; batch {
		_, _ = decoder.ReadToken()
	}
	for batch && decoder.PeekKind() != jsontext.KindEndArray || !batch && messages == nil {
		if len(messages) == maxBatch {
			return nil, false, rpcError(codeOperation, diag.Errorf(diag.TooLarge, "a batch holds at most %d requests", maxBatch))
		}
		m, err := readMessage(decoder, body)
		if err != nil {
			return nil, false, parseError(err)
		}
		messages = append(messages, m)
	}
	if batch {
		if _, err := decoder.ReadToken(); err != nil {
			return nil, false, parseError(err)
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, false, parseError(errors.New("text follows the request"))
	}
	if len(messages) == 0 {
		return nil, false, invalidRequest("the batch is empty")
	}
	return messages, batch, nil
}

// readMessage returns the zero message for a value that is no object. The
// members are slices of body, which outlive the decoder's next read.
func readMessage(decoder *jsontext.Decoder, body []byte) (m message, err error) {
	if decoder.PeekKind() != jsontext.KindBeginObject {
		_, err = decoder.ReadValue()
		return m, err
	}
	_, _ = decoder.ReadToken()
	for {
		key, err := decoder.ReadToken()
		if err != nil || key.Kind() == jsontext.KindEndObject {
			return m, err
		}
		member := m.member(key.String())
		value, err := decoder.ReadValue()
		if err != nil {
			return m, err
		}
		end := int(decoder.InputOffset())
		*member = body[end-len(value) : end : end]
	}
}

func (m *message) member(name string) *jsontext.Value {
	switch name {
	case "jsonrpc":
		return &m.version
	case "method":
		return &m.method
	case "id":
		return &m.id
	case "params":
		return &m.params
	}
	return new(jsontext.Value)
}

// check returns why the message is no request, and then leaves it an id to be
// answered by, since only a valid request can be a notification.
func (m *message) check() *jsonrpc2.Error {
	var cause string
	switch {
	case !isKind(m.id, `"0n`):
		cause, m.id = `"id" must be a string, a number or null`, nil
	case m.version == nil && m.method == nil:
		cause = `a request is an object with "jsonrpc", "method", "params" and "id"`
	case unquote(m.version) != "2.0":
		cause = `"jsonrpc" must be "2.0"`
	case m.method.Kind() != jsontext.KindString:
		cause = `"method" must be a string`
	case !isKind(m.params, "{[n"):
		cause = `"params" must be an object`
	default:
		return nil
	}
	if m.id == nil {
		m.id = jsontext.Value("null")
	}
	return invalidRequest(cause)
}

// isKind reports whether an optional member is absent or of one of the kinds.
func isKind(value jsontext.Value, kinds string) bool {
	return value == nil || bytes.IndexByte([]byte(kinds), byte(value.Kind())) >= 0
}

func unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value) // What is no string gives none.
	return string(text)
}

// withID gives a response that jsonrpc2 wrote the id of its request (nil: null).
func withID(response []byte, id jsontext.Value) []byte {
	if id == nil {
		id = jsontext.Value("null")
	}
	_, rest, _ := bytes.Cut(unescapeHTML(response), []byte(","))
	out := make([]byte, 0, len(response)+len(id)+1)
	out = append(append(out, `{"id":`...), id...)
	return append(append(out, ','), rest...)
}

// unescapeHTML undoes encoding/json's spelling of <, > and &, so that text
// arrives as it was written, and at the size that limits were applied to.
func unescapeHTML(value []byte) []byte {
	if !bytes.Contains(value, []byte(`\u00`)) {
		return value
	}
	plain, err := jsontext.AppendFormat(nil, value, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return value
	}
	return plain
}
