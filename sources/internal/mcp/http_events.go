package mcp

import (
	"bufio"
	"bytes"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// eventStream is a response body of server-sent events, in which each message
// has passed session.intercept. One goroutine reads it.
type eventStream struct {
	session   *session
	legacySSE bool
	body      io.Closer
	lines     *bufio.Reader
	// release frees the request's context at Close.
	release func()

	// out holds rewritten events that have not been read, and err is what follows them.
	out bytes.Buffer
	err error
	// gotEndpoint says that the older transport's first event has passed, which
	// names the address for requests.
	gotEndpoint bool
}

// event is one server-sent event.
type event struct {
	name string
	data *frame
	// idLine and retryLine are kept as they came, with their ends.
	idLine    []byte
	retryLine []byte
}

func (h *httpTransport) newEventStream(body io.ReadCloser, release func()) *eventStream {
	return &eventStream{
		session:   h.session,
		legacySSE: h.legacySSE,
		body:      body,
		lines:     bufio.NewReader(body),
		release:   release,
	}
}

func (s *eventStream) Read(b []byte) (int, error) {
	for s.out.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.err = s.readEvent()
	}
	return s.out.Read(b)
}

func (s *eventStream) Close() error {
	defer s.release()
	return s.body.Close()
}

// readEvent reads one event and rewrites it. One that the stream's end cuts short is dropped.
func (s *eventStream) readEvent() error {
	e := event{name: "message", data: s.session.newFrame()}
	for {
		line := s.session.newFrame()
		if err := line.readLine(s.lines); err != nil {
			return err
		}
		field, value, _ := bytes.Cut(line.data, []byte(":"))
		switch string(field) {
		case "\n", "\r\n":
			s.rewrite(e)
			return nil
		case "data":
			e.data.add(value, line.size)
		case "event":
			e.name = string(bytes.TrimSpace(value))
		case "id":
			e.idLine = line.data
		case "retry":
			e.retryLine = line.data
		}
	}
}

// rewrite puts into out what the SDK should see of an event, which may be nothing.
func (s *eventStream) rewrite(e event) {
	if !s.legacySSE { // The SDK resumes a stream from its last id.
		s.out.Write(e.idLine)
		s.out.Write(e.retryLine)
	}
	data := bytes.TrimSpace(e.data.data)
	isEndpoint := s.legacySSE && e.name == "endpoint" && !s.gotEndpoint
	isMessage := e.name == "message" || e.name == ""
	switch {
	case isEndpoint:
		s.gotEndpoint = true
		s.out.WriteString("event: endpoint\ndata: " + string(data) + "\n")
	case isMessage && len(data) > 0:
		if message := s.session.intercept(e.data); message != nil {
			encoded, _ := jsonrpc.EncodeMessage(message)
			s.out.WriteString("data: " + string(encoded) + "\n")
		}
	}
	if s.out.Len() > 0 {
		s.out.WriteByte('\n')
	}
}
