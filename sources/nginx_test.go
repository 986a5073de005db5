//go:build unix

package sources_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/internal/nginxtest"
)

// behindNginx runs nginx with TLS and HTTP/2 before a handler, and returns its URL.
func behindNginx(t *testing.T, settings string, handler http.HandlerFunc) string {
	return nginxtest.Start(t, trustedCertificate(), fmt.Sprintf(`
		proxy_http_version 1.1;
		proxy_buffering off;
		proxy_set_header X-Protocol $server_protocol;
		location / { proxy_pass %s; }
		%s`, serveHandler(t, handler), settings))
}

// bothFamilies serves effectServer at /mcp, and effectSpec at every other path.
func bothFamilies(act func(value string)) http.HandlerFunc {
	server := effectServer(act)
	mcp := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			mcp.ServeHTTP(w, r)
			return
		}
		act(r.URL.Query().Get("value"))
	}
}

func openBothFamilies(t *testing.T, url string) catalog {
	return open(t, effectAPI(t, "api", url), source("mcp", object{"kind": "http", "url": url + "/mcp"}))
}

// writes has each kind of write. Its input takes the value of the effect.
var writes = []struct{ source, name, input string }{
	{"api", "effect", `{"query":{"value":%q},"body":1}`},
	{"api", "remove", `{"query":{"value":%q}}`},
	{"mcp", "effect", `{"body":%q}`},
}

func TestWritesThatNginxDidNotTakeAreSentAgain(t *testing.T) {
	t.Parallel()
	t.Run("GOAWAY", func(t *testing.T) { writeConcurrently(t, "keepalive_requests 10;") })
	t.Run("REFUSED_STREAM", func(t *testing.T) { writeConcurrently(t, "http2_max_concurrent_streams 2;") })
}

// writeConcurrently expects each write to succeed, and to take effect once.
func writeConcurrently(t *testing.T, settings string) {
	const callers, rounds = 12, 10
	effects := &record{}
	protocols := &record{}
	serve := bothFamilies(func(value string) { _, _ = fmt.Fprintln(effects, value) })
	url := behindNginx(t, settings, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(protocols, r.Method, r.Header.Get("X-Protocol"))
		serve(w, r)
	})
	c := openBothFamilies(t, url)
	for kind, write := range writes {
		var calling sync.WaitGroup
		for caller := range callers {
			calling.Go(func() {
				for round := range rounds {
					value := fmt.Sprintf("(%d-%d-%d)", kind, caller, round)
					result := c.call(write.source, write.name, fmt.Sprintf(write.input, value))
					equal(t, result.Error, nil)
					equal(t, effects.count(value), 1)
				}
			})
		}
		calling.Wait()
	}
	equal(t, effects.count("\n"), len(writes)*callers*rounds)
	equal(t, protocols.count("POST HTTP/1"), 0)
}

func TestAWriteThatNginxGivesUpOnIsSentOnceAndInDoubt(t *testing.T) {
	t.Parallel()
	crash := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	breakOff := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, "{")
		_ = http.NewResponseController(w).Flush()
		crash(w, r)
	}
	answer := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
	}
	for _, tc := range []struct {
		name    string
		end     http.HandlerFunc
		message string
	}{
		{"crash", crash, "HTTP 502"},
		{"half an answer", breakOff, ""},
		{"504", answer(504), "HTTP 504"},
		{"520", answer(520), "HTTP 520"},
		{"522", answer(522), "HTTP 522"},
		{"524", answer(524), "HTTP 524"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var effects atomic.Int32
			serve := bothFamilies(func(string) {})
			c := openBothFamilies(t, behindNginx(t, "", func(w http.ResponseWriter, r *http.Request) {
				// While another stream is open and idle, nginx holds back the reset of a broken one.
				if noStream(w, r) {
					return
				}
				isCall := bodyHas(r, "doomed") || strings.Contains(r.URL.RawQuery, "doomed")
				if !isCall {
					serve(w, r)
					return
				}
				effects.Add(1)
				tc.end(w, r)
			}))
			for _, write := range writes {
				result := c.call(write.source, write.name, fmt.Sprintf(write.input, "doomed"))
				failed(t, result, capability.Unanswered, capability.ConnectionLost, tc.message)
				equal(t, effects.Swap(0), 1)
			}
		})
	}
}

func TestAWriteThatNginxRedirectsIsInDoubt(t *testing.T) {
	t.Parallel()
	url := behindNginx(t, "location = /effect { return 302 /done; }", bothFamilies(func(string) {
		t.Error("the redirect was followed")
	}))
	result := openBothFamilies(t, url).call("api", "effect", `{"body":1}`)
	failed(t, result, capability.Unanswered, capability.ConnectionLost, "HTTP 302", "/done is not followed")
}
