package sources

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// syncEvery bounds how long another process's change to a working stored source goes unnoticed.
const syncEvery = time.Second

// AddSource stores a source, and doesn't start it. Its diagnostics point into
// the parameter "source".
func (c *Catalog) AddSource(ctx context.Context, spec core.SourceSpec) error {
	if err := c.syncRegistry(ctx); err != nil {
		return err
	}
	if other := c.table()[spec.ID]; other != nil {
		return other.existsError()
	}
	// This entry only checks the spec. The one that serves is made from the stored row.
	trial, err := c.trialEntry(spec)
	if err != nil {
		return err
	}
	_ = trial.close()
	return c.changeStored(ctx, spec.ID, func(r record.Registry) error {
		return r.Add(ctx, record.StoredSource{ID: spec.ID, Spec: trial.profile.Load().spec, Enabled: trial.enabled})
	})
}

// trialEntry checks the spec of a source that is to be stored, and returns an entry that is in no table.
// The caller closes it. The diagnostics of its error point into the parameter "source".
func (c *Catalog) trialEntry(spec core.SourceSpec) (*entry, error) {
	trial, problems := c.entryFromSpec(spec, core.OriginStore)
	trial.isTrial = true
	problems = append(problems, findHiddenMarks(trial.profile.Load().spec)...)
	code := diag.InvalidParams
	if !diag.HasErrors(problems) {
		others := maps.Clone(c.table())
		delete(others, spec.ID)
		problems = findDuplicates(trial, others)
		code = diag.Conflict
	}
	if diag.HasErrors(problems) {
		_ = trial.close()
		return nil, errorFromProblems(code, withPathPrefix("/source", problems))
	}
	return trial, nil
}

// EnableSource turns a stored source on or off. To turn it off ends its sessions and children.
func (c *Catalog) EnableSource(ctx context.Context, id string, enabled bool) error {
	if c.fixedTable()[id] != nil {
		return c.notStoredError(id)
	}
	return c.changeStored(ctx, id, func(r record.Registry) error { return r.SetEnabled(ctx, id, enabled) })
}

// DeleteSource removes a stored source, also one that a config source hides,
// and returns once its children have gone.
func (c *Catalog) DeleteSource(ctx context.Context, id string) error {
	if c.opts.Registry == nil {
		return c.notStoredError(id)
	}
	if err := c.changeStored(ctx, id, func(r record.Registry) error { return r.Delete(ctx, id) }); err != nil {
		return err
	}
	if c.opts.Cache != nil {
		// A failure does no harm: what stays is used only for a source with the same settings.
		_ = c.opts.Cache.Delete(ctx, cacheKey(id))
	}
	return nil
}

// changeStored writes to the registry, and then makes the table match it. If that
// replaces or removes the source's entry, it waits until the old one has closed, unless that has calls to finish.
func (c *Catalog) changeStored(ctx context.Context, id string, write func(record.Registry) error) error {
	if c.opts.Registry == nil {
		return diag.Errorf(diag.Unavailable, "this server has no source registry")
	}
	before := c.table()[id]
	err := write(c.opts.Registry)
	switch {
	case errors.Is(err, record.ErrNotFound):
		return c.notStoredError(id)
	case errors.Is(err, record.ErrConflict):
		return diag.Errorf(diag.Conflict, "the store already has a source %q", id)
	case err != nil:
		return registryError(err)
	}
	// The write has happened, so the table must follow even if the caller has left.
	if err := c.syncRegistry(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if before != nil {
		before.awaitPromptClose()
	}
	return nil
}

// notStoredError says why an id that is not in the registry can't be changed.
func (c *Catalog) notStoredError(id string) error {
	e := c.fixedTable()[id]
	switch {
	case e == nil:
		return c.notFoundError(id)
	case e.origin == core.OriginPlatform:
		return diag.Errorf(diag.Forbidden, "%q is a platform source, which can't be changed", id)
	case e.kind == kindGo:
		return diag.Errorf(diag.Forbidden, "the source %q is part of the server's program, and can't be changed", id)
	default:
		return diag.Errorf(diag.Forbidden,
			"the source %q comes from %s: change it there, and run: wf config reload", id, c.opts.ConfigName)
	}
}

func registryError(err error) error {
	if inUse, ok := errors.AsType[*record.InUseError](err); ok {
		return diag.Errorf(diag.InUse, "the source is %v", inUse)
	}
	return diag.Errorf(diag.Unavailable, "the source registry: %v", err)
}

// syncRegistryIfDue lets one caller a second read the registry, and reports
// whether this one did. The others don't wait for it, and a store in trouble
// doesn't stop a working source.
func (c *Catalog) syncRegistryIfDue(ctx context.Context) bool {
	last := c.registryReadAt.Load()
	if time.Since(*last) < syncEvery {
		return false
	}
	claimed := c.registryReadAt.CompareAndSwap(last, new(time.Now()))
	if !claimed {
		return false
	}
	return c.syncRegistry(ctx) == nil
}

// syncRegistry makes the table match the registry, if there is one.
func (c *Catalog) syncRegistry(ctx context.Context) error {
	if c.opts.Registry == nil {
		return nil
	}
	_, err := c.readRegistry(ctx)
	return err
}

// readRegistry replaces the table with one that matches the registry, and returns
// the rows. The entries that leave the table are closed in the background.
func (c *Catalog) readRegistry(ctx context.Context) ([]record.StoredSource, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	rows, err := c.storedRows(ctx)
	if err != nil {
		return nil, err
	}
	c.replaceTable(c.nextTable(c.fixedTable(), rows))
	return rows, nil
}

// storedRows reads the registry, if there is one. The caller holds mu, and goes on to replace the table.
func (c *Catalog) storedRows(ctx context.Context) ([]record.StoredSource, error) {
	if c.closed {
		return nil, diag.Errorf(diag.Unavailable, "the server is stopping")
	}
	if c.opts.Registry == nil {
		return nil, nil
	}
	c.registryReadAt.Store(new(time.Now()))
	rows, err := c.opts.Registry.List(ctx)
	if err != nil {
		return nil, registryError(err)
	}
	return rows, nil
}

// nextTable returns the fixed sources and the stored ones. A source that is
// unchanged keeps its old entry, and so its session.
func (c *Catalog) nextTable(fixed table, rows []record.StoredSource) table {
	old := c.table()
	next := maps.Clone(fixed)
	for _, row := range rows {
		if fixed[row.ID] != nil {
			continue // A fixed source hides a stored one.
		}
		e := old[row.ID]
		unchanged := e != nil && e.origin == core.OriginStore && e.enabled == row.Enabled && bytes.Equal(e.profile.Load().spec, row.Spec)
		if !unchanged {
			e = successor(e, c.entryFromRow(row))
		}
		next[row.ID] = e
	}
	return next
}

// entryFromRow makes the entry of a stored source. One that this version of wf
// refuses becomes an unavailable source, which can still be seen and deleted.
func (c *Catalog) entryFromRow(row record.StoredSource) *entry {
	var spec core.SourceSpec
	_ = json.Unmarshal(row.Spec, &spec) // A spec that can't be read has no kind, which is reported.
	spec.ID = row.ID
	e, problems := c.entryFromSpec(spec, core.OriginStore)
	e.profile.Load().spec = row.Spec
	e.enabled = row.Enabled
	if diag.HasErrors(problems) {
		_ = e.close()
		e.source = nil
		why := errorFromProblems(diag.InvalidConfig, problems).Message
		e.invalid = causeOf(errors.New("its stored settings are refused: " + why))
	}
	return e
}
