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

// writeTimeout bounds how long a client that stops reading can hold a response in memory.
const writeTimeout = time.Minute

// Options configures a Handler.
type Options struct {
	// MaxRequestBytes bounds a request's body; 0 means the default limit.
	MaxRequestBytes int
}

// Handler serves api to the principal in each request's context, and checks no
// token itself. A batch holds up to 1,000 requests, which are done in order.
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
		refuse(w, http.StatusMethodNotAllowed, invalidRequest("JSON-RPC requests are sent by POST"))
		return
	}
	body, err := h.readBody(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		cause := diag.Errorf(diag.TooLarge, "the request is larger than max_request_bytes (%d)", h.maxBytes)
		refuse(w, http.StatusRequestEntityTooLarge, rpcError(codeOperation, cause))
		return
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, parseError(err))
		return
	}
	messages, isBatch, refused := parse(body)
	if refused != nil {
		refuse(w, http.StatusOK, refused)
		return
	}
	responses := dispatch(r.Context(), h.api, messages)
	switch {
	case len(responses) == 0: // Every request was a notification.
		w.WriteHeader(http.StatusNoContent)
	case isBatch:
		write(w, http.StatusOK, jsonArray(responses))
	default:
		write(w, http.StatusOK, responses[0])
	}
}

// readBody reads nothing of a body whose declared length exceeds the limit.
func (h *handler) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > h.maxBytes {
		return nil, &http.MaxBytesError{Limit: h.maxBytes}
	}
	return io.ReadAll(http.MaxBytesReader(w, r.Body, h.maxBytes))
}

func jsonArray(elements [][]byte) []byte {
	array := append([]byte("["), bytes.Join(elements, []byte(","))...)
	return append(array, ']')
}

// refuse answers a POST as a whole, so the response has no id.
func refuse(w http.ResponseWriter, status int, cause *jsonrpc2.Error) {
	response, _ := encodeResponse(jsonrpc2.Response{Error: cause}, nullID) // Only a result can fail to encode.
	write(w, status, response)
}

func write(w http.ResponseWriter, status int, body []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // Not every writer has one.
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // A caller who left has nobody to tell.
}
