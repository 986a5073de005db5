package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/shorten"
	"github.com/wf/wf/sources/internal/auth"
)

// The codes of a failed call that package capability has no constants for.
const (
	codeTimeout   = "timeout"
	codeCancelled = "cancelled"
)

// rpcCodeTimeout is the JSON-RPC error by which a server or a proxy says that it
// has stopped waiting for the work, which may go on.
const rpcCodeTimeout = -32001

// maxErrorChars bounds a failure's message. Its data has a tool's whole text.
const maxErrorChars = 8000

// fault says why a request gave no result, and how far it got. It is an error,
// so that it can travel from a transport through the SDK.
type fault struct {
	delivery   capability.Delivery
	code       string
	message    string
	data       json.RawMessage
	retryAfter time.Duration
	// rpcCode and status are zero unless the server sent a JSON-RPC error or an HTTP status.
	rpcCode int64
	status  int
	// sessionGone says that the server no longer knows the session.
	sessionGone bool
	// noCredential says that no credential could be had. The request was then not
	// sent, or its first try was refused with a 401.
	noCredential bool
}

func (f *fault) Error() string { return f.message }

func faultf(delivery capability.Delivery, code, format string, args ...any) *fault {
	return &fault{delivery: delivery, code: code, message: fmt.Sprintf(format, args...)}
}

// unavailable is the fault of a request that never reached the server.
func unavailable(format string, args ...any) *fault {
	return faultf(capability.Unsent, diag.SourceUnavailable, format, args...)
}

// connectionLost is the fault of a request that may have taken effect.
func connectionLost(cause error) *fault {
	return faultf(capability.Unanswered, capability.ConnectionLost,
		"the connection was lost before the answer: %v", cause)
}

// callFailed is the fault of a request that the server answered with an error.
func callFailed(format string, args ...any) *fault {
	return faultf(capability.Answered, capability.CallFailed, format, args...)
}

// invalidOutput is the fault of a request whose answer can't be used.
func invalidOutput(format string, args ...any) *fault {
	return faultf(capability.Answered, capability.InvalidOutput, format, args...)
}

// rpcFault is the fault of a JSON-RPC error. It keeps the error's code and data for the workflow.
func rpcFault(rpcErr *jsonrpc.Error) *fault {
	f := callFailed("%s", cmp.Or(rpcErr.Message, "the server sent an error without a message"))
	f.rpcCode = rpcErr.Code
	f.data = encode(struct {
		Code int64           `json:"code"`
		Data json.RawMessage `json:"data,omitempty"`
	}{Code: rpcErr.Code, Data: rpcErr.Data})
	return f
}

// authFault is the fault of a request for which there is no credential.
func authFault(err error) *fault {
	f := faultf(capability.Unsent, auth.Problem(err).Code, "%v", err)
	f.noCredential = true
	return f
}

// contextFault is the fault of a caller whose context ended while it was doing something.
func contextFault(ctx context.Context, delivery capability.Delivery, doing string) *fault {
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded) ||
		errors.Is(context.Cause(ctx), context.DeadlineExceeded)
	if timedOut {
		return faultf(delivery, codeTimeout, "timed out %s", doing)
	}
	return faultf(delivery, codeCancelled, "cancelled while %s", doing)
}

// putInDoubt is for an answer that doesn't tell whether the request took effect.
func (f *fault) putInDoubt() {
	f.delivery = capability.Unanswered
	f.code = capability.ConnectionLost
}

// hidden returns a copy that shows no secret or expanded value, and whose
// message has a bounded length. Data that is no JSON after that is dropped.
func (f *fault) hidden(hide func(string) string) *fault {
	safe := *f
	safe.message = shorten.ToChars(hide(f.message), maxErrorChars)
	safe.data = []byte(hide(string(f.data)))
	if !json.Valid(safe.data) {
		safe.data = nil
	}
	return &safe
}

// result returns the fault as the result of a call.
func (f *fault) result() capability.Result {
	return capability.Result{
		Delivery:   f.delivery,
		RetryAfter: f.retryAfter,
		Throttled:  f.status == http.StatusTooManyRequests && f.delivery != capability.Unanswered,
		Error:      &capability.Failure{Code: f.code, Message: f.message, Data: f.data},
	}
}

// listError returns the fault as an error of List. The catalog learns from the
// error's diagnostic that a credential is at fault.
func (f *fault) listError() error {
	if f.code != diag.AuthMissing {
		return f
	}
	return &diag.Error{
		Code:        diag.Unavailable,
		Message:     f.message,
		Diagnostics: []diag.Diagnostic{diag.Problem(f.code, "", "%s", f.message)},
	}
}
