package mcpfront

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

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
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuseTooLarge(w, limit)
	} else if err != nil {
		http.Error(w, "can't read the request: "+err.Error(), http.StatusBadRequest)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return err == nil
}

func refuseTooLarge(w http.ResponseWriter, limit int64) {
	cause := diag.Errorf(diag.TooLarge, "the request is larger than max_request_bytes (%d)", limit)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusRequestEntityTooLarge)
	_ = json.NewEncoder(w).Encode(map[string]any{ // A caller who left has nobody to tell.
		"jsonrpc": "2.0", "id": nil,
		"error": map[string]any{"code": -32000, "message": cause.Message, "data": cause},
	})
}
