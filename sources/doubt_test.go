package sources_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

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
