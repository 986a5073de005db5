package sources

import (
	"context"
	"maps"
	"slices"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// Reload replaces the config's sources with specs, and starts none. If ids are given, only those sources
// change. Calls in flight finish on the source that they began on. It refuses bad specs as New does, and then changes nothing.
func (c *Catalog) Reload(ctx context.Context, specs []core.SourceSpec, ids ...string) (core.Changes, error) {
	before := c.fixedTable()
	changes, err := c.replaceFixed(ctx, specs, ids)
	for _, e := range before {
		e.awaitPromptClose()
	}
	return changes, err
}

// replaceFixed makes a fresh entry for every fixed source, to check it, and puts those that differ into service.
func (c *Catalog) replaceFixed(ctx context.Context, specs []core.SourceSpec, ids []string) (core.Changes, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh, problems := c.newFixedTable(specs)
	defer c.discardUnused(fresh)
	rows, err := c.storedRows(ctx)
	if err != nil {
		return core.Changes{}, err
	}
	if !c.opts.AllowDuplicates {
		problems = append(problems, c.findStoredDuplicates(fresh, rows)...)
	}
	if diag.HasErrors(problems) {
		return core.Changes{}, errorFromProblems(diag.InvalidParams, problems)
	}

	next := maps.Clone(c.fixedTable())
	if len(ids) == 0 {
		ids = slices.Concat(slices.Collect(maps.Keys(next)), slices.Collect(maps.Keys(fresh)))
	}
	var changes core.Changes
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		old := next[id]
		switch {
		case old == nil && fresh[id] == nil:
		case old == nil:
			changes.Added = append(changes.Added, id)
			next[id] = fresh[id]
		case fresh[id] == nil:
			changes.Removed = append(changes.Removed, id)
			delete(next, id)
		case !sameJSON(old.profile.Load().spec, fresh[id].profile.Load().spec):
			changes.Changed = append(changes.Changed, id)
			next[id] = successor(old, fresh[id])
		}
	}
	c.fixed.Store(&next)
	c.replaceTable(c.nextTable(next, rows))
	return changes, nil
}

func (c *Catalog) discardUnused(fresh table) {
	for id, e := range fresh {
		if c.fixedTable()[id] != e {
			e.discard()
		}
	}
}
