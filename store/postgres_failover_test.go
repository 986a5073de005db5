package store

import (
	"errors"
	"testing"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

func TestANodeLeavesAServerThatHasTurnedReadOnly(t *testing.T) {
	ctx, pair := t.Context(), pgtest.NewPair(t)
	f := seeded(t, onServer(pair.URL))
	moved := make(chan string, 1000)
	t.Cleanup(f.Cluster.Serve("v1", func() {}, func(run string) { moved <- run }))
	f.create("r", running())
	f.run("r") // The node now has connections that only read or listen, which nothing ends.

	pair.MakePrimaryReadOnly()
	pair.PromoteStandby()
	other := f.beside()
	other.create("new", running())
	harness.Eventually(t, "a node that only reads to see the new primary", func() bool {
		return errOf(f.Runs.Get(ctx, "new")) == nil
	})
	ok(t, f.commit(record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}))
	equal(t, len(other.entries("r", 0)), 2)

	ended := 0
	harness.Eventually(t, "a notice from the new primary", func() bool {
		ended++
		other.create(name(ended), parked(record.Completed))
		return len(moved) > 0
	})
}

func TestAFailoverThatOutlastsTheLeasesCostsNoNodeItsRuns(t *testing.T) {
	ctx, pair := t.Context(), pgtest.NewPair(t)
	f := seeded(t, onServer(pair.URL))
	f.create("own", running())
	f.create("r", running())
	// This stands for a node that is slower to come back, after a long failover.
	direct(t, pair.URL, `INSERT INTO nodes (id, seen_at) VALUES ('slow', now() - interval '30 minutes');
		UPDATE runs SET owner = 'slow' WHERE id = 'r'`)

	pair.RestartPrimaryAsStandby()
	second := record.Commit{Run: "own", Epoch: 1, Entries: entry(1)}
	is(t, f.commit(second), record.ErrUnavailable, "read-only")
	is(t, errOf(Open(ctx, f.config)), record.ErrUnavailable, "read-only")

	pair.PromoteStandby()
	ok(t, f.commit(second))
	equal(t, must(f.Owners.ReleaseOrphans(ctx)), 0)
	equal(t, errors.Is(errOf(f.Owners.Claim(ctx, "r")), record.ErrConflict), true)
	// A node that was not cut off goes by the lease.
	equal(t, must(f.beside().Owners.ReleaseOrphans(ctx)), 1)
}
