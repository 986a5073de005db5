// Package mcp makes an MCP server a source.
//
// The SDK's client does the handshake and the transports. Results pass it by:
// it would round large integers, lose a whole listing to one odd tool, and lose
// the session to one line of junk. See tap.go.
package mcp

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/family"
)

type source struct {
	family.Setup
	config

	// shared serves listings, and every call that has no session of its run's.
	shared  *slot
	listed  atomic.Pointer[listed]
	listing gate
	// places has a token for each run's session.
	places chan struct{}

	mu        sync.Mutex
	runs      map[string]*slot
	reclaimed time.Time

	life     context.Context
	end      context.CancelCauseFunc
	sessions sync.WaitGroup
}

// New is the family's constructor.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	cfg, found := parse(setup.Settings)
	if cfg.kind != "" {
		found = append(found, setup.Auth.Expect(cfg.use())...)
	}
	if len(found) > 0 {
		return nil, found
	}
	s := &source{Setup: setup, config: cfg, listing: newGate(), places: make(chan struct{}, cfg.maxSessions), runs: map[string]*slot{}}
	s.Logger = setup.Logger.With("source", setup.ID)
	s.life, s.end = context.WithCancelCause(context.Background())
	s.shared = s.newSlot(false)
	return s, nil
}

// Call sends a second time only what provably never reached a session.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	params := sdk.CallToolParams{Name: call.Capability}
	if len(call.Input) > 0 && string(call.Input) != "null" {
		params.Arguments = call.Input
	}
	if call.Run != "" {
		params.Meta = sdk.Meta{"wf/run": call.Run, "wf/step": call.Step}
	}
	place := s.slotOf(call.Run)
	if place.perRun && place.firstCall() && call.Resumed {
		return sessionLost("it was in a process that has stopped, or in another one").result()
	}
	return s.request(ctx, place, call.Run, call.Resumed,
		func(ctx context.Context, client *sdk.ClientSession) error {
			_, err := client.CallTool(ctx, &params)
			return err
		},
		func(raw json.RawMessage) (json.RawMessage, *fault) { return toolOutput(raw, s.formOf(call)) })
}

// ReadResource reads on the run's session, where runs have their own.
func (s *source) ReadResource(ctx context.Context, run, uri string, maxChars int) capability.Result {
	return s.request(ctx, s.slotOf(run), run, false,
		func(ctx context.Context, client *sdk.ClientSession) error {
			_, err := client.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
			return err
		},
		func(raw json.RawMessage) (json.RawMessage, *fault) {
			return resourceText(raw, uri, maxChars, s.Auth.HideSecrets)
		},
		notFoundCodes...)
}

// request sends one request on the slot's session, and has output read the result.
// The JSON-RPC error codes in notFound become not_found.
func (s *source) request(ctx context.Context, place *slot, run string, resumed bool, send sender,
	output func(json.RawMessage) (json.RawMessage, *fault), notFound ...int64,
) (result capability.Result) {
	var reopened bool
	f := place.use(ctx, func(on *session) *fault {
		reopened = on.introduce(run, resumed)
		raw, f := on.do(ctx, send)
		if f == nil {
			result.Output, f = output(raw)
		}
		for _, code := range notFound {
			if f != nil && f.rpcCode == code {
				f.code = diag.NotFound
			}
		}
		return f
	})
	if f != nil {
		result = f.result()
	}
	result.SessionReopened = reopened && (f == nil || f.delivery != capability.Unsent)
	return result
}

func (s *source) Connected() bool { return s.shared.session.Load().usable() }

// Close ends every session, and returns once their processes have gone.
func (s *source) Close() error {
	s.mu.Lock()
	s.end(errStopped)
	s.mu.Unlock()
	s.sessions.Wait()
	return nil
}
