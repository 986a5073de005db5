package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// exclusiveTimeout is short, because a server that has the file open won't let go of it.
const exclusiveTimeout = 500 * time.Millisecond

// ErrInUse is a file that can't be locked, because another connection has it open.
var ErrInUse = errors.New("another process has it open; stop every server and wf command that uses it")

// ExclusiveFile is a file that no other connection can use until Close.
type ExclusiveFile struct {
	path string
	pool *sql.DB
}

// LockExclusive takes a file for this process alone. It gives ErrInUse if another
// has it open, even an idle one: a connection in WAL mode keeps a shared lock.
func LockExclusive(ctx context.Context, path string) (*ExclusiveFile, error) {
	return lockExclusive(ctx, path, exclusiveTimeout)
}

// TryLockExclusive is like LockExclusive, but doesn't wait. It is for processes
// that compete for a file, since two that wait keep each other from getting it.
func TryLockExclusive(ctx context.Context, path string) (*ExclusiveFile, error) {
	return lockExclusive(ctx, path, 0)
}

func lockExclusive(ctx context.Context, path string, timeout time.Duration) (*ExclusiveFile, error) {
	pool := newPoolWithBusyTimeout(path, "rw", timeout, "locking_mode(EXCLUSIVE)", "synchronous(FULL)", "fullfsync(1)")
	pool.SetMaxOpenConns(1)
	// In this locking mode, the connection keeps the lock after the transaction.
	_, err := pool.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT")
	if isBusy(err) {
		err = unavailable(path, ErrInUse)
	}
	if err != nil {
		return nil, errors.Join(wrapError(path, err), pool.Close())
	}
	return &ExclusiveFile{path: path, pool: pool}, nil
}

// Read visits the rows of a query, until visit returns an error.
func (f *ExclusiveFile) Read(ctx context.Context, query string, values []any, visit func(Row) error) error {
	rows, err := f.pool.QueryContext(ctx, query, values...)
	if err != nil {
		return wrapError(f.path, err)
	}
	return wrapError(f.path, visitRows(rows, visit))
}

// Apply runs scripts in one transaction, which brings an existing role to the version.
func (f *ExclusiveFile) Apply(ctx context.Context, role string, version int, scripts []string) error {
	tx, err := f.pool.BeginTx(ctx, nil)
	if err != nil {
		return wrapError(f.path, err)
	}
	defer tx.Rollback() //nolint:errcheck // After a commit, there is nothing to roll back.
	for _, script := range scripts {
		if _, err := tx.ExecContext(ctx, script); err != nil {
			return wrapError(f.path, err)
		}
	}
	const setVersion = `UPDATE schema_versions SET version = $1 WHERE role = $2`
	if _, err := tx.ExecContext(ctx, setVersion, version, role); err != nil {
		return wrapError(f.path, err)
	}
	return wrapError(f.path, tx.Commit())
}

// Close unlocks the file.
func (f *ExclusiveFile) Close() error { return f.pool.Close() }
