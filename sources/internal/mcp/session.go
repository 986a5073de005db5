package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
)

var errClosed = errors.New("the connection was closed")

// linger is how long the rest of an HTTP response is read after the answer in
// it. To cut it off would cost every call a new connection.
const linger = time.Second

// link is the connection under a session. It shuts down when the session's life ends.
type link interface {
	sdk.Transport
	// lastWords is what the server has logged, as the end of a message.
	lastWords() string
	// wait returns once nothing of the link is left.
	wait()
}

// session is one initialized connection, on which requests are multiplexed. A
// retired session takes no new user, and its life ends with its last one.
type session struct {
	source *source
	link   link
	client *sdk.ClientSession
	hide   func(string) string
	// credential is the one that it started with.
	credential *auth.Credential
	// changes counts the signs that the server's listing may have changed.
	changes  atomic.Int64
	retired  atomic.Pointer[error]
	checking atomic.Bool

	mu      sync.Mutex
	users   int
	idle    *time.Timer
	pending map[jsonrpc.ID]*exchange
	// replaces says that the loss of the session before it is yet to be reported.
	replaces bool
	// runs are those that have used it.
	runs map[string]bool

	life   context.Context
	end    context.CancelCauseFunc
	checks sync.WaitGroup
}

// sender makes one request through the SDK, whose result is only a stand-in.
type sender func(context.Context, *sdk.ClientSession) error

// serve returns once the session has ended and nothing of it is left.
func (s *session) serve() {
	var watching sync.WaitGroup
	watching.Go(func() {
		if err := s.client.Wait(); err != nil {
			s.end(err)
		}
		s.end(errClosed)
	})
	<-s.life.Done()
	s.mu.Lock() // From here on, no check starts.
	if s.idle != nil {
		s.idle.Stop()
	}
	s.mu.Unlock()
	if why := context.Cause(s.life); !errors.Is(why, errStopped) && !errors.Is(why, errRunEnded) {
		s.source.Logger.Info("session ended", "cause", s.hide(why.Error()))
	}
	_ = s.client.Close()
	watching.Wait()
	s.checks.Wait()
	s.link.wait()
}

// usable and hold take a nil session as a lost one.
func (s *session) usable() bool { return s != nil && s.retired.Load() == nil && s.life.Err() == nil }

func (s *session) hold() bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.usable() {
		return false
	}
	if s.users++; s.idle != nil {
		s.idle.Stop()
	}
	return true
}

func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users > 0 {
		return
	}
	if why := s.retired.Load(); why != nil {
		s.end(*why)
	} else if after := s.source.idleTimeout; after > 0 && s.life.Err() == nil {
		s.idle = time.AfterFunc(after, func() { s.retire(fmt.Errorf("it was not used for %v (idle_timeout)", after)) })
	}
}

func (s *session) retire(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired.CompareAndSwap(nil, &why) && s.users == 0 {
		s.end(why)
	}
}

func (s *session) whyLost() string {
	if why := context.Cause(s.life); why != nil {
		return why.Error()
	}
	return (*s.retired.Load()).Error()
}

// introduce reports whether a caller must be told that an earlier session was
// lost: the first one is, and each run that had called the source before.
func (s *session) introduce(run string, resumed bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	tell := s.replaces || resumed && !s.runs[run]
	s.replaces = false
	if run != "" {
		s.runs[run] = true
	}
	return tell
}

func (s *session) forget(run string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, run)
}

// do makes one request, and returns its result with the bytes that the server sent.
func (s *session) do(ctx context.Context, send sender) (json.RawMessage, *fault) {
	if ctx.Err() != nil {
		return nil, abandoned(ctx, capability.Unsent, "waiting to send")
	}
	x, err := s.exchange(ctx, send)
	delivery := capability.Unsent
	if x.sent.Load() {
		delivery = capability.Unanswered
	}
	switch {
	case x.fault != nil || x.result != nil:
		return x.result, x.fault
	case ctx.Err() != nil:
		s.checkPulse()
		if delivery == capability.Unsent {
			return nil, abandoned(ctx, delivery, "waiting for the server to take the call")
		}
		return nil, abandoned(ctx, delivery, "waiting for the answer")
	case s.life.Err() != nil:
		err = context.Cause(s.life)
	case err == nil:
		err = errors.New("the answer came on a stream that was not its own")
	}
	if delivery == capability.Unsent {
		s.retire(err) // The SDK sends nothing more once it has refused to send.
		return nil, unavailable("%v", err)
	}
	return nil, faultf(delivery, capability.ConnectionLost, "the connection was lost before the answer: %v", err)
}

func (s *session) exchange(ctx context.Context, send sender) (*exchange, error) {
	x := &exchange{}
	bound, cancel := context.WithCancel(context.WithValue(s.life, exchangeKey{}, x))
	x.cancel = cancel
	stop := context.AfterFunc(ctx, cancel)
	err := send(bound, s.client)
	stop()
	s.settle(x, nil, nil)
	if x.result != nil && s.source.kind == streamable {
		time.AfterFunc(linger, cancel)
	} else {
		cancel()
	}
	return x, err
}

// checkPulse retires the session of a server that has hung, so that it doesn't
// fail every later call. A slow tool is no reason: any answer to a ping will do.
func (s *session) checkPulse() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.usable() || s.checking.Swap(true) {
		return
	}
	s.checks.Go(func() {
		defer s.checking.Store(false)
		limit := s.source.connectTimeout
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		_, f := s.do(ctx, func(ctx context.Context, client *sdk.ClientSession) error { return client.Ping(ctx, nil) })
		if f != nil && f.code == codeTimeout {
			s.retire(fmt.Errorf("the server hung: it did not answer a ping within %v (connect_timeout)%s", limit, s.link.lastWords()))
		}
	})
}
