// Package answer writes the replies of the routes that speak plain HTTP and JSON: webhooks and files.
package answer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/wf/wf/core/diag"
)

var statusByCode = map[string]int{
	diag.InvalidParams: http.StatusBadRequest,
	diag.Forbidden:     http.StatusForbidden,
	diag.NotFound:      http.StatusNotFound,
	diag.Conflict:      http.StatusConflict,
	diag.TooLarge:      http.StatusRequestEntityTooLarge,
	diag.Unavailable:   http.StatusServiceUnavailable,
	// The sender should try again, since it may then reach a node that has been upgraded.
	diag.NeedsNewerWf: http.StatusServiceUnavailable,
}

// StatusOf returns the HTTP status that goes with an error's code, or else 500.
func StatusOf(cause *diag.Error) int {
	return cmp.Or(statusByCode[cause.Code], http.StatusInternalServerError)
}

// Error writes {"error": cause}, with the header that the status calls for.
func Error(w http.ResponseWriter, status int, cause *diag.Error) {
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "30")
	}
	JSON(w, status, map[string]*diag.Error{"error": cause})
}

// JSON writes a reply with its length, so that a caller has all of it once it is flushed.
func JSON(w http.ResponseWriter, status int, reply any) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply) // Every reply is made of JSON values.
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // A sender who left has nobody to tell.
}
