package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wf/wf/core/record"
)

// If the connection drops during COMMIT, the transaction may or may not have been
// written. Each transaction stores its number in the node's row, so a new
// connection can find out. It must first wait for the transaction to end, since
// its last statements and its COMMIT may still be on their way to the server.

// openLockKey is the key of an advisory lock of the node $1. Each of its transactions
// holds the lock, shared, from its first round trip on.
const openLockKey = `(hashtextextended($1, 0))`

// inFailedTransaction is the status that a server reports until the rollback.
const inFailedTransaction = 'E'

// CommitCheckTimeout is how long a commit whose answer was lost keeps trying to
// learn its outcome. Only tests change it.
var CommitCheckTimeout = 20 * time.Second

const commitCheckEvery = 100 * time.Millisecond

var errOutcomeUnknown = errors.New(
	"the connection was lost during a commit, and whether that was written is not known")

// MayHaveCommitted reports whether an error of Commit leaves the outcome unknown:
// the answer was lost, and the database stayed away too long to be asked.
func (*DB) MayHaveCommitted(err error) bool {
	return errors.Is(err, errOutcomeUnknown)
}

// Outage returns an error while a commit waits for the database to come back, so
// that other writes can fail at once. It is safe for concurrent use.
func (db *DB) Outage() error {
	if err := db.writer.outage.Load(); err != nil {
		return *err
	}
	return nil
}

// wasRefused reports whether the error of a commit's round trip proves that nothing was written.
func (w *writer) wasRefused(err error) bool {
	if answer := serverError(err); answer != nil && answer.Code == readOnlyState {
		return true // The connection was closed before the status came: see followPrimary.
	}
	return w.conn.PgConn().TxStatus() == inFailedTransaction
}

// checkFailedCommit returns nil if the commit that failed with cause was written after all.
func (db *DB) checkFailedCommit(cause error) error {
	w := &db.writer
	// The cause is kept as text, so that WrapError doesn't wrap it again.
	unavailable := fmt.Errorf("%w: %s: %s", record.ErrUnavailable, db.name, cause.Error())
	w.outage.Store(&unavailable)
	defer w.outage.Store(nil)

	ctx, cancel := context.WithTimeout(db.ctx, CommitCheckTimeout)
	defer cancel()
	for {
		written, err := db.lastCommitWasWritten(ctx)
		if err == nil && written {
			return nil
		}
		if err == nil {
			return unavailable
		}
		select {
		case <-time.After(commitCheckEvery):
		case <-ctx.Done():
			w.unknownCommit = w.commits
			return fmt.Errorf("%w: %s: %w", record.ErrUnavailable, db.name, errOutcomeUnknown)
		}
	}
}

// lastCommitWasWritten asks on a new connection.
func (db *DB) lastCommitWasWritten(ctx context.Context) (bool, error) {
	conn, err := db.connect(ctx, "")
	if err != nil {
		return false, err
	}
	defer closeConn(conn)
	return db.wasWritten(ctx, conn, db.writer.commits)
}

// wasWritten reports whether the commit with that number was written. It waits
// until the node has no open transaction.
//
// A commit whose connection ended while it waited for a synchronous standby is visible
// on the primary, and a failover would still lose it. So the question is a write: that
// returns only when the standby has it, and with it everything written earlier.
func (db *DB) wasWritten(ctx context.Context, conn *pgx.Conn, commit int64) (bool, error) {
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_xact_lock`+openLockKey, db.id); err != nil {
		return false, err
	}
	tag, err := conn.Exec(ctx, `UPDATE nodes SET commits = $2 WHERE id = $1 AND commits = $2`, db.id, commit)
	if err != nil {
		return false, err
	}
	return tag.RowsAffected() > 0, nil
}

// resolveUnknownCommit runs when the writer has connected again. If a commit that
// this node reported as failed was written, the node gives up all its runs,
// because what it has in memory is then behind their journals.
func (db *DB) resolveUnknownCommit(ctx context.Context) error {
	w := &db.writer
	if w.unknownCommit == 0 {
		return nil
	}
	written, err := db.wasWritten(ctx, w.conn, w.unknownCommit)
	if err != nil {
		return err
	}
	if written && db.holdsRuns() {
		const releaseAll = `UPDATE runs SET owner = NULL, ready_at = 1, wake_at = 1 WHERE owner = $1`
		if _, err := w.conn.Exec(ctx, releaseAll, db.id); err != nil {
			return err
		}
	}
	w.unknownCommit = 0
	return nil
}
