package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/wf/wf/core/record"
)

// AskPatience is how long a commit whose answer was lost waits to learn it. Only tests change it.
var AskPatience = 20 * time.Second

// writer is the connection that writes, and its transaction.
type writer struct {
	conn *pgx.Conn
	tx   pgx.Tx
	// deferred holds the statements that go out with the next one.
	deferred *pgx.Batch
	// generation and deposed are as the last transaction saw them.
	generation, deposed int64
	// commits numbers the transactions. Each writes its number in the node's row.
	commits int64
	// unsure is the number of a commit that ended in ErrUnsure, or 0.
	unsure int64
	away   atomic.Pointer[error]
}

const writeLock = `(` + lockClass + `, 'nodes'::regclass::oid::int)`

// Begin starts a transaction. One that is alone runs beside no other of any node.
// It reports whether another node may have written definitions since the last
// one, and whether this node may have lost runs.
func (db *DB) Begin(alone bool) (redefined, deposed bool, err error) {
	reused := db.conn != nil
	if redefined, deposed, err = db.begin(alone); reused && isDropped(err) {
		db.Rollback()
		redefined, deposed, err = db.begin(alone)
	}
	if err != nil {
		db.Rollback()
	}
	return redefined, deposed, err
}

func (db *DB) begin(alone bool) (redefined, deposed bool, err error) {
	ctx, cancel := patiently()
	defer cancel()
	if db.conn == nil {
		if err := db.reconnect(ctx); err != nil {
			return false, false, err
		}
	}
	lock, generation := `SELECT pg_advisory_xact_lock_shared`+writeLock, `SELECT n FROM generation`
	if alone {
		lock, generation = `SELECT pg_advisory_xact_lock`+writeLock, `UPDATE generation SET n = n + 1 RETURNING n - 1`
	}
	if db.tx, err = db.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL READ COMMITTED"}); err != nil {
		return false, false, err
	}
	was := [2]int64{db.generation, db.deposed}
	db.deferred = &pgx.Batch{}
	db.deferred.Queue(lock)
	db.deferred.Queue(generation).QueryRow(func(row pgx.Row) error { return row.Scan(&db.generation) })
	db.deferred.Queue(`SELECT coalesce((SELECT deposed FROM nodes WHERE id = $1), -2)`, db.id).
		QueryRow(func(row pgx.Row) error { return row.Scan(&db.deposed) })
	err = db.send()
	redefined, deposed = db.generation != was[0], db.deposed != was[1] || db.deposed < 0
	if alone {
		db.generation++
	}
	return redefined, deposed, err
}

func patiently() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), statementTimeout)
}

func (db *DB) reconnect(ctx context.Context) (err error) {
	db.generation, db.deposed = -1, -1
	if db.conn, err = db.connect(ctx, planSettings); err == nil && db.unsure != 0 {
		err = db.settle(ctx)
	}
	if err != nil {
		db.dropWriter()
	}
	return err
}

// settle gives up all runs of this node if a commit that it reported as failed
// was written: what it has in memory is then behind their journals.
func (db *DB) settle(ctx context.Context) error {
	written, err := db.wasWritten(ctx, db.conn, db.unsure)
	if written && db.queue.inserter != nil {
		_, err = db.conn.Exec(ctx, `UPDATE runs SET owner = NULL, ready_at = 1, wake_at = 1 WHERE owner = $1`, db.id)
	}
	if err == nil {
		db.unsure = 0
	}
	return err
}

func (db *DB) send() error {
	ctx, cancel := patiently()
	defer cancel()
	batch := db.deferred
	db.deferred = &pgx.Batch{}
	return db.tx.SendBatch(ctx, batch).Close()
}

// Query visits the rows of a query in the transaction, until visit gives an error.
func (db *DB) Query(query string, values []any, visit func(Row) error) (err error) {
	db.deferred.Queue(query, asText(values)...).Query(func(rows pgx.Rows) error {
		err = visitRows(rows, visit)
		return rows.Err()
	})
	if failed := db.send(); failed != nil {
		return failed
	}
	return err
}

// Exec runs a statement, and reports whether it changed a row.
func (db *DB) Exec(query string, values []any) (changed bool, err error) {
	db.deferred.Queue(query, asText(values)...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected() > 0
		return nil
	})
	err = db.send()
	return changed, err
}

// Defer sends a statement with the next one, which then gives its error.
func (db *DB) Defer(query string, values []any) error {
	db.deferred.Queue(query, asText(append([]any(nil), values...))...)
	return nil
}

// Insert adds at most one row, and returns its n, or 0.
func (db *DB) Insert(query string, values []any) (n int64, err error) {
	err = db.Query(query+" RETURNING n", values, func(row Row) error { return row.Scan(&n) })
	return n, err
}

// Commit ends the transaction. After an error but ErrUnsure, nothing was written.
func (db *DB) Commit() error {
	db.commits++
	db.deferred.Queue(`INSERT INTO nodes (id, commits) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET commits = $2, seen_at = clock_timestamp()`, db.id, db.commits)
	if err := db.send(); err != nil {
		return err
	}
	ctx, cancel := patiently()
	defer cancel()
	if err := db.queue.insert(ctx, db.tx); err != nil {
		return err
	}
	err := db.tx.Commit(ctx)
	if db.tx = nil; err != nil {
		db.dropWriter()
		err = db.askAfter(err)
	}
	db.notices.ended(err == nil)
	return err
}

// askAfter finds out whether the commit that failed with cause was written after all.
func (db *DB) askAfter(cause error) error {
	away := fmt.Errorf("%w: %s: %v", record.ErrUnavailable, db.name, cause) //nolint:errorlint // It is explained already.
	db.away.Store(&away)
	defer db.away.Store(nil)
	ctx, cancel := context.WithTimeout(db.ctx, AskPatience)
	defer cancel()
	for {
		conn, err := db.connect(ctx, "")
		if err == nil {
			var written bool
			written, err = db.wasWritten(ctx, conn, db.commits)
			if hangUp(conn); written {
				return nil
			} else if err == nil {
				return away
			}
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			db.unsure = db.commits
			return fmt.Errorf("%w: %s: %w", record.ErrUnavailable, db.name, ErrUnsure)
		}
	}
}

// wasWritten waits for the transaction to end, since that holds the row.
func (db *DB) wasWritten(ctx context.Context, conn *pgx.Conn, commit int64) (written bool, err error) {
	err = conn.QueryRow(ctx, `SELECT commits = $2 FROM nodes WHERE id = $1 FOR UPDATE`, db.id, commit).Scan(&written)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return written, err
}

// Away is not nil while a commit waits for the database to come back.
func (db *DB) Away() error {
	if err := db.away.Load(); err != nil {
		return *err
	}
	return nil
}

// Rollback ends a transaction that has failed.
func (db *DB) Rollback() {
	ctx, cancel := patiently()
	defer cancel()
	if db.tx == nil || db.tx.Rollback(ctx) != nil {
		db.dropWriter()
	}
	db.tx, db.queue.ready, db.generation = nil, nil, -1
	db.notices.ended(false)
}

func (db *DB) dropWriter() {
	if db.conn != nil {
		hangUp(db.conn)
	}
	db.conn, db.tx = nil, nil
}

// Tidy has nothing to do: the server keeps its own log and cache.
func (db *DB) Tidy(int) {}
