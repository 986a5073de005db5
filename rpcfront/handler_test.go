package rpcfront_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/rpcfront"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m)
}

type invoker func(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error)

func (f invoker) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	return f(ctx, operation, params)
}

var conflict = &diag.Error{
	Code: diag.Conflict, Message: "a < b",
	Diagnostics: []diag.Diagnostic{diag.Problem(diag.UnknownStep, "/steps/0", "no such step")},
	NextActions: []diag.NextAction{{Operation: "draft.inspect", Params: map[string]any{"revision": json.Number("9007199254740993")}, Why: "to see it"}},
}

// scripted has an operation for each way in which one can end.
var scripted = invoker(func(_ context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	switch operation {
	case "echo":
		return params, nil
	case "conflict":
		return nil, fmt.Errorf("wrapped: %w", conflict)
	case "invalid":
		return nil, diag.Errorf(diag.InvalidParams, "no")
	case "newer":
		return nil, diag.Errorf(diag.NeedsNewerWf, "upgrade wf")
	case "plain":
		return nil, errors.New("no")
	case "broken":
		return []byte("{"), nil
	case "panic":
		panic("a bug")
	}
	return nil, diag.Errorf(diag.NotFound, "no")
})

func serve(t testing.TB, api core.Invoker, maxBytes int) *httptest.Server {
	server := httptest.NewServer(rpcfront.Handler(api, rpcfront.Options{MaxRequestBytes: maxBytes}))
	t.Cleanup(server.Close)
	return server
}

func post(t testing.TB, server *httptest.Server, body io.Reader) (int, string) {
	t.Helper()
	response, err := server.Client().Post(server.URL, "application/json", body)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, strings.TrimSpace(string(text))
}

type response struct {
	JSONRPC    string
	ID, Result json.RawMessage
	Error      *struct {
		Code    int
		Message string
		Data    diag.Error
	}
}

// brief gives each response as "id result" or "id code data.code", and fails on
// one that breaks the specification.
func brief(t testing.TB, body string) string {
	t.Helper()
	var responses []response
	list := body
	if !strings.HasPrefix(body, "[") {
		list = "[" + body + "]"
	}
	if err := json.Unmarshal([]byte(list), &responses); err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	var lines []string
	for _, r := range responses {
		switch {
		case r.JSONRPC != "2.0" || r.ID == nil || (r.Result == nil) == (r.Error == nil):
			t.Fatalf("not a response: %s", body)
		case r.Error != nil:
			lines = append(lines, fmt.Sprintf("%s %d %s", r.ID, r.Error.Code, r.Error.Data.Code))
		default:
			lines = append(lines, fmt.Sprintf("%s %s", r.ID, r.Result))
		}
	}
	if list == body {
		return "[" + strings.Join(lines, "; ") + "]"
	}
	return strings.Join(lines, "; ")
}

func request(members string) string { return `{"jsonrpc": "2.0", ` + members + `}` }

const exact = `{"z":9007199254740993,"a":[-9223372036854775808,1.50,1e400],"text":"<é> & \u0000"}`

var exchanges = []struct{ body, want string }{
	{request(`"method": "echo", "params": ` + exact + `, "id": 1`), "1 " + exact},
	{"\ufeff" + request(`"id": 1, "extra": [], "method": "ech\u006f"`) + "\r\n", "1 {}"},
	{request(`"method": "echo", "params": null, "id": 1`), "1 {}"},
	{request(`"method": "echo", "params": [ ], "id": 1`), "1 {}"},
	{request(`"method": "echo", "params": [1], "id": 1`), "1 -32602 invalid_params"},
	{request(`"method": "invalid", "id": 1`), "1 -32602 invalid_params"},
	{request(`"method": "none", "id": "1"`), `"1" -32601 not_found`},
	{request(`"method": "", "id": 1`), `1 -32601 not_found`},
	{request(`"method": "run.inspect", "id": 1`), "1 -32000 not_found"},
	{request(`"method": "conflict", "id": 1`), "1 -32000 conflict"},
	{request(`"method": "newer", "id": 1`), "1 -32000 needs_newer_wf"},
	{request(`"method": "plain", "id": 1`), "1 -32000 internal"},
	{request(`"method": "broken", "id": 1`), "1 -32000 internal"},
	{request(`"method": "panic", "id": 1`), "1 -32000 internal"},
	{``, "null -32700 invalid_params"},
	{`{"jsonrpc": "2.0", "method": "echo, "params": "bar", "baz]`, "null -32700 invalid_params"},
	{`[` + request(`"method": "echo", "id": 1`) + `, {"jsonrpc": "2.0", "method"]`, "null -32700 invalid_params"},
	{`[1,]`, "null -32700 invalid_params"},
	{`[1`, "null -32700 invalid_params"},
	{request(`"method": "echo", "id": 1`) + "{}", "null -32700 invalid_params"},
	{strings.Repeat("[", 100_000), "null -32000 too_large"},
	{request(`"method": 1`), "null -32600 invalid_params"},
	{request(`"method": "echo", "params": "bar", "id": 1`), "1 -32600 invalid_params"},
	{request(`"method": "echo", "id": {}`), "null -32600 invalid_params"},
	{request(`"method": "echo", "id": true`), "null -32600 invalid_params"},
	{request(`"result": 1, "id": 1`), "1 -32600 invalid_params"},
	{`{"method": "echo", "id": 1}`, "1 -32600 invalid_params"},
	{`{"jsonrpc": 2.0, "method": "echo", "id": 1}`, "1 -32600 invalid_params"},
	{`"text"`, "null -32600 invalid_params"},
	{`[]`, "null -32600 invalid_params"},
	{`[1, []]`, "[null -32600 invalid_params; null -32600 invalid_params]"},
	{"[" + request(`"method": "echo", "id": 1`) + "," + request(`"method": "echo"`) + `, {"foo": 1},` +
		request(`"method": "panic", "id": 1`) + "," + request(`"method": "echo", "params": {"a": 1}, "id": "x"`) + "]",
		`[1 {}; null -32600 invalid_params; 1 -32000 internal; "x" {"a":1}]`},
	{"[" + strings.Repeat("1,", 1000) + "1]", "null -32000 too_large"},
}

func TestExchanges(t *testing.T) {
	server := serve(t, scripted, 0)
	for _, c := range exchanges {
		if status, body := post(t, server, strings.NewReader(c.body)); status != http.StatusOK || brief(t, body) != c.want {
			t.Errorf("%.200s\n got %d %s\nwant %s", c.body, status, body, c.want)
		}
	}
}

func TestIDsComeBackAsTheyWereWritten(t *testing.T) {
	server := serve(t, scripted, 0)
	for _, id := range []string{`0`, `-1`, `1.50`, `1e3`, `null`, `""`, `"a,\"\u003c"`, `18446744073709551616123`} {
		if _, body := post(t, server, strings.NewReader(request(`"method": "echo", "id": `+id))); brief(t, body) != id+" {}" {
			t.Errorf("id %s: got %s", id, body)
		}
	}
}

func TestParamsReachTheOperationByteForByte(t *testing.T) {
	const params = "{\"z\": 1.50, \"a\": \"<\\u0061\xff\", \"z\": 2}"
	got := make(chan string, 1)
	server := serve(t, invoker(func(_ context.Context, _ string, params json.RawMessage) (json.RawMessage, error) {
		got <- string(params)
		return []byte("{}"), nil
	}), 0)
	post(t, server, strings.NewReader(request(`"method": "any", "id": 1, "params": `+params)))
	if arrived := <-got; arrived != params {
		t.Errorf("sent %q, and the operation got %q", params, arrived)
	}
}

func TestNotificationsAreDoneInOrderAndNeverAnswered(t *testing.T) {
	var mu sync.Mutex
	var done []string
	server := serve(t, invoker(func(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
		mu.Lock()
		defer mu.Unlock()
		done = append(done, operation)
		return scripted(ctx, operation, params)
	}), 0)
	for _, body := range []string{request(`"method": "echo"`), "[" + request(`"method": "panic"`) + "," + request(`"method": "none"`) + "]"} {
		if status, answer := post(t, server, strings.NewReader(body)); status != http.StatusNoContent || answer != "" {
			t.Errorf("%s: got %d %s", body, status, answer)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(done, []string{"echo", "panic", "none"}) {
		t.Errorf("did %v", done)
	}
}

func TestBodyLimit(t *testing.T) {
	body := request(`"method": "echo", "id": 1`)
	server := serve(t, scripted, len(body))
	if _, answer := post(t, server, strings.NewReader(body)); brief(t, answer) != "1 {}" {
		t.Errorf("at the limit: %s", answer)
	}
	declared, chunked := strings.NewReader(body+" "), io.MultiReader(strings.NewReader(body+" "))
	for _, past := range []io.Reader{declared, chunked} {
		status, answer := post(t, server, past)
		if status != http.StatusRequestEntityTooLarge || brief(t, answer) != "null -32000 too_large" || !strings.Contains(answer, "max_request_bytes") {
			t.Errorf("past the limit: %d %s", status, answer)
		}
	}
}

func TestOnlyPOST(t *testing.T) {
	recorder := httptest.NewRecorder()
	rpcfront.Handler(scripted, rpcfront.Options{}).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
	if recorder.Code != http.StatusMethodNotAllowed || recorder.Header().Get("Allow") != "POST" {
		t.Errorf("got %d %v", recorder.Code, recorder.Header())
	}
}

func FuzzEnvelope(f *testing.F) {
	for _, c := range exchanges {
		if len(c.body) < 1000 {
			f.Add(c.body)
		}
	}
	handler := rpcfront.Handler(scripted, rpcfront.Options{})
	f.Fuzz(func(t *testing.T, body string) {
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		answer, valid := brief(t, recorder.Body.String()), json.Valid([]byte(strings.TrimPrefix(body, "\ufeff")))
		if valid == (answer == "null -32700 invalid_params") && answer != "null -32000 too_large" {
			t.Errorf("valid JSON: %v, but the answer is %s", valid, answer)
		}
		var sent map[string]json.RawMessage
		if json.Unmarshal([]byte(body), &sent) == nil && sent["id"] != nil && !strings.ContainsAny(string(sent["id"][:1]), "tf[{") &&
			!strings.HasPrefix(answer, string(sent["id"])+" ") {
			t.Errorf("the id %s was answered by %s", sent["id"], answer)
		}
	})
}

// BenchmarkFront compares the front with a handler that only copies the body,
// under 32 callers a core.
func BenchmarkFront(b *testing.B) {
	floor := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	body := request(`"method": "echo", "id": 1, "params": {"text": "` + strings.Repeat("x", 300) + `"}`)
	for name, handler := range map[string]http.Handler{"floor": floor, "rpc": rpcfront.Handler(scripted, rpcfront.Options{})} {
		b.Run(name, func(b *testing.B) {
			server := httptest.NewServer(handler)
			defer server.Close()
			server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 1024
			b.ReportAllocs()
			b.SetParallelism(32)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					post(b, server, strings.NewReader(body))
				}
			})
		})
	}
}
