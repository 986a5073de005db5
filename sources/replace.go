package sources

import (
	"context"
	"slices"

	"github.com/wf/wf/core"
)

// This file has the one way in which a source is replaced, whether the registry or the config has changed.

// successor returns the entry that serves from now on. That is the old one, with the profile of the fresh
// one, if a new source would be the same as the old. So it keeps its process and its sessions. Old may be nil.
func successor(old, fresh *entry) *entry {
	if old == nil || !old.hasSameSource(fresh) {
		return fresh
	}
	old.profile.Store(fresh.profile.Load())
	fresh.discard()
	return old
}

func (e *entry) hasSameSource(other *entry) bool {
	bothValid := e.source != nil && other.source != nil
	sameRole := e.kind == other.kind && e.origin == other.origin && e.enabled == other.enabled
	return bothValid && sameRole && sameJSON(e.settings, other.settings)
}

// discard closes an entry that has never served. A source of the program stays open.
func (e *entry) discard() {
	if e.kind != kindGo {
		_ = e.close()
	}
}

// replaceTable puts a table into service, and retires the entries that it lacks. The caller holds mu.
func (c *Catalog) replaceTable(next table) {
	old := c.table()
	c.all.Store(&next)
	for id, e := range old {
		if next[id] == e {
			continue
		}
		c.retire(e)
		// To disable or to delete a stored source is how an admin stops it.
		isStopped := next[id] == nil || !next[id].enabled
		if e.origin == core.OriginStore && isStopped {
			c.cutOffCalls(id)
		}
	}
}

// retire closes an entry that has left the table, once its calls in flight have ended. The caller holds mu.
func (c *Catalog) retire(e *entry) {
	e.endService()
	isIdle := e.calls.TryLock()
	e.closesAtOnce.Store(isIdle)
	c.retired = append(c.retired, e)
	c.closing.Go(func() {
		if !isIdle {
			e.calls.Lock()
		}
		_ = e.close()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.retired = slices.DeleteFunc(c.retired, func(other *entry) bool { return other == e })
	})
}

// cutOffCalls closes the retired entries of a source without waiting for their calls. The caller holds mu.
func (c *Catalog) cutOffCalls(id string) {
	for _, e := range c.retired {
		if e.id == id {
			e.closesAtOnce.Store(true)
			c.closing.Go(func() { _ = e.close() })
		}
	}
}

func (e *entry) isRetired() bool { return e.inService.Err() != nil }

// awaitPromptClose waits for a retired entry to close, unless it has calls to finish first.
// The successor may need what its process holds, such as a port.
func (e *entry) awaitPromptClose() {
	if e.closesAtOnce.Load() {
		_ = e.close()
	}
}

// entryForCall is usableEntry for a call. The entry stays open until the caller read-unlocks its calls.
func (c *Catalog) entryForCall(ctx context.Context, id string) (*entry, error) {
	for {
		e, err := c.usableEntry(ctx, id)
		if err != nil {
			return nil, err
		}
		// This fails only on a retired entry, and the table then has its successor already.
		if e.calls.TryRLock() {
			return e, nil
		}
	}
}
