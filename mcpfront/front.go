// Package mcpfront serves wf's operations as MCP tools over Streamable HTTP and stdio.
package mcpfront

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
)

const (
	// firstSessionless is the first protocol version without sessions. Versions
	// are dates, so they compare as text.
	firstSessionless = "2026-07-28"

	methodListen = "subscriptions/listen"
)

// Options configures a Front.
type Options struct {
	// Admin offers the admin tools, to callers whose role is core.Admin.
	Admin bool
	// Stateless serves the older protocol versions without sessions too. Their clients
	// are then not told when the tools change, and can't cancel a call.
	Stateless bool
	// Caller names who sent an HTTP request. It is asked for each one, and a session
	// is only for the name that opened it. On stdio the header is nil. If nil, every caller is a core.Author.
	Caller func(http.Header) core.Principal
	// MaxRequestBytes bounds a request's body; 0 means the default limit.
	MaxRequestBytes int
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Front is an http.Handler for every protocol version that the SDK has. It
// checks neither Host nor Origin: that is its server's job.
type Front struct {
	api  core.Invoker
	opts Options

	// server is built at the first request, so that start-up doesn't wait for schemas.
	server                func() *mcp.Server
	stateful, sessionless http.Handler

	sessions sessions
	flows    flows
	poller   poller

	mu       sync.Mutex
	closing  bool
	requests sync.WaitGroup
	closed   context.Context
	setClose context.CancelFunc
}

// New returns a Front for api, which holds sessions until Close.
func New(api core.Invoker, opts Options) *Front {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	opts.MaxRequestBytes = core.Limits{MaxRequestBytes: opts.MaxRequestBytes}.WithDefaults().MaxRequestBytes
	if opts.Caller == nil {
		opts.Caller = func(http.Header) core.Principal { return core.Principal{Role: core.Author} }
	}
	f := &Front{api: api, opts: opts, sessions: sessions{byID: map[string]*session{}, idle: map[string][]*session{}}}
	f.closed, f.setClose = context.WithCancel(context.Background())
	f.server = sync.OnceValue(f.newServer)
	// Either of the SDK's modes alone would cost one era of clients something.
	f.stateful, f.sessionless = f.streamable(false), f.streamable(true)
	return f
}

func (f *Front) streamable(stateless bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.server() }, &mcp.StreamableHTTPOptions{
		Stateless:                    stateless,
		PropagateRequestCancellation: true,
		DisableLocalhostProtection:   true,
		MaxRequestBodyBytes:          -1, // limitBody has applied the limit.
	})
}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A stream of notifications has no end of its own to wait for.
	stream := r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == methodListen
	if stream {
		defer f.watchFlows()()
	} else {
		if !f.admit() {
			http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
			return
		}
		defer f.requests.Done()
	}
	ctx, cancel := f.untilClosed(r.Context())
	defer cancel()
	r = r.WithContext(ctx)
	switch {
	case !limitBody(w, r, int64(f.opts.MaxRequestBytes)):
	case f.opts.Stateless || r.Header.Get("Mcp-Protocol-Version") >= firstSessionless:
		f.sessionless.ServeHTTP(w, r)
	default:
		f.serveInSession(w, r)
	}
}

// serveInSession answers for another caller's session as for one that has ended, so that the client opens its own.
func (f *Front) serveInSession(w http.ResponseWriter, r *http.Request) {
	if id := r.Header.Get("Mcp-Session-Id"); id != "" {
		leave := f.sessions.enter(id, f.opts.Caller(r.Header).Name)
		if leave == nil {
			http.Error(w, "session not found: it has ended, or is another caller's or another server's; initialize a new one", http.StatusNotFound)
			return
		}
		defer leave(r.Method == http.MethodDelete)
	}
	f.stateful.ServeHTTP(w, r)
}

func (f *Front) admit() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closing {
		f.requests.Add(1)
	}
	return !f.closing
}

func (f *Front) untilClosed(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	stop := context.AfterFunc(f.closed, cancel)
	return ctx, func() { stop(); cancel() }
}

// Close refuses new requests, lets those in flight be answered until ctx ends,
// and then ends every call, stream and session. Call it before waiting for an
// http.Server's Shutdown, which open streams would block.
func (f *Front) Close(ctx context.Context) error {
	f.mu.Lock()
	f.closing = true
	f.mu.Unlock()
	defer f.setClose()
	done := make(chan struct{})
	go func() {
		defer close(done)
		f.requests.Wait() // The SDK drops the answers of a session that is closing.
		f.setClose()
		f.sessions.forgetAll()
		for session := range f.server().Sessions() {
			_ = session.Close() // A session's own failure has been told to its client.
		}
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
