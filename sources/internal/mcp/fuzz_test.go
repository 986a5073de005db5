package mcp

import (
	"bufio"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// Whatever events a server sends, each message that is passed on is one that the SDK can read. It would end the session otherwise.
func FuzzEventStream(f *testing.F) {
	f.Add("id: 1\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":1,\"result\":{}}\r\n\r\n")
	f.Add("data: {\"jsonrpc\":\"2.0\",\"id\":\"a\",\"method\":\"ping\"}\n\n: comment\n\ndata: {\"id\":2,\"result\":NaN}\n\n")
	f.Add("data: {\"jsonrpc\":\"2.0\",\"error\":{\"code\":1,\"message\":\"\xff\",\"data\":[]},\"id\":3}\n\n")
	f.Fuzz(func(t *testing.T, body string) {
		s := &session{source: &source{}, hide: func(text string) string { return text }}
		s.source.Logger = slog.New(slog.DiscardHandler)
		passed, err := io.ReadAll(&eventStream{session: s, lines: bufio.NewReader(strings.NewReader(body))})
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(passed)) {
			data, isData := strings.CutPrefix(line, "data: ")
			if _, err := jsonrpc.DecodeMessage([]byte(data)); isData && err != nil {
				t.Errorf("the SDK can't read %q: %v", data, err)
			}
		}
	})
}
