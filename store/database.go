package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// database is one file: a pool of readers and one writer. Statements are
// prepared at their first use.
type database struct {
	file   *sqlite.File
	reads  sync.Map // SQL text to *sql.Stmt
	writer writer
	closed atomic.Bool
}

func newDatabase(file *sqlite.File) *database {
	db := &database{file: file}
	db.writer.tx = tx{file: file, prepared: map[string]*sql.Stmt{}, held: map[string]heldRun{}, artifacts: map[record.ArtifactRef]bool{},
		deployed: map[string]*record.Deployment{}}
	db.writer.idle.L = &db.writer.mu
	return db
}

func closedError(file *sqlite.File) error {
	return fmt.Errorf("%w: %s is closed", record.ErrUnavailable, file.Path())
}

// write applies change whole or not at all, and returns once it is on disk.
// change may be called again after a rollback, and on another goroutine.
func (db *database) write(ctx context.Context, change func(*tx) error) error {
	return db.writer.submit(ctx, change)
}

func (db *database) close() error {
	if db.closed.Swap(true) {
		return nil
	}
	return errors.Join(db.writer.close(), db.file.Close())
}

// read returns a querier of what is committed. ctx is looked at before each
// query only: queries are short, and watching it costs two goroutines each.
func (db *database) read(ctx context.Context) querier { return reader{ctx, db} }

type reader struct {
	ctx context.Context
	db  *database
}

func (r reader) each(query string, values args, visit func(*sql.Rows) error) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	stmt, err := r.db.prepare(query)
	if err == nil {
		err = visitRows(stmt, values, visit)
	}
	if err != nil && r.db.closed.Load() {
		return closedError(r.db.file)
	}
	return r.db.file.Explain(err)
}

func (db *database) prepare(query string) (*sql.Stmt, error) {
	if stmt, ok := db.reads.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := db.file.Readers.Prepare(query)
	if err != nil {
		return nil, err
	}
	if first, lost := db.reads.LoadOrStore(query, stmt); lost {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}
