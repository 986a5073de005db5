package sources_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// gateway stands before a server. It can be pointed at another, and can answer
// the next tool call in the server's place.
type gateway struct {
	transport object
	upstream  atomic.Pointer[url.URL]
	next      chan http.HandlerFunc
	proxy     http.Handler
}

// newGateway lets intercept, if any, answer a request by returning true.
func newGateway(t *testing.T, upstream object, intercept func(http.ResponseWriter, *http.Request) bool) *gateway {
	g := &gateway{next: make(chan http.HandlerFunc, 1)}
	g.pointAt(upstream)
	g.proxy = &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true}, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: g.upstream.Load().Host}) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if bodyHas(r, "tools/call") && len(g.next) > 0 {
			(<-g.next)(w, r)
		} else if intercept == nil || !intercept(w, r) {
			g.proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	g.transport = object{"kind": upstream["kind"], "url": server.URL + g.upstream.Load().Path}
	return g
}

// bodyHas leaves the body to be read again.
func bodyHas(r *http.Request, text string) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(text))
}

func (g *gateway) pointAt(upstream object) {
	g.upstream.Store(must(url.Parse(upstream["url"].(string))))
}

func noStream(w http.ResponseWriter, r *http.Request) bool {
	if r.Method == http.MethodGet {
		http.NotFound(w, r)
	}
	return r.Method == http.MethodGet
}

func effects(t *testing.T) (env string, read func() string) {
	path := filepath.Join(t.TempDir(), "effects")
	return "FIXTURE_EFFECTS=" + path, func() string { return string(must(os.ReadFile(path))) }
}

func TestARestartedServerGetsTheCallOnce(t *testing.T) {
	t.Parallel()
	env, done := effects(t)
	first, stop := served(t, "http", env)
	second, _ := served(t, "http", env)
	g := newGateway(t, first, noStream)
	c := open(t, source("s", g.transport), source("own", g.transport, "session", "run"))
	output(t, c.call("s", "effect", `{"value":"before"}`))
	output(t, c.callAs("r", "own", "get", ""))
	stop()
	g.pointAt(second)
	result := c.call("s", "effect", `{"value":"after"}`)
	output(t, result)
	equal(t, result.SessionReopened, true)
	failed(t, c.callAs("r", "own", "effect", `{"value":"never"}`), capability.Unsent, capability.SessionLost)
	equal(t, done(), "before\nafter\n")
}

func TestStatusesSayHowFarACallGot(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"http", "sse"} {
		upstream, _ := served(t, mode)
		g := newGateway(t, upstream, nil)
		c := open(t, source("s", g.transport))
		output(t, c.call("s", "put", `{"value":1}`))
		for _, tc := range []struct {
			status   int
			delivery capability.Delivery
			code     string
		}{
			{400, capability.Answered, capability.CallFailed},
			{401, capability.Unsent, diag.AuthMissing},
			{403, capability.Answered, diag.AuthMissing},
			{429, capability.Answered, capability.CallFailed},
			{503, capability.Answered, capability.CallFailed},
			{502, capability.Unanswered, capability.ConnectionLost},
			{504, capability.Unanswered, capability.ConnectionLost},
			{520, capability.Unanswered, capability.ConnectionLost},
			{522, capability.Unanswered, capability.ConnectionLost},
			{524, capability.Unanswered, capability.ConnectionLost},
			{302, capability.Unanswered, capability.ConnectionLost},
		} {
			g.next <- func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "7")
				http.Error(w, "not now", tc.status)
			}
			result := c.call("s", "get", "")
			failed(t, result, tc.delivery, tc.code, fmt.Sprint("HTTP ", tc.status), "not now")
			equal(t, result.RetryAfter, 7*time.Second)
			equal(t, result.Throttled, tc.status == http.StatusTooManyRequests)
			c.list("s", core.Refreshed)
			equal(t, output(t, c.call("s", "get", "")), `{"value":1}`)
		}
	}
}

func TestABrokenResponseFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	env, done := effects(t)
	upstream, _ := served(t, "json", env)
	g := newGateway(t, upstream, noStream)
	g.transport["headers"] = object{"Idempotency-Key": "makes net/http send again"}
	g.transport["url"] = g.transport["url"].(string) + "?key=written-in-the-url"
	c := open(t, source("s", g.transport))
	output(t, c.call("s", "put", `{"value":1}`))
	g.next <- func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") }
	cut := c.call("s", "get", "")
	failed(t, cut, capability.Unanswered, capability.ConnectionLost)
	equal(t, strings.Contains(cut.Error.Message, "written-in-the-url"), false)
	g.next <- func(_ http.ResponseWriter, r *http.Request) {
		g.proxy.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
	failed(t, c.call("s", "effect", `{"value":"once"}`), capability.Unanswered, capability.ConnectionLost)
	equal(t, done(), "once\n")
	for _, tc := range []struct {
		kind, body string
		delivery   capability.Delivery
		code       string
	}{
		{"text/html", "<h1>Sign in</h1>", capability.Answered, "invalid_output"},
		{"application/json", `{"jsonrpc":"2.0","id":0,"result":{}}`, capability.Answered, "invalid_output"},
		{"text/event-stream", ": hello\r\n\r\njunk\n\ndata: junk\n\ndata: {\"jsonrpc\":\"2.0\",\"id\":", capability.Unanswered, capability.ConnectionLost},
	} {
		g.next <- func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", tc.kind)
			_, _ = io.WriteString(w, tc.body)
		}
		failed(t, c.call("s", "get", ""), tc.delivery, tc.code)
		equal(t, output(t, c.call("s", "get", "")), `{"value":1}`)
	}
}

func TestAnAnswerOnAResumedStream(t *testing.T) {
	t.Parallel()
	upstream, _ := served(t, "json")
	answers := make(chan string, 1)
	g := newGateway(t, upstream, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Last-Event-ID") != "e1" {
			return noStream(w, r)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "id: e2\r\nevent: message\r\ndata: {\r\ndata:%s\r\n\r\n", strings.TrimSpace(<-answers)[1:])
		return true
	})
	g.next <- func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		g.proxy.ServeHTTP(answer, r)
		answers <- answer.Body.String()
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "id: e1\nretry: 1\ndata:\n\n")
	}
	equal(t, output(t, open(t, source("s", g.transport)).call("s", "echo", `{"value":9007199254740993}`)), `{"value":9007199254740993}`)
}

func TestAServerThatHoldsBackItsStream(t *testing.T) {
	t.Parallel()
	upstream, _ := served(t, "http")
	g := newGateway(t, upstream, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			<-r.Context().Done()
		}
		return r.Method == http.MethodGet
	})
	output(t, open(t, source("s", g.transport)).call("s", "echo", ""))
}

func TestAnHTTPServerThatHangs(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"http", "sse"} {
		g := newGateway(t, object{"kind": mode, "url": "/mcp"}, func(_ http.ResponseWriter, r *http.Request) bool {
			<-r.Context().Done()
			return true
		})
		refused(t, open(t, source("s", g.transport, "connect_timeout", "100ms")).listError("s", core.Live), diag.Unavailable, "connect_timeout")
	}
}

func TestHTTPCredentials(t *testing.T) {
	t.Setenv("TEST_GOOD", "good-token\n")
	t.Setenv("TEST_BAD", "bad-token")
	t.Setenv("TEST_TEAM", "blue")
	for _, mode := range []string{"http", "sse"} {
		upstream, _ := served(t, mode)
		g := newGateway(t, upstream, func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("X-Team") == "blue" && (r.Header.Get("Authorization") == "Bearer good-token" || r.Header.Get("X-Key") == "good-token") {
				return false
			}
			http.Error(w, "unknown: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return true
		})
		g.transport["headers"] = object{"x-team": "${TEST_TEAM}"}
		c := open(t, source("none", g.transport),
			source("bearer", g.transport, "auth", object{"kind": "env", "name": "TEST_GOOD"}),
			source("header", g.transport, "auth", object{"kind": "env", "name": "TEST_GOOD", "header": "X-Key"}),
			source("bad", g.transport, "auth", object{"kind": "env", "name": "TEST_BAD"}))
		output(t, c.call("bearer", "echo", ""))
		output(t, c.call("header", "echo", ""))
		failed(t, c.call("bad", "echo", ""), capability.Unsent, diag.AuthMissing, "TEST_BAD was refused", "Bearer [secret]")
		failed(t, c.call("none", "echo", ""), capability.Unsent, diag.AuthMissing, `no "auth"`)
		equal(t, c.info("bad").Diagnostics[0].Code, diag.AuthMissing)
	}
}

func TestRequestsStayAtTheirHost(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was reached") }))
	defer other.Close()
	upstream, _ := served(t, "http")
	g := newGateway(t, upstream, func(w http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/mcp/here":
			http.Redirect(w, r, "/mcp", http.StatusTemporaryRedirect)
		case "/mcp/away":
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		case "/mcp/sse":
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
		return r.URL.Path != "/mcp"
	})
	at := func(kind, path string) object { return object{"kind": kind, "url": g.transport["url"].(string) + path} }
	c := open(t, source("here", at("http", "/here")), source("away", at("http", "/away")), source("sse", at("sse", "/sse")))
	output(t, c.call("here", "echo", ""))
	refused(t, c.listError("away", core.Live), diag.Unavailable, "307", "final address")
	refused(t, c.listError("sse", core.Live), diag.Unavailable, "another host")
}

func TestARefusedNoticeCostsNoSession(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"http", "sse"} {
		events, env := watch(t)
		upstream, _ := served(t, mode, env)
		notices := &record{}
		g := newGateway(t, upstream, func(w http.ResponseWriter, r *http.Request) bool {
			if !bodyHas(r, "notifications/cancelled") {
				return false
			}
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = io.WriteString(notices, "notice\n")
			return true
		})
		c := open(t, source("s", g.transport))
		output(t, c.call("s", "put", `{"value":1}`))
		for n := 1; n <= 3; n++ {
			// The server never had this call, so there is nothing to cancel.
			g.next <- func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }
			failed(t, c.call("s", "get", ""), capability.Answered, capability.CallFailed, "HTTP 429")

			ctx, cancel := context.WithCancel(t.Context())
			results := make(chan capability.Result, 1)
			go func() {
				results <- c.Call(ctx, "s", capability.Call{Capability: "slow", Input: []byte(`{"ms":600000}`)})
			}()
			events.await(t, "slow", n)
			cancel()
			failed(t, <-results, capability.Unanswered, "cancelled")
			notices.await(t, "notice", n)
			equal(t, output(t, c.call("s", "get", "")), `{"value":1}`)
		}
		events.await(t, "initialize", 1)
	}
}

func TestARefusedAnswerToAPingCostsNoSession(t *testing.T) {
	t.Parallel()
	refusals := make(chan struct{}, 3)
	server := sdk.NewServer(&sdk.Implementation{Name: "pinging"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "ping"}, func(ctx context.Context, req *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		go func() { _ = req.Session.Ping(ctx, nil) }()
		<-refusals
		return nil, object{}, nil
	})
	upstream := httptest.NewServer(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(upstream.Close)
	g := newGateway(t, object{"kind": "sse", "url": upstream.URL + "/mcp"}, func(w http.ResponseWriter, r *http.Request) bool {
		if !bodyHas(r, `"result"`) {
			return false
		}
		w.WriteHeader(http.StatusTooManyRequests)
		w.(http.Flusher).Flush()
		refusals <- struct{}{}
		return true
	})
	c := open(t, source("s", g.transport))
	for range cap(refusals) {
		result := c.call("s", "ping", "")
		output(t, result)
		equal(t, result.SessionReopened, false)
	}
}
