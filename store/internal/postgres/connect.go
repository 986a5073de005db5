package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// sessionSettings holds for every connection. Nothing is acknowledged before it
// is on disk, and a frozen node keeps no transaction open.
const sessionSettings = `
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET idle_in_transaction_session_timeout = '5s';`

// planSettings holds for wf's own statements. Each is written for an index, and
// a plan made while a table was small must not scan it once it has grown.
const planSettings = `
	SET enable_seqscan = off;
	SET enable_bitmapscan = off;
	SET plan_cache_mode = force_generic_plan;
	SET jit = off;`

// newPool returns a pool that opens connections when they are first needed, and
// runs the statements setup on each.
func (db *DB) newPool(size int32, setup string) *pgxpool.Pool {
	config := db.config.Copy()
	config.MaxConns = size
	config.MinConns = 0
	config.MaxConnIdleTime = time.Minute
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		return db.setUp(ctx, conn, setup)
	}
	pool, err := pgxpool.NewWithConfig(db.ctx, config)
	if err != nil {
		panic(err) // That takes a size below 1.
	}
	return pool
}

// connect opens a connection outside the pools, and runs the statements setup on it.
func (db *DB) connect(ctx context.Context, setup string) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, db.config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if err := db.setUp(ctx, conn, setup); err != nil {
		closeConn(conn)
		return nil, err
	}
	return conn, nil
}

// setUp gives a new connection wf's settings, and then runs the statements setup.
func (db *DB) setUp(ctx context.Context, conn *pgx.Conn, setup string) error {
	if db.searchPath != "" {
		_, err := conn.Exec(ctx, `SELECT set_config('search_path', $1, false)`, pgx.QueryExecModeExec, db.searchPath)
		if err != nil {
			return err
		}
	}
	_, err := conn.Exec(ctx, sessionSettings+setup)
	return err
}

// closeConn closes a connection, which ends its transaction and frees its locks.
func closeConn(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // It is closed in any case.
}
