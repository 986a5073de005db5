package sources

import (
	"context"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/record"
)

// UpdateSource replaces a stored source, and doesn't start it. Calls in flight finish on the old one.
// A spec without "enabled" leaves the source on or off as it is.
func (c *Catalog) UpdateSource(ctx context.Context, spec core.SourceSpec) error {
	trial, err := c.trialUpdate(ctx, spec)
	if err != nil {
		return err
	}
	_ = trial.close()
	written := trial.profile.Load()
	return c.changeStored(ctx, spec.ID, func(r record.Registry) error {
		if err := r.SetSpec(ctx, spec.ID, written.spec); err != nil {
			return err
		}
		if written.Enabled == nil {
			return nil
		}
		return r.SetEnabled(ctx, spec.ID, *written.Enabled)
	})
}

// TrySource starts a copy of a stored source under new settings, lists it, and closes it.
func (c *Catalog) TrySource(ctx context.Context, spec core.SourceSpec) (core.SourceTrial, error) {
	trial, err := c.trialUpdate(ctx, spec)
	if err != nil {
		return core.SourceTrial{}, err
	}
	defer trial.discard()
	if !trial.enabled {
		return core.SourceTrial{Info: trial.info(ctx), Err: trial.disabledError()}, nil
	}
	listing, err := trial.refreshedListing(ctx)
	if err == nil {
		err = trial.ping(ctx)
	}
	if err != nil {
		return core.SourceTrial{Info: trial.info(ctx), Err: err}, nil
	}
	return core.SourceTrial{Info: trial.info(ctx), Listing: listing}, nil
}

// trialUpdate is trialEntry for a source that must be stored already.
func (c *Catalog) trialUpdate(ctx context.Context, spec core.SourceSpec) (*entry, error) {
	if err := c.syncRegistry(ctx); err != nil {
		return nil, err
	}
	current := c.table()[spec.ID]
	isStored := current != nil && current.origin == core.OriginStore
	if !isStored && spec.ID != "" { // A missing id is reported with the spec's other problems.
		return nil, c.notStoredError(spec.ID)
	}
	trial, err := c.trialEntry(spec)
	if err != nil {
		return nil, err
	}
	if trial.profile.Load().Enabled == nil {
		trial.enabled = current.enabled
	}
	return trial, nil
}
