package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

const maxQuoted = 500

// exchange is one request of ours. It travels down to the link in the context.
// The link says whether it left, and the tap takes its answer before the SDK can.
type exchange struct {
	cancel context.CancelFunc
	// sent says that the server may have the whole request.
	sent atomic.Bool

	// The session's lock guards these, until the exchange is settled.
	id      jsonrpc.ID
	method  string
	settled bool
	result  json.RawMessage
	fault   *fault
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

func (s *session) expect(x *exchange, id jsonrpc.ID, method string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x.id, x.method, s.pending[id] = id, method, x
}

// settle gives an exchange its outcome. Only the first counts.
func (s *session) settle(x *exchange, result json.RawMessage, f *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !x.settled {
		x.settled, x.result, x.fault = true, result, f
		delete(s.pending, x.id)
	}
}

// mayBeRunning reports whether the server may have the request and not have answered it.
func (s *session) mayBeRunning(x *exchange) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return x.sent.Load() && x.result == nil && (x.fault == nil || x.fault.delivery == capability.Unanswered)
}

func (s *session) awaiting(id jsonrpc.ID) *exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending[id]
}

// tap sees every incoming message first, and returns what the SDK should get in
// its place, if anything.
func (s *session) tap(in *frame) jsonrpc.Message {
	switch m := in.decode().(type) {
	case *jsonrpc.Request:
		if m.IsCall() {
			return m
		}
		if strings.HasSuffix(m.Method, "/list_changed") {
			s.changes.Add(1)
		}
	case *jsonrpc.Response:
		if x := s.awaiting(m.ID); x != nil {
			return s.take(x, m)
		}
		return m
	default:
		if id, ok := in.answers(); ok {
			return s.refuse(id, in)
		}
		if len(bytes.TrimSpace(in.data)) > 0 {
			s.source.Logger.Info("ignored output that is not MCP", "text", s.quote(in.data))
		}
	}
	return nil
}

func (s *session) take(x *exchange, answer *jsonrpc.Response) jsonrpc.Message {
	if refusal, ok := errors.AsType[*jsonrpc.Error](answer.Error); ok {
		s.settle(x, nil, rpcFault(refusal))
	} else if answer.Result == nil {
		s.settle(x, nil, faultf(capability.Answered, codeInvalidOutput, "the server's answer has neither a result nor an error"))
	} else {
		s.settle(x, answer.Result, nil)
	}
	standIn := &jsonrpc.Response{ID: answer.ID, Result: []byte("{}")}
	if x.method == "tools/list" && s.client.InitializeResult().ProtocolVersion >= withoutSessions {
		standIn.Result = inputSchemas(answer.Result)
	}
	return standIn
}

// inputSchemas keeps of a page of tools what the SDK needs to copy arguments
// into headers, as the sessionless protocol asks.
func inputSchemas(page json.RawMessage) json.RawMessage {
	var kept struct {
		Tools []struct {
			Name        string          `json:"name"`
			InputSchema json.RawMessage `json:"inputSchema"`
		} `json:"tools"`
	}
	_ = json.Unmarshal(page, &kept)
	return encode(kept)
}

// refuse fails the one request whose answer can't be read. The session goes on.
func (s *session) refuse(id jsonrpc.ID, in *frame) jsonrpc.Message {
	f := s.unreadable(in)
	if x := s.awaiting(id); x != nil {
		s.settle(x, nil, f)
	}
	return &jsonrpc.Response{ID: id, Error: f}
}

func (s *session) unreadable(in *frame) *fault {
	if in.tooLarge() {
		return faultf(capability.Answered, diag.TooLarge, "the server's answer is larger than max_value_bytes (%d) allows", s.source.MaxValueBytes)
	}
	return faultf(capability.Answered, codeInvalidOutput, "the server's answer is not valid JSON-RPC: %s", s.quote(in.data))
}

func rpcFault(refusal *jsonrpc.Error) *fault {
	f := faultf(capability.Answered, capability.CallFailed, "%s", cmp.Or(refusal.Message, "the server sent an error without a message"))
	f.rpcCode = refusal.Code
	f.data = encode(struct {
		Code int64           `json:"code"`
		Data json.RawMessage `json:"data,omitempty"`
	}{refusal.Code, refusal.Data})
	return f
}

// quote returns the start of what a server sent, for a message. It hides before
// it cuts, or half of a secret might stay.
func (s *session) quote(data []byte) string {
	text := s.hide(string(bytes.TrimSpace(data[:min(len(data), 64<<10)])))
	if start, cut := firstChars(text, maxQuoted); cut {
		return start + "…"
	}
	return text
}
