package postgres

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// writer is the connection that writes, and its transaction.
type writer struct {
	// conn is nil until the first transaction, and after it was lost.
	conn *pgx.Conn
	tx   pgx.Tx
	// deferred holds the statements that go out with the next round trip.
	deferred *pgx.Batch

	// generation counts the exclusive transactions of all nodes, and evictions how
	// often runs were taken from this node. Both are as the last transaction saw
	// them, so a difference tells the next one that the store's caches are stale.
	generation int64
	evictions  int64

	// runNumbers has the values of runs.n that this node has reserved and not yet used.
	runNumbers []int64

	// commits numbers the transactions. Each writes its number in the node's row.
	commits int64
	// unknownCommit is the number of a commit whose outcome is still unknown, or 0.
	unknownCommit int64
	// outage is set while a commit waits for the database to come back.
	outage atomic.Pointer[error]
}

// notSeen is a value of generation or evictions that the database never has.
const notSeen = -1

// writeLockKey is the key of the advisory lock that every transaction takes. With
// the oid of a table in it, two stores in different schemas have different locks.
const writeLockKey = `(` + lockClass + `, 'nodes'::regclass::oid::int)`

// HasSharedWrites reports true: transactions that are not exclusive run at the same time.
func (*DB) HasSharedWrites() bool { return true }

// Begin starts a transaction. An exclusive one runs beside no other, of any node.
// It reports whether another node may have written definitions since the last
// transaction, and whether this node may have lost runs.
func (db *DB) Begin(exclusive bool) (definitionsChanged, runsTaken bool, err error) {
	wasConnected := db.writer.conn != nil
	definitionsChanged, runsTaken, err = db.tryBegin(exclusive)
	if wasConnected && isDropped(err) {
		// The connection ended while it was idle, so a new one may well work.
		db.Rollback()
		definitionsChanged, runsTaken, err = db.tryBegin(exclusive)
	}
	if err != nil {
		db.Rollback()
		return false, false, err
	}
	return definitionsChanged, runsTaken, nil
}

func (db *DB) tryBegin(exclusive bool) (definitionsChanged, runsTaken bool, err error) {
	w := &db.writer
	if w.conn == nil {
		if err := db.connectWriter(); err != nil {
			return false, false, err
		}
	}
	lastGeneration := w.generation
	lastEvictions := w.evictions
	if err := w.beginAndReadCounters(db.id, exclusive); err != nil {
		return false, false, err
	}
	definitionsChanged = w.generation != lastGeneration
	if definitionsChanged {
		// The sequence may have gone back: with a copy, or with a crash after a rollback.
		w.runNumbers = nil
	}
	nodeRowIsGone := w.evictions < 0
	runsTaken = w.evictions != lastEvictions || nodeRowIsGone
	if exclusive {
		w.generation++ // This transaction has raised it, and that is no news to the next.
	}
	return definitionsChanged, runsTaken, nil
}

// beginAndReadCounters begins, takes the locks, and reads generation and evictions, in one round trip.
func (w *writer) beginAndReadCounters(node string, exclusive bool) error {
	const (
		markOpen  = `pg_advisory_xact_lock_shared` + openLockKey
		evictions = `coalesce((SELECT deposed FROM nodes WHERE id = $1), -2)`
	)
	lock := `SELECT pg_advisory_xact_lock_shared` + writeLockKey + `, ` + markOpen
	readCounters := `SELECT n, ` + evictions + ` FROM generation`
	if exclusive {
		lock = `SELECT pg_advisory_xact_lock` + writeLockKey + `, ` + markOpen
		readCounters = `UPDATE generation SET n = n + 1 RETURNING n - 1, ` + evictions
	}
	batch := &pgx.Batch{}
	// At this level, each statement sees what was committed while it waited for the lock.
	batch.BeginTx(pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL READ COMMITTED"})
	batch.Queue(lock, node)
	batch.Queue(readCounters, node).QueryRow(func(row pgx.Row) error { return row.Scan(&w.generation, &w.evictions) })

	ctx, cancel := statementContext()
	defer cancel()
	results := w.conn.SendBatch(ctx, batch)
	w.tx = results.Tx()
	w.deferred = &pgx.Batch{}
	return results.Close()
}

// statementContext bounds one round trip. No caller's context does, because many
// callers share the transaction.
func statementContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), statementTimeout)
}

func (db *DB) connectWriter() error {
	w := &db.writer
	ctx, cancel := statementContext()
	defer cancel()
	w.generation = notSeen
	w.evictions = notSeen
	conn, err := db.connect(ctx, planSettings)
	if err != nil {
		db.noteCutOff()
		return err
	}
	w.conn = conn
	if err := db.resolveUnknownCommit(ctx); err != nil {
		w.disconnect()
		return err
	}
	return nil
}

// send runs the deferred statements, and returns the first error.
func (w *writer) send() error {
	ctx, cancel := statementContext()
	defer cancel()
	batch := w.deferred
	w.deferred = &pgx.Batch{}
	return w.tx.SendBatch(ctx, batch).Close()
}

// Query visits the rows of a query in the transaction, until visit returns an error.
func (db *DB) Query(query string, values []any, visit func(Row) error) error {
	// An error of visit is kept from pgx, which would take the whole batch for failed.
	var visitErr error
	db.writer.deferred.Queue(query, cleanValues(values)...).Query(func(rows pgx.Rows) error {
		visitErr = visitRows(rows, visit)
		return rows.Err()
	})
	if err := db.writer.send(); err != nil {
		return err
	}
	return visitErr
}

// Exec runs a statement, and reports whether it changed a row.
func (db *DB) Exec(query string, values []any) (bool, error) {
	changed := false
	db.writer.deferred.Queue(query, cleanValues(values)...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected() > 0
		return nil
	})
	if err := db.writer.send(); err != nil {
		return false, err
	}
	return changed, nil
}

// Defer sends a statement with the next one, which then gives its error. The
// caller may reuse the slice values.
func (db *DB) Defer(query string, values []any) error {
	db.writer.deferred.Queue(query, cleanValues(slices.Clone(values))...)
	return nil
}

// Insert adds at most one row, and returns its column n, or 0 if it added none.
func (db *DB) Insert(query string, values []any) (int64, error) {
	var n int64
	err := db.Query(query+" RETURNING n", values, func(row Row) error { return row.Scan(&n) })
	if err != nil {
		return 0, err
	}
	return n, nil
}

// ReserveRunNumber returns a value of runs.n that no other row will get. It takes
// a round trip only now and then, so the numbers of different nodes are in no order.
func (db *DB) ReserveRunNumber() (int64, error) {
	const reserve = `SELECT ARRAY(
		SELECT nextval((SELECT pg_get_serial_sequence('runs', 'n')::regclass)) FROM generate_series(1, 64))`
	w := &db.writer
	if len(w.runNumbers) == 0 {
		if err := db.Query(reserve, nil, func(row Row) error { return row.Scan(&w.runNumbers) }); err != nil {
			return 0, err
		}
	}
	n := w.runNumbers[0]
	w.runNumbers = w.runNumbers[1:]
	return n, nil
}

// Commit ends the transaction. After an error, Rollback must follow, and nothing
// was written unless MayHaveCommitted says so.
func (db *DB) Commit() error {
	w := &db.writer
	if err := db.queue.insertPending(w.tx); err != nil {
		return err
	}
	w.commits++
	w.deferred.Queue(`INSERT INTO nodes (id, commits) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET commits = $2, seen_at = clock_timestamp()`, db.id, w.commits)
	// If a statement fails, the server skips those after it.
	w.deferred.Queue(`COMMIT`)
	err := w.send()
	if err != nil && w.wasRefused(err) {
		return err
	}
	w.tx = nil
	if err != nil {
		w.disconnect()
		err = db.checkFailedCommit(err)
	}
	if err != nil {
		return err
	}
	db.notices.commit()
	return nil
}

// Rollback ends a transaction that has failed.
func (db *DB) Rollback() {
	w := &db.writer
	ctx, cancel := statementContext()
	defer cancel()
	if w.tx == nil || w.tx.Rollback(ctx) != nil {
		w.disconnect()
	}
	w.tx = nil
	w.generation = notSeen
	db.queue.pending = nil
	db.notices.rollback()
}

func (w *writer) disconnect() {
	if w.conn != nil {
		closeConn(w.conn)
	}
	w.conn = nil
	w.tx = nil
}

// Maintain has nothing to do, since the server looks after its own log and cache.
func (*DB) Maintain(int) {}

// Reclaim only calls remove. A delete marks rows where they are, and so works while no table can grow.
func (*DB) Reclaim(remove func() error) error { return remove() }
