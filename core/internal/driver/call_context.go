package driver

import (
	"context"
	"sync"
	"time"
)

// callContext is context.WithDeadline, put off until someone may wait for it.
// A call that returns without waiting, as most in-process ones do, then costs no timer.
type callContext struct {
	parent   context.Context
	deadline time.Time

	mu          sync.Mutex
	isCancelled bool
	// made and cancelMade are nil until the context is needed.
	made       context.Context
	cancelMade context.CancelFunc
}

// Deadline implements context.Context. The driver's own context has none.
func (c *callContext) Deadline() (time.Time, bool) { return c.deadline, true }

// Done implements context.Context.
func (c *callContext) Done() <-chan struct{} { return c.get().Done() }

// Value implements context.Context.
func (c *callContext) Value(key any) any { return c.get().Value(key) }

// Err implements context.Context.
func (c *callContext) Err() error {
	c.mu.Lock()
	isUntouched := c.made == nil && !c.isCancelled
	c.mu.Unlock()
	if isUntouched && c.parent.Err() == nil && time.Until(c.deadline) > 0 {
		return nil
	}
	return c.get().Err()
}

func (c *callContext) get() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil {
		c.made, c.cancelMade = context.WithDeadline(c.parent, c.deadline)
		if c.isCancelled {
			c.cancelMade()
		}
	}
	return c.made
}

func (c *callContext) cancel() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isCancelled = true
	if c.cancelMade != nil {
		c.cancelMade()
	}
}
