package mcp

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/web"
)

var errSessionGone = errors.New("the server no longer knows the session")

// statusFault says what a status outside 2xx means for the request, and for the
// session. A status that is not named here is the server's answer: call_failed.
func (h *httpTransport) statusFault(req *http.Request, resp *http.Response) *fault {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxQuoteBytes))
	f := h.bodyFault(body)
	f.status = resp.StatusCode
	f.retryAfter = web.RetryAfter(resp.Header.Get("Retry-After"))
	if f.message != "" {
		f.message = ": " + f.message
	}
	f.message = "the server answered HTTP " + resp.Status + f.message

	source := h.session.source
	switch {
	case h.inSession(req) && saysSessionGone(f, body):
		f.delivery = capability.Unsent
		f.code = diag.SourceUnavailable
		f.sessionGone = true
	case f.status == http.StatusUnauthorized:
		f.delivery = capability.Unsent
		f.code = diag.AuthMissing
		f.message = source.Auth.Refusal() + ": " + f.message
		if strings.Contains(resp.Header.Get("WWW-Authenticate"), "resource_metadata") {
			f.message += "; it has OAuth: wf auth login " + source.ID
		}
	case f.status == http.StatusForbidden:
		f.code = diag.AuthMissing
		f.message = source.Auth.Refusal() + ": " + f.message
	case f.status == http.StatusBadGateway || f.status == http.StatusGatewayTimeout:
		// A gateway says this, and the server behind it may have got the call.
		f.delivery = capability.Unanswered
		f.code = capability.ConnectionLost
	case f.status/100 == 3:
		// A server may redirect after it has acted.
		f.delivery = capability.Unanswered
		f.code = capability.ConnectionLost
		f.message += "; a redirect is followed only on the same host and with the same method, " +
			`so "url" must be the final address`
	}
	return f
}

// bodyFault returns the JSON-RPC error in the body of a refusal, or else quotes the body.
func (h *httpTransport) bodyFault(body []byte) *fault {
	message, _ := jsonrpc.DecodeMessage(body)
	if answer, ok := message.(*jsonrpc.Response); ok {
		if rpcErr, ok := errors.AsType[*jsonrpc.Error](answer.Error); ok {
			return rpcFault(rpcErr)
		}
	}
	return callFailed("%s", h.session.quote(body))
}

// inSession reports whether a request names a session: in a header, or on the
// older transport in the address that it is posted to.
func (h *httpTransport) inSession(req *http.Request) bool {
	if req.Header.Get("Mcp-Session-Id") != "" {
		return true
	}
	return h.legacySSE && req.Method == http.MethodPost
}

// saysSessionGone knows the specification's 404, and the 400 that servers built
// on the TypeScript SDK's examples send instead. Only its text tells that one
// from any other 400.
func saysSessionGone(f *fault, body []byte) bool {
	switch f.status {
	case http.StatusNotFound:
		return f.rpcCode != jsonrpc.CodeMethodNotFound
	case http.StatusBadRequest:
		return bytes.Contains(bytes.ToLower(body), []byte("session id"))
	}
	return false
}
