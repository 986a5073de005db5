package store

import (
	"context"
	"path/filepath"

	"github.com/wf/wf/store/internal/sqlite"
)

// backups implements record.Backups. Whatever the store's kind, a backup is a
// filesystem store: a directory with an SQLite file for each role.
type backups struct{ store *Store }

func (b backups) Backup(ctx context.Context, dir string) error {
	if db := b.store.dbs[roleWorkflow]; db.closed.Load() {
		return closedError(db.backend)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return sqlite.WriteDir(dir, func(staging string) error {
		return b.writeAll(ctx, staging)
	})
}

func (b backups) writeAll(ctx context.Context, dir string) error {
	written := map[*database]bool{}
	for _, role := range roles {
		db := b.store.dbs[role]
		if written[db] || b.isLeftOut(role) {
			continue
		}
		if err := b.writeDatabase(ctx, db, dir); err != nil {
			return err
		}
		written[db] = true
	}
	return nil
}

// writeDatabase writes all the roles of a database from one snapshot.
func (b backups) writeDatabase(ctx context.Context, db *database, dir string) error {
	snapshot, err := db.backend.snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.close()
	for _, role := range b.store.rolesIn(db) {
		if b.isLeftOut(role) {
			continue
		}
		target := roleFile(dir, role)
		err := snapshot.writeRole(ctx, role, target)
		if role == roleCache && b.store.cache.disableIfDamaged(err) {
			sqlite.Discard(target) // The backup is complete without the cache.
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b backups) isLeftOut(role string) bool {
	return role == roleCache && b.store.cache.disabled.Load()
}
