package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/sources/internal/auth"
)

var errClosed = errors.New("the connection was closed")

// transport is the connection under a session. It shuts down when the session's life ends.
type transport interface {
	sdk.Transport
	// stderrSuffix returns a child's last lines of standard error, worded as the
	// end of a message. It is empty if there are none.
	stderrSuffix() string
	// wait returns once the transport's goroutines, connections and child have gone.
	wait()
}

// session is one initialized connection, on which requests are multiplexed.
//
// It goes through three states. A usable session takes new users. A retired one
// takes none, but lets its users finish. Its life ends with the last of them, or
// at once if the connection breaks or its slot ends.
type session struct {
	source    *source
	transport transport
	client    *sdk.ClientSession
	// hide takes secrets and expanded values out of a message.
	hide func(string) string
	// credential is the one that the session started with.
	credential *auth.Credential

	// changes counts the signs that the server's listing may have changed.
	changes atomic.Int64
	// retired holds the reason, once the session is retired. Only the first counts.
	retired atomic.Pointer[error]
	// pinging says that checkAlive's goroutine is running.
	pinging atomic.Bool

	// mu guards the fields of this group, and the outcome of each of the
	// session's exchanges. It also orders pings.Go against serve's wait.
	mu sync.Mutex
	// users counts the callers that have acquired the session and not released it.
	users int
	// idleTimer retires the session. It runs only while there are no users.
	idleTimer *time.Timer
	// pending holds the requests that await their answers.
	pending map[jsonrpc.ID]*exchange
	// reopened says that the loss of the session before this one is yet to be reported.
	reopened bool
	// runs are those that have used the session.
	runs map[string]bool

	// life is the parent of every request's context. Its cause says why the session ended.
	life  context.Context
	end   context.CancelCauseFunc
	pings sync.WaitGroup
}

// newSession returns a session that is not yet connected. Its opener is its first user.
func newSession(parent context.Context, source *source, t target) *session {
	s := &session{
		source:     source,
		hide:       t.hide,
		credential: t.credential,
		users:      1,
		pending:    map[jsonrpc.ID]*exchange{},
		runs:       map[string]bool{},
	}
	s.life, s.end = context.WithCancelCause(parent)
	return s
}

// serve waits for the session's life to end, and then cleans up. It returns once
// nothing of the session is left.
func (s *session) serve() {
	// This goroutine ends the session if the SDK gives up the connection. Closing the client stops it.
	var watcher sync.WaitGroup
	watcher.Go(func() {
		if err := s.client.Wait(); err != nil {
			s.end(err)
			return
		}
		s.end(errClosed)
	})
	<-s.life.Done()

	// Whoever takes the lock after this sees that life has ended, and starts no ping and no timer.
	s.mu.Lock()
	if s.idleTimer != nil {
		s.idleTimer.Stop()
	}
	s.mu.Unlock()

	cause := context.Cause(s.life)
	expected := errors.Is(cause, errStopped) || errors.Is(cause, errRunEnded)
	if !expected {
		s.source.Logger.Info("session ended", "cause", s.hide(cause.Error()))
	}
	_ = s.client.Close()
	watcher.Wait()
	s.pings.Wait()
	s.transport.wait()
}

// usable reports whether the session takes new users. A nil session doesn't.
func (s *session) usable() bool {
	return s != nil && s.retired.Load() == nil && s.life.Err() == nil
}

// tryAcquire adds a user, who must call release. It reports false if the session is nil or not usable.
func (s *session) tryAcquire() bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.usable() {
		return false
	}
	s.users++
	if s.idleTimer != nil {
		s.idleTimer.Stop()
	}
	return true
}

// release removes a user. The last one ends a retired session, or starts the idle timer.
func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.users > 0 {
		return
	}
	if reason := s.retired.Load(); reason != nil {
		s.end(*reason)
		return
	}
	timeout := s.source.idleTimeout
	if timeout > 0 && s.life.Err() == nil {
		s.idleTimer = time.AfterFunc(timeout, func() {
			s.retire(fmt.Errorf("it was not used for %v (idle_timeout)", timeout))
		})
	}
}

// retire closes the session to new users, and ends it if it has none.
func (s *session) retire(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.retired.CompareAndSwap(nil, &reason)
	if first && s.users == 0 {
		s.end(reason)
	}
}

// whyLost says why the session is not usable. It must not be called on one that is.
func (s *session) whyLost() string {
	if cause := context.Cause(s.life); cause != nil {
		return cause.Error()
	}
	reason := *s.retired.Load()
	return reason.Error()
}

// noteCaller records that a caller uses the session, and reports whether it must
// be told that an earlier session was lost. The first caller of a replacement is
// told, and so is each run that had called the source on another session.
func (s *session) noteCaller(from caller) (reopened bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	usedAnother := from.resumed && !s.runs[from.run]
	reopened = s.reopened || usedAnother
	s.reopened = false
	if from.run != "" {
		s.runs[from.run] = true
	}
	return reopened
}

func (s *session) forgetRun(run string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, run)
}

// checkAlive pings the server in the background, and retires the session if the
// server has hung, so that it doesn't fail every later call. A slow tool is no
// reason: any answer to the ping will do.
//
// At most one ping runs at a time. It ends with the session's life or after
// connect_timeout, and serve waits for it.
func (s *session) checkAlive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.usable() {
		return
	}
	alreadyPinging := s.pinging.Swap(true)
	if alreadyPinging {
		return
	}
	s.pings.Go(func() {
		defer s.pinging.Store(false)
		s.pingOrRetire()
	})
}

func (s *session) pingOrRetire() {
	timeout := s.source.connectTimeout
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_, f := s.do(ctx, func(ctx context.Context, client *sdk.ClientSession) error {
		return client.Ping(ctx, nil)
	})
	if f != nil && f.code == codeTimeout {
		s.retire(fmt.Errorf("the server hung: it did not answer a ping within %v (connect_timeout)%s",
			timeout, s.transport.stderrSuffix()))
	}
}
