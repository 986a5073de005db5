package model_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type reply = modeltest.Reply

// fixture is a whole wf in this process, with the source "ai" on a scripted server.
type fixture struct {
	*modeltest.Server
	t   *testing.T
	api string
	wf  core.Invoker
}

// forBothAPIs runs a test once for each API.
func forBothAPIs(t *testing.T, test func(t *testing.T, api string)) {
	for _, api := range []string{modeltest.OpenAI, modeltest.Anthropic} {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

// open answers with the replies in order. Settings are the source's further ones, each with a comma before it.
func open(t *testing.T, api, settings string, replies ...reply) fixture {
	t.Helper()
	return openScripted(t, api, settings, modeltest.InOrder(replies...))
}

func openScripted(t *testing.T, api, settings string, script modeltest.Script) fixture {
	t.Helper()
	f := fixture{Server: modeltest.Start(t, script), t: t, api: api}
	const text = `{"server": {"limits": {"max_value_bytes": 200000}, "sources": [
		{"kind": "model", "id": "ai", "api": %q, "base_url": %q, "model": "m"%s}]}}`
	path := filepath.Join(t.TempDir(), "wf.config.json")
	if err := os.WriteFile(path, fmt.Appendf(nil, text, api, f.URL, settings), 0o644); err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := server.Open(t.Context(), loaded, server.Options{Logger: slog.New(slog.DiscardHandler), Background: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	f.wf = s.API()
	return f
}

// do gives an error as {"rejected": message}.
func (f fixture) do(operation, format string, args ...any) harness.Value {
	f.t.Helper()
	ctx := core.WithPrincipal(f.t.Context(), core.Principal{Role: core.RoleNamed("admin")})
	output, err := f.wf.Invoke(ctx, operation, fmt.Appendf(nil, format, args...))
	if err != nil {
		return harness.Value{Data: map[string]any{"rejected": err.Error()}}
	}
	return harness.Parse(f.t, string(output))
}

func (f fixture) call(name, format string, args ...any) harness.Value {
	f.t.Helper()
	return f.do("cap.call", `{"name": "ai.%s", "input": %s, "full": true}`, name, fmt.Sprintf(format, args...))
}

// sent returns the body of the latest request.
func (f fixture) sent() harness.Value {
	f.t.Helper()
	return harness.Parse(f.t, string(f.last().Body))
}

func (f fixture) last() *modeltest.Request {
	f.t.Helper()
	requests := f.Requests()
	if len(requests) == 0 {
		f.t.Fatal("no request has come")
	}
	return requests[len(requests)-1]
}

func (f fixture) wantRequests(count int) {
	f.t.Helper()
	if got := len(f.Requests()); got != count {
		f.t.Errorf("%d requests have come, want %d", got, count)
	}
}

// either returns what is expected of the fixture's API.
func (f fixture) either(openAI, anthropic string) string {
	if f.api == modeltest.OpenAI {
		return openAI
	}
	return anthropic
}

func wantParts(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is missing in %.2000v", part, got)
		}
	}
}

// compact returns a JSON text as a harness.Value prints it.
func compact(t *testing.T, text string) string {
	t.Helper()
	return harness.Parse(t, text).String()
}
