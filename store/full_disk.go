package store

import (
	"context"
	"errors"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// isDiskFull reports whether an SQLite file had too little disk space.
func isDiskFull(err error) bool { return errors.Is(err, sqlite.ErrFull) }

// writeDeletion is like write, for a change that deletes runs. It also works on a full disk.
func (db *database) writeDeletion(ctx context.Context, change func(*tx) error) error {
	return db.backend.Reclaim(func() error { return db.write(ctx, change) })
}

// deleteOneByOne is for ended runs that take too much disk space to delete together.
// It passes over one that is too large even alone, and then also returns that error.
func (s sweeper) deleteOneByOne(ctx context.Context, endedValues args) (deleted int, err error) {
	ended, err := list(s.db.read(ctx), s.endedQuery, endedValues, deletedFields)
	if err != nil {
		return 0, err
	}
	var tooLarge error
	for _, run := range ended {
		err := s.Delete(ctx, run.ID)
		switch {
		case err == nil:
			deleted++
		case isDiskFull(err):
			tooLarge = err
		case errors.Is(err, record.ErrNotFound): // Another process has deleted it.
		default:
			return deleted, err
		}
	}
	return deleted, tooLarge
}
