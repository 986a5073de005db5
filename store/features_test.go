package store

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

// The features of an older and of a newer wf.
var (
	current = []string{"expressions.v2"}
	future  = []string{"expressions.v2", "step.wait"}
)

func needing(state record.RunState, needs []string) record.RunState {
	state.Needs = needs
	return state
}

// supporting opens the same store again, as a process that has the features.
func (f *fixture) supporting(features []string) *fixture {
	other := f.beside()
	other.Features.Support(features)
	return other
}

func TestNeedsAreStoredAndReturned(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		run := newRun("r", needing(running(), current))
		run.Key = "k"
		ok(t, f.commit(record.Commit{Create: run}))
		equal(t, f.run("r").Needs, current)
		for _, needs := range [][]string{nil, future} {
			ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, State: new(needing(running(), needs))}))
			equal(t, f.run("r").Needs, needs)
		}
		equal(t, must(f.Runs.ByKey(ctx, "d", "k")).Needs, future)
		equal(t, must(f.Runs.List(ctx, record.RunFilter{}, record.Page{}))[0].Needs, future)

		// Support has not been called, so nothing is filtered.
		queued := needing(parked(record.Queued), future)
		ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, State: &queued}))
		equal(t, must(f.Owners.Claim(ctx, "r")).Needs, future)
		ok(t, f.commit(record.Commit{Run: "r", Epoch: 2, State: &queued}))
		equal(t, must(f.Owners.ClaimDue(ctx, noon, 1))[0].Needs, future)

		ok(t, f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report}))
		for revision, needs := range [][]string{current, nil, future} {
			ok(t, f.Triggers.Put(ctx, record.Trigger{ID: "t", Deployment: "d", Revision: int64(revision), Needs: needs}))
			equal(t, must(f.Triggers.Get(ctx, "t")).Needs, needs)
			equal(t, must(f.Triggers.List(ctx, "", record.Page{}))[0].Needs, needs)
		}

		dir := filepath.Join(t.TempDir(), "backup")
		ok(t, f.Backups.Backup(ctx, dir))
		restored := open(t, inDir(dir))
		equal(t, restored.run("r").Needs, future)
		equal(t, must(restored.Triggers.Get(ctx, "t")).Needs, future)
	})
}

func TestARunIsSupportedOnlyIfEachOfItsFeaturesIs(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		for _, needs := range []string{"", "a.b", "a.b c.d", "a.b e.f", "a.b x", "a", "b", "a.bc", "A.B", "a_b", `"\`} {
			f.create("needs "+needs, needing(parked(record.Queued), strings.Fields(needs)))
		}
		equal(t, ids(f.supporting(nil).Owners.ClaimDue(ctx, noon, 99)), []string{"needs "})
		some := f.supporting([]string{"a.b", "c.d", "e.f"})
		equal(t, ids(some.Owners.ClaimDue(ctx, noon, 99)), []string{"needs a.b", "needs a.b c.d", "needs a.b e.f"})
	})
}

func TestAnOlderProcessLeavesRunsToANewerOne(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		older := f.supporting(current)
		newer := f.supporting(future)
		const each = 20
		for i := range each {
			f.create("queued "+name(i), needing(parked(record.Queued), future))
			f.create("timer "+name(i), needing(waking(record.Waiting, noon), future))
			f.create("ended "+name(i), needing(parked(record.Failed), future))
		}
		equal(t, must(older.Owners.NextDue(ctx)), time.Time{})
		equal(t, ids(older.Owners.ClaimDue(ctx, noon, 9)), nil)
		equal(t, must(newer.Owners.NextDue(ctx)), noon)

		later := noon.Add(time.Minute)
		f.create("queued", needing(waking(record.Queued, later), current))
		f.create("timer", waking(record.Waiting, later.Add(1)))
		f.create("ended", record.RunState{Status: record.Failed, UpdatedAt: later, Needs: current})
		equal(t, must(older.Owners.NextDue(ctx)), later)
		equal(t, ids(older.Owners.ClaimDue(ctx, later.Add(1), 2)), []string{"queued", "timer"})
		equal(t, must(older.Sweeper.DeleteEnded(ctx, later.Add(1), 2)), 1)
		is(t, errOf(f.Runs.Get(ctx, "ended")), record.ErrNotFound)

		posted := []record.Request{{ID: "a", Run: "timer " + name(0)}, {ID: "b", Run: "queued"}}
		ok(t, errors.Join(f.Requests.Post(ctx, posted[0]), f.Requests.Post(ctx, posted[1])))
		equal(t, must(older.Requests.Pending(ctx)), posted[1:])
		equal(t, must(newer.Requests.Pending(ctx)), posted[:1])

		equal(t, len(must(newer.Owners.ClaimDue(ctx, noon, 99))), 2*each)
		equal(t, must(newer.Sweeper.DeleteEnded(ctx, later, 99)), each)
	})
}

func TestAnOlderProcessReleasesButDoesNotClaimANewerOrphan(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		older := f.supporting(current)
		newer := f.supporting(future)
		wantRefused := func() {
			before := older.run("r")
			is(t, errOf(older.Owners.Claim(ctx, "r")), record.ErrConflict, "step.wait")
			equal(t, older.run("r"), before)
		}
		f.create("r", needing(running(), future))
		ok(t, f.store.Close())
		wantRefused()
		equal(t, must(older.Owners.ReleaseOrphans(ctx)), 1)
		wantRefused()
		equal(t, must(newer.Owners.Claim(ctx, "r")).Needs, future)
	})
}

func TestARunWhoseJobReachesAnOlderNodeGoesToANewerOne(t *testing.T) {
	ctx := t.Context()
	f := seeded(t, backends["postgres"](t))
	older := f.supporting(current)
	due := make(chan struct{}, 100)
	t.Cleanup(older.Cluster.Serve("v1", func() { due <- struct{}{} }, func(string) {}))
	f.create("r", needing(parked(record.Queued), future))
	<-due
	equal(t, ids(older.Owners.ClaimDue(ctx, noon.Add(time.Hour), 9)), nil)
	equal(t, f.run("r").Epoch, 1)
	// The job is used up, and the older node's scheduler has nothing to wake for.
	equal(t, must(older.Owners.NextDue(ctx)), time.Time{})

	newer := f.supporting(future)
	t.Cleanup(newer.Cluster.Serve("v2", func() {}, func(string) {}))
	equal(t, must(newer.Owners.NextDue(ctx)).UTC(), noon.Add(overdueAfter))
	claimed := must(newer.Owners.ClaimDue(ctx, noon.Add(overdueAfter), 9))
	equal(t, ids(claimed, nil), []string{"r"})
	equal(t, claimed[0].Needs, future)
}

func TestOverdueRunsOfANewerWfDoNotHideTheOthers(t *testing.T) {
	ctx := t.Context()
	f := seeded(t, backends["postgres"](t))
	for i := range 5 {
		f.create("queued "+name(i), needing(parked(record.Queued), future))
		f.create("timer "+name(i), needing(waking(record.Waiting, noon), future))
	}
	f.create("queued", needing(waking(record.Queued, noon.Add(1)), current))
	f.create("timer", needing(waking(record.Waiting, noon.Add(1)), current))
	direct(t, f.config.Default.URL, `DELETE FROM river_job`)
	f.Features.Support(current)
	t.Cleanup(f.Cluster.Serve("v1", func() {}, func(string) {}))
	equal(t, len(must(f.Owners.ClaimDue(ctx, noon.Add(time.Hour), 2))), 2)
	equal(t, f.run("queued").Owned && f.run("timer").Owned, true)
}
