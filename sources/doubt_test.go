package sources_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// effectSpec has a read, a write with a body and a write without one.
const effectSpec = `
openapi: 3.1.0
paths:
  /effect:
    parameters: [{name: value, in: query}]
    get: {operationId: read}
    post: {operationId: effect, requestBody: {content: {application/json: {}}}}
    delete: {operationId: remove}
`

// effectAPI returns an OpenAPI source of effectSpec; more is pairs of a key and a value.
func effectAPI(t *testing.T, id, baseURL string, more ...any) core.SourceSpec {
	path := filepath.Join(t.TempDir(), "spec.yaml")
	must(0, os.WriteFile(path, []byte(effectSpec), 0o600))
	fields := object{"kind": "openapi", "id": id, "spec_path": path, "base_url": baseURL}
	for i := 0; i < len(more); i += 2 {
		fields[more[i].(string)] = more[i+1]
	}
	return specOf(fields)
}

// serveHandler runs a server until the test ends, and returns its URL.
func serveHandler(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnAPIThatThrottles(t *testing.T) {
	t.Parallel()
	url := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			http.Redirect(w, r, "/result", http.StatusSeeOther)
			return
		}
		w.Header().Set("Retry-After", "2.0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	c := open(t, effectAPI(t, "api", url))
	result := c.call("api", "effect", `{"body":1}`)
	failed(t, result, capability.Answered, capability.CallFailed, "HTTP 429")
	equal(t, result.Throttled, true)
	equal(t, result.RetryAfter, 2*time.Second)

	afterWrite := c.call("api", "remove", `{}`)
	failed(t, afterWrite, capability.Unanswered, capability.CallFailed, "was taken", "HTTP 429")
	equal(t, afterWrite.Throttled, false)
}

// It is not parallel, since it replaces the process's resolver.
func TestAServerThatCannotBeReachedGetsNothing(t *testing.T) {
	resolver := net.DefaultResolver
	defer func() { net.DefaultResolver = resolver }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("there is no name server")
	}}
	notTLS := httptest.NewUnstartedServer(http.NotFoundHandler())
	notTLS.Config.ErrorLog = log.New(io.Discard, "", 0)
	notTLS.Start()
	defer notTLS.Close()
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()

	addresses := map[string]string{
		"refused":     stopped.URL,
		"HTTPS":       fmt.Sprint("https://", notTLS.Listener.Addr()),
		"name server": "http://api.localhost.",
	}
	for cause, url := range addresses {
		c := open(t, effectAPI(t, "api", url),
			source("http", object{"kind": "http", "url": url}), source("sse", object{"kind": "sse", "url": url}))
		for _, id := range []string{"api", "http", "sse"} {
			failed(t, c.call(id, "effect", `{"body":1}`), capability.Unsent, diag.SourceUnavailable, cause)
		}
	}
}

// effectServer returns an MCP server whose tool effect passes its "body" to act.
func effectServer(act func(value string)) *sdk.Server {
	type input struct {
		Body string `json:"body"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "effects"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "effect"},
		func(_ context.Context, _ *sdk.CallToolRequest, in input) (*sdk.CallToolResult, any, error) {
			act(in.Body)
			return nil, object{}, nil
		})
	return server
}

func TestAnAPIsStatusSaysHowFarACallGot(t *testing.T) {
	t.Parallel()
	url := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(must(strconv.Atoi(r.URL.Query().Get("value"))))
	})
	c := open(t, effectAPI(t, "api", url))
	call := func(name string, status int) capability.Result {
		return c.call("api", name, fmt.Sprintf(`{"query":{"value":%d}}`, status))
	}
	for _, status := range []int{502, 504, 520, 522, 524, 301, 302, 303, 307, 308} {
		failed(t, call("effect", status), capability.Unanswered, capability.ConnectionLost, strconv.Itoa(status))
	}
	for _, status := range []int{304, 400, 403, 404, 500, 503, 521, 523} {
		failed(t, call("effect", status), capability.Answered, capability.CallFailed, strconv.Itoa(status))
	}
	failed(t, call("effect", 401), capability.Answered, diag.AuthMissing)
	failed(t, call("read", 302), capability.Answered, capability.CallFailed)
}

// answerWithError answers a call with a JSON-RPC error.
func answerWithError(status, code int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var call struct{ ID any }
		_ = json.NewDecoder(r.Body).Decode(&call)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(object{"jsonrpc": "2.0", "id": call.ID, "error": object{"code": code, "message": message}})
	}
}

func TestAnMCPTimeoutIsInDoubt(t *testing.T) {
	t.Parallel()
	upstream, _ := served(t, "json")
	g := newGateway(t, upstream, noStream)
	c := open(t, source("s", g.transport))
	for _, tc := range []struct {
		status, rpcCode int
		delivery        capability.Delivery
		code            string
	}{
		{200, -32001, capability.Unanswered, capability.ConnectionLost},
		{408, -32001, capability.Unanswered, capability.ConnectionLost},
		{500, -32001, capability.Unanswered, capability.ConnectionLost},
		{403, -32001, capability.Answered, diag.AuthMissing},
		{429, -32001, capability.Answered, capability.CallFailed},
		{200, -32603, capability.Answered, capability.CallFailed},
	} {
		g.next <- answerWithError(tc.status, tc.rpcCode, "no luck")
		result := c.call("s", "get", "")
		failed(t, result, tc.delivery, tc.code, "no luck")
		equal(t, string(result.Error.Data), fmt.Sprintf(`{"code":%d}`, tc.rpcCode))
	}
}

func TestAServerThatForgotItsSessionGetsANewOne(t *testing.T) {
	t.Parallel()
	env, done := effects(t)
	upstream, _ := served(t, "json", env)
	g := newGateway(t, upstream, noStream)
	c := open(t, source("s", g.transport), source("own", g.transport, "session", "run"))
	for i, refusal := range []http.HandlerFunc{
		answerWithError(404, -32001, "Session not found"),
		answerWithError(400, -32000, "Bad Request: No valid session ID provided"),
		answerWithError(400, -32000, "Bad Request: Server not initialized"),
		func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "Unauthorized: Session not found", http.StatusUnauthorized)
		},
	} {
		g.next <- refusal
		result := c.call("s", "effect", `{"value":"once"}`)
		output(t, result)
		equal(t, result.SessionReopened, true)

		g.next <- refusal
		failed(t, c.callAs(strconv.Itoa(i), "own", "effect", `{"value":"never"}`), capability.Unsent, capability.SessionLost)
		equal(t, done(), strings.Repeat("once\n", i+1))
	}
}
