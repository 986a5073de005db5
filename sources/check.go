package sources

import (
	"cmp"
	"context"
	"errors"

	"github.com/wf/wf/core"
	"github.com/wf/wf/sources/internal/family"
)

// CheckSource reaches a source as a refresh does, but leaves its code or its document in service
// as it is. It returns the edit that a refresh would load, if there is one.
func (c *Catalog) CheckSource(ctx context.Context, id string) (*core.SourceEdit, error) {
	e, err := c.usableEntry(ctx, id)
	if err != nil {
		return nil, err
	}
	finder, ok := e.source.(family.EditFinder)
	if !ok {
		_, err := e.refreshedListing(ctx)
		return nil, err
	}
	// This loads only what the next call would.
	if _, err := e.await(ctx, e.joinAttempt()); err != nil {
		return nil, err
	}
	if err := e.tryToken(ctx); err != nil {
		return nil, err
	}
	edit, err := finder.FindEdit(ctx)
	if err != nil {
		return nil, e.unavailableError(causeOf(err))
	}
	return edit, nil
}

// PingSource connects to the server of a source whose listing needs none. A failure makes the source unavailable.
func (c *Catalog) PingSource(ctx context.Context, id string) error {
	e, err := c.usableEntry(ctx, id)
	if err != nil {
		return err
	}
	return e.ping(ctx)
}

func (e *entry) ping(ctx context.Context) error {
	pinger, ok := e.source.(family.Pinger)
	if !ok {
		return nil
	}
	checked, err := pinger.Ping(ctx)
	switch {
	case err == nil:
		e.updateState(func(s *state) { s.pinged = checked })
		return nil
	case ctx.Err() != nil:
		return e.gaveUpError()
	default:
		cause := causeOf(errors.New(e.auth.Hide(err.Error())))
		e.recordFailure(cause)
		return e.unavailableError(cause)
	}
}

// describeCheck says what the status "ready" rests on, or returns "" if the source's listing has proved it.
func (e *entry) describeCheck(s *state) string {
	if _, ok := e.source.(family.Pinger); !ok {
		return ""
	}
	return cmp.Or(s.pinged, "its settings, but not its server; source.refresh connects to that")
}
