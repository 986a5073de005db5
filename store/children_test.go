package store

import (
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

func newChild(id, key string, state record.RunState) *record.Run {
	child := newRun(id, state)
	child.Lineage = record.Lineage{Parent: "parent", Root: "root", Depth: 2}
	child.ChildKey = &record.ChildKey{Name: key, Step: "step of " + id, OfferedAt: noon}
	return child
}

func TestAChildIsCreatedWithItsKeyOrNotAtAll(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		nodes := []*fixture{f, f.beside()}
		oneWinner(t, together(8, func(i int) error {
			return nodes[i%2].commit(record.Commit{Create: newChild(name(i), "k\x00", parked(record.Queued))})
		}))
		key := must(f.Children.Key(t.Context(), "d", "k\x00"))
		equal(t, key.Step, "step of "+key.Run)
		equal(t, ids(f.Runs.List(t.Context(), record.RunFilter{}, record.Page{})), []string{key.Run})
		equal(t, f.run(key.Run).Lineage, record.Lineage{Parent: "parent", Root: "root", Depth: 2})
	})
}

func TestOnlyUnfinishedDescendantsCount(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		f.create("root", running())
		ok(t, f.commit(record.Commit{Create: newChild("a", "a", running())}))
		ok(t, f.commit(record.Commit{Create: newChild("b", "b", parked(record.Waiting))}))
		ok(t, f.commit(record.Commit{Create: newChild("c", "c", parked(record.Completed))}))
		equal(t, must(f.Children.CountUnfinished(t.Context(), "root")), 2)
		ok(t, f.commit(record.Commit{Run: "a", Epoch: 1, State: new(parked(record.Failed))}))
		equal(t, must(f.Children.CountUnfinished(t.Context(), "root")), 1)
	})
}

func TestOldChildKeysAreDeleted(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		for _, err := range together(keysPerDeletion+2, func(i int) error {
			return f.commit(record.Commit{Create: newChild(name(i), name(i), parked(record.Completed))})
		}) {
			ok(t, err)
		}
		ok(t, f.Children.RenewKey(ctx, "d", name(0), noon.Add(time.Hour)))
		ok(t, f.Children.DeleteKeys(ctx, noon.Add(time.Minute)))
		equal(t, must(list(f.store.dbs[roleWorkflow].read(ctx), `SELECT run FROM child_keys`, nil, column[string])), []string{name(0)})
		is(t, f.Children.RenewKey(ctx, "d", name(1), noon), record.ErrNotFound)
	})
}
