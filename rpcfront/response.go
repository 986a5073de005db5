package rpcfront

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core/diag"
)

func decodeResponse(response *http.Response, body []byte) (json.RawMessage, error) {
	var decoded jsonrpc2.Response
	switch err := decoded.UnmarshalJSON(body); {
	case err == nil && decoded.Error != nil:
		return nil, decodeError(decoded.Error)
	case err == nil && decoded.Result != nil:
		return *decoded.Result, nil
	}
	cause := fmt.Sprintf("it answered %s, not JSON-RPC: %.200q", response.Status, bytes.TrimSpace(body))
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		cause = fmt.Sprintf("it answered %s with a web page, not JSON-RPC", response.Status)
	}
	at := response.Request.URL
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && response.Request.Header.Get("Authorization") == "":
		return nil, diag.Errorf(diag.Forbidden, "%s needs an access token (401); wf sends the one in $WF_TOKEN", at.Redacted())
	case status == http.StatusUnauthorized:
		return nil, diag.Errorf(diag.Forbidden, "%s doesn't know the token that was sent (401); set $WF_TOKEN to one of its server.access.tokens", at.Redacted())
	case status == http.StatusForbidden:
		return nil, diag.Errorf(diag.Forbidden, "%s refused the request: %s", at.Redacted(), cause)
	case status == http.StatusRequestEntityTooLarge:
		return nil, diag.Errorf(diag.TooLarge, "%s refused the request: %s", at.Redacted(), cause)
	case status >= http.StatusInternalServerError: // A proxy may have passed the request on.
		return nil, unanswered(at, errors.New(cause))
	}
	return nil, unreachable(at, cause)
}

// decodeError keeps the digits of numbers in the next actions' parameters.
func decodeError(e *jsonrpc2.Error) *diag.Error {
	var cause diag.Error
	if e.Data != nil {
		decoder := json.NewDecoder(bytes.NewReader(*e.Data))
		decoder.UseNumber()
		if decoder.Decode(&cause) == nil && cause.Code != "" {
			return &cause
		}
	}
	return diag.Errorf(diag.Internal, "JSON-RPC error %d: %s", e.Code, e.Message)
}

func unanswered(at *url.URL, cause error) error {
	return diag.Errorf(diag.Unavailable, "no answer from %s: %v; the operation may have taken effect", at.Redacted(), cause)
}

func unreachable(at *url.URL, cause string) error {
	return unreachableError{diag.Errorf(diag.Unavailable, "can't reach a wf server at %s: %s", at.Redacted(), cause)}
}

type unreachableError struct{ cause *diag.Error }

func (e unreachableError) Error() string   { return e.cause.Message }
func (e unreachableError) Unwrap() []error { return []error{ErrUnreachable, e.cause} }
