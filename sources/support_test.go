package sources_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources"
	"github.com/wf/wf/store"
)

// deadline bounds a wait for something that must happen.
const deadline = time.Minute

var fixture string

func TestMain(m *testing.M) {
	if spec := os.Getenv("TEST_HOST_SPEC"); spec != "" {
		host(spec)
	}
	dir := must(os.MkdirTemp("", "fixture"))
	fixture = filepath.Join(dir, "fixture.exe")
	if out, err := exec.Command("go", "build", "-o", fixture, "./internal/mcp/testdata/fixture").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building the fixture: %v\n%s", err, out))
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		_ = os.RemoveAll(dir)
		os.Exit(status)
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type object = map[string]any

func specOf(fields any) (spec core.SourceSpec) {
	text, ok := fields.(string)
	if !ok {
		text = string(must(json.Marshal(fields)))
	}
	return must(spec, json.Unmarshal([]byte(text), &spec))
}

// source returns the spec of an MCP source; more is pairs of a key and a value.
func source(id string, transport object, more ...any) core.SourceSpec {
	fields := object{"kind": "mcp", "id": id, "transport": transport}
	for i := 0; i < len(more); i += 2 {
		fields[more[i].(string)] = more[i+1]
	}
	return specOf(fields)
}

// stdio returns a transport that starts the fixture, with each NAME=value of env.
func stdio(env ...string) object {
	variables := object{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return object{"kind": "stdio", "command": fixture, "env": variables}
}

// served starts the fixture as an HTTP server, and returns a transport to it.
func served(t testing.TB, mode string, env ...string) (transport object, stop func()) {
	cmd := exec.Command(fixture)
	cmd.Env = append(env, "FIXTURE_HTTP="+mode)
	url, stop := start(t, cmd)
	if mode != "sse" {
		mode = "http"
	}
	return object{"kind": mode, "url": url}, stop
}

// start runs a server until the test ends, and returns the first URL that it prints.
func start(t testing.TB, cmd *exec.Cmd) (url string, stop func()) {
	t.Helper()
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(stop)
	for !strings.HasPrefix(lines.Text(), "http://") {
		if !lines.Scan() {
			t.Fatalf("%s printed no URL", cmd)
		}
	}
	url = lines.Text()
	go func() {
		for lines.Scan() {
		}
	}()
	return url, stop
}

// eachTransport runs a test against the fixture on every transport.
func eachTransport(t *testing.T, test func(t *testing.T, connect func(env ...string) object)) {
	for _, mode := range []string{"stdio", "http", "json", "sse"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, func(env ...string) object {
				if mode == "stdio" {
					return stdio(env...)
				}
				transport, _ := served(t, mode, env...)
				return transport
			})
		})
	}
}

// record is a text that goroutines append to, and that a test can wait on.
type record struct {
	mu      sync.Mutex
	text    string
	changed chan struct{}
}

func (r *record) Write(b []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text += string(b)
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
	return len(b), nil
}

func (r *record) now() (string, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.text, r.changed
}

func (r *record) count(word string) int {
	text, _ := r.now()
	return strings.Count(text, word)
}

// await waits for the nth time of word, and fails if there are more.
func (r *record) await(t testing.TB, word string, n int) {
	t.Helper()
	for timeout := time.After(deadline); ; {
		text, changed := r.now()
		if got := strings.Count(text, word); got >= n {
			equal(t, got, n)
			return
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("waited for %d of %q in:\n%s", n, word, text)
		}
	}
}

// watch returns what fixtures with the variable env report. Each also gives
// "started", and "ended" when its process has gone.
func watch(t testing.TB) (events *record, env string) {
	events = &record{}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = fmt.Fprintln(events, "started")
			go func() {
				defer conn.Close()
				for lines := bufio.NewScanner(conn); lines.Scan(); {
					_, _ = fmt.Fprintln(events, lines.Text())
				}
				_, _ = fmt.Fprintln(events, "ended")
			}()
		}
	}()
	return events, "FIXTURE_EVENTS=" + listener.Addr().String()
}

// withStore returns options on a real store in dir, which several may share.
func withStore(t testing.TB, dir string, specs ...core.SourceSpec) sources.Options {
	s := must(store.Open(t.Context(), store.Config{Default: store.Location{Kind: "filesystem", Root: filepath.Join(dir, "store")}}))
	t.Cleanup(func() { _ = s.Close() })
	return sources.Options{Specs: specs, Dir: dir, ConfigName: "wf.config.json", Registry: s.Ports().Registry, Cache: s.Ports().Cache,
		Secrets: s.Ports().Secrets, KeyFile: s.KeyFile()}
}

type catalog struct {
	*sources.Catalog
	t   testing.TB
	log *record
}

func open(t testing.TB, specs ...core.SourceSpec) catalog {
	return openWith(t, sources.Options{Specs: specs, Dir: t.TempDir()})
}

func openWith(t testing.TB, opts sources.Options) catalog {
	t.Helper()
	log := &record{}
	opts.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c, err := sources.New(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return catalog{c, t, log}
}

func (c catalog) call(id, name, input string) capability.Result { return c.callAs("", id, name, input) }

func (c catalog) callAs(run, id, name, input string) capability.Result {
	return c.within(deadline, id, capability.Call{Capability: name, Input: []byte(input), Run: run})
}

func (c catalog) within(limit time.Duration, id string, call capability.Call) capability.Result {
	ctx, cancel := context.WithTimeout(c.t.Context(), limit)
	defer cancel()
	return c.Call(ctx, id, call)
}

func (c catalog) list(id string, freshness core.Freshness) *capability.Listing {
	c.t.Helper()
	listing, err := c.Listing(c.t.Context(), id, freshness)
	if err != nil {
		c.t.Fatal(err)
	}
	return listing
}

func (c catalog) listError(id string, freshness core.Freshness) error {
	_, err := c.Listing(c.t.Context(), id, freshness)
	return err
}

func (c catalog) info(id string) core.SourceInfo {
	for _, info := range must(c.Sources(c.t.Context())) {
		if info.ID == id {
			return info
		}
	}
	return core.SourceInfo{}
}

func find(listing *capability.Listing, name string) capability.Capability {
	for _, c := range listing.Capabilities {
		if c.Name == name {
			return c
		}
	}
	return capability.Capability{}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.2000s", part, text)
		}
	}
}

func output(t testing.TB, r capability.Result) string {
	t.Helper()
	if r.Error != nil {
		t.Fatalf("the call failed: %s: %s", r.Error.Code, r.Error.Message)
	}
	return string(r.Output)
}

func failed(t testing.TB, r capability.Result, delivery capability.Delivery, code string, parts ...string) {
	t.Helper()
	if r.Error == nil {
		t.Fatalf("the call gave %.200s", r.Output)
	}
	if r.Delivery != delivery || r.Error.Code != code {
		t.Errorf("got delivery %d and %s (%s), want %d and %s", r.Delivery, r.Error.Code, r.Error.Message, delivery, code)
	}
	contains(t, r.Error.Message, parts...)
}

func refused(t testing.TB, err error, code string, parts ...string) diag.Error {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s", code)
	}
	equal(t, diag.AsError(err).Code, code)
	contains(t, err.Error(), parts...)
	return *diag.AsError(err)
}

// eventually polls for what leaves no event.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	for end := time.Now().Add(deadline); !holds(); <-tick.C {
		if time.Now().After(end) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

// need skips a test whose program is absent, except in CI.
func need(t testing.TB, what string, err error) {
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s: %v", what, err)
	} else if err != nil {
		t.Skipf("this test needs %s: %v", what, err)
	}
}
