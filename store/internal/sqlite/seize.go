package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Seized is a file that no other connection can use until Close.
type Seized struct {
	path string
	pool *sql.DB
}

// Seize takes a file for reading. It refuses one that another process has open.
func Seize(ctx context.Context, path string) (*Seized, error) {
	s := &Seized{path, connectPatiently(path, "rw", time.Second/2, "locking_mode(EXCLUSIVE)")}
	s.pool.SetMaxOpenConns(1)
	_, err := s.pool.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT")
	if isBusy(err) {
		err = unavailable(path, errors.New("another process has it open; stop every server and wf command that uses it"))
	}
	if err != nil {
		return nil, errors.Join(explain(path, err), s.Close())
	}
	return s, nil
}

// Read visits the rows of a query, until visit gives an error.
func (s *Seized) Read(ctx context.Context, query string, values []any, visit func(Row) error) error {
	rows, err := s.pool.QueryContext(ctx, query, values...)
	return explain(s.path, visitRows(rows, err, visit))
}

// Close lets the file go.
func (s *Seized) Close() error { return s.pool.Close() }
