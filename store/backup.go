package store

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/wf/wf/store/internal/sqlite"
)

type backups struct{ store *Store }

func (b backups) Backup(ctx context.Context, dir string) error {
	if db := b.store.dbs[roleWorkflow]; db.closed.Load() {
		return closedError(db.backend)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return sqlite.WriteDir(dir, func(staging string) error { return b.copyRoles(ctx, staging) })
}

// copyRoles takes one snapshot of each database, and gives each role a file of its own.
func (b backups) copyRoles(ctx context.Context, dir string) error {
	snapshots := map[*database]string{}
	for _, role := range roles {
		if role == roleCache && b.store.cache.lost.Load() {
			continue
		}
		db, target := b.store.dbs[role], roleFile(dir, role)
		var err error
		snapshot, taken := snapshots[db]
		switch {
		case db.node != nil && taken:
		case db.node != nil:
			snapshots[db], err = dir, b.export(ctx, db, dir)
		case taken:
			err = sqlite.MoveRole(ctx, role, snapshot, target)
		default:
			snapshots[db], err = target, db.file.CopyTo(ctx, target)
		}
		if role == roleCache && b.store.cache.giveUp(err) {
			sqlite.Discard(target)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// export writes the roles of a PostgreSQL database to new files.
func (b backups) export(ctx context.Context, from *database, dir string) (err error) {
	snapshot, err := from.node.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	files := &Store{dbs: map[string]*database{}}
	defer func() { err = errors.Join(err, files.Close()) }()
	for _, role := range roles {
		if b.store.dbs[role] != from {
			continue
		}
		tables, err := from.node.Tables(ctx, roleTables(role))
		if err == nil {
			err = files.openRole(ctx, role, roleFile(dir, role), 0)
		}
		if err == nil {
			err = files.dbs[role].write(ctx, func(tx *tx) error { return copyTables(ctx, tx, snapshot, tables, map[string]int{}) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
