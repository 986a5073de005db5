package mcp

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	// firstTryWait bounds how long the handshake waits for the stream to open.
	firstTryWait = time.Second
	// The pause before the stream is opened again doubles between these two.
	minReopenDelay = time.Second
	maxReopenDelay = 30 * time.Second
)

// listen gives the SDK a stream of the server's own messages that lasts as long
// as the session. Left to itself, the SDK waits for ever on a server that holds
// back this stream's headers, and closes the session when a proxy has cut the
// stream a few times.
//
// The SDK reads a pipe, which a goroutine fills. The end of the session's life
// closes the pipe and cancels the request, which stops that goroutine.
func (h *httpTransport) listen(req *http.Request) (*http.Response, error) {
	life := h.session.life
	if life.Err() != nil {
		return nil, errClosed
	}
	reader, writer := io.Pipe()
	context.AfterFunc(life, func() { _ = writer.Close() })
	tried := make(chan struct{})
	req = req.Clone(life)
	h.listener.Go(func() {
		h.relay(req, writer, sync.OnceFunc(func() { close(tried) }))
	})
	select {
	case <-tried:
	case <-time.After(firstTryWait):
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {eventStreamType}},
		Body:       reader,
		Request:    req,
	}, nil
}

// relay copies the server's stream to the SDK, and opens it again whenever it
// ends, unless the server has none. It calls onTry after each try to open it.
func (h *httpTransport) relay(req *http.Request, to io.Writer, onTry func()) {
	s := h.session
	delay := minReopenDelay
	everOpened := false
	for {
		began := time.Now()
		resp, f := h.send(req)
		if f == nil {
			s.changes.Add(1) // A list may have changed while nobody listened.
		}
		onTry()
		switch {
		case f == nil:
			everOpened = true
			_, _ = io.Copy(to, h.newEventStream(resp.Body, func() {}))
			_ = resp.Body.Close()
			s.changes.Add(1)
		case everOpened && f.sessionGone:
			s.retire(errSessionGone)
			return
		case !everOpened && offersNoStream(f):
			return
		}

		if time.Since(began) > maxReopenDelay {
			delay = minReopenDelay // A stream that lasted so long was healthy.
		}
		select {
		case <-time.After(delay):
		case <-s.life.Done():
			return
		}
		delay = min(2*delay, maxReopenDelay)
	}
}

// offersNoStream tells a server's refusal from a network or server error, which may pass.
func offersNoStream(f *fault) bool {
	return f.status != 0 && f.status < http.StatusInternalServerError
}
