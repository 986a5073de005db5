package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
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
	eventStreamType = "text/event-stream"
	// deleteTimeout bounds the request that tells a server to drop a session.
	deleteTimeout = 2 * time.Second
)

// httpTransport connects a session to an HTTP server. It wraps one of the SDK's
// two HTTP transports, and is also that one's http.RoundTripper, where it sees
// how far each request got.
type httpTransport struct {
	sdk.Transport
	session *session
	target  target
	// legacySSE says that this is the older transport, on which every answer comes
	// over one stream, and not in the response to its request.
	legacySSE bool
	// client makes the real requests, over the connections of pool.
	client *http.Client
	pool   *web.Transport
	// listener is the goroutine that listen starts. It ends with the session's life.
	listener sync.WaitGroup
	// lastCredential is the newest credential that the session may close itself with.
	lastCredential atomic.Pointer[auth.Credential]
}

// dialHTTP makes no request: the SDK's handshake is the first.
func dialHTTP(s *session, t target) (transport, error) {
	h := &httpTransport{
		session:   s,
		target:    t,
		legacySSE: s.source.kind == kindSSE,
		pool:      web.NewTransport(s.source.connectTimeout),
	}
	h.lastCredential.Store(t.credential)
	h.client = &http.Client{Transport: h.pool, CheckRedirect: h.target.checkRedirect}

	const unlimited = -1 // What reaches the SDK has been bounded by a frame's limit.
	endpoint := t.url.String()
	sdkClient := &http.Client{Transport: h}
	if h.legacySSE {
		h.Transport = &sdk.SSEClientTransport{Endpoint: endpoint, HTTPClient: sdkClient, MaxEventSize: unlimited}
		return h, nil
	}
	h.Transport = &sdk.StreamableClientTransport{
		Endpoint:     endpoint,
		HTTPClient:   sdkClient,
		MaxRetries:   3, // These resume a stream, and never repeat a call.
		MaxEventSize: unlimited,
	}
	return h, nil
}

func (h *httpTransport) stderrSuffix() string { return "" }

func (h *httpTransport) wait() {
	h.listener.Wait()
	h.pool.CloseIdleConnections()
}

// RoundTrip gets every request that the SDK makes, and treats it by its purpose.
func (h *httpTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	x := exchangeOf(req.Context())
	if x == nil {
		return h.roundTripSession(req)
	}
	if req.Method == http.MethodPost {
		id := peekCallID(req)
		if !id.IsValid() {
			// This is the notice that x is cancelled, which only a server that has x needs.
			if h.session.mayBeRunning(x) {
				h.sendBestEffort(req)
			}
			return accepted(req), nil
		}
		h.session.expectAnswer(x, id)
		if x.header != nil {
			req = req.Clone(req.Context())
			maps.Copy(req.Header, x.header)
		}
	}
	return h.roundTripExchange(x, req)
}

// roundTripSession makes a request that belongs to no exchange: the handshake,
// the stream of the server's own messages, an answer to one, or the final DELETE.
func (h *httpTransport) roundTripSession(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPost && isAnswer(req) {
		h.sendBestEffort(req)
		return accepted(req), nil
	}
	opensStream := req.Method == http.MethodGet && req.Header.Get("Last-Event-ID") == ""
	if opensStream && !h.legacySSE {
		return h.listen(req)
	}
	ctx, release := h.sessionContext(req)
	resp, f := h.send(req.WithContext(ctx))
	if f != nil {
		release()
		return nil, f
	}
	return h.interceptResponse(resp, nil, release)
}

// roundTripExchange sends a call (POST), or resumes the stream of its answer (GET).
func (h *httpTransport) roundTripExchange(x *exchange, req *http.Request) (*http.Response, error) {
	resp, f := h.send(req.WithContext(web.TrackSent(req.Context(), &x.sent)))
	if f == nil {
		return h.interceptResponse(resp, x, func() {})
	}
	if f.sessionGone {
		h.session.retire(errSessionGone)
	}
	if req.Context().Err() != nil {
		return nil, f // The caller or the session has ended, which session.do reports.
	}
	resuming := req.Method == http.MethodGet
	if resuming && h.session.usable() {
		return nil, f // The SDK tries to resume again.
	}

	// A network error is reported as unsent, which holds only if the server took nothing.
	brokeAfterSending := f.status == 0 && !f.noCredential && x.sent.Load()
	if resuming || brokeAfterSending {
		f = connectionLost(f)
	}
	if f.status == 0 || f.delivery == capability.Unsent {
		h.session.changes.Add(1) // The next listing finds out whether the server still takes requests.
	}
	h.session.settle(x, nil, f)
	if resuming || h.legacySSE {
		x.cancel() // Otherwise the SDK would try again, or close the session.
	}
	return nil, f
}

// sendBestEffort sends a message that no call depends on, and ignores the
// outcome. A refusal is not worth a refreshed token and a second try.
func (h *httpTransport) sendBestEffort(req *http.Request) {
	ctx, release := h.sessionContext(req)
	defer release()
	if resp, _, f := h.sendOnce(req.WithContext(ctx)); f == nil {
		_ = resp.Body.Close()
	}
}

// accepted tells the SDK that a best-effort message went well, whatever became
// of it. On the older transport, the SDK would close the session over a refusal.
func accepted(req *http.Request) *http.Response {
	return &http.Response{StatusCode: http.StatusAccepted, Header: http.Header{}, Body: http.NoBody, Request: req}
}

// sessionContext returns a context for req that ends with the session. The
// DELETE that closes the session comes after that, so it gets a timeout instead.
func (h *httpTransport) sessionContext(req *http.Request) (ctx context.Context, release func()) {
	if req.Method == http.MethodDelete {
		return context.WithTimeout(req.Context(), deleteTimeout)
	}
	ctx, cancel := context.WithCancel(req.Context())
	stopWatchingSession := context.AfterFunc(h.session.life, cancel)
	return ctx, func() {
		stopWatchingSession()
		cancel()
	}
}

// isAnswer reports whether a POST answers a request of the server's, such as a ping.
func isAnswer(req *http.Request) bool {
	body, _ := req.GetBody()
	data, _ := io.ReadAll(body)
	message, _ := jsonrpc.DecodeMessage(data)
	_, ok := message.(*jsonrpc.Response)
	return ok
}

// peekCallID returns the id of the message in a POST. The id is
// not valid unless the message is a call. It doesn't read the parameters, which
// may be large: the SDK writes the id, if any, then the method, and those last.
func peekCallID(req *http.Request) (id jsonrpc.ID) {
	body, _ := req.GetBody()
	decoder := jsontext.NewDecoder(body)
	_, _ = decoder.ReadToken() // This is the opening brace.
	for {
		key, _ := decoder.ReadToken()
		name := key.String() // A token is valid only until the next read.
		value, err := decoder.ReadToken()
		if err != nil {
			return jsonrpc.ID{}
		}
		switch name {
		case "id":
			var number float64
			_ = json.Unmarshal([]byte(value.String()), &number)
			id, _ = jsonrpc.MakeID(number)
		case "method":
			return id
		}
	}
}

// interceptResponse passes the messages in a response through session.intercept,
// and calls release after the last. x is nil unless the request was an exchange's.
func (h *httpTransport) interceptResponse(resp *http.Response, x *exchange, release func()) (*http.Response, error) {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if mediaType == eventStreamType {
		resp.Body = h.newEventStream(resp.Body, release)
		return resp, nil
	}
	defer release()
	defer resp.Body.Close()
	body := h.session.newFrame()
	data, err := io.ReadAll(io.LimitReader(resp.Body, int64(body.limit)+1))
	if err != nil {
		return nil, err
	}
	body.add(data, len(data))
	if x != nil && !h.legacySSE {
		data, _ = jsonrpc.EncodeMessage(h.interceptAnswer(x, body))
		resp.Header.Set("Content-Type", "application/json")
	}
	resp.Body = io.NopCloser(bytes.NewReader(data))
	return resp, nil
}

// interceptAnswer takes a body that must be the answer to x. Anything else fails
// x, since no other answer will come.
func (h *httpTransport) interceptAnswer(x *exchange, body *frame) *jsonrpc.Response {
	answer, ok := h.session.intercept(body).(*jsonrpc.Response)
	if ok && answer.ID == x.id {
		return answer
	}
	h.session.settle(x, nil, h.session.unreadableFault(body))
	return emptyAnswer(x.id)
}
