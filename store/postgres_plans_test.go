package store

import (
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
)

// A statement keeps its plan until the table is next analysed, so one that was
// made for an empty table must do for a full one too.
func TestNoOperationReadsMuchOfALargePostgreSQLStore(t *testing.T) {
	ctx := t.Context()
	url := must(pgtest.Own(t, "shared_preload_libraries=pg_stat_statements", "autovacuum=off", "fsync=off").Database())
	f := seeded(t, onServer(url))
	f.Features.Support(current)
	t.Cleanup(f.Cluster.Serve("v1", func() {}, func(string) {}))
	useAll := func(tag string) {
		keyed := newRun(tag+" keyed", parked(record.Queued))
		keyed.Key = tag
		page := record.Page{Limit: 5}
		ok(t, errors.Join(f.tenSteps(tag, nil), f.commit(record.Commit{Create: keyed}), errOf(f.Runs.ByKey(ctx, "d", tag)),
			errOf(f.Runs.List(ctx, record.RunFilter{}, page)), errOf(f.Runs.List(ctx, record.RunFilter{Status: record.Failed}, page)),
			errOf(f.Runs.List(ctx, record.RunFilter{Deployment: "d"}, page)), errOf(f.Runs.List(ctx, record.RunFilter{Deployment: "rare"}, page)),
			errOf(f.Runs.List(ctx, record.RunFilter{Deployment: "rare", Status: record.Completed}, page)),
			errOf(f.Runs.List(ctx, record.RunFilter{Deployment: "d", Status: record.Completed, Asking: true}, page)),
			errOf(f.Runs.List(ctx, record.RunFilter{Parent: "p", Deployment: "d"}, page)), errOf(f.Children.CountUnfinished(ctx, "p")),
			errOf(f.Digests.List(ctx, "d", page)), errOf(f.Digests.List(ctx, "rare", page)),
			errOf(f.Runs.Count(ctx)), errOf(f.Runs.Using(ctx, "s")), f.Requests.Post(ctx, record.Request{ID: tag, Run: keyed.ID}),
			errOf(f.Requests.Pending(ctx)), errOf(f.Owners.NextDue(ctx)), errOf(f.Owners.ClaimDue(ctx, time.Now(), 5)),
			f.commit(record.Commit{Run: keyed.ID, Epoch: 2, State: new(parked(record.Interrupted))}), errOf(f.Owners.Claim(ctx, keyed.ID)),
			errOf(f.Owners.ReleaseOrphans(ctx)), errOf(f.Cluster.Nodes(ctx))))
		ok(t, f.useEvents(tag))
		ok(t, f.usePlaces(tag))
		ok(t, f.useSearch(tag+" titled"))
		usersOf(t, f.Artifacts.Delete(ctx, report, true))
		equal(t, len(f.entries(tag, 3)), 8)
		ok(t, errors.Join(f.Sweeper.Delete(ctx, tag), errOf(f.Sweeper.DeleteEnded(ctx, noon, 5))))
	}
	wantCheap := func(tag string) {
		direct(t, url, `SELECT pg_stat_statements_reset()`)
		useAll(tag)
		conn := must(pgx.Connect(ctx, url))
		defer conn.Close(ctx)
		costly := must(pgx.CollectRows(must(conn.Query(ctx, `SELECT (shared_blks_hit + shared_blks_read) / calls || ' pages: ' || query
			FROM pg_stat_statements WHERE (shared_blks_hit + shared_blks_read) / calls > 100 AND query !~ 'pg_stat|river_'`)), pgx.RowTo[string]))
		for _, statement := range costly {
			t.Errorf("%s: %s", tag, statement)
		}
	}
	direct(t, url, `CREATE EXTENSION pg_stat_statements`)
	direct(t, url, `VACUUM ANALYZE`)
	useAll("empty")
	direct(t, url, `ALTER TABLE runs DISABLE TRIGGER run_added`)
	useAll("still empty")
	direct(t, url, `INSERT INTO runs (id, epoch, status, ended_at, deployment, artifact, version, started_by, rerun_of, input_hash, start_key, bindings, needs)
		SELECT 'old ' || md5(i::text), 1, 'completed', 2e18, 'd', 'report', 1, '', '', '', md5(i::text)::bytea, '[]', 'expressions.v2' FROM generate_series(1, 30000) AS i;
		INSERT INTO journal SELECT n, 0, 0, '' FROM runs WHERE id LIKE 'old%';
		INSERT INTO run_places SELECT id, 'd', 'long', 0, n, 1 FROM runs WHERE id LIKE 'old%';
		INSERT INTO title_words SELECT 'order', id FROM runs WHERE id LIKE 'old%';
		INSERT INTO event_waits SELECT id, 'paid', start_key, FALSE FROM runs WHERE id LIKE 'old%';
		INSERT INTO event_holders SELECT id, 'paid', 2e15 FROM runs WHERE id LIKE 'old%';
		INSERT INTO events SELECT 2e15 + n, 'paid', (repeat('z', n::int % 2) || id)::bytea, 0, '', '', 0, start_key, '' FROM runs WHERE id LIKE 'old%'`)
	wantCheap("planned while empty")
	direct(t, url, `ANALYZE`)
	wantCheap("planned when full")
}
