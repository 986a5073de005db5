package mcpfront

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
)

const (
	// sessionTimeout ends a session that has neither a request nor a stream open.
	// The SDK's own would also end that of a client which is connected and quiet.
	sessionTimeout = time.Hour
	// maxIdleSessions is for each caller, since scripts open sessions and never end them.
	maxIdleSessions = 256
)

// sessions keeps each HTTP session to the caller who opened it, and ends those that are abandoned.
type sessions struct {
	mu   sync.Mutex
	byID map[string]*session
	// idle holds each caller's unused sessions, oldest first.
	idle map[string][]*session
}

func newSessions() sessions {
	return sessions{byID: map[string]*session{}, idle: map[string][]*session{}}
}

// session is an HTTP session. The lock of its sessions guards its fields.
type session struct {
	*mcp.ServerSession
	// owner is the name of the caller who opened it.
	owner string
	// users counts its open requests and streams. It is idle at zero.
	users int
	// expiry closes it. The timer is stopped while the session is in use.
	expiry *time.Timer
}

// recordOpened is middleware that notes a new session before its client has been told the id.
func (all *sessions) recordOpened(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if method != "initialize" {
			return result, err
		}
		if opened, ok := request.GetSession().(*mcp.ServerSession); ok && isOpenHTTPSession(opened) {
			all.add(&session{ServerSession: opened, owner: core.PrincipalOf(ctx).Name})
		}
		return result, err
	}
}

// isOpenHTTPSession is false for a session that failed to initialize, and for one without an id, as on stdio.
func isOpenHTTPSession(s *mcp.ServerSession) bool {
	return s.InitializeParams() != nil && s.ID() != ""
}

func (all *sessions) add(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[s.ID()] != nil {
		return
	}
	all.byID[s.ID()] = s
	s.expiry = time.AfterFunc(sessionTimeout, func() { all.expire(s) })
	all.markIdle(s)
}

// expire closes a session without the lock, since closing waits for calls in flight.
func (all *sessions) expire(s *session) {
	all.mu.Lock()
	all.unmarkIdle(s)
	delete(all.byID, s.ID())
	all.mu.Unlock()
	_ = s.Close() // Its client has gone.
}

// enter keeps a session from expiring until leave is called, which ends it if
// the client has deleted it. It returns nil for an id that is not one of the caller's.
func (all *sessions) enter(id, caller string) (leave func(deleted bool)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil || s.owner != caller {
		return nil
	}
	s.users++
	all.unmarkIdle(s)
	return func(deleted bool) { all.leave(s, deleted) }
}

func (all *sessions) leave(s *session, deleted bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.users--
	if deleted {
		all.end(s)
		return
	}
	hasEnded := all.byID[s.ID()] != s
	if s.users == 0 && !hasEnded {
		all.markIdle(s)
	}
}

// markIdle starts a session's timeout, and ends its owner's oldest idle session
// if there are too many. The caller holds the lock.
func (all *sessions) markIdle(s *session) {
	s.expiry.Reset(sessionTimeout)
	all.idle[s.owner] = append(all.idle[s.owner], s)
	if len(all.idle[s.owner]) > maxIdleSessions {
		all.end(all.idle[s.owner][0])
	}
}

// unmarkIdle stops a session's timeout. The caller holds the lock.
func (all *sessions) unmarkIdle(s *session) {
	s.expiry.Stop()
	all.idle[s.owner] = slices.DeleteFunc(all.idle[s.owner], func(other *session) bool { return other == s })
}

// end forgets a session now, and leaves the closing to its timer. The caller holds the lock.
func (all *sessions) end(s *session) {
	all.unmarkIdle(s)
	delete(all.byID, s.ID())
	s.expiry.Reset(0)
}

// forgetAll stops every timer, and leaves it to the caller to close the sessions.
func (all *sessions) forgetAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byID {
		s.expiry.Stop()
	}
	clear(all.byID)
	clear(all.idle)
}
