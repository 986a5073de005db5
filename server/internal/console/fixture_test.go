package console_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// helpdesk is a source of tickets. A message to the channel "lost" gets no answer, and one to "gone" fails.
type helpdesk struct {
	listing atomic.Pointer[capability.Listing]
	// gate, if set, holds each list_tickets until it is closed.
	gate  atomic.Pointer[chan struct{}]
	posts atomic.Int32
}

func helpdeskTools() []capability.Capability {
	return []capability.Capability{
		{
			Name: "list_tickets", Description: "List a team's open tickets, the longest idle first.", Idempotent: true,
			InputSchema: []byte(`{"type": "object", "required": ["team"], "properties": {"team": {"type": "string"}, "idle_days": {"type": "integer", "description": "Only those idle for longer."}}}`),
			OutputSchema: []byte(`{"type": "object", "required": ["tickets"], "properties": {"tickets": {"type": "array", "items": {"type": "object", "required": ["id"],
				"properties": {"id": {"type": "integer"}, "title": {"type": "string"}, "idle_days": {"type": "integer"}}}}}}`),
		},
		{Name: "close_ticket", Description: "Close a ticket, with a note for its author."},
		{
			Name: "post_message", Description: "Post a message to a team's channel.",
			OutputSchema: []byte(`{"type": "object", "required": ["message_id"], "properties": {"message_id": {"type": "integer"}}}`),
		},
	}
}

func (d *helpdesk) offer(tools ...capability.Capability) {
	d.listing.Store(&capability.Listing{Capabilities: tools})
}

func (d *helpdesk) hold() (release func()) {
	gate := make(chan struct{})
	d.gate.Store(&gate)
	return func() { close(gate) }
}

func (d *helpdesk) List(context.Context) (*capability.Listing, error) { return d.listing.Load(), nil }

func (d *helpdesk) Call(ctx context.Context, call capability.Call) capability.Result {
	switch call.Capability {
	case "list_tickets":
		if gate := d.gate.Load(); gate != nil {
			select {
			case <-*gate:
			case <-ctx.Done():
			}
		}
		return capability.Result{Output: []byte(`{"tickets": [{"id": 4182, "title": "Invoice shows the old address", "idle_days": 214},
			{"id": 4407, "title": "Refund for a double charge", "idle_days": 131}, {"id": 4590, "title": "Can't download March receipt", "idle_days": 96}]}`)}
	case "post_message":
		d.posts.Add(1)
		if strings.Contains(string(call.Input), `"lost"`) {
			return capability.Failed(capability.Unanswered, capability.ConnectionLost, "the connection closed before the answer")
		} else if strings.Contains(string(call.Input), `"gone"`) {
			return capability.Failed(capability.Answered, capability.CallFailed, `the channel "gone" has been archived`)
		}
		return capability.Result{Output: []byte(`{"message_id": 77031}`)}
	}
	return capability.Result{Output: call.Input}
}

// site is a real server that hosts the console.
type site struct {
	t    testing.TB
	api  core.Invoker
	desk *helpdesk
	dir  string
	url  string
}

// serve starts a server whose config has these members of "server", each followed by a comma.
func serve(t testing.TB, members string) *site { return serveAt(t, "/ui", members) }

func serveAt(t testing.TB, base, members string) *site {
	t.Helper()
	s := &site{t: t, desk: &helpdesk{}, dir: t.TempDir()}
	s.desk.offer(helpdeskTools()...)
	path := filepath.Join(s.dir, "wf.config.json")
	text := fmt.Appendf(nil, `{"server": {%s "transports": [{"kind": "ui_http", "port": 0, "path": %q}, {"kind": "webhook_http", "port": 0}]}}`, members, base)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	options := server.Options{Background: true, Logger: slog.New(slog.DiscardHandler), Sources: map[string]capability.Source{"helpdesk": s.desk}}
	running := must(server.Open(t.Context(), must(config.Load(path)), options))
	ready, ended := make(chan []string, 1), make(chan error, 1)
	go func() {
		defer close(ready)
		ended <- running.Serve(context.Background(), func(urls []string) { ready <- urls })
	}()
	t.Cleanup(func() {
		// The test's context has ended, so calls that are held get no grace.
		if err := cmp.Or(running.Close(t.Context()), <-ended); err != nil {
			t.Error(err)
		}
	})
	urls := <-ready
	if urls == nil {
		t.FailNow()
	}
	s.api, s.url = running.API(), strings.TrimSuffix(urls[0], "/")
	return s
}

func tokenOf(role string) string { return role + "-token-for-these-tests" }

// withTokens gives the config's member for a token of each role, named after it.
func withTokens() string {
	var tokens []string
	for _, role := range []string{"viewer", "operator", "admin"} {
		_ = os.Setenv("WF_TEST_"+role, tokenOf(role)) // Always the same, so tests that run side by side share it.
		tokens = append(tokens, fmt.Sprintf(`{"name": "the-%s", "role": %[1]q, "token_env": "WF_TEST_%[1]s"}`, role))
	}
	return `"access": {"tokens": [` + strings.Join(tokens, ",") + `]},`
}

type reply struct {
	ID, Status string
	Valid      bool
	Revision   int
	Output     json.RawMessage
	Items      []reply
}

// do does an operation as an agent would, past the console.
func (s *site) do(operation, params string, args ...any) (r reply) {
	s.t.Helper()
	ctx := core.WithPrincipal(s.t.Context(), core.Principal{Name: "agent", Role: core.Admin})
	raw, err := s.api.Invoke(ctx, operation, fmt.Appendf(nil, params, args...))
	if err != nil || json.Unmarshal(raw, &r) != nil || operation == "publish" && !r.Valid {
		s.t.Fatalf("%s: %.2000s, %v", operation, raw, err)
	}
	return r
}

func (s *site) publish(workflow string) { s.t.Helper(); s.do("publish", `{"workflow": %s}`, workflow) }

// run returns the id of a run that has ended or been interrupted.
func (s *site) run(name, input string) string {
	s.t.Helper()
	return s.do("run.start", `{"deployment": "%s.default", "input": %s, "wait_seconds": 300}`, name, input).ID
}

func sample(name string) string { return string(must(os.ReadFile("testdata/" + name + ".json"))) }

func quote(text string) string { return string(must(json.Marshal(text))) }
