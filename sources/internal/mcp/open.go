package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/wf/wf/core/capability"
)

// This file opens a slot's next session. Whoever calls open or awaitHandshake holds slot.openMu.

// opened is the outcome of a handshake: an acquired session, or a fault.
type opened struct {
	session *session
	fault   *fault
}

// open returns the slot's next session, acquired. If ctx ends during the handshake,
// that goes on, and its session serves the next caller.
func (sl *slot) open(ctx context.Context) (*session, *fault) {
	releasePermit, f := sl.takePermit(ctx)
	if f != nil {
		return nil, f
	}
	// outcome has no buffer, so the goroutine knows whether the caller has taken the session.
	outcome := make(chan opened)
	done := make(chan struct{})
	started := sl.source.goUnlessClosed(func() {
		defer close(done)
		result := sl.handshake(releasePermit)
		select {
		case outcome <- result:
		case <-ctx.Done():
			if result.session != nil {
				result.session.release()
			}
		}
	})
	if !started {
		releasePermit()
		return nil, unavailable("%v", errStopped)
	}
	sl.handshakeDone = done
	select {
	case result := <-outcome:
		return result.session, result.fault
	case <-ctx.Done():
		return nil, contextFault(ctx, capability.Unsent, "connecting")
	}
}

// handshake opens a session, and stores it or the failure in the slot.
func (sl *slot) handshake(onClosed func()) opened {
	sess, f := sl.source.open(sl.life, onClosed)
	if f != nil {
		sl.openFault.Store(f)
		return opened{fault: f}
	}
	sess.reopened = sl.used.Load() != nil // No lock is needed before the session is published.
	sl.session.Store(sess)
	return opened{session: sess}
}

// awaitHandshake waits for one that an earlier caller has left. It reports false if ctx ends first.
func (sl *slot) awaitHandshake(ctx context.Context) bool {
	if sl.handshakeDone == nil {
		return true
	}
	select {
	case <-sl.handshakeDone:
		return true
	case <-ctx.Done():
		return false
	}
}

// takePermit waits for one of max_sessions, which a run's session keeps until it
// has closed. The shared session needs none.
func (sl *slot) takePermit(ctx context.Context) (release func(), f *fault) {
	if !sl.perRun {
		return func() {}, nil
	}
	permits := sl.source.permits
	for {
		select {
		case permits <- struct{}{}:
			return func() { <-permits }, nil
		case <-time.After(reclaimEvery):
			sl.source.reclaim(ctx)
		case <-sl.life.Done():
			return nil, faultf(capability.Unsent, codeCancelled, "%v", context.Cause(sl.life))
		case <-ctx.Done():
			doing := fmt.Sprintf("waiting for a session: other runs hold all %d (max_sessions)", cap(permits))
			return nil, contextFault(ctx, capability.Unsent, doing)
		}
	}
}
