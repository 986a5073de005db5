package mcpfront

import (
	"bytes"
	"errors"
	"io"
	"net/http"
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
	if _, exceeds := errors.AsType[*http.MaxBytesError](err); exceeds {
		refuseTooLarge(w, limit)
		return false
	}
	if err != nil {
		http.Error(w, "can't read the request: "+err.Error(), http.StatusBadRequest)
		return false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return true
}

func refuseTooLarge(w http.ResponseWriter, limit int64) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusRequestEntityTooLarge)
	_, _ = w.Write(refusal(nil, codeOperation, tooLarge(limit))) // A caller who left has nobody to tell.
}
