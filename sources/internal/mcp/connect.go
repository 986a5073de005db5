package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// The newest protocol version with sessions, and the first without.
const (
	withSessions    = "2025-11-25"
	withoutSessions = "2026-07-28"
)

// open returns a held session, which lasts until parent ends. It calls closed
// once nothing is left of it, or of the failed try.
func (s *source) open(ctx, parent context.Context, closed func()) (*session, *fault) {
	credential, err := s.Auth.Resolve(ctx)
	if err != nil {
		closed()
		return nil, authFault(err)
	}
	t, found := s.resolve(credential)
	if len(found) > 0 {
		closed()
		return nil, unavailable("%s (%s)", found[0].Message, found[0].Path)
	}
	if !s.enrol() {
		closed()
		return nil, unavailable("%v", errStopped)
	}
	on, f := s.negotiate(ctx, parent, t)
	go func() {
		defer s.sessions.Done()
		defer closed()
		if f == nil {
			on.serve()
		}
	}()
	return on, f
}

// enrol makes Close wait for one more session, unless it has been called.
func (s *source) enrol() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() == nil {
		s.sessions.Add(1)
	}
	return s.life.Err() == nil
}

// negotiate asks for a session, and does without only for a server that refuses.
func (s *source) negotiate(ctx, parent context.Context, t target) (*session, *fault) {
	on, err := s.connect(ctx, parent, t, withSessions)
	if refusesVersion(err) {
		if modern, err := s.connect(ctx, parent, t, withoutSessions); err == nil {
			return modern, nil
		}
	}
	switch f, ok := errors.AsType[*fault](err); {
	case err == nil:
		return on, nil
	case ctx.Err() != nil:
		return nil, abandoned(ctx, capability.Unsent, "connecting")
	case parent.Err() != nil:
		return nil, faultf(capability.Unsent, codeCancelled, "%v", context.Cause(parent))
	case ok && f.code == diag.AuthMissing:
		return nil, faultf(capability.Unsent, f.code, "%s", t.hide(f.message))
	case ok:
		err = f
	}
	return nil, unavailable("%s", t.hide(err.Error()))
}

func refusesVersion(err error) bool {
	if f, ok := errors.AsType[*fault](err); ok {
		return f.status == http.StatusBadRequest || f.rpcCode == jsonrpc.CodeMethodNotFound
	}
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains([]int64{
		jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams, sdk.CodeUnsupportedProtocolVersion,
	}, refusal.Code)
}

func (s *source) connect(ctx, parent context.Context, t target, version string) (*session, error) {
	on := &session{source: s, credential: t.credential, hide: t.hide, users: 1, pending: map[jsonrpc.ID]*exchange{}, runs: map[string]bool{}}
	on.life, on.end = context.WithCancelCause(parent)
	dial := dialHTTP
	if s.kind == stdio {
		dial = dialStdio
	}
	var err error
	if on.link, err = dial(on, t); err != nil {
		on.end(err)
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { on.end(ctx.Err()) })
	timeout := time.AfterFunc(s.connectTimeout, func() {
		on.end(fmt.Errorf("the server did not answer within %v (connect_timeout)%s", s.connectTimeout, on.link.lastWords()))
	})
	on.client, err = newClient().Connect(on.life, on.link, &sdk.ClientSessionOptions{ProtocolVersion: version})
	stop()
	timeout.Stop()
	if err == nil {
		return on, nil
	}
	if cause := context.Cause(on.life); cause != nil && !errors.Is(cause, errClosed) {
		err = cause
	} else {
		err = fmt.Errorf("%w%s", err, on.link.lastWords())
	}
	on.end(err)
	on.link.wait()
	return nil, err
}

// newClient offers a server nothing: the SDK's default, roots, would replace the
// directories that a filesystem server was given. It never sends a call twice.
// The handlers only make it subscribe: notifications end in the tap.
func newClient() *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "wf", Version: core.Version()}, &sdk.ClientOptions{
		Capabilities:               &sdk.ClientCapabilities{},
		MultiRoundTrip:             &sdk.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) {},
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) {},
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) {},
	})
}
