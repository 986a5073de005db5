package store

import (
	"fmt"
	"testing"

	"github.com/wf/wf/core/record"
)

func TestDraftRevisionsAreGuardedAndNeverReused(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, draft := t.Context(), record.Draft{ID: "a", Workflow: binary, UpdatedAt: noon, UpdatedBy: "ana"}
		is(t, errOf(f.Drafts.Put(ctx, draft, 1)), record.ErrConflict)
		equal(t, must(f.Drafts.Put(ctx, draft, 0)), 1)
		is(t, errOf(f.Drafts.Put(ctx, draft, 0)), record.ErrConflict)
		equal(t, must(f.Drafts.Put(ctx, draft, 1)), 2)
		is(t, errOf(f.Drafts.Put(ctx, draft, 1)), record.ErrConflict, "revision 2")
		equal(t, must(f.Drafts.Put(ctx, draft, record.AnyRevision)), 3)
		draft.Revision = 3
		equal(t, must(f.Drafts.Get(ctx, "a")), draft)

		is(t, f.Drafts.Delete(ctx, "a", 2), record.ErrConflict)
		ok(t, f.Drafts.Delete(ctx, "a", 3))
		is(t, f.Drafts.Delete(ctx, "a", record.AnyRevision), record.ErrNotFound)
		is(t, errOf(f.Drafts.Get(ctx, "a")), record.ErrNotFound)
		equal(t, must(f.beside().Drafts.Put(ctx, draft, 0)), 4)
		oneWinner(t, together(8, func(int) error { return errOf(f.Drafts.Put(ctx, draft, 4)) }))
	})
}

func TestDefinitionsAreListedInPages(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, page := t.Context(), record.Page{After: "a", Limit: 2}
		for _, id := range []string{"d", "b", "a", "c"} {
			must(f.Drafts.Put(ctx, record.Draft{ID: id, Workflow: binary}, 0))
			ok(t, f.Deployments.Put(ctx, record.Deployment{ID: id, Artifact: f.save(id, "h1")}))
		}
		b1, b2, c1 := record.ArtifactRef{ID: "b", Version: 1}, f.save("b", "h2", report), f.save("c", "h1")
		equal(t, must(f.Drafts.List(ctx, page)), []record.Draft{{ID: "b", Revision: 1}, {ID: "c", Revision: 1}})
		equal(t, must(f.Artifacts.List(ctx, page)), []record.Artifact{{ArtifactRef: b2, Hash: "h2"}, {ArtifactRef: c1, Hash: "h1"}})
		equal(t, must(f.Deployments.List(ctx, page)), []record.Deployment{{ID: "b", Artifact: b1}, {ID: "c", Artifact: c1}})
		equal(t, len(must(f.Drafts.List(ctx, record.Page{}))), 4)
	})
}

func TestArtifactVersionsNeverChangeAndAreNeverReused(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, all := t.Context(), record.ArtifactRef{ID: "a"}
		first := record.Artifact{
			ArtifactRef: record.ArtifactRef{ID: "a", Version: 1}, Hash: "h1", Description: "x\x00y", Workflow: binary, Contracts: binary,
			Sources: []string{"b", "a"}, Children: []record.ArtifactRef{report, report}, CreatedAt: noon, CreatedBy: "ana",
		}
		equal(t, must(f.Artifacts.Save(ctx, first)), 1)
		equal(t, f.save("a", "h1").Version, 1)
		other := first
		other.Hash, other.Workflow = "h2", []byte("{}")
		equal(t, must(f.Artifacts.Save(ctx, other)), 2)
		equal(t, f.save("a", "h1").Version, 3)
		is(t, f.store.dbs[roleWorkflow].write(ctx, func(tx *tx) error { return tx.exec(`UPDATE artifacts SET hash = ''`) }), nil, "never changes")
		equal(t, must(f.Artifacts.Get(ctx, first.ArtifactRef)), first)

		ok(t, f.Artifacts.Delete(ctx, record.ArtifactRef{ID: "a", Version: 3}, false))
		equal(t, must(f.Artifacts.Get(ctx, all)).Version, 2)
		equal(t, f.save("a", "h4").Version, 4)
		ok(t, f.Artifacts.Delete(ctx, all, true))
		equal(t, must(f.Artifacts.Versions(ctx, "a")), []int{1, 2, 4})
		ok(t, f.Artifacts.Delete(ctx, all, false))
		is(t, f.Artifacts.Delete(ctx, all, true), record.ErrNotFound)
		is(t, errOf(f.Artifacts.Get(ctx, all)), record.ErrNotFound)

		other.Children = []record.ArtifactRef{first.ArtifactRef}
		is(t, errOf(f.Artifacts.Save(ctx, other)), record.ErrNotFound)
		equal(t, f.save("a", "h1").Version, 5)
	})
}

func TestAnArtifactInUseStays(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, all := t.Context(), record.ArtifactRef{ID: "report"}
		ok(t, f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report}))
		parent := f.save("parent", "h", report)
		f.save("report", "h2", report)
		f.create("ended", parked(record.Failed))
		f.create("live", running())
		for _, dryRun := range []bool{true, false} {
			equal(t, usersOf(t, f.Artifacts.Delete(ctx, all, dryRun)), []string{"artifact parent version 1", "deployment d", "run live"})
		}
		ok(t, f.Deployments.Delete(ctx, "d"))
		ok(t, f.Artifacts.Delete(ctx, parent, false))
		ok(t, f.commit(record.Commit{Run: "live", Epoch: 1, State: new(parked(record.Cancelled))}))
		equal(t, usersOf(t, f.Artifacts.Delete(ctx, report, false)), []string{"artifact report version 2"})
		ok(t, f.Artifacts.Delete(ctx, all, false))
		is(t, f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report}), record.ErrNotFound)
		is(t, f.commit(record.Commit{Create: newRun("late", running())}), record.ErrNotFound)

		popular := f.save("popular", "h")
		for i := range 25 {
			ok(t, f.Deployments.Put(ctx, record.Deployment{ID: name(i), Artifact: popular}))
		}
		equal(t, len(usersOf(t, f.Artifacts.Delete(ctx, popular, false))), 20)
	})
}

func TestDeleteAgainstStartHasOneWinner(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		deleters := []*fixture{f, f.beside()}
		for i := range 20 {
			run := newRun(name(i), running())
			run.Artifact = f.save("a", name(i))
			errs := together(2, func(side int) error {
				if side == i/2%2 {
					return f.commit(record.Commit{Create: run})
				}
				return deleters[i%2].Artifacts.Delete(t.Context(), run.Artifact, false)
			})
			if created, deleted := errs[i/2%2], errs[1-i/2%2]; created == nil {
				equal(t, usersOf(t, deleted), []string{"run " + run.ID})
			} else {
				is(t, created, record.ErrNotFound)
				ok(t, deleted)
			}
		}
	})
}

func TestADeploymentKeepsItsStateUntilItIsDeleted(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, other := t.Context(), f.beside()
		d := record.Deployment{ID: "d", Artifact: report, Tool: true, UpdatedAt: noon, UpdatedBy: "ana", Bindings: []record.Binding{{Logical: "a", Concrete: "b"}}}
		ok(t, f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report}))
		equal(t, must(f.Deployments.State(ctx, "d")) == nil, true)
		grow := func(stored []byte) ([]byte, error) { return append(stored, 0), nil }
		for _, err := range together(16, func(i int) error {
			return []*fixture{f, other}[i%2].commit(record.Commit{Create: newRun(name(i), running()), Persist: grow})
		}) {
			ok(t, err)
		}
		ok(t, f.commit(record.Commit{Run: name(0), Epoch: 1, Persist: grow}))
		is(t, f.commit(record.Commit{Run: name(0), Epoch: 2, Persist: grow}), record.ErrConflict)
		ok(t, f.Deployments.Put(ctx, d))
		equal(t, must(f.Deployments.Get(ctx, "d")), d)
		equal(t, must(f.Deployments.State(ctx, "d")), make([]byte, 17))

		ok(t, f.Deployments.Delete(ctx, "d"))
		is(t, f.Deployments.Delete(ctx, "d"), record.ErrNotFound)
		is(t, errOf(f.Deployments.Get(ctx, "d")), record.ErrNotFound)
		ok(t, f.commit(record.Commit{Run: name(0), Epoch: 1, Persist: func([]byte) ([]byte, error) { return nil, fmt.Errorf("called") }}))
		ok(t, f.Deployments.Put(ctx, d))
		equal(t, must(f.Deployments.State(ctx, "d")) == nil, true)
	})
}

func TestRegistry(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		for _, id := range []string{"c", "b", "a"} {
			ok(t, f.Registry.Add(ctx, record.StoredSource{ID: id, Spec: binary, Enabled: true}))
		}
		is(t, f.Registry.Add(ctx, record.StoredSource{ID: "a"}), record.ErrConflict)
		ok(t, f.Registry.SetEnabled(ctx, "b", false))
		ok(t, f.Registry.Delete(ctx, "c"))
		is(t, f.Registry.Delete(ctx, "c"), record.ErrNotFound)
		is(t, f.Registry.SetEnabled(ctx, "c", true), record.ErrNotFound)
		equal(t, must(f.beside().Registry.List(ctx)), []record.StoredSource{{ID: "a", Spec: binary, Enabled: true}, {ID: "b", Spec: binary}})
	})
}

func TestCache(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ok(t, f.Cache.Delete(ctx, "k"))
		ok(t, f.Cache.Put(ctx, "k", nil))
		equal(t, len(must(f.Cache.Get(ctx, "k"))), 0)
		ok(t, f.Cache.Put(ctx, "k", binary))
		equal(t, must(f.beside().Cache.Get(ctx, "k")), binary)
		ok(t, f.Cache.Delete(ctx, "k"))
		is(t, errOf(f.Cache.Get(ctx, "k")), record.ErrNotFound)
	})
}
