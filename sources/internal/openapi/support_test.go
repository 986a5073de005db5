package openapi_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/wf/wf/core"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// upstream is an API on loopback, which keeps the requests that it gets.
type upstream struct {
	*httptest.Server
	mu   sync.Mutex
	seen []received
}

type received struct {
	*http.Request
	body string
}

// serve answers 204 without a handler.
func serve(t testing.TB, handler http.HandlerFunc) *upstream {
	u := &upstream{}
	u.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		u.mu.Lock()
		u.seen = append(u.seen, received{r.Clone(context.Background()), string(body)})
		u.mu.Unlock()
		if r.Body = io.NopCloser(bytes.NewReader(body)); handler == nil {
			w.WriteHeader(http.StatusNoContent)
		} else {
			handler(w, r)
		}
	}))
	t.Cleanup(u.Close)
	return u
}

// take returns the requests since it was last called.
func (u *upstream) take() []received {
	u.mu.Lock()
	defer u.mu.Unlock()
	seen := u.seen
	u.seen = nil
	return seen
}

func (u *upstream) one(t testing.TB) received {
	t.Helper()
	seen := u.take()
	if len(seen) != 1 {
		t.Fatalf("%d requests arrived", len(seen))
	}
	return seen[0]
}

// fixture is a whole wf in this process.
type fixture struct {
	t      testing.TB
	dir    string
	config *config.Config
	api    core.Invoker
}

// open makes the source "api" of a spec. more is further settings, each with a comma before it.
func open(t testing.TB, u *upstream, spec, more string) fixture {
	t.Helper()
	return openWith(t, object{"spec.yaml": spec}, fmt.Sprintf(`"spec_path": "spec.yaml", "base_url": %q%s`, u.URL, more))
}

func openWith(t testing.TB, files object, settings string) fixture {
	t.Helper()
	return openKind(t, "openapi", files, settings)
}

func openKind(t testing.TB, kind string, files object, settings string) fixture {
	t.Helper()
	f := fixture{t: t, dir: filepath.Join(t.TempDir(), "project")}
	for name, text := range files {
		f.write(name, text.(string))
	}
	f.write("wf.config.json", `{"server": {"limits": {"max_value_bytes": 200000}, "sources": [{"kind": "`+kind+`", "id": "api", `+settings+`}]}}`)
	f.config = must(config.Load(filepath.Join(f.dir, "wf.config.json")))
	s, err := server.Open(t.Context(), f.config, server.Options{Logger: slog.New(slog.DiscardHandler), Background: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	f.api = s.API()
	return f
}

func (f fixture) write(name, text string) {
	path := filepath.Join(f.dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(text), 0o644))
}

// do gives an error as {"refused": message}.
func (f fixture) do(operation, format string, args ...any) value {
	ctx := core.WithPrincipal(f.t.Context(), core.Principal{Role: core.RoleNamed("admin")})
	reply, err := f.api.Invoke(ctx, operation, fmt.Appendf(nil, format, args...))
	if err != nil {
		return value{f.t, object{"refused": err.Error()}}
	}
	decoder := json.NewDecoder(bytes.NewReader(reply))
	decoder.UseNumber()
	v := value{t: f.t}
	must(0, decoder.Decode(&v.data))
	return v
}

func (f fixture) call(name, input string) value {
	return f.do("cap.call", `{"name": %q, "input": %s, "full": true}`, "api."+name, input)
}

// publish checks a workflow of these steps, and runs it.
func (f fixture) publish(steps string) value {
	return f.do("publish", `{"workflow": {"name": "w", "steps": [%s]}, "input": {}, "wait_seconds": 60, "full": true}`, steps)
}

func (f fixture) check(steps string) value {
	return f.do("publish", `{"workflow": {"name": "w", "steps": [%s]}, "dry_run": true}`, steps)
}

type value struct {
	t    testing.TB
	data any
}

func (v value) at(path string) value {
	for name := range strings.SplitSeq(path, "/") {
		members, _ := v.data.(object)
		list := v.list()
		if v.data = members[name]; list != nil {
			if i, err := strconv.Atoi(name); err == nil && i < len(list) {
				v = list[i]
			}
		}
	}
	return v
}

func (v value) list() (items []value) {
	list, _ := v.data.([]any)
	for _, item := range list {
		items = append(items, value{v.t, item})
	}
	return items
}

func (v value) String() string {
	if text, ok := v.data.(string); ok {
		return text
	}
	return string(must(json.Marshal(v.data)))
}

// want takes pairs of a path and its text. A text that starts with ~ is a part to find.
func (v value) want(pairs ...string) value {
	v.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got := v.at(pairs[i]).String()
		if part, loose := strings.CutPrefix(pairs[i+1], "~"); got != pairs[i+1] && (!loose || !strings.Contains(got, part)) {
			v.t.Errorf("%s is %.600s, want %s, in %.1500s", pairs[i], got, pairs[i+1], v)
		}
	}
	return v
}

func (v value) ok() value {
	v.t.Helper()
	return v.want("outcome", "ok")
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
