package server

import (
	"net/http"
	"time"
)

// timeouts say how long a client may keep the server waiting. None of them
// bounds the client's own wait for an answer.
type timeouts struct {
	// headers is for sending a request's headers, and for a TLS handshake.
	headers time.Duration
	// request is for sending a whole request, or the next bytes of an upload.
	request time.Duration
	// write is for taking one answer, or one event of a stream.
	write time.Duration
	// idle is for keeping a connection open between requests.
	idle time.Duration
}

var defaultTimeouts = timeouts{
	headers: 10 * time.Second,
	request: time.Minute,
	write:   time.Minute,
	idle:    2 * time.Minute,
}

// maxHeaderBytes bounds what a client can make the server hold before it has shown a token.
const maxHeaderBytes = 64 << 10

// httpServer returns a server with these timeouts. It speaks only HTTP/1.1, in
// which a request has its connection's deadlines to itself.
func (t timeouts) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		ReadHeaderTimeout: t.headers,
		ReadTimeout:       t.request,
		IdleTimeout:       t.idle,
		MaxHeaderBytes:    maxHeaderBytes,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			timed := timedWriter{ResponseWriter: w, timeout: t.write}
			defer timed.extendDeadline() // net/http writes what is still buffered after the handler returns.
			handler.ServeHTTP(timed, r)
		}),
	}
}

// timedWriter gives each write a deadline of its own, where http.Server's
// WriteTimeout would cut off a long wait or a stream.
type timedWriter struct {
	http.ResponseWriter
	timeout time.Duration
}

func (w timedWriter) extendDeadline() {
	// If this fails, so will the write.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.timeout))
}

func (w timedWriter) Write(p []byte) (int, error) {
	w.extendDeadline()
	return w.ResponseWriter.Write(p)
}

// SetReadDeadline is the method that http.ResponseController looks for. An upload uses it.
func (w timedWriter) SetReadDeadline(deadline time.Time) error {
	return http.NewResponseController(w.ResponseWriter).SetReadDeadline(deadline)
}

// FlushError is the method that http.ResponseController.Flush looks for.
func (w timedWriter) FlushError() error {
	w.extendDeadline()
	return http.NewResponseController(w.ResponseWriter).Flush()
}
