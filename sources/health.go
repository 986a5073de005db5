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
	// A source that has failed refuses calls for a time that doubles between these two.
	minBackoff = 500 * time.Millisecond
	maxBackoff = 30 * time.Second
	// attemptTimeout bounds a source that has no time limit of its own.
	attemptTimeout = 10 * time.Minute
)

// state is what is known of a source at one moment. Nobody modifies one that an
// entry holds. Its exported fields are stored in the cache.
type state struct {
	// Listing is the last one seen, and Counts its capabilities, resources and prompts.
	Listing *capability.Listing `json:"listing,omitempty"`
	Counts  [3]int              `json:"counts"`
	// Cause says why the source is down.
	Cause []diag.Diagnostic `json:"cause,omitempty"`

	// ready says that the source answered this process last time.
	ready bool
	// pinged says what the latest ping has checked, if it has passed.
	pinged string
	// backoff is the length of the latest pause, and retryAt its end.
	backoff time.Duration
	retryAt time.Time
}

// attempt is one try to list a source. It belongs to the entry and not to a
// caller, so its outcome counts even if all callers have given up.
type attempt struct {
	began time.Time
	// done is closed once listing and err are set.
	done    chan struct{}
	listing *capability.Listing
	err     error
}

// isUp reports whether the source answered last time, and is still connected.
func (e *entry) isUp() bool {
	if !e.state.Load().ready {
		return false
	}
	connector, ok := e.source.(family.Connector)
	return !ok || connector.Connected()
}

// listNow lists in the caller's goroutine. If the caller gives up, an attempt
// finds out whether the source is at fault.
func (e *entry) listNow(ctx context.Context) (*capability.Listing, error) {
	listing, err := e.callList(ctx)
	if err != nil && ctx.Err() != nil {
		e.joinAttempt()
		return nil, e.gaveUpError()
	}
	return e.recordOutcome(listing, err)
}

// joinAttempt returns the attempt under way, or starts one.
func (e *entry) joinAttempt() *attempt {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.attempt != nil {
		return e.attempt
	}
	a := &attempt{began: time.Now(), done: make(chan struct{})}
	if e.life.Err() != nil {
		a.err = e.unavailableError(causeOf(errors.New("it has been stopped")))
		close(a.done)
		return a
	}
	e.attempt = a
	e.attempts.Go(func() { e.runAttempt(a) })
	return a
}

// attemptAge returns how long the attempt under way has taken, or zero if there is none.
func (e *entry) attemptAge() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.attempt == nil {
		return 0
	}
	return time.Since(e.attempt.began)
}

// runAttempt is an attempt's goroutine, which the entry's close cancels and waits for.
func (e *entry) runAttempt(a *attempt) {
	ctx, cancel := context.WithTimeout(e.life, attemptTimeout)
	defer cancel()
	listing, err := e.callList(ctx)
	a.listing, a.err = e.recordOutcome(listing, err)

	// The attempt is cleared first, so that a waiter who tries again starts a new one.
	e.mu.Lock()
	e.attempt = nil
	e.mu.Unlock()
	close(a.done)
}

// await returns an attempt's outcome. If ctx ends first, the attempt goes on.
func (e *entry) await(ctx context.Context, a *attempt) (*capability.Listing, error) {
	select {
	case <-a.done:
		return a.listing, a.err
	case <-ctx.Done():
		return nil, e.gaveUpError()
	}
}

// gaveUpError is for a caller whose context has ended. An earlier failure says more than that.
func (e *entry) gaveUpError() error {
	if cause := e.state.Load().Cause; cause != nil {
		return e.unavailableError(cause)
	}
	return e.unavailableError(causeOf(errors.New("it has not answered yet, and may still be starting")))
}

// callList calls the source's List. A missing credential, a panic and a nil listing become errors.
func (e *entry) callList(ctx context.Context) (listing *capability.Listing, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("it panicked: %v", r)
		}
	}()
	if err := e.auth.Check(ctx); err != nil {
		return nil, err
	}
	listing, err = e.source.List(ctx)
	if err != nil {
		return nil, err
	}
	if listing == nil {
		return nil, errors.New("it gave no listing")
	}
	return listing, nil
}

// recordOutcome records the outcome of a List, and returns it as the Catalog does.
func (e *entry) recordOutcome(listing *capability.Listing, err error) (*capability.Listing, error) {
	if err != nil {
		cause := causeOf(err)
		e.recordFailure(cause)
		return nil, e.unavailableError(cause)
	}
	if s := e.state.Load(); s.ready && s.Listing == listing {
		return listing, nil
	}
	e.updateState(func(s *state) {
		*s = state{
			Listing: listing,
			Counts:  [3]int{len(listing.Capabilities), len(listing.Resources), len(listing.Prompts)},
			ready:   true,
		}
	})
	return listing, nil
}

// recordFailure marks the source as down. It doubles the backoff, once for all
// the calls that failed together.
func (e *entry) recordFailure(cause []diag.Diagnostic) {
	if e.life.Err() != nil {
		return // We stopped the source ourselves.
	}
	e.updateState(func(s *state) {
		if s.backoff == 0 {
			e.opts.Logger.Info("source is unavailable", "source", e.id, "cause", cause[0].Message)
		}
		if now := time.Now(); !now.Before(s.retryAt) {
			s.backoff = min(max(2*s.backoff, minBackoff), maxBackoff)
			s.retryAt = now.Add(s.backoff)
		}
		s.ready = false
		s.Cause = cause
	})
}

// updateState replaces the state with a changed copy, and saves that. It calls change under mu.
func (e *entry) updateState(change func(*state)) {
	e.knownState() // If the cached state were loaded later, it would replace this change.
	e.mu.Lock()
	next := *e.state.Load()
	change(&next)
	e.state.Store(&next)
	e.mu.Unlock()
	e.saveState()
}
