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

// refusal says what a status outside 2xx means for the request, and for the session.
func (w *remote) refusal(req *http.Request, resp *http.Response) *fault {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	f := faultf(capability.Answered, capability.CallFailed, "%s", w.session.quote(body))
	message, _ := jsonrpc.DecodeMessage(body)
	if answer, ok := message.(*jsonrpc.Response); ok {
		if refusal, ok := errors.AsType[*jsonrpc.Error](answer.Error); ok {
			f = rpcFault(refusal)
		}
	}
	if f.message != "" {
		f.message = ": " + f.message
	}
	f.status, f.message = resp.StatusCode, "the server answered HTTP "+resp.Status+f.message
	switch {
	case w.sessionGone(req, f, body):
		f.delivery, f.code = capability.Unsent, diag.SourceUnavailable
		f.gone = true
	case f.status == http.StatusUnauthorized:
		f.delivery, f.code, f.message = capability.Unsent, diag.AuthMissing, w.session.source.Auth.Refusal()+": "+f.message
		if strings.Contains(resp.Header.Get("WWW-Authenticate"), "resource_metadata") {
			f.message += "; it has OAuth: wf auth login " + w.session.source.ID
		}
	case f.status == http.StatusForbidden:
		f.code, f.message = diag.AuthMissing, w.session.source.Auth.Refusal()+": "+f.message
	case f.status == http.StatusBadGateway || f.status == http.StatusGatewayTimeout:
		f.delivery, f.code = capability.Unanswered, capability.ConnectionLost
	case f.status/100 == 3:
		f.delivery, f.code = capability.Unanswered, capability.ConnectionLost
		f.message += `; a redirect is followed only on the same host and with the same method, so "url" must be the final address`
	}
	f.retryAfter = web.RetryAfter(resp.Header.Get("Retry-After"))
	return f
}

// sessionGone knows the specification's 404, and the 400 about the session that
// servers built on the TypeScript SDK's examples send instead.
func (w *remote) sessionGone(req *http.Request, f *fault, body []byte) bool {
	inSession := req.Header.Get("Mcp-Session-Id") != "" || w.legacy && req.Method == http.MethodPost
	return inSession && (f.status == http.StatusNotFound && f.rpcCode != jsonrpc.CodeMethodNotFound ||
		f.status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session id")))
}
