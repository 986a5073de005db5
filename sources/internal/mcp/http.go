package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/web"
)

const (
	eventStream = "text/event-stream"
	// farewell bounds the request that tells a server to drop a session.
	farewell = 2 * time.Second
)

// remote is the link to an HTTP server. It stands under the SDK's transports as
// their RoundTripper, where it sees how far each request got.
type remote struct {
	sdk.Transport
	session   *session
	target    target
	legacy    bool
	base      *http.Transport
	client    *http.Client
	listening sync.WaitGroup
	// latest is the credential of the latest request.
	latest atomic.Pointer[auth.Credential]
}

func dialHTTP(s *session, t target) (link, error) {
	w := &remote{session: s, target: t, legacy: s.source.kind == legacySSE, base: web.Transport(s.source.connectTimeout)}
	w.latest.Store(t.credential)
	w.client = &http.Client{Transport: w.base, CheckRedirect: w.checkRedirect}
	outer := &http.Client{Transport: w}
	// What reaches the SDK has been bounded by the tap.
	w.Transport = &sdk.StreamableClientTransport{Endpoint: t.url.String(), HTTPClient: outer, MaxRetries: 3, MaxEventSize: -1}
	if w.legacy {
		w.Transport = &sdk.SSEClientTransport{Endpoint: t.url.String(), HTTPClient: outer, MaxEventSize: -1}
	}
	return w, nil
}

func (w *remote) lastWords() string { return "" }

func (w *remote) wait() {
	w.listening.Wait()
	w.base.CloseIdleConnections()
}

func (w *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	x := exchangeOf(req.Context())
	switch {
	case x != nil && req.Method == http.MethodPost && !w.expect(x, req): // It is the notice of x's cancellation.
		return w.aside(req, w.session.mayBeRunning(x)), nil
	case x == nil && req.Method == http.MethodPost && isAnswer(req):
		return w.aside(req, true), nil
	case x != nil:
		return w.roundTripFor(x, req)
	case req.Method == http.MethodGet && !w.legacy && req.Header.Get("Last-Event-ID") == "":
		return w.listen(req)
	}
	ctx, release := w.bound(req)
	resp, f := w.send(req.WithContext(ctx))
	if f != nil {
		release()
		return nil, f
	}
	return w.tapped(resp, nil, release)
}

// aside sends, if wanted, a message that no call depends on, and tells the SDK
// that it went well. On sse, the SDK would close the session over a refusal.
// Nor is a refusal worth a refresh.
func (w *remote) aside(req *http.Request, wanted bool) *http.Response {
	accepted := &http.Response{StatusCode: http.StatusAccepted, Header: http.Header{}, Body: http.NoBody, Request: req}
	if !wanted || !w.sameOrigin(req) {
		return accepted
	}
	ctx, release := w.bound(req)
	defer release()
	if credential, err := w.session.source.Auth.Resolve(ctx); err == nil {
		if resp, f := w.sendAs(credential, req.WithContext(ctx)); f == nil {
			_ = resp.Body.Close()
		}
	}
	return accepted
}

// isAnswer reports whether the request answers one of the server's, such as a ping.
func isAnswer(req *http.Request) bool {
	body, _ := req.GetBody()
	data, _ := io.ReadAll(body)
	message, _ := jsonrpc.DecodeMessage(data)
	_, ok := message.(*jsonrpc.Response)
	return ok
}

// bound makes a request of the SDK's own end with the session, but for the one
// that closes the session.
func (w *remote) bound(req *http.Request) (context.Context, func()) {
	if req.Method == http.MethodDelete {
		return context.WithTimeout(req.Context(), farewell)
	}
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(w.session.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// expect reports whether the request is a call, and if so has the tap wait for its answer.
func (w *remote) expect(x *exchange, req *http.Request) bool {
	body, _ := req.GetBody()
	members := jsontext.NewDecoder(body)
	_, _ = members.ReadToken()
	var id jsonrpc.ID
	for { // The SDK writes the id, if any, before the method, and the parameters last.
		key, _ := members.ReadToken()
		name := key.String()
		switch value, err := members.ReadToken(); {
		case err != nil:
			return false
		case name == "id":
			var number float64
			_ = json.Unmarshal([]byte(value.String()), &number)
			id, _ = jsonrpc.MakeID(number)
		case name == "method":
			if id.IsValid() {
				w.session.expect(x, id, value.String())
			}
			return id.IsValid()
		}
	}
}

// roundTripFor sends a call, or resumes the stream of its answer.
func (w *remote) roundTripFor(x *exchange, req *http.Request) (*http.Response, error) {
	resuming := req.Method == http.MethodGet
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) }}
	resp, f := w.send(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if f != nil && f.gone {
		w.session.retire(errSessionGone)
	}
	switch {
	case f == nil:
		return w.tapped(resp, x, func() {})
	case req.Context().Err() != nil, resuming && w.session.usable():
		return nil, f
	case resuming || f.status == 0 && !f.held && x.sent.Load():
		f = faultf(capability.Unanswered, capability.ConnectionLost, "the connection was lost before the answer: %v", f)
	}
	if f.status == 0 || f.delivery == capability.Unsent {
		w.session.changes.Add(1) // The next listing finds out whether the server still takes requests.
	}
	w.session.settle(x, nil, f)
	if resuming || w.legacy {
		x.cancel() // Or the SDK would try again, or close the session.
	}
	return nil, f
}

// send turns any status but 2xx into a fault. After a 401 it sends once more, if there is a newer credential.
func (w *remote) send(req *http.Request) (*http.Response, *fault) {
	if !w.sameOrigin(req) {
		return nil, unavailable("the server asked for messages to go to another host, which is refused")
	}
	if req.Method == http.MethodDelete {
		return w.sendAs(w.latest.Load(), req) // A farewell is not worth a refresh.
	}
	access := w.session.source.Auth
	for again := true; ; again = false {
		credential, err := access.Resolve(req.Context())
		if err != nil {
			return nil, authFault(err)
		}
		if !access.Outdated(req.Context(), w.session.credential) {
			w.latest.Store(credential)
		}
		resp, f := w.sendAs(credential, req)
		if f == nil || f.status != http.StatusUnauthorized || !again || !access.Refused(req.Context(), credential) {
			return resp, f
		}
		if req = req.Clone(req.Context()); req.GetBody != nil {
			req.Body, _ = req.GetBody()
		}
	}
}

func (w *remote) sendAs(credential *auth.Credential, req *http.Request) (*http.Response, *fault) {
	req = req.Clone(req.Context())
	header := maps.Clone(w.target.header)
	maps.Copy(header, credential.Header)
	for name, values := range header {
		if name == "Host" {
			req.Host = values[0]
		} else if req.Header[name] == nil || name == "Authorization" {
			req.Header[name] = values
		}
	}
	if req.Header["Idempotency-Key"] != nil || req.Header["X-Idempotency-Key"] != nil {
		req.GetBody = nil // With these, net/http would send a call again on its own.
	}
	resp, err := w.client.Do(req)
	if err != nil {
		return nil, unavailable("%v", errors.Unwrap(err)) // Without the URL, which may hold a secret.
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, w.refusal(req, resp)
	}
	return resp, nil
}

func (w *remote) sameOrigin(req *http.Request) bool {
	return req.URL.Scheme == w.target.url.Scheme && req.URL.Host == w.target.url.Host
}

// checkRedirect keeps credentials at their host, and a POST a POST.
func (w *remote) checkRedirect(req *http.Request, via []*http.Request) error {
	if !w.sameOrigin(req) || req.Method != via[0].Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

// tapped sends a response's messages through the tap, and calls release after the last.
func (w *remote) tapped(resp *http.Response, x *exchange, release func()) (*http.Response, error) {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if kind == eventStream {
		resp.Body = w.events(resp.Body, release)
		return resp, nil
	}
	defer release()
	defer resp.Body.Close()
	body := w.session.newFrame()
	data, err := io.ReadAll(io.LimitReader(resp.Body, int64(body.limit)+1))
	if err != nil {
		return nil, err
	}
	body.add(data, len(data))
	if x != nil && !w.legacy {
		message := w.session.tap(body)
		if answer, ok := message.(*jsonrpc.Response); !ok || answer.ID != x.id {
			w.session.settle(x, nil, w.session.unreadable(body))
			message = &jsonrpc.Response{ID: x.id, Result: []byte("{}")}
		}
		data, _ = jsonrpc.EncodeMessage(message)
		resp.Header.Set("Content-Type", "application/json")
	}
	resp.Body = io.NopCloser(bytes.NewReader(data))
	return resp, nil
}
