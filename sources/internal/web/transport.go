package web

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// idleConnTimeout is below the 5 s after which Node and uvicorn close an idle
	// connection. A call written just as that happens would be in doubt.
	idleConnTimeout = 4 * time.Second
	// maxTries bounds how often a write is offered to a server that doesn't take it.
	// The pause before each try is longer by pauseStep, which makes about a second in all.
	maxTries  = 20
	pauseStep = 5 * time.Millisecond
)

// Transport is a pool of connections that gives a server each write at most once.
// A write is any request but a GET or a HEAD. It is safe for concurrent use.
//
// Left alone, net/http sends a write again in two cases in which the server may
// have acted: when the write has an idempotency key and a reused connection
// drops, and when an HTTP/2 server resets it with PROTOCOL_ERROR. So it gets no
// means to rewind a write's body, and RoundTrip repeats what is safe to repeat.
// net/http still repeats an OPTIONS or a TRACE without a body, which have no effect.
type Transport struct {
	pool *http.Transport
	// http1Pool carries the writes without a body. Over HTTP/2, net/http would
	// repeat them, and not tell whether the server refused or reset the first.
	http1Pool *http.Transport
}

// NewTransport returns a Transport without connections. The timeout bounds the
// dial and the TLS handshake of each, and not the requests on it.
func NewTransport(timeout time.Duration) *Transport {
	return &Transport{pool: newPool(timeout, true), http1Pool: newPool(timeout, false)}
}

func newPool(timeout time.Duration, withHTTP2 bool) *http.Transport {
	dialer := &net.Dialer{Timeout: timeout}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: timeout,
		ForceAttemptHTTP2:   withHTTP2,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     idleConnTimeout,
	}
}

// CloseIdleConnections closes the connections that carry no request.
func (t *Transport) CloseIdleConnections() {
	t.pool.CloseIdleConnections()
	t.http1Pool.CloseIdleConnections()
}

type sentKey struct{}

// TrackSent returns a context for the requests of one call, which are made one
// after another. A Transport keeps sent true if a server may have taken any of them.
func TrackSent(ctx context.Context, sent *atomic.Bool) context.Context {
	return context.WithValue(ctx, sentKey{}, sent)
}

// IsRead reports whether a request with this method can have no effect.
func IsRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// RoundTrip sends a request, and sends it again while its connection provably doesn't take it.
// A request with a body must have GetBody, as it does from http.NewRequest with bytes or a string.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	for tries := 1; ; tries++ {
		resp, mayRepeat, err := t.try(req)
		if !mayRepeat || tries == maxTries {
			return resp, err
		}
		select {
		case <-time.After(time.Duration(tries-1) * pauseStep):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// try hands a request to net/http once. mayRepeat says that it got a
// connection, and failed before the server took it.
func (t *Transport) try(req *http.Request) (resp *http.Response, mayRepeat bool, err error) {
	ctx := req.Context()
	sent, isTracked := ctx.Value(sentKey{}).(*atomic.Bool)
	if !isTracked {
		sent = new(atomic.Bool)
	}
	sentBefore := sent.Load()
	var connected, wroteHeaders atomic.Bool
	trace := &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) {
			connected.Store(true)
			sent.Store(true)
		},
		WroteHeaders: func() { wroteHeaders.Store(true) },
	}
	resp, err = t.send(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	// When the context ends, net/http returns without waiting for its writer, which may still write.
	if err == nil || ctx.Err() != nil {
		return resp, false, err
	}
	if wroteHeaders.Load() && !refusalPattern().MatchString(err.Error()) {
		return nil, false, err
	}
	sent.Store(sentBefore)
	return nil, connected.Load(), err
}

// refusalPattern matches the errors by which net/http says that an HTTP/2 server
// has not taken a request: REFUSED_STREAM, or a GOAWAY that names an earlier stream
// as its last (RFC 9113, section 8.7). They have no types. If their words
// change, such a call is in doubt, and the tests say so.
var refusalPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		cannotRetry   = `^http2: Transport: cannot retry err \[`
		refusedStream = cannotRetry + `stream error: stream ID \d+; REFUSED_STREAM;`
		goAway        = cannotRetry + `http2: Transport received Server's graceful shutdown GOAWAY\]`
		goAwayAtOnce  = `^http2: Transport received GOAWAY from server ErrCode:`
	)
	return regexp.MustCompile(refusedStream + "|" + goAway + "|" + goAwayAtOnce)
})

// send gives net/http a request in a form that it doesn't repeat, unless it is a
// read. It changes req, which must be a shallow copy.
func (t *Transport) send(req *http.Request) (*http.Response, error) {
	if req.ContentLength > 0 {
		body, err := req.GetBody() // An earlier try may have read the one that req has.
		if err != nil {
			return nil, err
		}
		req.Body = body
	}
	switch {
	case IsRead(req.Method):
		return t.pool.RoundTrip(req)
	case req.ContentLength > 0:
		req.GetBody = nil
		return t.pool.RoundTrip(req)
	default:
		req.Header = withKeysInLowerCase(req.Header)
		return t.http1Pool.RoundTrip(req)
	}
}

// withKeysInLowerCase returns a copy in which net/http finds no idempotency key, though a server does.
func withKeysInLowerCase(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values := header[name]; values != nil {
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
	return header
}
