package rpcfront

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"runtime/debug"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// dispatch does the requests of one POST in order, and returns their responses.
// It starts no more of them once ctx has ended.
func dispatch(ctx context.Context, api core.Invoker, messages []message) [][]byte {
	stream := &postStream{ctx: ctx, pending: messages}
	handler := operationHandler{ctx: ctx, api: api}
	// The Conn doesn't get ctx, because it would then disconnect while an operation is still running.
	conn := jsonrpc2.NewConn(context.Background(), stream, handler, jsonrpc2.OnRecv(stream.attachParams))
	<-conn.DisconnectNotify()
	return stream.responses
}

// operationHandler is the jsonrpc2.Handler that answers a request with an operation's reply.
type operationHandler struct {
	// ctx is the POST's. It names the caller, and ends when the caller leaves.
	ctx context.Context
	api core.Invoker
}

func (h operationHandler) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	reply, err := h.invoke(request)
	if request.Notif {
		return
	}
	if err == nil {
		err = conn.SendResponse(ctx, &jsonrpc2.Response{ID: request.ID, Result: &reply})
	}
	if err != nil {
		// Sending fails only for a result that is not valid JSON, and an error has no result.
		_ = conn.ReplyWithError(ctx, request.ID, operationError(request.Method, err))
	}
}

// invoke turns a panic into an error. It runs on the Conn's goroutine, where net/http can't recover.
func (h operationHandler) invoke(request *jsonrpc2.Request) (reply json.RawMessage, err error) {
	method := request.Method
	defer func() {
		if p := recover(); p != nil {
			slog.Error("an operation panicked", "operation", method, "panic", p, "stack", string(debug.Stack()))
			err = diag.Errorf(diag.Internal, "%s failed on a bug in wf; the server's log has the details", method)
		}
	}()
	if method == discoverMethod {
		return discover()
	}
	params, err := namedParams(request)
	if err != nil {
		return nil, err
	}
	return h.api.Invoke(h.ctx, method, params)
}

// namedParams returns a request's parameters as an object. It accepts null and
// [] as well, since many clients write those when there are no parameters.
func namedParams(request *jsonrpc2.Request) (json.RawMessage, error) {
	if request.Params == nil {
		return json.RawMessage("{}"), nil
	}
	params := *request.Params
	switch jsontext.Value(params).Kind() {
	case jsontext.KindBeginObject:
		return params, nil
	case jsontext.KindBeginArray:
		elements := bytes.TrimSpace(params[1 : len(params)-1])
		if len(elements) > 0 {
			return nil, diag.Errorf(diag.InvalidParams, `parameters are named: "params" must be an object, not a list`)
		}
	}
	return json.RawMessage("{}"), nil
}
