package store

import (
	"testing"

	"github.com/wf/wf/core/record"
)

func persistBinary([]byte) ([]byte, error) { return binary, nil }

func stateRow(chain string, seq int) *record.StateRow {
	return &record.StateRow{Chain: chain, Seq: seq, Data: append([]byte{byte(seq)}, binary...)}
}

func (f *fixture) chains() []string {
	q := f.store.dbs[roleWorkflow].read(f.t.Context())
	return must(list(q, `SELECT DISTINCT chain FROM state_rows ORDER BY chain`, nil, column[string]))
}

// readerOf returns the commit of a run that starts from the chain, and has ended.
func readerOf(chain, id string) record.Commit {
	run := newRun(id, parked(record.Completed))
	run.StateChain = chain
	return record.Commit{Create: run, Entries: entry(0)}
}

func TestAChainIsKeptWhileADeploymentOrARunRefersToIt(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ok(t, f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report}))
		write := func(row *record.StateRow) error { return f.States.Write(ctx, "d", persistBinary, row) }
		ok(t, write(stateRow("unread", 0)))
		ok(t, write(stateRow("a", 0)))
		ok(t, write(stateRow("a", 1)))
		equal(t, f.chains(), []string{"a"})
		equal(t, must(f.States.Read(ctx, "a", 0, 1)), [][]byte{stateRow("a", 0).Data, stateRow("a", 1).Data})
		is(t, errOf(f.States.Read(ctx, "a", 1, 2)), record.ErrNotFound)
		is(t, f.commit(readerOf("unread", "late")), record.ErrStale)

		ok(t, f.commit(readerOf("a", "first")))
		ok(t, f.Sweeper.Delete(ctx, "first"))
		equal(t, f.chains(), []string{"a"})

		// This run replaces the chain that it starts from, in the commit that creates it.
		replacing := readerOf("a", "second")
		replacing.Persist = persistBinary
		replacing.StateRow = stateRow("b", 0)
		ok(t, f.commit(replacing))
		ok(t, f.commit(readerOf("a", "third")))
		ok(t, f.commit(readerOf("b", "fourth")))
		ok(t, f.Sweeper.Delete(ctx, "second"))
		equal(t, f.chains(), []string{"a", "b"})
		ok(t, f.Sweeper.Delete(ctx, "third"))
		equal(t, f.chains(), []string{"b"})

		ok(t, f.Deployments.Delete(ctx, "d"))
		is(t, write(stateRow("c", 0)), record.ErrNotFound)
		equal(t, f.chains(), []string{"b"})
		equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.AddDate(100, 0, 0), 10)), 1)
		equal(t, f.chains(), nil)
	})
}

func TestAChainThatNoRunReadGoesWithItsState(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		ok(t, f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report}))
		ok(t, f.States.Write(ctx, "d", persistBinary, stateRow("a", 0)))
		ok(t, f.States.Write(ctx, "d", persistBinary, nil))
		equal(t, f.chains(), nil)
		ok(t, f.States.Write(ctx, "d", persistBinary, stateRow("b", 0)))
		ok(t, f.Deployments.Delete(ctx, "d"))
		equal(t, f.chains(), nil)
	})
}
