package server_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const anyPort = `"transports": [{"kind": "rpc_http", "port": 0}, {"kind": "mcp_http", "port": 0, "admin": true}]`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// configIn writes dir's config, with the members of "server" on its second line.
func configIn(t *testing.T, dir, members string) *config.Config {
	t.Helper()
	path := filepath.Join(dir, "wf.config.json")
	if err := os.WriteFile(path, []byte("{\"server\":\n{"+members+"}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(config.Load(path))
}

// gate is a program's own source. Its "echo" answers at once; its "hold" says
// that it was called, and answers once released.
type gate struct {
	listing         capability.Listing
	called, release chan struct{}
}

func newGate() *gate {
	return &gate{
		listing: capability.Listing{Capabilities: []capability.Capability{{Name: "echo"}, {Name: "hold"}}},
		called:  make(chan struct{}, 16), release: make(chan struct{}),
	}
}

func (g *gate) List(context.Context) (*capability.Listing, error) { return &g.listing, nil }

func (g *gate) Call(ctx context.Context, call capability.Call) capability.Result {
	if call.Capability == "hold" {
		g.called <- struct{}{}
		select {
		case <-g.release:
		case <-ctx.Done():
		}
	}
	return capability.Result{Output: call.Input}
}

// running is a server on real listeners.
type running struct {
	*server.Server
	t    *testing.T
	cfg  *config.Config
	log  logBook
	gate *gate
	urls []string
	stop context.CancelFunc
	// ended is closed when Serve has returned.
	ended chan struct{}
}

func start(t *testing.T, cfg *config.Config, prepare ...func(*server.Server)) *running {
	t.Helper()
	r := &running{t: t, cfg: cfg, gate: newGate(), ended: make(chan struct{})}
	r.Server = must(server.Open(t.Context(), cfg, server.Options{
		Background: true, Sources: map[string]capability.Source{"gate": r.gate}, Logger: slog.New(slog.NewJSONHandler(&r.log, nil)),
	}))
	for _, change := range prepare {
		change(r.Server)
	}
	ctx, stop := context.WithCancel(context.Background())
	ready := make(chan []string, 1)
	go func() {
		defer close(r.ended)
		defer close(ready)
		if err := r.Serve(ctx, func(urls []string) { ready <- urls }); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { r.close(); stop() })
	if r.urls, r.stop = <-ready, stop; r.urls == nil {
		t.FailNow()
	}
	return r
}

func (r *running) close() {
	if err := r.Close(context.Background()); err != nil {
		r.t.Error(err)
	}
	<-r.ended
}

func (r *running) rpc(token string) core.Invoker {
	client := rpcfront.NewClient(r.urls[0], rpcfront.ClientOptions{Token: token, Timeout: time.Minute})
	r.t.Cleanup(func() { client.Close() })
	return client
}

// mcp returns the SDK's client as an Invoker of the tools.
func (r *running) mcp(version, token string) core.Invoker {
	transport := bearer{&http.Transport{}, token}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {}})
	session := must(client.Connect(r.t.Context(),
		&mcp.StreamableClientTransport{Endpoint: r.urls[1], HTTPClient: &http.Client{Transport: transport}},
		&mcp.ClientSessionOptions{ProtocolVersion: version}))
	r.t.Cleanup(func() { session.Close(); transport.CloseIdleConnections() })
	return tools{session}
}

// fronts returns a client of /rpc, and one of /mcp in each era.
func (r *running) fronts(token string) []core.Invoker {
	return []core.Invoker{r.rpc(token), r.mcp("2025-11-25", token), r.mcp("2026-07-28", token)}
}

type bearer struct {
	*http.Transport
	token string
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.Transport.RoundTrip(r)
}

type tools struct{ session *mcp.ClientSession }

func (s tools) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: strings.ReplaceAll(operation, ".", "_"), Arguments: params})
	if err != nil {
		return nil, err
	}
	text := []byte(result.Content[0].(*mcp.TextContent).Text)
	if result.IsError {
		var cause diag.Error
		return nil, cmp.Or(json.Unmarshal(text, &cause), error(&cause))
	}
	return text, nil
}

type summary struct {
	ID, Status string
	StartedBy  string `json:"started_by"`
	Output     json.RawMessage
}

func invoke(t *testing.T, api core.Invoker, operation, params string, args ...any) (run summary) {
	t.Helper()
	reply, err := api.Invoke(t.Context(), operation, fmt.Appendf(nil, params, args...))
	if err != nil || json.Unmarshal(reply, &run) != nil {
		t.Errorf("%s: %s, %v", operation, reply, err)
	}
	return run
}

// publish deploys "w.default", which passes its input's n through the gate's capabilities in turn.
func publish(t *testing.T, api core.Invoker, first, second string) {
	t.Helper()
	invoke(t, api, "publish", `{"workflow": {"name": "w",
		"input_schema": {"type": "object", "properties": {"n": {"type": "integer", "default": 1}}},
		"steps": [{"id": "a", "use": "gate.%s", "input": {"n": "${input.n}"}}, {"id": "b", "use": "gate.%s", "input": {"n": "${steps.a.n}"}}],
		"output": {"n": "${steps.b.n}"}}}`, first, second)
}

func send(t *testing.T, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	got := exchange(t, method, url, body, headers...)
	return got.status, got.text
}

type answer struct {
	status int
	header http.Header
	text   string
}

// exchange makes one request on a connection of its own, with headers as "Name: value".
func exchange(t *testing.T, method, url, body string, headers ...string) answer {
	t.Helper()
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	request.Host, request.Close = cmp.Or(request.Header.Get("Host"), request.Host), true
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}
