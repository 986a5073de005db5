package sources

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/family"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// maxAttempt bounds a source that has no time limit of its own.
	maxAttempt = 10 * time.Minute
	// patience is how long a cached listing waits for a source that has failed before.
	patience = time.Second
)

// state is what is known of a source at one moment. Its exported fields are stored.
type state struct {
	// Listing is the last one seen, and Counts its capabilities, resources and prompts.
	Listing *capability.Listing `json:"listing,omitempty"`
	Counts  [3]int              `json:"counts"`
	// Cause says why the source is down.
	Cause []diag.Diagnostic `json:"cause,omitempty"`

	// ready says that the source answered this process last time.
	ready   bool
	backoff time.Duration
	retryAt time.Time
}

// attempt is one try to list a source. It belongs to no caller, so its outcome
// counts even if all of them have given up.
type attempt struct {
	done    chan struct{}
	listing *capability.Listing
	err     error
}

// live returns the current listing, or fails at once during the backoff.
func (e *entry) live(ctx context.Context) (*capability.Listing, error) {
	if e.up() {
		return e.listNow(ctx)
	}
	if s := e.state.Load(); time.Now().Before(s.retryAt) {
		return nil, e.unavailable(s.Cause)
	}
	return e.await(ctx, e.try())
}

// cached connects only to a source whose listing was never seen.
func (e *entry) cached(ctx context.Context) (*capability.Listing, error) {
	s := e.known()
	if s.Listing != nil && e.remote && !e.up() {
		return s.Listing, nil
	}
	if s.backoff > 0 || s.Listing != nil && e.remote {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	listing, err := e.live(ctx)
	if err != nil && s.Listing != nil {
		return s.Listing, nil
	}
	return listing, err
}

// refreshed reads the listing again. A source that can't, but still serves what
// it had, stays ready.
func (e *entry) refreshed(ctx context.Context) (*capability.Listing, error) {
	refresher, ok := e.source.(family.Refresher)
	if !ok {
		return e.await(ctx, e.try())
	}
	switch err := refresher.Refresh(ctx); {
	case err == nil:
		return e.listNow(ctx)
	case ctx.Err() != nil:
		return nil, e.gaveUp(ctx)
	case e.up():
		_, _ = e.listNow(ctx)
		return nil, e.unavailable(causeOf(err))
	default:
		return e.learn(nil, err)
	}
}

// listNow lists in the caller's goroutine. If the caller gives up, an attempt
// finds out whether the source is at fault.
func (e *entry) listNow(ctx context.Context) (*capability.Listing, error) {
	listing, err := e.list(ctx)
	if err != nil && ctx.Err() != nil {
		e.try()
		return nil, e.gaveUp(ctx)
	}
	return e.learn(listing, err)
}

// try joins the attempt under way, or starts one.
func (e *entry) try() *attempt {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.attempt != nil {
		return e.attempt
	}
	a := &attempt{done: make(chan struct{})}
	if e.life.Err() != nil {
		a.err = e.unavailable(causeOf(errors.New("it has been stopped")))
		close(a.done)
		return a
	}
	e.attempt = a
	e.attempts.Go(func() {
		ctx, cancel := context.WithTimeout(e.life, maxAttempt)
		defer cancel()
		a.listing, a.err = e.learn(e.list(ctx))
		e.mu.Lock()
		e.attempt = nil
		e.mu.Unlock()
		close(a.done)
	})
	return a
}

func (e *entry) await(ctx context.Context, a *attempt) (*capability.Listing, error) {
	select {
	case <-a.done:
		return a.listing, a.err
	case <-ctx.Done():
		return nil, e.gaveUp(ctx)
	}
}

func (e *entry) gaveUp(ctx context.Context) error {
	if cause := e.state.Load().Cause; cause != nil {
		return e.unavailable(cause)
	}
	return e.unavailable(causeOf(fmt.Errorf("it has not answered yet (%w)", ctx.Err())))
}

func (e *entry) list(ctx context.Context) (listing *capability.Listing, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("it panicked: %v", r)
		}
	}()
	if err := e.auth.Check(ctx); err != nil {
		return nil, err
	}
	if listing, err = e.source.List(ctx); listing == nil && err == nil {
		err = errors.New("it gave no listing")
	}
	return listing, err
}

// learn records the outcome of a List, and returns it as the Catalog does.
func (e *entry) learn(listing *capability.Listing, err error) (*capability.Listing, error) {
	if err != nil {
		cause := causeOf(err)
		e.failed(cause)
		return nil, e.unavailable(cause)
	}
	if s := e.state.Load(); !s.ready || s.Listing != listing {
		e.update(func(s *state) {
			*s = state{ready: true, Listing: listing, Counts: [3]int{len(listing.Capabilities), len(listing.Resources), len(listing.Prompts)}}
		})
	}
	return listing, nil
}

// failed doubles the backoff, once for all the calls that failed together.
func (e *entry) failed(cause []diag.Diagnostic) {
	if e.life.Err() != nil {
		return
	}
	e.update(func(s *state) {
		if s.backoff == 0 {
			e.opts.Logger.Info("source is unavailable", "source", e.id, "cause", cause[0].Message)
		}
		if now := time.Now(); !now.Before(s.retryAt) {
			s.backoff = min(max(2*s.backoff, firstBackoff), maxBackoff)
			s.retryAt = now.Add(s.backoff)
		}
		s.ready, s.Cause = false, cause
	})
}

func (e *entry) update(change func(*state)) {
	e.known()
	e.mu.Lock()
	next := *e.state.Load()
	change(&next)
	e.state.Store(&next)
	e.mu.Unlock()
	e.save()
}
