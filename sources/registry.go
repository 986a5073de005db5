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

// rereadEvery bounds how long another process's change to a working stored
// source goes unnoticed.
const rereadEvery = time.Second

// AddSource stores a source, and doesn't start it. Its diagnostics point into
// the parameter "source".
func (c *Catalog) AddSource(ctx context.Context, spec core.SourceSpec) error {
	if err := c.reread(ctx); err != nil {
		return err
	}
	if other := c.table()[spec.ID]; other != nil {
		return diag.Errorf(diag.Conflict, "the %s already has a source %q", other.origin, spec.ID)
	}
	e, problems := c.fromSpec(spec, core.OriginStore)
	_ = e.close()
	if diag.HasErrors(problems) {
		return refusal(diag.InvalidParams, under("/source", problems))
	}
	if problems := twins(e, c.table()); diag.HasErrors(problems) {
		return refusal(diag.Conflict, under("/source", problems))
	}
	raw, err := json.Marshal(spec)
	if err != nil {
		return diag.AsError(err)
	}
	return c.change(ctx, spec.ID, func(r record.Registry) error {
		return r.Add(ctx, record.StoredSource{ID: spec.ID, Spec: raw, Enabled: e.enabled})
	})
}

// EnableSource turns a stored source on or off. Off, its sessions and children end.
func (c *Catalog) EnableSource(ctx context.Context, id string, enabled bool) error {
	if c.fixed[id] != nil {
		return c.notFoundOrFixed(id)
	}
	return c.change(ctx, id, func(r record.Registry) error { return r.SetEnabled(ctx, id, enabled) })
}

// DeleteSource removes a stored source, also one that a config source hides,
// and returns once its children have gone.
func (c *Catalog) DeleteSource(ctx context.Context, id string) error {
	if c.opts.Registry == nil {
		return c.notFoundOrFixed(id)
	}
	if err := c.change(ctx, id, func(r record.Registry) error { return r.Delete(ctx, id) }); err != nil {
		return err
	}
	if c.opts.Cache != nil {
		_ = c.opts.Cache.Delete(ctx, cacheKey(id)) // What stays is of use only to the same settings.
	}
	return nil
}

// change writes to the registry, and then makes the table match it.
func (c *Catalog) change(ctx context.Context, id string, write func(record.Registry) error) error {
	if c.opts.Registry == nil {
		return diag.Errorf(diag.Unavailable, "this server has no source registry")
	}
	before := c.table()[id]
	switch err := write(c.opts.Registry); {
	case errors.Is(err, record.ErrNotFound):
		return c.notFoundOrFixed(id)
	case errors.Is(err, record.ErrConflict):
		return diag.Errorf(diag.Conflict, "the store already has a source %q", id)
	case err != nil:
		return registryError(err)
	}
	if err := c.reread(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if before != nil && before != c.table()[id] {
		_ = before.close()
	}
	return nil
}

func (c *Catalog) notFoundOrFixed(id string) error {
	switch e := c.fixed[id]; {
	case e == nil:
		return c.notFound(id)
	case e.origin == core.OriginPlatform:
		return diag.Errorf(diag.Forbidden, "%q is a platform source, which can't be changed", id)
	case e.kind == kindGo:
		return diag.Errorf(diag.Forbidden, "the source %q is part of the server's program, and can't be changed", id)
	}
	return diag.Errorf(diag.Forbidden, "the source %q comes from %s: change it there, and restart", id, c.opts.ConfigName)
}

func registryError(err error) error {
	if inUse, ok := errors.AsType[*record.InUseError](err); ok {
		return diag.Errorf(diag.InUse, "the source is %v", inUse)
	}
	return diag.Errorf(diag.Unavailable, "the source registry: %v", err)
}

// rereadIfDue lets one caller a second read the registry. The others don't wait
// for it, and a store in trouble doesn't stop a working source.
func (c *Catalog) rereadIfDue(ctx context.Context) bool {
	last := c.readAt.Load()
	if time.Since(*last) < rereadEvery || !c.readAt.CompareAndSwap(last, new(time.Now())) {
		return false
	}
	return c.reread(ctx) == nil
}

func (c *Catalog) reread(ctx context.Context) error {
	if c.opts.Registry == nil {
		return nil
	}
	_, err := c.readRegistry(ctx)
	return err
}

// readRegistry makes the table match the registry. An unchanged source keeps its
// entry, and so its session.
func (c *Catalog) readRegistry(ctx context.Context) ([]record.StoredSource, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, diag.Errorf(diag.Unavailable, "the server is stopping")
	}
	c.readAt.Store(new(time.Now()))
	rows, err := c.opts.Registry.List(ctx)
	if err != nil {
		return nil, registryError(err)
	}
	old, next := c.table(), maps.Clone(c.fixed)
	for _, row := range rows {
		switch e := old[row.ID]; {
		case c.fixed[row.ID] != nil:
		case e != nil && e.enabled == row.Enabled && bytes.Equal(e.stored, row.Spec):
			next[row.ID] = e
		default:
			next[row.ID] = c.fromRow(row)
		}
	}
	c.all.Store(&next)
	for id, e := range old {
		if next[id] != e {
			c.closing.Go(func() { _ = e.close() })
		}
	}
	return rows, nil
}

// fromRow makes a stored source that this version refuses an unavailable one,
// which can still be seen and deleted.
func (c *Catalog) fromRow(row record.StoredSource) *entry {
	var spec core.SourceSpec
	_ = json.Unmarshal(row.Spec, &spec) // A spec that can't be read has no kind, which is reported.
	spec.ID = row.ID
	e, problems := c.fromSpec(spec, core.OriginStore)
	e.stored, e.enabled = row.Spec, row.Enabled
	if diag.HasErrors(problems) {
		_ = e.close()
		e.source = nil
		e.broken = causeOf(errors.New("its stored settings are refused: " + refusal("", problems).Message))
	}
	return e
}
