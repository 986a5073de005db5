package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

const numberSchema = `{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}`

// counter is a Go source. Its capability is neither idempotent nor local, so
// each call's intent is on disk before it is made.
type counter struct{ listing capability.Listing }

func newCounter() *counter {
	schema := json.RawMessage(numberSchema)
	return &counter{capability.Listing{Capabilities: []capability.Capability{
		{Name: "next", InputSchema: schema, OutputSchema: schema}, {Name: "slow", InputSchema: schema, OutputSchema: schema},
	}}}
}

func (c *counter) List(context.Context) (*capability.Listing, error) { return &c.listing, nil }

// slowCall is how long the capability slow waits, as a call to another machine would.
const slowCall = 50 * time.Millisecond

// Call does as little as DBOS's step, which is handed a struct.
func (*counter) Call(_ context.Context, call capability.Call) capability.Result {
	if call.Capability == "slow" {
		time.Sleep(slowCall)
	}
	n, err := strconv.ParseInt(string(bytes.Trim(call.Input, `{"n:}`)), 10, 64)
	if err != nil {
		return capability.Failed(capability.Answered, capability.CallFailed, "%v", err)
	}
	return capability.Result{Output: append(strconv.AppendInt([]byte(`{"n":`), n+1, 10), '}')}
}

// openWF embeds wf with its default store and limits.
func openWF(ctx context.Context, s spec) (*side, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	settings, _ := json.Marshal(map[string]any{"transport": map[string]any{
		"kind": "stdio", "command": self, "env": map[string]string{childVariable: mcpServer.environment()},
	}})
	cfg := &config.Config{Dir: s.Dir, Version: 1, Server: config.Server{
		Transports: []config.Transport{{Kind: config.RPCHTTP, Port: new(0)}},
		Sources:    []core.SourceSpec{{ID: "stdio", Kind: "mcp", Settings: settings}},
		Retention:  s.Retention,
	}}
	if cfg.Server.Limits.MaxActiveRuns = s.MaxActive; s.Database != "" {
		cfg.Server.Store = config.Store{Kind: config.Postgres, URL: s.Database}
	}
	embedded, err := server.Open(ctx, cfg, server.Options{Background: true, Logger: quiet(), Sources: map[string]capability.Source{"go": newCounter()}})
	if err != nil {
		return nil, err
	}
	opened := &side{operations: newCaller(embedded.API(), s).operations(), close: func() error { return embedded.Close(ctx) }}
	if s.Serve {
		ready, ended := make(chan string, 1), make(chan error, 1)
		go func() { ended <- embedded.Serve(ctx, func(urls []string) { ready <- urls[0] }) }()
		select {
		case opened.url = <-ready:
			opened.close = func() error { return errors.Join(embedded.Close(ctx), <-ended) }
		case err = <-ended:
		}
	}
	return opened, err
}

func openRPC(_ context.Context, s spec) (*side, error) {
	client := rpcfront.NewClient(s.URL, rpcfront.ClientOptions{Timeout: time.Minute})
	return &side{operations: newCaller(client, s).operations(), close: client.Close}, nil
}
