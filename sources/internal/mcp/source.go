package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/tracing"
	"github.com/wf/wf/sources/internal/family"
)

// source is one configured MCP server. It is safe for concurrent use.
type source struct {
	family.Setup
	config

	// shared serves listings, and every call whose run has no session of its own.
	shared *slot
	// permits is a semaphore of max_sessions. Each run's session holds one
	// element until it has closed.
	permits chan struct{}

	// listed is the latest listing. It is read without a lock, and replaced under
	// listMu, so that callers who find it outdated together cause one read.
	listed atomic.Pointer[snapshot]
	listMu contextMutex

	// mu guards runs and reclaimedAt. It also orders sessions.Go against the end
	// of life, so that no session starts once Close is waiting.
	mu          sync.Mutex
	runs        map[string]*slot
	reclaimedAt time.Time

	// life ends at Close, which then waits for sessions: a goroutine for each session and each handshake.
	life     context.Context
	end      context.CancelCauseFunc
	sessions sync.WaitGroup
}

var _ interface {
	family.Validator
	family.Refresher
	family.Connector
	family.ListingCacher
	family.ResourceReader
	family.Challenger
	family.RunKeeper
	family.Preparer
} = (*source)(nil)

// New is the family's constructor. It starts and reaches nothing.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	cfg, found := parseConfig(setup)
	if cfg.kind != "" {
		found = append(found, setup.Auth.Expect(cfg.authUse())...)
	}
	if len(found) > 0 {
		return nil, found
	}
	s := &source{
		Setup:   setup,
		config:  cfg,
		permits: make(chan struct{}, cfg.maxSessions),
		listMu:  newContextMutex(),
		runs:    map[string]*slot{},
	}
	s.Logger = setup.Logger.With("source", setup.ID)
	s.life, s.end = context.WithCancelCause(context.Background())
	s.shared = s.newSlot(false)
	return s, nil
}

// Call calls a tool. It sends a second time only what provably never reached a session.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	if s.traitsOf(call.Capability).needsTasks {
		return capability.Failed(capability.Unsent, capability.CallFailed, "%s can't be called: %s", call.Capability, whyNoTasks)
	}
	params := sdk.CallToolParams{Name: call.Capability}
	if len(call.Input) > 0 && string(call.Input) != "null" {
		params.Arguments = call.Input
	}
	if call.Run != "" {
		params.Meta = sdk.Meta{"wf/run": call.Run, "wf/step": call.Step}
		tracing.Inject(call.TraceParent, call.TraceState, func(key, value string) { params.Meta[key] = value })
	}
	sl := s.slotOf(call.Run)
	if sl.perRun {
		// A run that has called the source before, but never through this slot,
		// had its session somewhere else.
		calledHere := sl.called.Swap(true)
		if call.Resumed && !calledHere {
			return sessionLost("it was in a process that has stopped, or in another one").result()
		}
	}
	send := func(sess *session) (json.RawMessage, *fault) {
		header, f := s.argumentHeaders(ctx, sess, call.Capability, call.Input)
		if f != nil {
			return nil, f
		}
		return sess.do(ctx, func(ctx context.Context, client *sdk.ClientSession) error {
			exchangeOf(ctx).header = header
			_, err := client.CallTool(ctx, &params)
			return err
		})
	}
	parse := func(raw json.RawMessage) (json.RawMessage, *fault) {
		return toolOutput(raw, cmp.Or(call.Form, s.traitsOf(call.Capability).form))
	}
	return request(ctx, sl, caller{run: call.Run, resumed: call.Resumed}, send, parse)
}

// ReadResource reads on the run's session, where runs have their own.
func (s *source) ReadResource(ctx context.Context, run, uri string, maxChars int) capability.Result {
	send := func(sess *session) (json.RawMessage, *fault) {
		return sess.do(ctx, func(ctx context.Context, client *sdk.ClientSession) error {
			_, err := client.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
			return err
		})
	}
	parse := func(raw json.RawMessage) (json.RawMessage, *fault) {
		return resourceText(raw, uri, maxChars, s.Auth.HideSecrets)
	}
	return request(ctx, s.slotOf(run), caller{run: run}, send, parse, notFoundCodes...)
}

// caller says for whom a request is made.
type caller struct {
	// run is empty outside a run.
	run string
	// resumed says that the run has called this source before.
	resumed bool
}

// requester makes one request on a session, and returns its result as the server sent it.
type requester func(*session) (json.RawMessage, *fault)

// resultParser turns the result that a server sent into a capability's output.
type resultParser func(raw json.RawMessage) (json.RawMessage, *fault)

// request sends one request on the slot's session, and parses its result. The
// JSON-RPC error codes in notFound become not_found.
func request(
	ctx context.Context, sl *slot, from caller, send requester, parse resultParser, notFound ...int64,
) capability.Result {
	var output json.RawMessage
	var reopened bool
	f := sl.use(ctx, func(sess *session) *fault {
		reopened = sess.noteCaller(from)
		raw, f := send(sess)
		if f == nil {
			output, f = parse(raw)
		}
		if f != nil && slices.Contains(notFound, f.rpcCode) {
			f.code = diag.NotFound
		}
		return f
	})
	if f == nil {
		return capability.Result{Output: output, SessionReopened: reopened}
	}
	result := f.result()
	result.SessionReopened = reopened && f.delivery != capability.Unsent
	return result
}

// Connected reports whether the shared session is open.
func (s *source) Connected() bool { return s.shared.session.Load().usable() }

// CacheListing is true, since to list a server means to start or to reach it.
func (s *source) CacheListing() bool { return true }

// Close ends every session, and returns once their processes have gone.
func (s *source) Close() error {
	s.mu.Lock()
	s.end(errStopped)
	s.mu.Unlock()
	s.sessions.Wait()
	return nil
}
