//go:debug x509usefallbackroots=1

package sources_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// trustedCertificate returns httptest's certificate for loopback. From then on
// it is the only one that this process trusts, by the directive at the top.
var trustedCertificate = sync.OnceValue(func() tls.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	x509.SetFallbackRoots(roots)
	return server.TLS.Certificates[0]
})

// The frame types, flags and error codes of RFC 9113 that frameServer needs.
const (
	frameData, frameHeaders, frameReset, frameSettings, frameGoAway = 0, 1, 3, 4, 7
	flagEndStream, flagEndHeaders                                   = 1, 4
	noError, protocolError, internalError, refusedStream, calmDown  = 0, 1, 2, 7, 11
)

// mishap is how a frameServer ends a call in place of an answer.
type mishap struct {
	// acts says that the call takes effect first.
	acts  bool
	frame byte
	code  uint32
}

// frameServer is an API, or an MCP server, that speaks just enough HTTP/2 to end
// calls in ways that nginx can't be made to. It reads bodies, and no headers.
type frameServer struct {
	url     string
	handler http.Handler
	// mishaps are used up by the next calls, one each.
	mishaps chan mishap
	effects atomic.Int32
}

func newFrameServer(t *testing.T, kind string) *frameServer {
	s := &frameServer{mishaps: make(chan mishap, 100)}
	s.handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.effects.Add(1) })
	if kind == "mcp" {
		server := effectServer(func(string) { s.effects.Add(1) })
		options := &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
		s.handler = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
	}
	server := httptest.NewUnstartedServer(s.handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{trustedCertificate()}, NextProtos: []string{"h2", "http/1.1"}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { s.serve(conn) },
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func writeFrame(conn io.Writer, kind, flags byte, stream uint32, payload []byte) {
	head := binary.BigEndian.AppendUint32(nil, uint32(len(payload))<<8|uint32(kind))
	head = binary.BigEndian.AppendUint32(append(head, flags), stream)
	_, _ = conn.Write(append(head, payload...))
}

// writeResponse writes its headers as HPACK's literals, which need no table.
func writeResponse(conn io.Writer, stream uint32, status int, body []byte) {
	var block []byte
	for _, field := range [][2]string{{":status", strconv.Itoa(status)}, {"content-type", "application/json"}} {
		block = fmt.Appendf(block, "\x00%c%s%c%s", len(field[0]), field[0], len(field[1]), field[1])
	}
	writeFrame(conn, frameHeaders, flagEndHeaders, stream, block)
	writeFrame(conn, frameData, flagEndStream, stream, body)
}

func (s *frameServer) serve(conn *tls.Conn) {
	const prefaceBytes = 24
	_, _ = io.CopyN(io.Discard, conn, prefaceBytes)
	writeFrame(conn, frameSettings, 0, 0, nil)
	bodies := map[uint32][]byte{}
	for {
		head := make([]byte, 9)
		if _, err := io.ReadFull(conn, head); err != nil {
			return
		}
		payload := make([]byte, binary.BigEndian.Uint32(head)>>8)
		_, _ = io.ReadFull(conn, payload)
		kind := head[3]
		stream := binary.BigEndian.Uint32(head[5:])
		if kind == frameData {
			bodies[stream] = append(bodies[stream], payload...)
		}
		endsRequest := kind <= frameHeaders && head[4]&flagEndStream != 0
		if endsRequest {
			s.answer(conn, stream, bodies[stream])
		}
	}
}

func (s *frameServer) answer(conn *tls.Conn, stream uint32, body []byte) {
	if len(body) == 0 {
		writeResponse(conn, stream, http.StatusMethodNotAllowed, nil)
		return
	}
	req := httptest.NewRequest(http.MethodPost, s.url, bytes.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	response := httptest.NewRecorder()
	isCall := bytes.Contains(body, []byte("the effect"))
	if !isCall || len(s.mishaps) == 0 {
		s.handler.ServeHTTP(response, req)
		writeResponse(conn, stream, response.Code, response.Body.Bytes())
		return
	}

	m := <-s.mishaps
	lastTaken := max(stream, 2) - 2
	if m.acts {
		s.handler.ServeHTTP(response, req)
		lastTaken = stream
	}
	if m.frame == frameReset {
		writeFrame(conn, frameReset, 0, stream, binary.BigEndian.AppendUint32(nil, m.code))
		return
	}
	goAway := binary.BigEndian.AppendUint32(nil, lastTaken)
	writeFrame(conn, frameGoAway, 0, 0, binary.BigEndian.AppendUint32(goAway, m.code))
	_ = conn.CloseWrite()
}

// eachFrameServer runs a test for each family. call makes one write.
func eachFrameServer(t *testing.T, test func(t *testing.T, s *frameServer, call func() capability.Result)) {
	for _, kind := range []string{"openapi", "mcp"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newFrameServer(t, kind)
			c := open(t, effectAPI(t, "openapi", s.url), source("mcp", object{"kind": "http", "url": s.url}))
			test(t, s, func() capability.Result { return c.call(kind, "effect", `{"body":"the effect"}`) })
		})
	}
}

func TestAWriteThatHTTP2BreaksOffIsSentOnceAndInDoubt(t *testing.T) {
	t.Parallel()
	eachFrameServer(t, func(t *testing.T, s *frameServer, call func() capability.Result) {
		for _, m := range []mishap{
			{acts: true, frame: frameReset, code: protocolError},
			{acts: true, frame: frameReset, code: internalError},
			{acts: true, frame: frameGoAway, code: noError},
		} {
			s.mishaps <- m
			failed(t, call(), capability.Unanswered, capability.ConnectionLost)
			equal(t, s.effects.Swap(0), 1)
		}
	})
}

func TestAWriteThatHTTP2DidNotTakeIsSentAgain(t *testing.T) {
	t.Parallel()
	eachFrameServer(t, func(t *testing.T, s *frameServer, call func() capability.Result) {
		s.mishaps <- mishap{frame: frameReset, code: refusedStream}
		s.mishaps <- mishap{frame: frameGoAway, code: noError}
		s.mishaps <- mishap{frame: frameGoAway, code: calmDown} // This meets a connection's first stream.
		output(t, call())
		equal(t, len(s.mishaps), 0)
		equal(t, s.effects.Swap(0), 1)

		// A refusal says nothing of the next try.
		s.mishaps <- mishap{frame: frameReset, code: refusedStream}
		s.mishaps <- mishap{acts: true, frame: frameReset, code: protocolError}
		failed(t, call(), capability.Unanswered, capability.ConnectionLost, "PROTOCOL_ERROR")
		equal(t, s.effects.Swap(0), 1)
	})
}

func TestAWriteThatHTTP2NeverTakesNeverLeft(t *testing.T) {
	t.Parallel()
	eachFrameServer(t, func(t *testing.T, s *frameServer, call func() capability.Result) {
		for range cap(s.mishaps) {
			s.mishaps <- mishap{frame: frameReset, code: refusedStream}
		}
		failed(t, call(), capability.Unsent, diag.SourceUnavailable, "REFUSED_STREAM")
		equal(t, cap(s.mishaps)-len(s.mishaps), 20)
		equal(t, s.effects.Load(), 0)
	})
}

func TestAWriteWithoutABodyAvoidsHTTP2(t *testing.T) {
	t.Parallel()
	s := newFrameServer(t, "openapi") // Over HTTP/2, it answers such a request with 405.
	output(t, open(t, effectAPI(t, "api", s.url)).call("api", "remove", `{}`))
	equal(t, s.effects.Load(), 1)
}
