package mcp

import "context"

// contextMutex is a lock that a context can stop waiting for.
type contextMutex chan struct{}

func newContextMutex() contextMutex { return make(contextMutex, 1) }

// lock reports whether it took the lock, which it doesn't if ctx ends first.
func (m contextMutex) lock(ctx context.Context) bool {
	select {
	case m <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (m contextMutex) unlock() { <-m }
