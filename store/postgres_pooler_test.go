package store

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
)

func TestTheStoreWorksThroughPgBouncerInSessionMode(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	pooled := onServer(pgtest.PgBouncer(t, url, "pool_mode = session"))
	// Each node gets the sessions that the one before it has left.
	for i := range 3 {
		f := seeded(t, pooled)
		ok(t, f.tenSteps(name(i), binary))
		ok(t, f.Backups.Backup(ctx, filepath.Join(t.TempDir(), "backup")))
		ok(t, f.store.Close())
	}
	// The URL's search_path has reached the server.
	equal(t, len(open(t, onServer(url)).entries(name(2), 0)), 11)
}

func TestAPoolerThatSharesSessionsIsRefusedByName(t *testing.T) {
	for name, settings := range map[string][]string{
		"transaction": {"pool_mode = transaction"},
		"one session": {"pool_mode = transaction", "default_pool_size = 1"},
		"round robin": {"pool_mode = transaction", "server_round_robin = 1"},
		"statement":   {"pool_mode = statement"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, url := t.Context(), pgtest.URL(t)
			pooled := pgtest.PgBouncer(t, url, settings...)
			withoutSchema := must(pgx.ParseConfig(pooled))
			delete(withoutSchema.RuntimeParams, "search_path")
			ask := func(statement string) error {
				conn := must(pgx.ConnectConfig(ctx, withoutSchema))
				return errors.Join(errOf(conn.Exec(ctx, statement)), conn.Close(ctx))
			}
			// Other programs have made the pooler open several sessions.
			ok(t, errors.Join(together(3, func(int) error { return ask(`SELECT pg_sleep(0.05)`) })...))

			err := errOf(Open(ctx, onServer(pooled)))
			is(t, err, nil, "transaction or statement mode", "pool_mode = session")
			equal(t, errors.Is(err, record.ErrUnavailable), false)
			for range 3 {
				ok(t, ask(`DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_settings WHERE source = 'session'
					AND name IN ('search_path', 'idle_in_transaction_session_timeout')); END $$`))
			}
			direct(t, url, `DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema); END $$`)
		})
	}
}
