package rpcfront

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/stack"
)

// maxBatchReplyBytes bounds the responses that are held in memory until their batch ends.
const maxBatchReplyBytes = 64 << 20

// postStream is the jsonrpc2.ObjectStream of one POST: its requests are read
// from it, and their responses are written to it. The Conn handles and answers
// each request before it reads the next, on one goroutine, so there is no lock.
//
// Two members of a request go around the library's decoder, which would change them:
//
//   - It decodes "params" into maps and encodes them again. That sorts their
//     keys, and hides the duplicate keys and invalid UTF-8 that an operation
//     must refuse. So attachParams puts the original bytes in the Request.
//   - Its ID holds only a string or a uint64, and takes null for a notification.
//     So the Request has the id 0, and encodeResponse puts the real one back.
type postStream struct {
	ctx     context.Context
	pending []message
	// current is the request that the Conn is handling.
	current       message
	responses     [][]byte
	responseBytes int
}

// ReadObject gives the Conn the next request that is to be done. It answers the
// others itself, because a Conn disconnects on a message that it can't read.
func (s *postStream) ReadObject(into any) error {
	for len(s.pending) > 0 && s.ctx.Err() == nil {
		stack.Reserve32K() // The Conn's goroutine is new, and goes on to do the operation.
		s.current = s.pending[0]
		s.pending = s.pending[1:]
		refused := s.checkCurrent()
		if refused == nil {
			return into.(json.Unmarshaler).UnmarshalJSON(s.current.head())
		}
		_ = s.WriteObject(jsonrpc2.Response{Error: refused}) // Only a result can fail to encode.
	}
	return io.EOF
}

// checkCurrent returns why the current request is not to be done, or nil.
func (s *postStream) checkCurrent() *jsonrpc2.Error {
	if refused := s.current.check(); refused != nil {
		return refused
	}
	// A notification is done anyway: it adds no response, and nobody would hear of its refusal.
	if s.responseBytes > maxBatchReplyBytes && !s.current.isNotification() {
		return rpcError(codeOperation, diag.Errorf(diag.TooLarge,
			"this request was not done, because the replies before it in its batch exceed %d MiB; send it again",
			maxBatchReplyBytes>>20))
	}
	return nil
}

// attachParams completes a request that the Conn has read, before its handler gets it.
func (s *postStream) attachParams(request *jsonrpc2.Request, _ *jsonrpc2.Response) {
	if s.current.params != nil {
		request.Params = (*json.RawMessage)(&s.current.params)
	}
}

// WriteObject keeps the response to the current request.
func (s *postStream) WriteObject(response any) error {
	encoded, err := encodeResponse(response.(json.Marshaler), s.current.responseID())
	if err != nil {
		return err
	}
	s.responses = append(s.responses, encoded)
	s.responseBytes += len(encoded)
	return nil
}

func (s *postStream) Close() error { return nil }

// encodeResponse encodes a jsonrpc2.Response, with id in place of the library's own.
func encodeResponse(response json.Marshaler, id jsontext.Value) ([]byte, error) {
	encoded, err := response.MarshalJSON()
	if err != nil {
		return nil, err
	}
	// The library's text begins with `{"id":0,`.
	_, afterID, _ := bytes.Cut(unescapeHTML(encoded), []byte(","))
	out := make([]byte, 0, len(encoded)+len(id)+1)
	out = append(out, `{"id":`...)
	out = append(out, id...)
	out = append(out, ',')
	return append(out, afterID...), nil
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
