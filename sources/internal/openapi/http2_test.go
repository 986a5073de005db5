package openapi

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/sources/internal/web"
)

// resetEach speaks just enough HTTP/2 to end each request with PROTOCOL_ERROR.
func resetEach(conn net.Conn, requests *atomic.Int32) {
	defer conn.Close()
	const preface, headers, reset, settings = 24, 1, 3, 4
	_, _ = io.CopyN(io.Discard, conn, preface)
	_, _ = conn.Write([]byte{0, 0, 0, settings, 0, 0, 0, 0, 0})
	for frame := make([]byte, 9); ; {
		if _, err := io.ReadFull(conn, frame); err != nil {
			return
		}
		_, _ = io.CopyN(io.Discard, conn, int64(frame[1])<<8|int64(frame[2]))
		if frame[3] == headers && requests.Add(1) > 2 {
			return
		} else if frame[3] == headers {
			_, _ = conn.Write(append(append([]byte{0, 0, 4, reset, 0}, frame[5:]...), 0, 0, 0, 1))
		}
	}
}

func TestAResetWriteIsNotSentAgainOverHTTP2(t *testing.T) {
	for _, body := range []string{"", "{}"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		var requests atomic.Int32
		var serving sync.WaitGroup
		serving.Go(func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_ = conn.SetDeadline(time.Now().Add(time.Second))
				serving.Go(func() { resetEach(conn, &requests) })
			}
		})
		transport := web.Transport(time.Minute)
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
		x := &exchange{request: request{method: "POST", url: &url.URL{Scheme: "http", Host: listener.Addr().String()}, header: http.Header{}, body: []byte(body)}}
		resp, err := x.do(t.Context(), &http.Client{Transport: transport})
		if err == nil {
			_ = resp.Body.Close()
		}
		_ = listener.Close()
		serving.Wait()
		if err == nil || !x.mayHaveSent.Load() || requests.Load() > 1 {
			t.Errorf("with the body %q: %d requests, and the error %v", body, requests.Load(), err)
		}
	}
}
