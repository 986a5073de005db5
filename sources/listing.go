package sources

import (
	"context"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/family"
)

// This file has one way to get a listing for each core.Freshness.

// cachedListingTimeout is how long cachedListing waits for a source that has failed
// before, or whose listing is in the cache anyway. Callers that join one attempt share that time.
const cachedListingTimeout = time.Second

func (e *entry) listing(ctx context.Context, freshness core.Freshness) (*capability.Listing, error) {
	switch freshness {
	case core.Known:
		return e.knownListing(ctx)
	case core.Cached:
		return e.cachedListing(ctx)
	case core.Refreshed:
		return e.refreshedListing(ctx)
	default:
		return e.liveListing(ctx)
	}
}

// knownListing reaches nothing. The listing is nil if none was ever seen.
func (e *entry) knownListing(ctx context.Context) (*capability.Listing, error) {
	if e.origin == core.OriginPlatform {
		return e.liveListing(ctx)
	}
	s := e.knownState()
	if s.Cause != nil {
		return nil, e.unavailableError(s.Cause)
	}
	return s.Listing, nil
}

// cachedListing doesn't connect to a source whose listing is in the cache. If a
// source can't be listed, it returns the last listing seen.
func (e *entry) cachedListing(ctx context.Context) (*capability.Listing, error) {
	s := e.knownState()
	inCache := s.Listing != nil && e.cacheListing
	if inCache && !e.isUp() {
		return s.Listing, nil
	}
	// To list an HTTP API again would make it ready, and prove nothing about its server.
	if _, isPinger := e.source.(family.Pinger); isPinger && s.Listing != nil && s.Cause != nil {
		return s.Listing, nil
	}
	if inCache || s.backoff > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, cachedListingTimeout-e.attemptAge())
		defer cancel()
	}
	listing, err := e.liveListing(ctx)
	if err != nil && s.Listing != nil {
		return s.Listing, nil
	}
	return listing, err
}

// liveListing returns the current listing, and connects if need be. During the backoff it fails at once.
func (e *entry) liveListing(ctx context.Context) (*capability.Listing, error) {
	if e.isUp() {
		return e.listNow(ctx)
	}
	if s := e.state.Load(); time.Now().Before(s.retryAt) {
		return nil, e.unavailableError(s.Cause)
	}
	return e.await(ctx, e.joinAttempt())
}

// refreshedListing also asks for an OAuth token, which an HTTP API's listing does without.
func (e *entry) refreshedListing(ctx context.Context) (*capability.Listing, error) {
	listing, err := e.rereadListing(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.tryToken(ctx); err != nil {
		return nil, err
	}
	return listing, nil
}

// tryToken makes the source unavailable if it can't get its OAuth token.
func (e *entry) tryToken(ctx context.Context) error {
	err := e.auth.TryToken(ctx)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return e.gaveUpError()
	default:
		_, err = e.recordOutcome(nil, err)
		return err
	}
}

// rereadListing reads the listing again, whatever the backoff. A source that
// can't, but still serves what it had, stays ready.
func (e *entry) rereadListing(ctx context.Context) (*capability.Listing, error) {
	if prober, ok := e.source.(family.Prober); ok {
		return e.probedListing(ctx, prober)
	}
	refresher, ok := e.source.(family.Refresher)
	if !ok {
		return e.await(ctx, e.joinAttempt())
	}
	err := refresher.Refresh(ctx)
	switch {
	case err == nil:
		return e.listNow(ctx)
	case ctx.Err() != nil:
		return nil, e.gaveUpError()
	case e.isUp():
		_, _ = e.listNow(ctx) // This finds out whether it does still serve.
		return nil, e.unavailableError(causeOf(err))
	default:
		return e.recordOutcome(nil, err)
	}
}

// probedListing returns the listing only if the source's server passes the probe.
func (e *entry) probedListing(ctx context.Context, prober family.Prober) (*capability.Listing, error) {
	err := prober.Probe(ctx)
	switch {
	case err == nil:
		return e.listNow(ctx)
	case ctx.Err() != nil:
		return nil, e.gaveUpError()
	default:
		return e.recordOutcome(nil, err)
	}
}
