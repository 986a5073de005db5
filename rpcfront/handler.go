// Package rpcfront serves wf's operations as JSON-RPC 2.0 methods over HTTP
// POST, and has the client that calls them.
package rpcfront

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// writeTimeout bounds what a client that stops reading can hold.
const writeTimeout = time.Minute

// Options configures a Handler.
type Options struct {
	// MaxRequestBytes bounds a request's body; 0 means the default limit.
	MaxRequestBytes int
}

// Handler serves api to the principal in each request's context, and guards
// nothing itself. A batch holds up to 1,000 requests, which are done in order.
func Handler(api core.Invoker, opts Options) http.Handler {
	limits := core.Limits{MaxRequestBytes: opts.MaxRequestBytes}.WithDefaults()
	return &handler{api: api, maxBytes: int64(limits.MaxRequestBytes)}
}

type handler struct {
	api      core.Invoker
	maxBytes int64
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		write(w, http.StatusMethodNotAllowed, refusal(invalidRequest("JSON-RPC requests are sent by POST")))
		return
	}
	body, err := h.read(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		cause := diag.Errorf(diag.TooLarge, "the request is larger than max_request_bytes (%d)", h.maxBytes)
		write(w, http.StatusRequestEntityTooLarge, refusal(rpcError(codeOperation, cause)))
		return
	} else if err != nil {
		write(w, http.StatusBadRequest, refusal(parseError(err)))
		return
	}
	messages, batch, refused := parse(body)
	if refused != nil {
		write(w, http.StatusOK, refusal(refused))
		return
	}
	switch responses := dispatch(r.Context(), h.api, messages); {
	case len(responses) == 0:
		w.WriteHeader(http.StatusNoContent)
	case batch:
		write(w, http.StatusOK, append(append([]byte("["), bytes.Join(responses, []byte(","))...), ']'))
	default:
		write(w, http.StatusOK, responses[0])
	}
}

func (h *handler) read(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > h.maxBytes {
		return nil, &http.MaxBytesError{Limit: h.maxBytes}
	}
	return io.ReadAll(http.MaxBytesReader(w, r.Body, h.maxBytes))
}

// refusal answers a request whose id could not be read.
func refusal(cause *jsonrpc2.Error) []byte {
	response, _ := jsonrpc2.Response{Error: cause}.MarshalJSON() // Only a result can be invalid.
	return withID(response, nil)
}

func write(w http.ResponseWriter, status int, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // Not every writer has one.
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // A caller who left has nobody to tell.
}
