package store

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
	"github.com/wf/wf/store/internal/sqlite"
)

// source reads what is committed.
type source interface {
	// Read visits the rows of a query, until visit gives an error.
	Read(ctx context.Context, query string, values args, visit func(row) error) error
}

// backend is an SQLite file or a PostgreSQL database: a pool of readers, and one writer.
type backend interface {
	source
	session
	Name() string
	// Explain names the database in an error of it, and classes the error.
	Explain(error) error
	// Tidy follows each transaction, with the number of writes in it.
	Tidy(writes int)
	RunIsSupported() string
	Close() error
}

// database is a backend whose writes are grouped.
type database struct {
	backend backend
	// One of file and node is the backend, for what only that kind does.
	file *sqlite.File
	node *postgres.DB

	features featureFilter
	writer   writer
	closed   atomic.Bool
}

func newDatabase(b backend) *database {
	db := &database{backend: b}
	db.file, _ = b.(*sqlite.File)
	db.node, _ = b.(*postgres.DB)
	db.writer.backend = b
	db.writer.tx = tx{session: b, node: db.node, held: map[string]heldRun{}, artifacts: map[record.ArtifactRef]bool{},
		deployed: map[string]*record.Deployment{}}
	db.writer.idle.L = &db.writer.mu
	return db
}

func closedError(b backend) error {
	return fmt.Errorf("%w: %s is closed", record.ErrUnavailable, b.Name())
}

// write applies change whole or not at all, while no other process writes, and
// returns once it is on disk. change may be called again after a rollback, and
// on another goroutine.
func (db *database) write(ctx context.Context, change func(*tx) error) error {
	return db.writer.submit(ctx, &job{change: change, alone: true})
}

// writeBeside is write for a change that other nodes' changes of this kind may
// run beside. It touches only new rows, and runs that this process owns or locks.
func (db *database) writeBeside(ctx context.Context, change func(*tx) error) error {
	return db.writer.submit(ctx, &job{change: change, alone: db.node == nil})
}

func (db *database) close() error {
	if db.closed.Swap(true) {
		return nil
	}
	if db.node != nil {
		db.node.Interrupt()
	}
	db.writer.close()
	return db.backend.Close()
}

// read returns a querier of what is committed. ctx is looked at before each query only.
func (db *database) read(ctx context.Context) querier { return reader{ctx, db} }

type reader struct {
	ctx context.Context
	db  *database
}

func (r reader) each(query string, values args, visit func(row) error) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	err := unlessEnough(r.db.backend.Read(r.ctx, query, values, visit))
	if err != nil && r.db.closed.Load() {
		return closedError(r.db.backend)
	}
	return r.db.backend.Explain(err)
}
