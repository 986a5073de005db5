package store

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/wf/wf/core/record"
)

// database is how the ports use a backend: any number of readers, and one writer
// that groups the writes. It is safe for concurrent use.
type database struct {
	backend  backend
	writer   *writer
	features featureFilter
	closed   atomic.Bool
}

func newDatabase(b backend) *database {
	return &database{backend: b, writer: newWriter(b)}
}

// write applies change whole or not at all, while no other process writes, and
// returns once it is on disk. change may be called again after a rollback, and
// on another goroutine.
func (db *database) write(ctx context.Context, change func(*tx) error) error {
	return db.writer.submit(ctx, &writeJob{change: change, exclusive: true})
}

// writeShared is like write, but the shared writes of other processes may run at
// the same time. So change may touch only new rows, runs that this process
// owns, and rows that it locks.
func (db *database) writeShared(ctx context.Context, change func(*tx) error) error {
	// Where every transaction is exclusive, saying so lets any write join any group.
	exclusive := !db.backend.HasSharedWrites()
	return db.writer.submit(ctx, &writeJob{change: change, exclusive: exclusive})
}

// close finishes the writes that wait. A second call does nothing.
func (db *database) close() error {
	alreadyClosed := db.closed.Swap(true)
	if alreadyClosed {
		return nil
	}
	db.backend.StopWaiting()
	db.writer.close()
	return db.backend.Close()
}

func closedError(b connection) error {
	return fmt.Errorf("%w: %s is closed", record.ErrUnavailable, b.Name())
}

// read returns a querier of what is committed. It checks ctx before each query,
// and doesn't interrupt one that has begun.
func (db *database) read(ctx context.Context) querier {
	return reader{ctx: ctx, db: db}
}

type reader struct {
	ctx context.Context
	db  *database
}

func (r reader) each(query string, values args, visit func(row) error) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	err := ignoreStop(r.db.backend.Read(r.ctx, query, values, visit))
	if err != nil && r.db.closed.Load() {
		return closedError(r.db.backend)
	}
	return r.db.backend.WrapError(err)
}
