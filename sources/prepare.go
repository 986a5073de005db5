package sources

import (
	"context"
	"slices"
	"sync"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/code"
	"github.com/wf/wf/sources/internal/family"
)

// Prepared returns a source's limits, and reports whether a call of the run would
// leave, or fail, at once. It reads no store, and waits for no source.
func (c *Catalog) Prepared(id, run string) (core.SourceLimits, bool) {
	if id == capability.CodeSource {
		// A step waits for its turn in the driver, where the wait doesn't count against its timeout.
		return core.SourceLimits{MaxConcurrent: code.MaxConcurrent()}, true
	}
	e := c.table()[id]
	if e == nil {
		return core.SourceLimits{}, true
	}
	return e.profile.Load().limits, e.prepared(run)
}

func (e *entry) prepared(run string) bool {
	if !e.enabled || e.source == nil {
		return true
	}
	if e.needsStart(run) {
		return false
	}
	preparer, ok := e.source.(family.Preparer)
	return !ok || preparer.Prepared(run)
}

// Prepare does all that a call of the run would do before it leaves, and fails as
// that call would. EndRun cancels it.
func (c *Catalog) Prepare(ctx context.Context, id, run string) *capability.Failure {
	ctx, done := c.preparations.begin(ctx, run)
	defer done()
	for {
		e, err := c.usableEntry(ctx, id)
		if err != nil {
			return unsent(err).Error
		}
		failure := e.prepare(ctx, run)
		if !e.isRetired() || ctx.Err() != nil {
			return failure
		}
	}
}

// prepare stops waiting when the entry is retired, since the call will go to its successor.
func (e *entry) prepare(ctx context.Context, run string) *capability.Failure {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(e.inService, cancel)
	defer stopWatching()
	result := e.send(ctx, run, func() capability.Result {
		if preparer, ok := e.source.(family.Preparer); ok {
			return capability.Result{Delivery: capability.Unsent, Error: preparer.Prepare(ctx, run)}
		}
		return capability.Result{}
	})
	return result.Error
}

// preparations are the calls of Prepare that are under way, by run. One that
// outlasted its run would open a session that nobody closes.
type preparations struct {
	mu      sync.Mutex
	cancels map[string][]*context.CancelFunc
}

// begin returns a context that also ends with the run, and a function that releases it.
func (p *preparations) begin(ctx context.Context, run string) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cancels == nil {
		p.cancels = map[string][]*context.CancelFunc{}
	}
	p.cancels[run] = append(p.cancels[run], &cancel)
	return ctx, func() { p.finish(run, &cancel) }
}

func (p *preparations) finish(run string, cancel *context.CancelFunc) {
	(*cancel)()
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.cancels[run], cancel)
	p.cancels[run] = slices.Delete(p.cancels[run], i, i+1)
	if len(p.cancels[run]) == 0 {
		delete(p.cancels, run)
	}
}

// cancel ends the contexts of the run's preparations before it returns.
func (p *preparations) cancel(run string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cancel := range p.cancels[run] {
		(*cancel)()
	}
}
