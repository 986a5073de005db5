package mcp

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/web"
)

// maxRefusalBytes bounds what is read of a body whose status is outside 2xx.
const maxRefusalBytes = 64 << 10

var errSessionGone = errors.New("the server no longer knows the session")

// statusFault says what a status outside 2xx means for the request, and for the
// session. A status that is not named here is the server's answer: call_failed.
func (h *httpTransport) statusFault(req *http.Request, resp *http.Response) *fault {
	body := readRefusal(resp)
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
	case web.GatewayGaveUp(f.status) || saysTimedOut(f):
		f.putInDoubt()
	case web.IsRedirect(f.status):
		f.putInDoubt()
		f.message += "; a redirect is followed only on the same host and with the same method, " +
			`so "url" must be the final address`
	}
	return f
}

// readRefusal returns nil for a body that is too large or breaks off. A part of
// it could end in half of a secret, which would not be recognized.
func readRefusal(resp *http.Response) []byte {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxRefusalBytes+1))
	if err != nil || len(body) > maxRefusalBytes {
		return nil
	}
	return body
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

// saysSessionGone knows the specification's 404, and what other servers send in its
// place: a 400 from the TypeScript SDK and its examples, or a 401. Only their
// text tells those from any other 400 or 401.
func saysSessionGone(f *fault, body []byte) bool {
	text := strings.ToLower(string(body))
	says := func(words string) bool { return strings.Contains(text, words) }
	switch f.status {
	case http.StatusNotFound:
		return f.rpcCode != jsonrpc.CodeMethodNotFound
	case http.StatusBadRequest:
		return says("session id") || says("not initialized") || says("session not found")
	case http.StatusUnauthorized:
		return says("session not found")
	}
	return false
}

// saysTimedOut goes by the status too, since servers also use that code when they refuse a request.
func saysTimedOut(f *fault) bool {
	isRefusal := f.status/100 == 4 && f.status != http.StatusRequestTimeout
	return f.rpcCode == rpcCodeTimeout && !isRefusal
}
