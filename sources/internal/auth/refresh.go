package auth

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/wf/wf/core/record"
)

const (
	// leaseTime outlasts a token request, with a margin for a slow store and unequal clocks.
	leaseTime = 2 * tokenTimeout
	// leasePoll is how often a process looks whether another's refresh has ended.
	leasePoll = 50 * time.Millisecond
	// refreshTimeout allows for waiting out a dead process's lease, and then refreshing.
	refreshTimeout = 2 * leaseTime
	// failureReuseTime is how long a failed refresh answers for the callers that come just after it.
	failureReuseTime = 400 * time.Millisecond
)

// refresh is one try to get a new token. It belongs to the Vault and not to a
// caller: if it were cancelled, the rotated token would be lost.
type refresh struct {
	// from is the record whose token had expired.
	from *snapshot
	// Vault.mu guards result and endedAt. Once done is closed they are set, and
	// can be read without it.
	done    chan struct{}
	result  *snapshot
	endedAt time.Time
}

// replacement is a refreshed record, and the revision that it may replace.
type replacement struct {
	old  record.Secret
	next record.Secret
}

// unexpired returns the record with a token that is fit to use. If ctx ends
// before a refresh does, the refresh goes on.
func (c *recordCache) unexpired(ctx context.Context) *snapshot {
	current := c.recent(ctx)
	if !c.needsRefresh(current) {
		return current
	}
	job := c.joinRefresh(current)
	select {
	case <-job.done:
		return job.result
	case <-ctx.Done():
		err := temporaryError("the token of the auth record %q is still being refreshed (%v)", c.id, ctx.Err())
		return &snapshot{err: err}
	}
}

// needsRefresh reports whether s is an OAuth record whose access token is
// absent, was refused, or is about to expire.
func (c *recordCache) needsRefresh(s *snapshot) bool {
	if s.err != nil || !s.fetchesTokens() {
		return false
	}
	if s.Token == "" {
		return true
	}
	if refused := c.refused.Load(); refused != nil && bytes.Equal(*refused, s.stored.Sealed) {
		return true
	}
	return !s.RenewAt.IsZero() && time.Now().After(s.RenewAt)
}

// joinRefresh returns the refresh that is under way or has just failed, or starts one.
func (c *recordCache) joinRefresh(expired *snapshot) *refresh {
	v := c.vault
	v.mu.Lock()
	defer v.mu.Unlock()
	if job := c.refresh; job != nil && job.serves(expired) {
		return job
	}
	job := &refresh{from: expired, done: make(chan struct{})}
	if v.life.Err() != nil {
		job.result = &snapshot{err: temporaryError("the server is stopping")}
		close(job.done)
		return job
	}
	c.refresh = job
	v.goroutines.Go(func() {
		result := c.runRefresh(expired)
		v.mu.Lock()
		job.result = result
		job.endedAt = time.Now()
		v.mu.Unlock()
		close(job.done)
	})
	return job
}

// serves reports whether a caller that found the record expired should take this
// refresh's result. The caller holds Vault.mu.
func (r *refresh) serves(expired *snapshot) bool {
	if r.result == nil {
		return true // It is under way.
	}
	justFailed := r.result.err != nil && time.Since(r.endedAt) < failureReuseTime
	return justFailed && r.from.Stamp == expired.Stamp
}

// runRefresh refreshes the token, unless another process has or is about to.
// Whoever made the new token, it is returned only as read back from the store.
func (c *recordCache) runRefresh(expired *snapshot) *snapshot {
	ctx, cancel := context.WithTimeout(context.Background(), refreshTimeout)
	defer cancel()
	for {
		// This stores the token from the last round, or from an earlier refresh that couldn't.
		if err := c.saveUnsaved(ctx); err != nil {
			return &snapshot{err: err}
		}
		current := c.reread(ctx)
		// A token that has just arrived is used, however short its life.
		justArrived := current.Token != "" && !bytes.Equal(current.stored.Sealed, expired.stored.Sealed)
		if justArrived || !c.needsRefresh(current) {
			return current
		}

		leaseEnd := time.Now().Add(leaseTime)
		err := c.vault.secrets.Lease(ctx, current.stored, time.Now(), leaseEnd)
		if errors.Is(err, record.ErrConflict) && c.vault.life.Err() == nil {
			time.Sleep(leasePoll) // Another process has the lease, or has changed the record.
			continue
		}
		if err != nil {
			return &snapshot{err: temporaryError("the token of the auth record %q can't be refreshed now: %v", c.id, err)}
		}

		token, err := requestToken(ctx, current.Record, current.grant())
		if err != nil {
			_ = c.vault.secrets.Release(ctx, c.id, leaseEnd) // If this fails, the lease runs out.
			return &snapshot{err: c.refreshError(current.Record, err)}
		}
		next := current.key.sealRecord(c.id, current.withToken(token))
		c.unsaved = &replacement{old: current.stored, next: next}
		expired = current
	}
}

// saveUnsaved stores a refreshed record, unless a user has set another meanwhile.
// If the store fails, the record is kept for the next try.
func (c *recordCache) saveUnsaved(ctx context.Context) error {
	if c.unsaved == nil {
		return nil
	}
	err := c.vault.secrets.Replace(context.WithoutCancel(ctx), c.unsaved.old, c.unsaved.next)
	if err != nil && !errors.Is(err, record.ErrConflict) {
		return temporaryError("the new token of the auth record %q is not used until it can be stored: %v", c.id, err)
	}
	c.unsaved = nil
	return nil
}

func (c *recordCache) refreshError(r Record, err error) error {
	why, permanent := describeTokenError(err, r.secrets()...)
	if permanent && r.Kind == kindOAuthClient {
		return missingError("the client of the auth record %q was refused a token: %s; correct the record", c.id, why)
	}
	if permanent {
		return missingError("the refresh token of the auth record %q was refused: %s; log in or set the record again",
			c.id, why)
	}
	return temporaryError("the token of the auth record %q could not be refreshed: %s", c.id, why)
}
