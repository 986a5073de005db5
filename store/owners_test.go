package store

import (
	"slices"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

func waking(status record.Status, at time.Time) record.RunState {
	return record.RunState{Status: status, UpdatedAt: noon, WakeAt: at}
}

func TestAClaimFencesTheFormerOwner(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, other := t.Context(), f.beside()
		f.create("r", running())
		f.create("ended", parked(record.Completed))
		is(t, errOf(f.Owners.Claim(ctx, "r")), record.ErrConflict)
		is(t, errOf(other.Owners.Claim(ctx, "r")), record.ErrConflict)
		is(t, errOf(other.Owners.Claim(ctx, "ended")), record.ErrConflict)
		is(t, errOf(other.Owners.Claim(ctx, "none")), record.ErrNotFound)

		ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, State: &record.RunState{Status: record.Interrupted, Detail: binary}}))
		want := f.run("r")
		want.Epoch, want.Owned = 2, true
		equal(t, must(other.Owners.Claim(ctx, "r")), want)
		is(t, f.commit(record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}), record.ErrConflict)
		ok(t, other.commit(record.Commit{Run: "r", Epoch: 2, Entries: entry(1)}))

		ok(t, other.store.Close())
		equal(t, must(f.Owners.Claim(ctx, "r")).Epoch, 3)
	})
}

func TestClaimsHaveOneWinner(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, stores := t.Context(), []*fixture{f, f.beside(), f.beside()}
		f.create("r", parked(record.Interrupted))
		oneWinner(t, together(9, func(i int) error { return errOf(stores[i%3].Owners.Claim(ctx, "r")) }))

		var want []string
		for i := range 30 {
			f.create(name(i), parked(record.Queued))
			want = append(want, name(i))
		}
		got := make([][]string, 9)
		together(9, func(i int) error {
			got[i] = ids(stores[i%3].Owners.ClaimDue(ctx, noon, 4))
			return nil
		})
		equal(t, slices.Sorted(slices.Values(slices.Concat(got...))), want)
	})
}

func TestDueRunsAreClaimedLongestDueFirst(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.create("interrupted", parked(record.Interrupted))
		f.create("ended", waking(record.Cancelled, noon))
		f.create("owned", record.RunState{Status: record.Waiting, Owned: true, WakeAt: noon})
		equal(t, must(f.Owners.NextDue(ctx)), time.Time{})
		f.create("year 3000", waking(record.Waiting, noon.AddDate(974, 0, 0)))
		f.create("later", waking(record.Interrupted, noon.Add(1)))
		f.create("third", waking(record.Waiting, noon))
		f.create("second", waking(record.Queued, noon.Add(-1)))
		f.create("first", waking(record.Waiting, noon.Add(-2)))
		equal(t, must(f.Owners.NextDue(ctx)), noon.Add(-2))
		equal(t, ids(f.Owners.ClaimDue(ctx, noon, 0)), nil)
		equal(t, ids(f.Owners.ClaimDue(ctx, noon, 2)), []string{"first", "second"})
		equal(t, ids(f.Owners.ClaimDue(ctx, noon, 9)), []string{"third"})
		equal(t, must(f.Owners.NextDue(ctx)), noon.Add(1))
		equal(t, ids(f.Owners.ClaimDue(ctx, noon.AddDate(200, 0, 0), 9)), []string{"later"})
	})
}

func TestAClockSetBackStrandsNoRun(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, other, ahead := t.Context(), f.beside(), time.Now().Add(time.Hour)
		f.create("queued", waking(record.Queued, ahead))
		f.create("released", record.RunState{Status: record.Running, UpdatedAt: ahead})
		other.create("orphan", record.RunState{Status: record.Waiting, UpdatedAt: ahead, Owned: true})
		ok(t, other.store.Close())
		equal(t, must(f.Owners.ReleaseOrphans(ctx)), 1)
		for _, want := range []string{"queued", "released", "orphan"} {
			if now, next := time.Now(), must(f.Owners.NextDue(ctx)); next.IsZero() || next.After(now) {
				t.Fatalf("%s is due at %v", want, next)
			}
			equal(t, ids(f.Owners.ClaimDue(ctx, time.Now(), 1)), []string{want})
		}
	})
}

func TestRequestsReachTheOwnerAndAreAnsweredOnce(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, other := t.Context(), f.beside()
		f.create("mine", running())
		f.create("nobody's", parked(record.Interrupted))
		posted := []record.Request{{ID: "c", Run: "mine", Data: binary}, {ID: "b", Run: "nobody's"}, {ID: "a", Run: "mine"}}
		for _, request := range posted {
			ok(t, other.Requests.Post(ctx, request))
		}
		is(t, other.Requests.Post(ctx, posted[0]), record.ErrConflict)
		is(t, other.Requests.Post(ctx, record.Request{ID: "x", Run: "none"}), record.ErrNotFound)
		equal(t, must(f.Requests.Pending(ctx)), posted)
		equal(t, must(other.Requests.Pending(ctx)), posted[1:2])
		equal(t, must(other.Requests.Take(ctx, "c")) == nil, true)

		ok(t, f.commit(record.Commit{Run: "mine", Epoch: 1, Answers: map[string][]byte{"c": binary, "b": binary, "gone": binary}}))
		equal(t, must(f.Requests.Pending(ctx)), posted[1:])
		ok(t, f.commit(record.Commit{Run: "mine", Epoch: 1, Answers: map[string][]byte{"c": {1}}, State: new(parked(record.Completed))}))
		equal(t, must(f.Requests.Pending(ctx)), posted[1:2])
		is(t, other.Requests.Post(ctx, record.Request{ID: "x", Run: "mine"}), record.ErrConflict)
		equal(t, must(other.Requests.Take(ctx, "c")), binary)
		is(t, errOf(other.Requests.Take(ctx, "c")), record.ErrNotFound)
		equal(t, must(other.Requests.Take(ctx, "a")) == nil, true)
	})
}

func TestADeadOwnersRunsAreReleasedWhateverTheirStatus(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		unfinished := []record.Status{record.Queued, record.Running, record.Waiting, record.Interrupted}
		for _, status := range unfinished {
			dead := f.beside()
			dead.create(string(status), record.RunState{Status: status, Owned: true})
			f.create("live "+string(status), record.RunState{Status: status, Owned: true})
			ok(t, dead.store.Close())
			equal(t, must(f.Owners.ReleaseOrphans(t.Context())), 1)
			equal(t, f.run(string(status)).Owned, false)
		}
	})
}

func TestTheDeathsOfARunsOwnersAreCounted(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, first, second := t.Context(), f.beside(), f.beside()
		first.create("a", running())
		first.create("b", running())
		first.create("parked", parked(record.Interrupted))
		ok(t, first.store.Close())
		equal(t, must(second.Owners.Claim(ctx, "a")).Deaths, record.Deaths{Count: 1})
		equal(t, f.run("b").Deaths, record.Deaths{Count: 1})
		equal(t, f.run("parked").Deaths, record.Deaths{})

		ok(t, second.commit(record.Commit{Run: "a", Epoch: 2, Deaths: &record.Deaths{Count: 1, Trials: 1}}))
		ok(t, second.store.Close())
		equal(t, must(f.Owners.ReleaseOrphans(ctx)), 1)
		equal(t, f.run("a").Deaths, record.Deaths{Count: 2, Alone: true, Trials: 1})
		equal(t, f.run("b").Deaths, record.Deaths{Count: 1})
	})
}
