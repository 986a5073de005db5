package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const (
	tokenTimeout = 20 * time.Second
	// leaseTime outlasts a refresh, with room for a slow store and unequal clocks.
	leaseTime = 2 * tokenTimeout
	leasePoll = 50 * time.Millisecond
	// failureHolds is how long a failed refresh answers for the callers that come just after it.
	failureHolds = 400 * time.Millisecond
	maxEarly     = time.Minute
)

// renewal is one refresh. It belongs to no caller: cut off, it would lose the rotated token.
type renewal struct {
	of    *reading
	done  chan struct{}
	next  *reading
	ended time.Time
}

// swap is a record and its successor.
type swap struct{ seen, next record.Secret }

// fresh returns the record with a token that is fit to use.
func (c *cell) fresh(ctx context.Context) *reading {
	r := c.recent(ctx)
	if !c.expired(r) {
		return r
	}
	job := c.join(r)
	select {
	case <-job.done:
		return job.next
	case <-ctx.Done():
		return &reading{err: failure(diag.SourceUnavailable, "the token of the auth record %q is still being refreshed (%v)", c.id, ctx.Err())}
	}
}

func (c *cell) expired(r *reading) bool {
	refused := c.refused.Load()
	return r.err == nil && r.Kind == kindOAuth &&
		(r.Token == "" || refused != nil && slices.Equal(*refused, r.stored.Sealed) || !r.RenewAt.IsZero() && time.Now().After(r.RenewAt))
}

// join returns the renewal under way, or starts one.
func (c *cell) join(r *reading) *renewal {
	v := c.vault
	v.mu.Lock()
	defer v.mu.Unlock()
	if job := c.renewal; job != nil && (job.next == nil || job.next.err != nil && job.of.Stamp == r.Stamp && time.Since(job.ended) < failureHolds) {
		return job
	}
	job := &renewal{of: r, done: make(chan struct{})}
	if v.life.Err() != nil {
		job.next = &reading{err: failure(diag.SourceUnavailable, "the server is stopping")}
		close(job.done)
		return job
	}
	c.renewal = job
	v.work.Go(func() {
		next := c.renew(r)
		v.mu.Lock()
		job.next, job.ended = next, time.Now()
		v.mu.Unlock()
		close(job.done)
	})
	return job
}

// renew refreshes the token, unless another process has or is about to.
func (c *cell) renew(old *reading) *reading {
	ctx, cancel := context.WithTimeout(context.Background(), 2*leaseTime)
	defer cancel()
	for {
		if err := c.save(ctx); err != nil {
			return &reading{err: err}
		}
		r := c.reread(ctx)
		// A token that has just arrived is used, however short its life.
		if !c.expired(r) || r.Token != "" && !slices.Equal(r.stored.Sealed, old.stored.Sealed) {
			return r
		}
		until := time.Now().Add(leaseTime)
		switch err := c.vault.secrets.Lease(ctx, r.stored, time.Now(), until); {
		case errors.Is(err, record.ErrConflict) && c.vault.life.Err() == nil:
			time.Sleep(leasePoll)
			continue
		case err != nil:
			return &reading{err: failure(diag.SourceUnavailable, "the token of the auth record %q can't be refreshed now: %v", c.id, err)}
		}
		next, err := r.refreshed(ctx)
		if err != nil {
			_ = c.vault.secrets.Release(ctx, c.id, until) // Or it runs out.
			return &reading{err: c.refreshFailure(r.Record, err)}
		}
		old, c.unsaved = r, &swap{r.stored, r.key.stored(c.id, next)}
	}
}

// save stores a refreshed record, unless a user has set another meanwhile.
func (c *cell) save(ctx context.Context) error {
	if c.unsaved == nil {
		return nil
	}
	if err := c.vault.secrets.Replace(context.WithoutCancel(ctx), c.unsaved.seen, c.unsaved.next); err != nil && !errors.Is(err, record.ErrConflict) {
		return failure(diag.SourceUnavailable, "the new token of the auth record %q is not used until it can be stored: %v", c.id, err)
	}
	c.unsaved = nil
	return nil
}

// refreshed asks for a token. Package clientcredentials makes the request,
// since oauth2's own refresh can't send scopes or a resource.
func (c content) refreshed(ctx context.Context) (content, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	request := clientcredentials.Config{
		ClientID: c.ClientID, ClientSecret: c.ClientSecret, TokenURL: c.TokenURL, Scopes: c.Scopes,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.RefreshToken}},
	}
	if c.Resource != "" {
		request.EndpointParams.Set("resource", c.Resource)
	}
	client := tokenClient()
	defer client.CloseIdleConnections()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	request.AuthStyle = oauth2.AuthStyleInParams
	if c.ClientSecret != "" {
		request.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := request.Token(ctx)
	// oauth2's own search for the style would send the token again after any failure.
	if c.ClientSecret != "" && refusesClient(err) {
		request.AuthStyle = oauth2.AuthStyleInParams
		token, err = request.Token(ctx)
	}
	if err != nil {
		return c, err
	}
	return c.with(token), nil
}

// tokenClient follows no redirect, which could take a secret elsewhere.
func tokenClient() *http.Client {
	return &http.Client{
		Timeout:       tokenTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func refusesClient(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && refusal.ErrorCode != "invalid_grant" &&
		(refusal.Response.StatusCode == http.StatusUnauthorized || refusal.Response.StatusCode == http.StatusBadRequest)
}

func (c content) with(token *oauth2.Token) content {
	c.Token, c.RefreshToken, c.RenewAt = token.AccessToken, cmp.Or(token.RefreshToken, c.RefreshToken), time.Time{}
	if !token.Expiry.IsZero() {
		c.RenewAt = token.Expiry.Add(-min(maxEarly, time.Until(token.Expiry)/4))
	}
	return c
}

func (c *cell) refreshFailure(r Record, err error) error {
	why, final := explain(err, r.secrets()...)
	if final {
		return missing("the refresh token of the auth record %q was refused: %s; log in or set the record again", c.id, why)
	}
	return failure(diag.SourceUnavailable, "the token of the auth record %q could not be refreshed: %s", c.id, why)
}

// explain says why a token request failed, and whether asking again is pointless.
// It leaves out a body that is no OAuth error, since that may hold a token.
func explain(err error, secrets ...string) (why string, final bool) {
	why = err.Error()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		why, final = fmt.Sprintf("the token endpoint answered HTTP %d", status), status < 500 && status != http.StatusTooManyRequests
		if refusal.ErrorCode != "" {
			why += ": " + strings.TrimSpace(refusal.ErrorCode+" "+refusal.ErrorDescription)
		}
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		why = failed.Err.Error()
	}
	return fmt.Sprintf("%.500s", newHider(nil, secrets).text(why)), final
}
