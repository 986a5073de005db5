package store

import (
	"context"
	"path/filepath"

	"github.com/wf/wf/store/internal/sqlite"
)

type backups struct{ store *Store }

func (b backups) Backup(ctx context.Context, dir string) error {
	if db := b.store.dbs[roleWorkflow]; db.closed.Load() {
		return closedError(db.file)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return sqlite.WriteDir(dir, func(staging string) error { return b.copyRoles(ctx, staging) })
}

// copyRoles takes one snapshot of each file, and gives each role a file of its own.
func (b backups) copyRoles(ctx context.Context, dir string) error {
	snapshots := map[*database]string{}
	for _, role := range roles {
		if role == roleCache && b.store.cache.lost.Load() {
			continue
		}
		db, target := b.store.dbs[role], roleFile(dir, role)
		var err error
		if snapshot, ok := snapshots[db]; ok {
			err = sqlite.MoveRole(ctx, role, snapshot, target)
		} else {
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
