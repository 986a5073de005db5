package mcpfront_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/mcpfront"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type invoker func(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error)

func (f invoker) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	if operation == "deploy.list" { // The front asks at times of its own.
		return []byte(`{"items":[]}`), nil
	}
	return f(ctx, operation, params)
}

var echo = invoker(func(_ context.Context, _ string, params json.RawMessage) (json.RawMessage, error) { return params, nil })

// fixture is a front on a real listener, and the SDK's client connected to it.
type fixture struct {
	*testing.T
	front    *mcpfront.Front
	server   *httptest.Server
	session  *mcp.ClientSession
	admin    atomic.Bool
	changed  chan struct{}
	progress chan *mcp.ProgressNotificationParams
}

func inBothEras(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}

// connect opens the session as an admin, and leaves the caller an author.
func connect(t *testing.T, version string, api core.Invoker, opts mcpfront.Options) *fixture {
	opts.Logger = slog.New(slog.DiscardHandler)
	opts.Caller = func(header http.Header) core.Principal {
		if header.Get("Authorization") == "true" {
			return core.Principal{Role: core.Admin}
		}
		return core.Principal{Role: core.Author}
	}
	f := &fixture{T: t, front: mcpfront.New(api, opts), changed: make(chan struct{}, 100), progress: make(chan *mcp.ProgressNotificationParams, 100)}
	f.server = httptest.NewServer(f.front)
	t.Cleanup(func() {
		if err := f.front.Close(context.Background()); err != nil {
			t.Error(err)
		}
		f.server.Close()
	})
	// Listening for changes keeps a stream open, as real clients do.
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { f.changed <- struct{}{} },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { f.progress <- r.Params },
	})
	transport := &mcp.StreamableClientTransport{Endpoint: f.server.URL, HTTPClient: &http.Client{Transport: f}}
	f.admin.Store(true)
	defer f.admin.Store(false)
	var err error
	if f.session, err = client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.session.Close() })
	return f
}

func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	if f.admin.Load() {
		r.Header.Set("Authorization", "true")
	}
	return f.server.Client().Transport.RoundTrip(r)
}

func (f *fixture) call(tool, arguments string) (*mcp.CallToolResult, string) {
	f.Helper()
	result, err := f.session.CallTool(f.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil || len(result.Content) != 1 {
		f.Fatalf("%s %s: %v, %v", tool, arguments, result, err)
	}
	return result, result.Content[0].(*mcp.TextContent).Text
}

func (f *fixture) tools() map[string]*mcp.Tool {
	f.Helper()
	tools := map[string]*mcp.Tool{}
	for tool, err := range f.session.Tools(f.Context(), nil) {
		if err != nil {
			f.Fatal(err)
		}
		tools[tool.Name] = tool
	}
	return tools
}

// post sends a body in the fixture's session, to see the bytes that come back.
func (f *fixture) post(body io.Reader) (int, string) {
	f.Helper()
	request, _ := http.NewRequest(http.MethodPost, f.server.URL, body)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Session-Id": {f.session.ID()}}
	response, err := f.RoundTrip(request)
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestEveryProtocolVersionIsServedAsAsked(t *testing.T) {
	for _, version := range mcp.SupportedProtocolVersions() {
		f := connect(t, version, echo, mcpfront.Options{})
		if got := f.session.InitializeResult().ProtocolVersion; got != version || (f.session.ID() == "") != (version >= "2026-07-28") {
			t.Errorf("asked for %s, got %s with session %q", version, got, f.session.ID())
		}
		if _, text := f.call("status", "null"); text != "{}" {
			t.Errorf("%s: got %s", version, text)
		}
	}
}

func TestToolsFollowTheTable(t *testing.T) {
	tools := connect(t, "", echo, mcpfront.Options{}).tools()
	offered := slices.DeleteFunc(slices.Clone(core.Operations()), func(op core.Operation) bool {
		return op.Role == core.Admin || op.Name == "run.rerun_many" || op.Name == "run.cancel_many" ||
			slices.Contains([]string{"draft.rename_steps", "draft.revision", "draft.language"}, op.Name) ||
			slices.Contains([]string{"draft.from_text", "draft.to_yaml", "trigger.next_times"}, op.Name) ||
			op.Name == "deploy.history" || op.Name == "deploy.rollback" || op.Name == "deploy.stats" ||
			slices.Contains([]string{"draft.check", "source.contracts", "run.export", "project.apply", "project.export"}, op.Name)
	})
	if len(tools) != len(offered) || tools["run_start"] == nil {
		t.Fatalf("%d tools for %d operations", len(tools), len(offered))
	}
	for _, op := range offered {
		tool := tools[strings.ReplaceAll(op.Name, ".", "_")]
		hints := tool.Annotations
		if !regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`).MatchString(tool.Name) || tool.Description == "" || tool.OutputSchema != nil ||
			hints.ReadOnlyHint != op.ReadOnly || op.Destroys && !*hints.DestructiveHint {
			t.Errorf("%s: %+v with %+v", op.Name, tool, hints)
		}
		properties, _ := tool.InputSchema.(map[string]any)["properties"].(map[string]any)
		for _, param := range op.Params {
			if _, ok := properties[param.Name].(map[string]any); !ok {
				t.Errorf("%s: the schema of %s is %v; clients need an object", op.Name, param.Name, properties[param.Name])
			}
		}
	}
}

func TestAdminToolsNeedTheOptionAndTheRoleOnEachRequest(t *testing.T) {
	role := invoker(func(ctx context.Context, _ string, _ json.RawMessage) (json.RawMessage, error) {
		return json.Marshal(map[string]string{"role": core.PrincipalOf(ctx).Role.String()})
	})
	inBothEras(t, func(t *testing.T, version string) {
		f := connect(t, version, role, mcpfront.Options{Admin: true})
		for _, want := range []core.Role{core.Author, core.Admin, core.Author} {
			f.admin.Store(want == core.Admin)
			if _, text := f.call("source_add", "{}"); !strings.Contains(text, want.String()) || (f.tools()["source_add"] != nil) != (want == core.Admin) {
				t.Errorf("as %v: called as %s, and listed %v", want, text, f.tools()["source_add"])
			}
		}
		f = connect(t, version, role, mcpfront.Options{})
		f.admin.Store(true)
		if _, err := f.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "source_add"}); err == nil || f.tools()["source_add"] != nil {
			t.Error("an admin tool is offered without the option")
		}
	})
}

func TestTranslation(t *testing.T) {
	const data = `"z":9007199254740993,"a":{"wait_seconds":99,"next_actions":[{"operation":"a.b"}]}`
	inBothEras(t, func(t *testing.T, version string) {
		f := connect(t, version, echo, mcpfront.Options{})
		for arguments, want := range map[string]string{
			`{` + data + `}`:                     `{` + data + `}`,
			`{"wait_seconds":44.5}`:              `{"wait_seconds":44.5}`,
			`{"wait_seconds":"600"}`:             `{"wait_seconds":45}`,
			`{"wait_seconds":1e3,` + data + `}`:  `{"wait_seconds":45,` + data + `}`,
			`{"next_actions":null,` + data + `}`: `{"next_actions":null,` + data + `}`,
			`{` + data + `,"next_actions":[{"params":{"operation":"a.b"},"operation":"run.start"},{"operation":"cap.list"}]}`: `{` + data + `,"next_actions":[{"params":{"operation":"a.b"},"operation":"run_start"},{"operation":"cap_list"}]}`,
		} {
			if result, text := f.call("run_start", arguments); text != want || result.IsError || result.StructuredContent == nil {
				t.Errorf("%s: got %s in %+v", arguments, text, result)
			}
		}
	})
}

func TestStructuredContentKeepsItsDigits(t *testing.T) {
	_, answer := connect(t, "2025-11-25", echo, mcpfront.Options{}).post(strings.NewReader(
		`{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"status","arguments":{"z":9007199254740993,"a":1}}}`))
	if !strings.Contains(answer, `"structuredContent":{"z":9007199254740993,"a":1}`) {
		t.Error(answer)
	}
}

func TestErrorsAreTextAndPanicsAreSurvived(t *testing.T) {
	failing := invoker(func(_ context.Context, operation string, _ json.RawMessage) (json.RawMessage, error) {
		if operation == "status" {
			panic("a bug")
		}
		return nil, &diag.Error{Code: diag.NotFound, Message: "no <run>", NextActions: []diag.NextAction{{Operation: "run.list", Params: map[string]any{}, Why: "look"}}}
	})
	inBothEras(t, func(t *testing.T, version string) {
		f := connect(t, version, failing, mcpfront.Options{})
		if _, err := f.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "status"}); err == nil || !strings.Contains(err.Error(), "a bug in wf") {
			t.Errorf("a panic gave %v", err)
		}
		const want = `{"code":"not_found","message":"no <run>","next_actions":[{"operation":"run_list","params":{},"why":"look"}]}`
		if result, text := f.call("run_inspect", "{}"); text != want || !result.IsError || result.StructuredContent != nil {
			t.Errorf("got %s in %+v", text, result)
		}
	})
}

func TestNeedsNewerWfKeepsItsCodeAndLeadsToItsExplanation(t *testing.T) {
	tooOld := invoker(func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		return nil, diag.Errorf(diag.NeedsNewerWf, "upgrade wf")
	})
	result, text := connect(t, "2025-11-25", tooOld, mcpfront.Options{}).call("run_inspect", `{"id": "r"}`)
	if !result.IsError || !strings.Contains(text, `"code":"needs_newer_wf"`) || !strings.Contains(text, `"topic":"needs_newer_wf"`) {
		t.Errorf("got %s", text)
	}
	connectReal(t, "2025-11-25").want("guide", `{"topic": "needs_newer_wf"}`, "newer wf")
}

func TestBodyLimit(t *testing.T) {
	f := connect(t, "2025-11-25", echo, mcpfront.Options{MaxRequestBytes: 1000})
	ping := `{"jsonrpc":"2.0","id":"x","method":"ping"}`
	ping += strings.Repeat(" ", 1000-len(ping))
	for body, want := range map[string]int{ping: http.StatusOK, ping + " ": http.StatusRequestEntityTooLarge} {
		declared, chunked := strings.NewReader(body), io.MultiReader(strings.NewReader(body))
		for _, reader := range []io.Reader{declared, chunked} {
			if status, answer := f.post(reader); status != want || strings.Contains(answer, "too_large") == (want == http.StatusOK) {
				t.Errorf("%d bytes: got %d %s", len(body), status, answer)
			}
		}
	}
	large := `{"a":"` + strings.Repeat("x", mcp.DefaultMaxRequestBodyBytes) + `"}`
	if _, text := connect(t, "", echo, mcpfront.Options{}).call("status", large); text != large {
		t.Error("the SDK's own limit still applies")
	}
}

func TestCancellationReachesTheOperation(t *testing.T) {
	inBothEras(t, func(t *testing.T, version string) {
		ctx, leave := context.WithCancel(t.Context())
		ended := make(chan struct{})
		f := connect(t, version, invoker(func(ctx context.Context, _ string, _ json.RawMessage) (json.RawMessage, error) {
			leave()
			<-ctx.Done()
			close(ended)
			return nil, ctx.Err()
		}), mcpfront.Options{})
		if _, err := f.session.CallTool(ctx, &mcp.CallToolParams{Name: "status"}); err == nil {
			t.Error("a cancelled call succeeded")
		}
		<-ended
	})
}

func TestCloseLetsACallInFlightBeAnswered(t *testing.T) {
	inBothEras(t, func(t *testing.T, version string) {
		var f *fixture
		closed := make(chan error)
		f = connect(t, version, invoker(func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
			go func() { closed <- f.front.Close(t.Context()) }()
			for status := 0; status != http.StatusServiceUnavailable; {
				status, _ = f.post(strings.NewReader(""))
			}
			return []byte(`{"late":true}`), nil
		}), mcpfront.Options{})
		if _, text := f.call("status", "{}"); text != `{"late":true}` {
			t.Errorf("got %s", text)
		}
		if err := <-closed; err != nil {
			t.Error(err)
		}
		f.server.Close() // It would block on a stream that was still open.
	})
}
