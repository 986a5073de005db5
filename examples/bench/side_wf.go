package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// slowCall is how long the capability "slow" waits, as a call to another machine would.
const slowCall = 50 * time.Millisecond

// counter is a Go source whose capabilities add one to a number. They are neither idempotent nor
// local, so each call's intent is on disk before the call is made.
type counter struct{ listing capability.Listing }

func newCounter() *counter {
	schema := json.RawMessage(numberSchema)
	capabilities := []capability.Capability{
		{Name: "next", InputSchema: schema, OutputSchema: schema},
		{Name: "slow", InputSchema: schema, OutputSchema: schema},
	}
	return &counter{listing: capability.Listing{Capabilities: capabilities}}
}

// List always returns the same listing.
func (c *counter) List(context.Context) (*capability.Listing, error) { return &c.listing, nil }

// Call avoids encoding/json, so that it does as little as DBOS's step, which is handed a struct.
func (*counter) Call(_ context.Context, call capability.Call) capability.Result {
	if call.Capability == "slow" {
		time.Sleep(slowCall)
	}
	digits := bytes.Trim(call.Input, `{"n:}`)
	n, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		return capability.Failed(capability.Answered, capability.CallFailed, "%v", err)
	}
	output := strconv.AppendInt([]byte(`{"n":`), n+1, 10)
	output = append(output, '}')
	return capability.Result{Output: output}
}

// openWF embeds wf. Its source "go" is the counter, and "stdio" is the MCP server.
func openWF(ctx context.Context, s spec) (*side, error) {
	cfg, err := wfConfig(s)
	if err != nil {
		return nil, err
	}
	embedded, err := server.Open(ctx, cfg, server.Options{
		Background: true,
		Logger:     errorLogger(),
		Sources:    map[string]capability.Source{"go": newCounter()},
	})
	if err != nil {
		return nil, err
	}
	opened := &side{
		operations: newCaller(embedded.API(), s).operations(),
		close:      func() error { return embedded.Close(ctx) },
	}
	if !s.Serve {
		return opened, nil
	}

	ready := make(chan string, 1)
	ended := make(chan error, 1)
	go func() { ended <- embedded.Serve(ctx, func(urls []string) { ready <- urls[0] }) }()
	select {
	case url := <-ready:
		opened.url = url
	case err := <-ended:
		return nil, errors.Join(errors.New("the server ended before it was ready"), err)
	}
	opened.close = func() error {
		closeErr := embedded.Close(ctx)
		return errors.Join(closeErr, <-ended)
	}
	return opened, nil
}

// wfConfig leaves the store and the limits at their defaults, unless the spec sets them.
func wfConfig(s spec) (*config.Config, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	transport := map[string]any{
		"kind":    "stdio",
		"command": self,
		"env":     map[string]string{childVariable: mcpServerSpec.encode()},
	}
	settings, err := json.Marshal(map[string]any{"transport": transport})
	if err != nil {
		return nil, err
	}
	cfg := &config.Config{
		Dir:     s.Dir,
		Version: 1,
		Server: config.Server{
			Transports: []config.Transport{{Kind: config.RPCHTTP, Port: new(0)}},
			Sources:    []core.SourceSpec{{ID: "stdio", Kind: "mcp", Settings: settings}},
			Retention:  s.Retention,
		},
	}
	if s.URL != "" {
		cfg.Server.Transports = append(cfg.Server.Transports, config.Transport{Kind: config.WebhookHTTP, Port: new(0)})
		cfg.Server.Sources = append(cfg.Server.Sources,
			core.SourceSpec{ID: "ai", Kind: "model", Settings: fmt.Appendf(nil, `{"api": "openai", "model": "mock", "base_url": %q}`, s.URL)},
			core.SourceSpec{ID: "web", Kind: "http", Settings: fmt.Appendf(nil, `{"base_url": %q}`, s.URL)})
	}
	cfg.Server.Limits.MaxActiveRuns = s.MaxActive
	if s.Database != "" {
		cfg.Server.Store = config.Store{Kind: config.Postgres, URL: s.Database}
	}
	return cfg, nil
}

// openRPC offers the same operations as openWF, on a server in another process.
func openRPC(s spec) *side {
	client := rpcfront.NewClient(s.URL, rpcfront.ClientOptions{Timeout: time.Minute})
	return &side{operations: newCaller(client, s).operations(), close: client.Close}
}

// errorLogger drops everything but errors, so that no side pays for logging.
func errorLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
}
