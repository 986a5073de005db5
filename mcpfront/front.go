// Package mcpfront serves wf's operations as MCP tools over Streamable HTTP and stdio.
package mcpfront

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
)

const (
	// firstSessionless is the first protocol version without sessions. Versions
	// are dates, so they compare as text.
	firstSessionless = "2026-07-28"
	// sessionTimeout is long because clients sit idle between conversations,
	// and not all of them open a new session by themselves.
	sessionTimeout = 24 * time.Hour

	methodListen = "subscriptions/listen"
)

// Options configures a Front.
type Options struct {
	// Admin offers the admin tools, to callers whose role is core.Admin.
	Admin bool
	// Caller names who sent an HTTP request. It is asked for each one, so a
	// session's id grants nothing. On stdio the header is nil. If nil, every caller is a core.Author.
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

	flows  flows
	poller poller

	mu       sync.Mutex
	closing  bool
	requests sync.WaitGroup
	closed   context.Context
	setClose context.CancelFunc
}

// Handler returns a Front for api, which holds sessions until Close.
func Handler(api core.Invoker, opts Options) *Front {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	opts.MaxRequestBytes = core.Limits{MaxRequestBytes: opts.MaxRequestBytes}.WithDefaults().MaxRequestBytes
	f := &Front{api: api, opts: opts}
	f.closed, f.setClose = context.WithCancel(context.Background())
	f.server = sync.OnceValue(f.newServer)
	// Either of the SDK's modes alone would cost one era of clients something.
	f.stateful, f.sessionless = f.streamable(false), f.streamable(true)
	return f
}

func (f *Front) streamable(stateless bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.server() }, &mcp.StreamableHTTPOptions{
		Stateless:                    stateless,
		SessionTimeout:               sessionTimeout,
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
	case r.Header.Get("Mcp-Protocol-Version") >= firstSessionless:
		f.sessionless.ServeHTTP(w, r)
	default:
		f.stateful.ServeHTTP(w, r)
	}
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
