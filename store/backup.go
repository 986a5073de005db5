package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// backups implements record.Backups. Whatever the store's kind, a backup is a
// filesystem store: a directory with an SQLite file for each role, and a directory of files.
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

// maxBackupAttempts bounds the snapshots that one backup takes.
const maxBackupAttempts = 5

// writeAll needs every file that its snapshot lists, while the store goes on deleting files. So it copies
// them before the snapshot, and afterwards only the newer ones. If one of those is gone, it takes another snapshot.
func (b backups) writeAll(ctx context.Context, dir string) error {
	files := b.store.files
	if _, err := files.mirror(ctx, files.db.backend, directoryBlobs(roleFile(dir, roleFiles))); err != nil {
		return files.db.backend.WrapError(err)
	}
	for range maxBackupAttempts {
		if err := b.writeDatabases(ctx, dir); err != nil {
			return err
		}
		if complete, err := b.completeFiles(ctx, dir); err != nil || complete {
			return err
		}
		for _, role := range roles {
			sqlite.Discard(roleFile(dir, role))
		}
	}
	return fmt.Errorf("%w: new files were deleted before the backup could copy them; "+
		"raise server.retention, or try again when the server is less busy", record.ErrUnavailable)
}

// completeFiles gives a backup the files that its workflow role lists, and reports whether they all still existed.
func (b backups) completeFiles(ctx context.Context, dir string) (complete bool, err error) {
	index, err := sqlite.LockExclusive(ctx, roleFile(dir, roleWorkflow))
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, index.Close()) }()
	return b.store.files.mirror(ctx, index, directoryBlobs(roleFile(dir, roleFiles)))
}

func (b backups) writeDatabases(ctx context.Context, dir string) error {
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
