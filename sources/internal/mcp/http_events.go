package mcp

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	firstRelisten = time.Second
	maxRelisten   = 30 * time.Second
)

// events is a stream of server-sent events, rewritten by the tap.
type events struct {
	remote  *remote
	body    io.Closer
	lines   *bufio.Reader
	out     bytes.Buffer
	err     error
	release func()
	// started says that the first event has passed, which on the sse transport
	// names the endpoint.
	started bool
}

func (w *remote) events(body io.ReadCloser, release func()) *events {
	return &events{remote: w, body: body, lines: bufio.NewReader(body), release: release}
}

func (e *events) Read(b []byte) (int, error) {
	for e.out.Len() == 0 {
		if e.err != nil {
			return 0, e.err
		}
		e.err = e.next()
	}
	return e.out.Read(b)
}

func (e *events) Close() error {
	defer e.release()
	return e.body.Close()
}

// next reads one event. One that the stream's end cuts short is dropped.
func (e *events) next() error {
	data, name := e.remote.session.newFrame(), "message"
	fields := map[string][]byte{}
	for {
		line := e.remote.session.newFrame()
		if err := line.readLine(e.lines); err != nil {
			return err
		}
		switch key, value, _ := bytes.Cut(line.data, []byte(":")); string(key) {
		case "\n", "\r\n":
			e.pass(name, fields, data)
			return nil
		case "data":
			data.add(value, line.size)
		case "event":
			name = string(bytes.TrimSpace(value))
		case "id", "retry":
			fields[string(key)] = line.data
		}
	}
}

func (e *events) pass(name string, fields map[string][]byte, data *frame) {
	if !e.remote.legacy { // The SDK resumes a stream from its last id.
		e.out.Write(fields["id"])
		e.out.Write(fields["retry"])
	}
	switch {
	case e.remote.legacy && name == "endpoint" && !e.started:
		e.started = true
		e.out.WriteString("event: endpoint\ndata: " + string(bytes.TrimSpace(data.data)) + "\n")
	case len(bytes.TrimSpace(data.data)) > 0 && (name == "message" || name == ""):
		if message := e.remote.session.tap(data); message != nil {
			encoded, _ := jsonrpc.EncodeMessage(message)
			e.out.WriteString("data: " + string(encoded) + "\n")
		}
	}
	if e.out.Len() > 0 {
		e.out.WriteByte('\n')
	}
}

// listen gives the SDK a stream of the server's own messages that lasts as long
// as the session. Left to itself, the SDK waits for ever on a server that holds
// back this stream's headers, and closes the session when a proxy has cut the
// stream a few times.
func (w *remote) listen(req *http.Request) (*http.Response, error) {
	life := w.session.life
	if life.Err() != nil {
		return nil, errClosed
	}
	from, to := io.Pipe()
	context.AfterFunc(life, func() { _ = to.Close() })
	tried := make(chan struct{})
	req = req.Clone(life)
	w.listening.Go(func() { w.relay(req, to, sync.OnceFunc(func() { close(tried) })) })
	select {
	case <-tried:
	case <-time.After(firstRelisten):
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}}, Body: from, Request: req}, nil
}

// relay opens the stream again whenever it ends, unless the server has none.
func (w *remote) relay(req *http.Request, to io.Writer, tried func()) {
	s := w.session
	for wait, worked := firstRelisten, false; ; wait = min(2*wait, maxRelisten) {
		began := time.Now()
		resp, f := w.send(req)
		if f == nil {
			s.changes.Add(1) // A list may have changed while nobody listened.
		}
		tried()
		switch {
		case f == nil:
			worked = true
			stream := w.events(resp.Body, func() {})
			_, _ = io.Copy(to, stream)
			_ = resp.Body.Close()
			s.changes.Add(1)
		case f.gone && worked:
			s.retire(errSessionGone)
			return
		case f.status != 0 && f.status < http.StatusInternalServerError && !worked:
			return
		}
		if time.Since(began) > maxRelisten {
			wait = firstRelisten
		}
		select {
		case <-time.After(wait):
		case <-s.life.Done():
			return
		}
	}
}
