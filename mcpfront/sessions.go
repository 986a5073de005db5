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

type session struct {
	*mcp.ServerSession
	owner  string
	users  int
	expiry *time.Timer
}

// recording notes a session before its client has been told the id.
func (all *sessions) recording(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if opened, ok := request.GetSession().(*mcp.ServerSession); ok && method == "initialize" && opened.InitializeParams() != nil && opened.ID() != "" {
			all.add(&session{ServerSession: opened, owner: core.PrincipalOf(ctx).Name})
		}
		return result, err
	}
}

func (all *sessions) add(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[s.ID()] != nil {
		return
	}
	all.byID[s.ID()] = s
	s.expiry = time.AfterFunc(sessionTimeout, func() {
		all.mu.Lock()
		all.wake(s)
		delete(all.byID, s.ID())
		all.mu.Unlock()
		_ = s.Close() // Its client has gone.
	})
	all.rest(s)
}

// enter keeps a session until leave is called. It returns nil for an id that is not one of the caller's.
func (all *sessions) enter(id, caller string) (leave func(deleted bool)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil || s.owner != caller {
		return nil
	}
	s.users++
	all.wake(s)
	return func(deleted bool) {
		all.mu.Lock()
		defer all.mu.Unlock()
		if s.users--; deleted {
			all.end(s)
		} else if s.users == 0 && all.byID[id] == s {
			all.rest(s)
		}
	}
}

// rest, wake and end are called with the lock held.
func (all *sessions) rest(s *session) {
	s.expiry.Reset(sessionTimeout)
	if all.idle[s.owner] = append(all.idle[s.owner], s); len(all.idle[s.owner]) > maxIdleSessions {
		all.end(all.idle[s.owner][0])
	}
}

func (all *sessions) wake(s *session) {
	s.expiry.Stop()
	all.idle[s.owner] = slices.DeleteFunc(all.idle[s.owner], func(other *session) bool { return other == s })
}

// end leaves the closing to the timer, since that waits for calls in flight.
func (all *sessions) end(s *session) {
	all.wake(s)
	delete(all.byID, s.ID())
	s.expiry.Reset(0)
}

// forgetAll leaves the sessions open.
func (all *sessions) forgetAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byID {
		s.expiry.Stop()
	}
	clear(all.byID)
	clear(all.idle)
}
