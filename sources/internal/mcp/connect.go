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
	versionWithSessions    = "2025-11-25"
	versionWithoutSessions = "2026-07-28"
)

// versionRefusalCodes are the JSON-RPC errors with which servers refuse a handshake's version.
var versionRefusalCodes = []int64{
	jsonrpc.CodeMethodNotFound,
	jsonrpc.CodeInvalidRequest,
	jsonrpc.CodeInvalidParams,
	sdk.CodeUnsupportedProtocolVersion,
}

// open returns a session that is already acquired for the caller. The end of
// parent ends the handshake or the session. onClosed is called exactly once, when
// nothing is left of the session or of the failed try. It runs in a goroutine of goUnlessClosed.
func (s *source) open(parent context.Context, onClosed func()) (*session, *fault) {
	credential, err := s.Auth.Resolve(parent)
	if err != nil {
		onClosed()
		return nil, authFault(err)
	}
	t, found := s.resolve(credential)
	if len(found) > 0 {
		onClosed()
		return nil, unavailable("%v", found.first())
	}
	sess, f := s.negotiate(parent, t)
	// This goroutine owns the session. It ends with the session's life, and Close waits for it.
	s.sessions.Go(func() {
		defer onClosed()
		if f == nil {
			sess.serve()
		}
	})
	return sess, f
}

// goUnlessClosed runs work in a goroutine that Close waits for. It reports false if Close has been called.
func (s *source) goUnlessClosed(work func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.sessions.Go(work)
	return true
}

// negotiate asks for the protocol with sessions, and does without them only for
// a server that refuses it. If both tries fail, it reports the first failure.
func (s *source) negotiate(parent context.Context, t target) (*session, *fault) {
	sess, err := s.connect(parent, t, versionWithSessions)
	if err == nil {
		return sess, nil
	}
	if refusesVersion(err) {
		if sessionless, err := s.connect(parent, t, versionWithoutSessions); err == nil {
			return sessionless, nil
		}
	}

	if parent.Err() != nil {
		return nil, faultf(capability.Unsent, codeCancelled, "%v", context.Cause(parent))
	}
	// A fault of our own transport is clearer without what the SDK wrapped around it.
	f, ok := errors.AsType[*fault](err)
	if !ok {
		return nil, unavailable("%s", t.hide(err.Error()))
	}
	if f.code == diag.AuthMissing {
		return nil, faultf(capability.Unsent, diag.AuthMissing, "%s", t.hide(f.message))
	}
	return nil, unavailable("%s", t.hide(f.message))
}

// refusesVersion reports whether a failed handshake may succeed with another protocol version.
func refusesVersion(err error) bool {
	if f, ok := errors.AsType[*fault](err); ok {
		return f.status == http.StatusBadRequest || f.rpcCode == jsonrpc.CodeMethodNotFound
	}
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains(versionRefusalCodes, rpcErr.Code)
}

// connect starts a transport and makes the handshake. If it fails, nothing of
// the try is left when it returns.
func (s *source) connect(parent context.Context, t target, version string) (*session, error) {
	sess := newSession(parent, s, t)
	dial := dialHTTP
	if s.kind == kindStdio {
		dial = dialStdio
	}
	var err error
	sess.transport, err = dial(sess, t)
	if err != nil {
		sess.end(err)
		return nil, err
	}

	timeout := time.AfterFunc(s.connectTimeout, func() {
		sess.end(fmt.Errorf("the server did not answer within %v (connect_timeout)%s",
			s.connectTimeout, sess.transport.stderrSuffix()))
	})
	options := &sdk.ClientSessionOptions{ProtocolVersion: version}
	sess.client, err = newClient().Connect(sess.life, sess.transport, options)
	timeout.Stop()
	if err == nil {
		return sess, nil
	}

	// What ended the session says more than the SDK's error, unless the SDK itself closed it.
	if cause := context.Cause(sess.life); cause != nil && !errors.Is(cause, errClosed) {
		err = cause
	} else {
		err = fmt.Errorf("%w%s", err, sess.transport.stderrSuffix())
	}
	sess.end(err)
	sess.transport.wait()
	return nil, err
}

// newClient returns a client that offers a server nothing: the SDK's default,
// roots, would replace the directories that a filesystem server was given. It
// never sends a call twice. The empty handlers only make it subscribe to
// changes, whose notifications end in session.intercept.
func newClient() *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "wf", Version: core.Version()}, &sdk.ClientOptions{
		Capabilities:               &sdk.ClientCapabilities{},
		MultiRoundTrip:             &sdk.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) {},
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) {},
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) {},
	})
}
