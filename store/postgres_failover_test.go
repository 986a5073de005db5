package store

import (
	"errors"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
	"github.com/wf/wf/store/internal/postgres"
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

func TestACommitThatTheStandbyLacksIsNotAcknowledged(t *testing.T) {
	defer func(was time.Duration) { postgres.CommitCheckTimeout = was }(postgres.CommitCheckTimeout)
	postgres.CommitCheckTimeout = 300 * time.Millisecond
	pair := pgtest.NewPair(t)
	f := seeded(t, onServer(pair.URL))
	f.create("r", running())

	pair.StopStandby()
	outcome := make(chan error, 1)
	go func() { outcome <- f.commit(record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}) }()
	harness.Eventually(t, "the commit to end", func() bool {
		direct(t, pair.URL, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		return len(outcome) > 0
	})
	pair.StartStandby()
	is(t, <-outcome, record.ErrUnavailable, "is not known")
	equal(t, len(f.entries("r", 0)), 2)
}
