package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
)

const (
	codeTimeout       = "timeout"
	codeCancelled     = "cancelled"
	codeInvalidOutput = "invalid_output"
)

// maxErrorChars bounds a failure's message; its data has a tool's whole text.
const maxErrorChars = 8000

// fault is why a request gave no result, and how far it got.
type fault struct {
	delivery   capability.Delivery
	code       string
	message    string
	data       json.RawMessage
	retryAfter time.Duration
	// rpcCode and status are set if the server sent a JSON-RPC error or an HTTP status.
	rpcCode int64
	status  int
	// gone says that the server no longer knows the session.
	gone bool
	// held says that the request was kept back, or turned away, for its credential.
	held bool
}

func (f *fault) Error() string { return f.message }

func faultf(delivery capability.Delivery, code, format string, args ...any) *fault {
	return &fault{delivery: delivery, code: code, message: fmt.Sprintf(format, args...)}
}

func unavailable(format string, args ...any) *fault {
	return faultf(capability.Unsent, diag.SourceUnavailable, format, args...)
}

// authFault is that of a request for which there is no credential.
func authFault(err error) *fault {
	f := faultf(capability.Unsent, auth.Problem(err).Code, "%v", err)
	f.held = true
	return f
}

// abandoned is the fault of a caller whose context ended while doing something.
func abandoned(ctx context.Context, delivery capability.Delivery, doing string) *fault {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return faultf(delivery, codeTimeout, "timed out %s", doing)
	}
	return faultf(delivery, codeCancelled, "cancelled while %s", doing)
}

// hidden returns a copy that shows no expanded value, with a message of bounded length.
func (f fault) hidden(hide func(string) string) *fault {
	var cut bool
	if f.message, cut = firstChars(hide(f.message), maxErrorChars); cut {
		f.message += "…"
	}
	if f.data = []byte(hide(string(f.data))); !json.Valid(f.data) {
		f.data = nil
	}
	return &f
}

func (f *fault) result() capability.Result {
	return capability.Result{
		Delivery: f.delivery, RetryAfter: f.retryAfter,
		Error: &capability.Failure{Code: f.code, Message: f.message, Data: f.data},
	}
}

// asCause returns the fault as the reason why a source can't be listed.
func (f *fault) asCause() error {
	if f.code != diag.AuthMissing {
		return f
	}
	return &diag.Error{Code: diag.Unavailable, Message: f.message, Diagnostics: []diag.Diagnostic{diag.Problem(f.code, "", "%s", f.message)}}
}
