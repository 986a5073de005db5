package sources_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestNoCutLeavesHalfOfASecret(t *testing.T) {
	const secret = "planted-0123456789-0123456789-0123456789"
	t.Setenv("TEST_KEY", secret)
	var status int
	var body string
	echo := func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}
	upstream, _ := served(t, "json")
	g := newGateway(t, upstream, noStream)
	key := object{"X-Key": "${TEST_KEY}"}
	g.transport["headers"] = key
	c := open(t, source("mcp", g.transport), effectAPI(t, "api", serveHandler(t, echo), "headers", key))
	wantHidden := func(what, text string) {
		if strings.Contains(text, "planted") {
			t.Errorf("%s shows the secret: %.100s", what, strings.TrimSpace(text[strings.Index(text, "planted"):]))
		}
	}

	// The secret lies across each length at which a quote, a message or a body is cut.
	for _, limit := range []int{300, 500, 8000, 64 << 10, 1 << 20} {
		for _, filler := range []string{"x", " "} {
			body = strings.Repeat(filler, limit-len(secret)/2) + secret
			for _, status = range []int{200, 500} {
				g.next <- echo
				wantHidden(fmt.Sprint("HTTP ", status, " at ", limit), c.call("mcp", "get", "").Error.Message)
			}
			wantHidden(fmt.Sprint("the API's error at ", limit), c.call("api", "read", "{}").Error.Message)
			g.next <- answerWithError(200, -32603, body)
			wantHidden(fmt.Sprint("a JSON-RPC error at ", limit), c.call("mcp", "get", "").Error.Message)
		}
	}

	// Of a message that is too large, only the first and the last 256 bytes are kept.
	g.next <- func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, strings.Repeat("x", 236), secret)
		for filler := strings.Repeat("x", 1<<20); ; {
			if _, err := fmt.Fprint(w, filler); err != nil {
				return
			}
		}
	}
	wantHidden("an endless answer", c.call("mcp", "get", "").Error.Message)
	logged, _ := c.log.now()
	wantHidden("the log", logged)
}
