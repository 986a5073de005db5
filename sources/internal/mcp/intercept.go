package mcp

import (
	"bytes"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/shorten"
)

// maxQuotedChars bounds what a message quotes of a server's output.
const maxQuotedChars = 500

// intercept sees every incoming message before the SDK does. It returns what
// the SDK should get in its place, or nil for nothing. It runs in the goroutine
// that reads the message, and over HTTP there are several at a time.
func (s *session) intercept(in *frame) jsonrpc.Message {
	switch message := in.decode().(type) {
	case *jsonrpc.Request:
		if message.IsCall() {
			return message // The SDK answers the server's requests, such as a ping.
		}
		if strings.HasSuffix(message.Method, "/list_changed") {
			s.changes.Add(1)
		}
		return nil
	case *jsonrpc.Response:
		if x := s.pendingExchange(message.ID); x != nil {
			return s.takeAnswer(x, message)
		}
		return message
	default:
		return s.takeUnreadable(in)
	}
}

// takeAnswer settles an exchange, and returns the placeholder that ends the SDK's wait.
func (s *session) takeAnswer(x *exchange, answer *jsonrpc.Response) jsonrpc.Message {
	rpcErr, isError := errors.AsType[*jsonrpc.Error](answer.Error)
	switch {
	case isError:
		f := rpcFault(rpcErr)
		if f.rpcCode == rpcCodeTimeout {
			f.putInDoubt()
		}
		s.settle(x, nil, f)
	case answer.Result == nil:
		s.settle(x, nil, invalidOutput("the server's answer has neither a result nor an error"))
	default:
		s.settle(x, answer.Result, nil)
	}
	return &jsonrpc.Response{ID: answer.ID, Error: errTaken}
}

// errTaken is the placeholder of an answer. A result would do too, but the SDK allocates 64 KiB to decode one.
var errTaken = errors.New("the answer has been taken")

func emptyAnswer(id jsonrpc.ID) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Result: []byte("{}")}
}

// takeUnreadable handles a frame that is no valid message. If it looks like an
// answer, its one request fails. Otherwise it is logged. The session goes on.
func (s *session) takeUnreadable(in *frame) jsonrpc.Message {
	id, isAnswer := in.responseID()
	if !isAnswer {
		if in.tooLarge() {
			s.source.Logger.Info("ignored output that is too large", "bytes", in.size)
		} else if len(bytes.TrimSpace(in.data)) > 0 {
			s.source.Logger.Info("ignored output that is not MCP", "text", s.quote(in.data))
		}
		return nil
	}
	f := s.unreadableFault(in)
	if x := s.pendingExchange(id); x != nil {
		s.settle(x, nil, f)
	}
	return &jsonrpc.Response{ID: id, Error: f}
}

func (s *session) unreadableFault(in *frame) *fault {
	if in.tooLarge() {
		return faultf(capability.Answered, diag.TooLarge,
			"the server's answer is larger than max_value_bytes (%d) allows", s.source.MaxValueBytes)
	}
	return invalidOutput("the server's answer is not valid JSON-RPC: %s", s.quote(in.data))
}

// quote returns the start of what a server sent, for a message. It hides before
// it cuts, or half of a secret might stay. For the same reason, data must be whole.
func (s *session) quote(data []byte) string {
	return shorten.ToChars(strings.TrimSpace(s.hide(string(data))), maxQuotedChars)
}
