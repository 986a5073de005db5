package store

import (
	"testing"

	"github.com/wf/wf/core/record"
)

func TestARunHasItsLatestSnapshotUntilItIsDeleted(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.create("short", running())
		ok(t, f.commit(record.Commit{Create: newRun("long", running()), Entries: entry(0), Snapshot: []byte("first")}))
		equal(t, must(f.Snapshots.Get(ctx, "long")), []byte("first"))
		equal(t, must(f.Snapshots.Get(ctx, "short")), nil)

		ok(t, f.commit(record.Commit{Run: "long", Epoch: 1, Entries: entry(1), Snapshot: binary}))
		is(t, f.commit(record.Commit{Run: "long", Epoch: 2, Snapshot: []byte("of no owner")}), record.ErrConflict)
		end := parked(record.Completed)
		ok(t, f.commit(record.Commit{Run: "long", Epoch: 1, Entries: entry(2), State: &end}))
		equal(t, must(f.Snapshots.Get(ctx, "long")), binary)

		ok(t, f.Sweeper.Delete(ctx, "long"))
		left := must(exists(f.store.dbs[roleWorkflow].read(ctx), `SELECT 1 FROM snapshots`))
		equal(t, left, false)
	})
}
