package mcpfront

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
)

const (
	// firstSessionless is the first protocol version without sessions. Versions
	// are dates, so they compare as text.
	firstSessionless = "2026-07-28"

	// methodListen opens a stream of notifications, in the versions without sessions.
	methodListen = "subscriptions/listen"
)

// Options configures a Front.
type Options struct {
	// Admin offers the admin tools, to callers whose role is core.Admin. It also adds the tools for many runs at once.
	Admin bool
	// CoreTools offers only what writing and running a workflow needs, and the flow tools. It goes before Admin.
	CoreTools bool
	// Stateless serves the older protocol versions without sessions too. Their clients
	// are then not told when the tools change, and can't cancel a call.
	Stateless bool
	// Caller names who sent an HTTP request. It is asked for each one, and a session
	// is only for the name that opened it. On stdio the header is nil. Without a
	// Caller, every caller is a core.Author.
	Caller func(http.Header) core.Principal
	// MaxRequestBytes bounds a request's body; 0 means the default limit.
	MaxRequestBytes int
	// OpenFile opens a stored file. Without it, there is no resource wf://files/<id>.
	OpenFile func(ctx context.Context, id string) (capability.File, io.ReadCloser, error)
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Front is an http.Handler for every protocol version that the SDK has. It
// checks neither Host nor Origin: that is its server's job.
type Front struct {
	api  core.Invoker
	opts Options

	// server is built at the first request, so that start-up doesn't wait for schemas.
	server func() *mcp.Server
	// Older clients need sessions to hear of changes and to cancel, and newer ones
	// have none. The SDK's handler does one or the other, so there are two.
	stateful    http.Handler
	sessionless http.Handler

	sessions sessions
	flows    flows
	poller   poller
	streams  streams
	tested   testedWorkflows
	// maxRequestBytes begins as that of opts, and Reload changes it.
	maxRequestBytes atomic.Int64

	// mu guards closing, so that no request is added to requests once Close waits for them.
	mu       sync.Mutex
	closing  bool
	requests sync.WaitGroup
	// stopping ends when Close is called, or the input of ServeStdio ends. That withdraws the open forms.
	stopping    context.Context
	setStopping context.CancelFunc
	// closed ends when Close cuts off the calls and streams that are left.
	closed    context.Context
	setClosed context.CancelFunc
}

// New returns a Front for api, which holds sessions until Close.
func New(api core.Invoker, opts Options) *Front {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	opts.MaxRequestBytes = core.Limits{MaxRequestBytes: opts.MaxRequestBytes}.WithDefaults().MaxRequestBytes
	if opts.Caller == nil {
		opts.Caller = func(http.Header) core.Principal { return core.Principal{Role: core.Author} }
	}
	f := &Front{api: api, opts: opts, sessions: newSessions()}
	f.maxRequestBytes.Store(int64(opts.MaxRequestBytes))
	f.stopping, f.setStopping = context.WithCancel(context.Background())
	f.closed, f.setClosed = context.WithCancel(context.Background())
	f.server = sync.OnceValue(f.newServer)
	f.stateful = f.streamable(false)
	f.sessionless = f.streamable(true)
	return f
}

func (f *Front) streamable(stateless bool) http.Handler {
	getServer := func(*http.Request) *mcp.Server { return f.server() }
	return mcp.NewStreamableHTTPHandler(getServer, &mcp.StreamableHTTPOptions{
		Stateless:                    stateless,
		PropagateRequestCancellation: true,
		DisableLocalhostProtection:   true, // The server checks the Host, and knows its proxies' names.
		MaxRequestBodyBytes:          -1,   // limitBody has applied the limit.
	})
}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Close doesn't wait for a stream of notifications, which has no end of its own.
	isStream := r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == methodListen
	if isStream {
		leave := f.watchFlows()
		defer leave()
	} else {
		if !f.beginRequest() {
			http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
			return
		}
		defer f.requests.Done()
	}
	ctx, cancel := f.untilClosed(r.Context())
	defer cancel()
	r = r.WithContext(ctx)
	if isStream {
		forget := f.streams.add(r, cancel)
		defer forget()
		f.endIfRefused(r, cancel) // A reload may have come since the server let the request in.
	}
	if !limitBody(w, r, f.maxRequestBytes.Load()) {
		return
	}
	if f.opts.Stateless || r.Header.Get("Mcp-Protocol-Version") >= firstSessionless {
		f.sessionless.ServeHTTP(w, r)
		return
	}
	f.serveInSession(w, r)
}

// serveInSession treats another caller's session as one that has ended, so that the client opens its own.
func (f *Front) serveInSession(w http.ResponseWriter, r *http.Request) {
	if id := r.Header.Get("Mcp-Session-Id"); id != "" {
		leave := f.sessions.enter(id, f.opts.Caller(r.Header).Name)
		if leave == nil {
			http.Error(w, "session not found: it has ended, or is another caller's or another server's; "+
				"initialize a new one", http.StatusNotFound)
			return
		}
		defer leave(r.Method == http.MethodDelete)
	}
	f.stateful.ServeHTTP(w, r)
}

// beginRequest counts a request in flight, or returns false once Close has been called.
func (f *Front) beginRequest() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closing {
		return false
	}
	f.requests.Add(1)
	return true
}

// untilClosed returns a context that also ends when the front is closed.
func (f *Front) untilClosed(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	stop := context.AfterFunc(f.closed, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Close refuses new requests, lets those in flight be answered until ctx ends,
// and then ends every call, stream and session. Call it before waiting for an
// http.Server's Shutdown, which open streams would block.
func (f *Front) Close(ctx context.Context) error {
	f.mu.Lock()
	f.closing = true
	f.mu.Unlock()
	f.setStopping()
	defer f.setClosed()
	done := make(chan struct{})
	go func() {
		defer close(done)
		f.requests.Wait() // The SDK drops the answers of a session that is closing.
		f.setClosed()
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
