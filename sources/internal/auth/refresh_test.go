package auth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

func TestManyCallsAndProcessesRefreshOnce(t *testing.T) {
	dir, endpoint, ctx := t.TempDir(), newIssuer(t), t.Context()
	set(t, vaultIn(t, dir), "a", endpoint.record(""))
	var accesses []*Access
	for range 3 {
		accesses = append(accesses, accessTo(vaultIn(t, dir), "a", HTTP))
	}
	together := func(do func(int, *Access)) {
		var all sync.WaitGroup
		for i := range 15 {
			all.Go(func() { do(i, accesses[i%3]) })
		}
		all.Wait()
	}
	held := make([]*Credential, 15)
	for round := 1; round <= 4; round++ {
		together(func(i int, a *Access) {
			if held[i] != nil {
				equal(t, a.Refused(ctx, held[i]), true)
			}
			held[i] = must(a.Resolve(ctx))
			equal(t, held[i].Token, fmt.Sprint("access-s3cret-", round))
		})
		equal(t, endpoint.asked(), round)
	}
}

func TestAnExpiredTokenIsRefreshedBeforeItIsUsed(t *testing.T) {
	v, endpoint, ctx := vaultIn(t, t.TempDir()), newIssuer(t), t.Context()
	endpoint.expiresIn = -1
	set(t, v, "a", endpoint.record(""))
	session, child := accessTo(v, "a", HTTP), accessTo(v, "a", Program, `,"as":"T"`)
	equal(t, session.Check(ctx), nil)
	equal(t, endpoint.asked(), 0)
	first := must(session.Resolve(ctx))
	equal(t, first.Token, "access-s3cret-1")
	second := must(child.Resolve(ctx))
	equal(t, second.Env["T"], "access-s3cret-2")
	equal(t, session.Outdated(ctx, first), false)
	equal(t, child.Outdated(ctx, second), true)
}

func TestAFailedRefreshOverwritesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		body, code string
	}{
		"refused":  {400, `{"error":"invalid_grant","error_description":"refresh-s3cret-0 is spent"}`, diag.AuthMissing},
		"down":     {503, `new-s3cret`, diag.SourceUnavailable},
		"no token": {200, `{"refresh_token":"new-s3cret"}`, diag.SourceUnavailable},
		"redirect": {307, ``, diag.AuthMissing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, endpoint, ctx := t.TempDir(), newIssuer(t), t.Context()
			v := vaultIn(t, dir)
			set(t, v, "a", endpoint.record(`,"client_secret":"client-s3cret"`))
			before := must(v.secrets.Get(ctx, "a"))
			var waiting sync.WaitGroup
			endpoint.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
				waiting.Wait()
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
				return true
			})
			waiting.Add(1)
			var jobs []*refresh
			for range 5 {
				jobs = append(jobs, v.cacheOf("a").joinRefresh(v.cacheOf("a").recent(ctx)))
			}
			waiting.Done()
			for _, job := range jobs {
				<-job.done
				fails(t, job.result.err, `the auth record "a"`)
				equal(t, Problem(job.result.err).Code, c.code)
			}
			equal(t, endpoint.asked(), 1)
			equal(t, bytes.Equal(must(v.secrets.Get(ctx, "a")).Sealed, before.Sealed), true)

			endpoint.intercept(nil)
			soon, cancel := context.WithTimeout(ctx, leaseTime/2) // The lease has been given back.
			defer cancel()
			equal(t, must(accessTo(vaultIn(t, dir), "a", HTTP).Resolve(soon)).Token, "access-s3cret-1")
		})
	}
}

func TestTheRequestHasTheClientScopesAndResource(t *testing.T) {
	v, endpoint := vaultIn(t, t.TempDir()), newIssuer(t)
	set(t, v, "a", endpoint.record(`,"client_secret":"client-s3cret","scopes":["a","b"],"resource":"https://api.example/mcp"`))
	endpoint.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if _, secret, basic := r.BasicAuth(); basic {
			equal(t, secret, "client-s3cret")
			http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
		} else {
			equal(t, fmt.Sprint(r.FormValue("client_secret"), "|", r.FormValue("scope"), "|", r.FormValue("resource")), "client-s3cret|a b|https://api.example/mcp")
			fmt.Fprint(w, `{"access_token":"the-same"}`)
		}
		return true
	})
	a := accessTo(v, "a", HTTP)
	a.Refused(t.Context(), must(a.Resolve(t.Context())))
	must(a.Resolve(t.Context()))
	equal(t, must(a.Resolve(t.Context())).Token, "the-same")
	equal(t, endpoint.asked(), 4)
	equal(t, v.cacheOf("a").reread(t.Context()).RefreshToken, "refresh-s3cret-0")
}

type fullDisk struct {
	record.Secrets
	full atomic.Bool
}

func (d *fullDisk) Replace(ctx context.Context, seen, next record.Secret) error {
	if d.full.Load() {
		return errors.New("the disk is full")
	}
	return d.Secrets.Replace(ctx, seen, next)
}

func TestARotatedTokenIsStoredBeforeItIsUsed(t *testing.T) {
	dir, endpoint, ctx := t.TempDir(), newIssuer(t), t.Context()
	v := vaultIn(t, dir)
	disk := &fullDisk{Secrets: v.secrets}
	v.secrets = disk
	set(t, v, "a", endpoint.record(""))
	disk.full.Store(true)
	fails(t, errOf(accessTo(v, "a", HTTP).Resolve(ctx)), "not used until it can be stored", "disk is full")
	disk.full.Store(false)
	v.Close() // Its last chance.
	equal(t, must(accessTo(vaultIn(t, dir), "a", HTTP).Resolve(ctx)).Token, "access-s3cret-1")
	equal(t, endpoint.asked(), 1)
}

type slowDisk struct {
	record.Secrets
	meanwhile func()
}

func (d slowDisk) Replace(ctx context.Context, seen, next record.Secret) error {
	d.meanwhile()
	return d.Secrets.Replace(ctx, seen, next)
}

func TestARefusedTokenIsNotGivenOutWhileItsSuccessorIsStored(t *testing.T) {
	v, endpoint, ctx := vaultIn(t, t.TempDir()), newIssuer(t), t.Context()
	a := accessTo(v, "a", HTTP)
	v.secrets = slowDisk{v.secrets, func() {
		impatient, cancel := context.WithCancel(ctx)
		cancel()
		equal(t, errOf(a.Resolve(impatient)) != nil, true)
	}}
	set(t, v, "a", endpoint.record(""))
	a.Refused(ctx, must(a.Resolve(ctx)))
	equal(t, must(a.Resolve(ctx)).Token, "access-s3cret-2")
}

func TestARefreshOutlastsItsCaller(t *testing.T) {
	dir, endpoint := t.TempDir(), newIssuer(t)
	v := vaultIn(t, dir)
	set(t, v, "a", endpoint.record(""))
	ctx, cancel := context.WithCancel(t.Context())
	gone := make(chan struct{})
	endpoint.intercept(func(http.ResponseWriter, *http.Request) bool { cancel(); <-gone; return false })
	fails(t, errOf(accessTo(v, "a", HTTP).Resolve(ctx)), "still being refreshed")
	close(gone)
	v.Close()
	equal(t, vaultIn(t, dir).cacheOf("a").reread(t.Context()).RefreshToken, "refresh-s3cret-1")
}

func TestARecordSetDuringARefreshWins(t *testing.T) {
	dir, endpoint := t.TempDir(), newIssuer(t)
	v, other := vaultIn(t, dir), vaultIn(t, dir)
	set(t, v, "a", endpoint.record(""))
	// This write would wait for ever if the refresh held a transaction.
	endpoint.intercept(func(http.ResponseWriter, *http.Request) bool { set(t, other, "a", bearer); return false })
	equal(t, must(accessTo(v, "a", HTTP).Resolve(t.Context())).Token, "token-s3cret")
}

func TestTheLeaseOfADeadProcessRunsOut(t *testing.T) {
	v, endpoint, ctx := vaultIn(t, t.TempDir()), newIssuer(t), t.Context()
	set(t, v, "a", endpoint.record(""))
	until := time.Now().Add(3 * leasePoll)
	must(0, v.secrets.Lease(ctx, must(v.secrets.Get(ctx, "a")), time.Now(), until))
	equal(t, must(accessTo(v, "a", HTTP).Resolve(ctx)).Token, "access-s3cret-1")
	equal(t, time.Now().After(until), true)
}
