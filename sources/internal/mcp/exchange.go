package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
)

// drainTime is how long the rest of an HTTP response is read after the answer in
// it. To cut it off would cost every call a new connection.
const drainTime = time.Second

// sender makes one request through the SDK. The SDK's result is only a
// placeholder, so a sender drops it.
type sender func(context.Context, *sdk.ClientSession) error

// exchange is one request of ours. It travels through the SDK to the transport
// in the request's context. The transport records whether the request was sent,
// and session.intercept stores its answer.
type exchange struct {
	// cancel makes the SDK give the request up.
	cancel context.CancelFunc
	// sent says that the server may have the whole request. Only the transport writes it.
	sent atomic.Bool
	// header is added to the request over HTTP. The sender sets it, or leaves it nil.
	header http.Header

	// session.mu guards the fields below. Once the exchange is settled, result and
	// fault never change, so whoever has called settle reads them without the lock.
	id      jsonrpc.ID
	settled bool
	result  json.RawMessage
	fault   *fault
}

type exchangeKey struct{}

// exchangeOf returns nil for a request of the SDK's own, such as the handshake.
func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// do makes one request, and returns its result with the bytes that the server
// sent. Here it is decided how far a request without an answer got.
func (s *session) do(ctx context.Context, send sender) (json.RawMessage, *fault) {
	if ctx.Err() != nil {
		return nil, contextFault(ctx, capability.Unsent, "waiting to send")
	}
	x := &exchange{}
	err := s.runExchange(ctx, x, send)
	sent := x.sent.Load()
	// An outcome counts even if the caller has given up meanwhile.
	if x.fault != nil || x.result != nil {
		return x.result, x.fault
	}

	if ctx.Err() != nil {
		s.checkAlive()
		if !sent {
			return nil, contextFault(ctx, capability.Unsent, "waiting for the server to take the call")
		}
		return nil, contextFault(ctx, capability.Unanswered, "waiting for the answer")
	}

	if s.life.Err() != nil {
		err = context.Cause(s.life)
	} else if err == nil {
		err = errors.New("the answer came on a stream that was not its own")
	}
	if !sent {
		s.retire(err) // The SDK sends nothing more once it has refused to send.
		return nil, unavailable("%v", err)
	}
	return nil, connectionLost(err)
}

// runExchange calls send with a context that carries x, and that ends with ctx
// or with the session. It returns the SDK's error, and leaves x settled.
func (s *session) runExchange(ctx context.Context, x *exchange, send sender) error {
	requestCtx, cancel := context.WithCancel(context.WithValue(s.life, exchangeKey{}, x))
	x.cancel = cancel
	stopWatchingCaller := context.AfterFunc(ctx, cancel)
	err := send(requestCtx, s.client)
	stopWatchingCaller()
	s.settle(x, nil, nil) // An answer that comes after this is too late.
	if x.result != nil && s.source.kind == kindStreamable {
		time.AfterFunc(drainTime, cancel)
	} else {
		cancel()
	}
	return err
}

// expectAnswer gives an exchange the id that the SDK chose. A transport calls it
// before it sends the request, so that the answer can't come first.
func (s *session) expectAnswer(x *exchange, id jsonrpc.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	x.id = id
	s.pending[id] = x
}

// pendingExchange returns the exchange that awaits the answer with this id, or nil.
func (s *session) pendingExchange(id jsonrpc.ID) *exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending[id]
}

// settle gives an exchange its outcome. Only the first call counts.
func (s *session) settle(x *exchange, result json.RawMessage, f *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if x.settled {
		return
	}
	x.settled = true
	x.result = result
	x.fault = f
	delete(s.pending, x.id)
}

// mayBeRunning reports whether the server may have the request and not have answered it.
func (s *session) mayBeRunning(x *exchange) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	failedForCertain := x.fault != nil && x.fault.delivery != capability.Unanswered
	return x.sent.Load() && x.result == nil && !failedForCertain
}
