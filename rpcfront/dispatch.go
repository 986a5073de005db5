package rpcfront

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// operations says of each operation whether it has the parameter wait_seconds.
var operations = sync.OnceValue(func() map[string]bool {
	waits := map[string]bool{}
	for _, op := range core.Operations() {
		waits[op.Name] = slices.ContainsFunc(op.Params, func(p core.Param) bool { return p.Name == "wait_seconds" })
	}
	return waits
})

// dispatch passes the messages of one POST through a jsonrpc2.Conn, and returns
// its responses. It starts no more of them once ctx has ended.
func dispatch(ctx context.Context, api core.Invoker, messages []message) [][]byte {
	e := &exchange{ctx: ctx, api: api, pending: messages}
	<-jsonrpc2.NewConn(context.Background(), e, e).DisconnectNotify()
	return e.responses
}

// exchange is both the stream and the handler of a Conn, which reads, handles
// and answers each message before the next, on one goroutine.
type exchange struct {
	ctx       context.Context
	api       core.Invoker
	pending   []message
	current   message
	responses [][]byte
	// bytes is the size of the responses.
	bytes int
}

func (e *exchange) ReadObject(into any) error {
	for len(e.pending) > 0 && e.ctx.Err() == nil {
		e.current, e.pending = e.pending[0], e.pending[1:]
		if refused := e.current.check(); refused != nil {
			_ = e.WriteObject(jsonrpc2.Response{Error: refused}) // Only a result can be invalid.
			continue
		}
		end := `,"id":0}`
		if e.current.id == nil {
			end = "}"
		}
		return into.(json.Unmarshaler).UnmarshalJSON([]byte(`{"method":` + string(e.current.method) + end))
	}
	return io.EOF
}

func (e *exchange) WriteObject(response any) error {
	encoded, err := response.(json.Marshaler).MarshalJSON()
	if err == nil {
		e.responses = append(e.responses, withID(encoded, e.current.id))
		e.bytes += len(encoded)
	}
	return err
}

func (e *exchange) Close() error { return nil }

func (e *exchange) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	reply, err := e.invoke(request.Method)
	if request.Notif {
		return
	}
	if err == nil {
		err = conn.SendResponse(ctx, &jsonrpc2.Response{ID: request.ID, Result: &reply})
	}
	if err != nil {
		_ = conn.ReplyWithError(ctx, request.ID, operationError(request.Method, err)) // Only a result can be invalid.
	}
}

// invoke recovers, because net/http can't on the Conn's goroutine.
func (e *exchange) invoke(method string) (reply json.RawMessage, err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("an operation panicked", "operation", method, "panic", p, "stack", string(debug.Stack()))
			err = diag.Errorf(diag.Internal, "%s failed on a bug in wf; the server's log has the details", method)
		}
	}()
	if e.bytes > maxBatchReplyBytes && e.current.id != nil { // Nobody would hear of a notification's refusal.
		return nil, diag.Errorf(diag.TooLarge, "this request was not done, because the replies before it in its batch are past %d MiB; send it again", maxBatchReplyBytes>>20)
	}
	if method == discoverMethod {
		return discover()
	}
	params := e.current.params
	if params.Kind() != jsontext.KindBeginObject {
		// Many clients write null or [] for no parameters.
		if params.Kind() == jsontext.KindBeginArray && len(bytes.TrimSpace(params[1:len(params)-1])) > 0 {
			return nil, diag.Errorf(diag.InvalidParams, `parameters are named: "params" must be an object, not a list`)
		}
		params = jsontext.Value("{}")
	}
	return e.api.Invoke(e.ctx, method, json.RawMessage(params))
}
