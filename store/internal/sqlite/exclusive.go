package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// exclusiveTimeout is short, because a server that has the file open won't let go of it.
const exclusiveTimeout = 500 * time.Millisecond

// ExclusiveFile is a file that no other connection can use until Close.
type ExclusiveFile struct {
	path string
	pool *sql.DB
}

// LockExclusive takes a file for reading. It refuses one that another process has open.
func LockExclusive(ctx context.Context, path string) (*ExclusiveFile, error) {
	pool := newPoolWithBusyTimeout(path, "rw", exclusiveTimeout, "locking_mode(EXCLUSIVE)")
	pool.SetMaxOpenConns(1)
	// In this locking mode, the connection keeps the lock after the transaction.
	_, err := pool.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT")
	if isBusy(err) {
		inUse := errors.New("another process has it open; stop every server and wf command that uses it")
		err = unavailable(path, inUse)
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

// Close unlocks the file.
func (f *ExclusiveFile) Close() error { return f.pool.Close() }
