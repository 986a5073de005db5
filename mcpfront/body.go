package mcpfront

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wf/wf/core/diag"
)

// limitBody applies the limit ahead of the SDK, whose own refusal comes only after
// it has read up to the limit, and doesn't name it. If it returns false, it has answered.
func limitBody(w http.ResponseWriter, r *http.Request, limit int64) bool {
	if r.ContentLength > limit {
		refuseTooLarge(w, limit)
		return false
	}
	if r.ContentLength >= 0 {
		return true // net/http reads no more than was declared.
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		refuseTooLarge(w, limit)
	} else if err != nil {
		http.Error(w, "can't read the request: "+err.Error(), http.StatusBadRequest)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return err == nil
}

func refuseTooLarge(w http.ResponseWriter, limit int64) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusRequestEntityTooLarge)
	_, _ = w.Write(refusal(nil, codeOperation, tooLarge(limit))) // A caller who left has nobody to tell.
}

// codeOperation is the code of every error that JSON-RPC has none for.
const codeOperation = -32000

func tooLarge(limit int64) *diag.Error {
	return diag.Errorf(diag.TooLarge, "the request is larger than max_request_bytes (%d)", limit)
}

// refusal answers a request that never reaches the SDK. Its id may be unknown.
func refusal(id jsontext.Value, code int64, cause *diag.Error) []byte {
	return encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": protocolError(code, cause)})
}

func protocolError(code int64, cause *diag.Error) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: cause.Message, Data: advised(cause)}
}
