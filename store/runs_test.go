package store

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

var statuses = []record.Status{record.Queued, record.Running, record.Waiting, record.Interrupted, record.Completed, record.Failed, record.Cancelled}

func TestARunIsReadAsItWasWritten(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		want := record.Run{
			ID: "r", Deployment: "d", Artifact: report, Bindings: []record.Binding{{Logical: "a", Concrete: "b"}},
			Key: "k\x00é", InputHash: "0123", RerunOf: "q", StartedAt: noon, StartedBy: "ana",
			RunState: record.RunState{Status: record.Running, UpdatedAt: noon, Owned: true, Detail: binary},
		}
		ok(t, f.commit(record.Commit{Create: &want, Entries: []record.Entry{{Seq: 0, Traced: 0}, {Seq: 1, Traced: 3}}}))
		want.Epoch, want.TraceCount = 1, 3
		equal(t, f.run("r"), want)
		want.RunState, want.TraceCount = record.RunState{Status: record.Waiting, UpdatedAt: noon.Add(1), WakeAt: noon.Add(time.Hour), Asking: true}, 4
		ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, State: &want.RunState, Entries: []record.Entry{{Seq: 2, Traced: 4}}}))
		equal(t, must(f.Runs.ByKey(ctx, "d", "k\x00é")), want)

		is(t, errOf(f.Runs.Get(ctx, "none")), record.ErrNotFound)
		f.create("keyless", running())
		for _, miss := range [][2]string{{"d", "k"}, {"e", "k\x00é"}, {"d", ""}} {
			is(t, errOf(f.Runs.ByKey(ctx, miss[0], miss[1])), record.ErrNotFound)
		}
	})
}

func TestCreatesWithOneKeyHaveOneWinner(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		stores := []*fixture{f, f.beside()}
		create := func(i int, deployment string) error {
			run := newRun(name(i), running())
			run.Deployment, run.Key = deployment, "k"
			return stores[i%2].commit(record.Commit{Create: run, Entries: entry(0)})
		}
		oneWinner(t, together(16, func(i int) error { return create(i, "d") }))
		ok(t, create(16, "e"))
		equal(t, must(f.Runs.Count(t.Context())), map[record.Status]int{record.Running: 2})
	})
}

func TestListsAndCountsFollowEveryChange(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
		var model []*record.Run
		counts := map[record.Status]int{}
		for i := range 120 {
			run := newRun(name(i), record.RunState{Status: statuses[random.IntN(7)], Owned: true, Asking: i%3 == 0, Detail: binary})
			run.Deployment = []string{"a", "b"}[random.IntN(2)]
			ok(t, f.commit(record.Commit{Create: run}))
			if !run.Status.Ended() {
				run.Status, run.Asking = statuses[random.IntN(7)], i%2 == 0
				ok(t, f.commit(record.Commit{Run: run.ID, Epoch: 1, State: &run.RunState}))
			}
			if run.Status.Ended() && random.IntN(3) == 0 {
				ok(t, f.Sweeper.Delete(ctx, run.ID))
				continue
			}
			model = slices.Insert(model, 0, run)
			counts[run.Status]++
		}
		equal(t, must(f.Runs.Count(ctx)), counts)
		var filters []record.RunFilter
		for _, deployment := range []string{"", "a", "b", "none"} {
			for _, status := range append([]record.Status{""}, statuses...) {
				filters = append(filters, record.RunFilter{Deployment: deployment, Status: status},
					record.RunFilter{Deployment: deployment, Status: status, Asking: true})
			}
		}
		for _, filter := range filters {
			var want []string
			for _, run := range model {
				if (filter.Deployment == "" || run.Deployment == filter.Deployment) && (filter.Status == "" || run.Status == filter.Status) &&
					(!filter.Asking || run.Asking) {
					want = append(want, run.ID)
				}
			}
			page := record.Page{Limit: 7}
			for _, chunk := range append(slices.Collect(slices.Chunk(want, 7)), nil) {
				equal(t, ids(f.Runs.List(ctx, filter, page)), chunk)
				if len(chunk) > 0 {
					page.After = chunk[len(chunk)-1]
				}
			}
		}
		equal(t, must(f.Runs.List(ctx, record.RunFilter{}, record.Page{Limit: 1}))[0].Detail, nil)
	})
}

func TestUsingNamesRunsThatHaveNotEnded(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		for i := range 28 {
			run := newRun(name(i), parked(record.Waiting))
			run.Bindings = []record.Binding{{Logical: "logical", Concrete: "many"}}
			if i < len(statuses) {
				run.Status, run.Bindings[0].Concrete = statuses[i], "few"
			}
			ok(t, f.commit(record.Commit{Create: run}))
		}
		equal(t, slices.Sorted(slices.Values(must(f.Runs.Using(t.Context(), "few")))), []string{name(0), name(1), name(2), name(3)})
		equal(t, len(must(f.Runs.Using(t.Context(), "many"))), 20)
		equal(t, must(f.Runs.Using(t.Context(), "logical")), nil)
	})
}

func TestReadStartsAtATraceItem(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		var all []record.Entry
		for seq := range 500 {
			all = append(all, record.Entry{Seq: seq, Traced: seq / 50 * 2, Data: binary})
		}
		all[70].Data = make([]byte, 2*maxPageBytes)
		f.create("before", running())
		ok(t, f.commit(record.Commit{Create: newRun("r", running()), Entries: all[:100]}))
		f.create("after", running())
		ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, Entries: all[100:]}))
		for from, first := range map[int]int{0: 0, 1: 50, 2: 50, 3: 100, 18: 450, 19: 500} {
			if got := f.entries("r", from); !reflect.DeepEqual(append(all[:0:0], got...), all[first:]) {
				t.Errorf("from %d: got %d entries, want those from %d on", from, len(got), first)
			}
		}
		seen := 0
		ok(t, f.Journal.Read(t.Context(), "r", 0, func(record.Entry) bool {
			seen++
			return seen < 40
		}))
		equal(t, seen, 40)
		is(t, f.Journal.Read(t.Context(), "none", 0, nil), record.ErrNotFound)
	})
}

func TestACommitIsWholeOrNothing(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ok(t, f.Deployments.Put(t.Context(), record.Deployment{ID: "d", Artifact: report}))
		f.create("r", running())
		f.create("parked", parked(record.Interrupted))
		before, end, refusal := f.run("r"), new(parked(record.Completed)), errors.New("no")
		for _, c := range []record.Commit{{}, {Entries: entry(1)}, {State: end}, {Entries: entry(1), State: end}} {
			for run, epoch := range map[string]int64{"r": 2, "parked": 1, "none": 1} {
				c.Run, c.Epoch = run, epoch
				is(t, f.commit(c), record.ErrConflict)
			}
		}
		is(t, f.commit(record.Commit{Create: newRun("r", running())}), record.ErrConflict)
		c := record.Commit{Run: "r", Epoch: 1, State: end, Entries: entry(1)}
		c.Persist = func([]byte) ([]byte, error) { return nil, refusal }
		is(t, f.commit(c), refusal)
		c.Persist = func([]byte) ([]byte, error) { panic("oops") }
		is(t, f.commit(c), nil, "oops")
		c.Persist, c.Entries = nil, append(entry(1), entry(0)...)
		is(t, f.commit(c), nil)
		equal(t, f.run("r"), before)
		equal(t, f.entries("r", 0), entry(0))

		ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, State: &record.RunState{Status: record.Completed, Owned: true}}))
		is(t, f.commit(record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}), record.ErrConflict)
	})
}

func TestSweeperDeletesOnlyEndedRuns(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.create("live", parked(record.Waiting))
		for i := range 5 {
			f.create(name(i), running())
			ok(t, f.Requests.Post(ctx, record.Request{ID: name(i), Run: name(i)}))
			end := record.RunState{Status: record.Completed, UpdatedAt: noon.Add(time.Duration(i))}
			ok(t, f.commit(record.Commit{Run: name(i), Epoch: 1, State: &end}))
		}
		equal(t, usersOf(t, f.Sweeper.Delete(ctx, "live")), []string{"run live"})
		equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.Add(3), 2)), 2)
		equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.Add(3), 2)), 1)
		ok(t, f.Sweeper.Delete(ctx, name(4)))
		is(t, f.Sweeper.Delete(ctx, name(4)), record.ErrNotFound)
		is(t, errOf(f.Requests.Take(ctx, name(4))), record.ErrNotFound)
		equal(t, ids(f.Runs.List(ctx, record.RunFilter{}, record.Page{})), []string{name(3), "live"})
		ok(t, f.commit(record.Commit{Create: newRun(name(4), running())}))
		equal(t, f.entries(name(4), 0), nil)
	})
}

// The writer remembers which artifacts exist.
func TestNoRunIsCreatedOfADeletedArtifact(t *testing.T) {
	for who, deleter := range map[string]func(*fixture) *fixture{
		"this store": func(f *fixture) *fixture { return f }, "another": (*fixture).beside,
	} {
		t.Run(who, func(t *testing.T) {
			f := seeded(t, inDir(t.TempDir()))
			f.create("first", parked(record.Completed))
			other := deleter(f)
			for _, d := range must(other.Deployments.List(t.Context(), record.Page{})) {
				ok(t, other.Deployments.Delete(t.Context(), d.ID))
			}
			ok(t, other.Artifacts.Delete(t.Context(), report, false))
			is(t, f.commit(record.Commit{Create: newRun("second", running())}), record.ErrNotFound)
		})
	}
}
