package server

import (
	"net/http"
	"time"
)

// patience is how long a client may keep the server waiting. None of it bounds
// the client's own wait for an answer.
type patience struct {
	// headers is also for a TLS handshake.
	headers time.Duration
	request time.Duration
	// write is for taking one answer, or one event of a stream.
	write time.Duration
	idle  time.Duration
}

var defaultPatience = patience{headers: 10 * time.Second, request: time.Minute, write: time.Minute, idle: 2 * time.Minute}

// maxHeaderBytes bounds what a client can make the server hold before it has shown a token.
const maxHeaderBytes = 64 << 10

// server speaks only HTTP/1.1, in which a request has its connection's deadlines to itself.
func (p patience) server(handler http.Handler) *http.Server {
	return &http.Server{
		ReadHeaderTimeout: p.headers, ReadTimeout: p.request, IdleTimeout: p.idle, MaxHeaderBytes: maxHeaderBytes,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			timed := timedWriter{w, p.write}
			defer timed.extend() // For what is still buffered.
			handler.ServeHTTP(timed, r)
		}),
	}
}

// timedWriter gives each write a deadline of its own, where http.Server's
// WriteTimeout would cut off a long wait or a stream.
type timedWriter struct {
	http.ResponseWriter
	limit time.Duration
}

func (w timedWriter) extend() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.limit)) // The write will fail too.
}

func (w timedWriter) Write(p []byte) (int, error) {
	w.extend()
	return w.ResponseWriter.Write(p)
}

func (w timedWriter) FlushError() error {
	w.extend()
	return http.NewResponseController(w.ResponseWriter).Flush()
}
