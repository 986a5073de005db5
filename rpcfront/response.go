package rpcfront

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core/diag"
)

// decodeResponse returns the reply or the error in what a server answered.
func decodeResponse(response *http.Response, body []byte) (json.RawMessage, error) {
	// This is a jsonrpc2.Response, whose own decoder takes several times as long.
	var decoded struct {
		Result jsontext.Value  `json:"result"`
		Error  *jsonrpc2.Error `json:"error"`
	}
	if err := jsonv2.Unmarshal(body, &decoded, lenient...); err != nil {
		return nil, httpError(response, body, "JSON-RPC")
	}
	if decoded.Error != nil {
		return nil, decodeError(decoded.Error)
	}
	if decoded.Result == nil {
		return nil, httpError(response, body, "JSON-RPC")
	}
	return json.RawMessage(decoded.Result), nil
}

// httpError explains an answer that is not what was wanted. It comes from the server's
// access checks, from a proxy, or from a server that is not wf.
func httpError(response *http.Response, body []byte, wanted string) error {
	cause := fmt.Errorf("it answered %s, not %s: %.200q", response.Status, wanted, bytes.TrimSpace(body))
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		cause = fmt.Errorf("it answered %s with a web page, not %s", response.Status, wanted)
	}
	at := response.Request.URL
	sentToken := response.Request.Header.Get("Authorization") != ""
	offersSignIn := strings.Contains(response.Header.Get("WWW-Authenticate"), "resource_metadata=")
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && offersSignIn && !sentToken:
		return diag.Errorf(diag.Forbidden, "%s needs an access token (401); run 'wf login', or set $WF_TOKEN", at.Redacted())
	case status == http.StatusUnauthorized && offersSignIn:
		return diag.Errorf(diag.Forbidden, "%s refused the token (401): %.300q; wf sends $WF_TOKEN, or else the token of 'wf login'",
			at.Redacted(), bytes.TrimSpace(body))
	case status == http.StatusUnauthorized && !sentToken:
		return diag.Errorf(diag.Forbidden,
			"%s needs an access token (401); wf sends the one in $WF_TOKEN", at.Redacted())
	case status == http.StatusUnauthorized:
		return diag.Errorf(diag.Forbidden,
			"%s doesn't know the token that was sent (401); set $WF_TOKEN to one of its server.access.tokens",
			at.Redacted())
	case status == http.StatusForbidden:
		return diag.Errorf(diag.Forbidden, "%s refused the request: %v", at.Redacted(), cause)
	case status == http.StatusRequestEntityTooLarge:
		return diag.Errorf(diag.TooLarge, "%s refused the request: %v", at.Redacted(), cause)
	case status >= http.StatusInternalServerError: // A proxy may have passed the request on.
		return unanswered(at, cause)
	}
	return unreachable(at, cause)
}

// decodeError returns the *diag.Error in an error's data, whatever its code. It
// keeps the digits of numbers in the next actions' parameters.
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

// unanswered is the error of a request that may have reached the server.
func unanswered(at *url.URL, cause error) error {
	return diag.Errorf(diag.Unavailable,
		"no answer from %s: %v; the operation may have taken effect", at.Redacted(), cause)
}

// unreachable is the error of a request that no wf server got.
func unreachable(at *url.URL, cause error) error {
	return unreachableError{
		shown: diag.Errorf(diag.Unavailable, "can't reach a wf server at %s: %v", at.Redacted(), cause),
		cause: cause,
	}
}

// unreachableError lets errors.Is and errors.As find ErrUnreachable, the *diag.Error to show, and the cause.
type unreachableError struct {
	shown *diag.Error
	cause error
}

func (e unreachableError) Error() string   { return e.shown.Message }
func (e unreachableError) Unwrap() []error { return []error{ErrUnreachable, e.shown, e.cause} }
