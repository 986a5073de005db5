package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// fileOpener opens the roles of a store that are in SQLite files.
type fileOpener struct {
	store *Store
	// files has each open file by its real path, so that roles in one file share a writer.
	files map[string]*fileDatabase
}

// openFileRoles opens each role that has a path. It inspects every file before
// it changes any, so that a store that is refused stays as it was.
func (s *Store) openFileRoles(ctx context.Context, paths map[string]string) error {
	versions := map[string]int{}
	var cacheErr error
	for _, role := range roles {
		if paths[role] == "" {
			continue
		}
		found, err := inspectFile(ctx, paths[role])
		if role == roleCache && isUnusable(err) {
			cacheErr = err
			continue
		}
		if err != nil {
			return err
		}
		versions[role] = found[role]
	}

	if isOutdated(versions[roleWorkflow]) {
		if err := upgradeFile(ctx, paths[roleWorkflow]); err != nil {
			return err
		}
		versions[roleWorkflow] = latestWorkflowFormat()
	}

	opener := fileOpener{store: s, files: map[string]*fileDatabase{}}
	for _, role := range roles {
		if paths[role] == "" || role == roleCache {
			continue
		}
		if err := opener.openRole(ctx, role, paths[role], versions[role]); err != nil {
			return err
		}
	}
	if paths[roleCache] == "" {
		return nil
	}
	return opener.openCache(ctx, versions[roleCache], cacheErr)
}

// isUnusable reports whether a file can't be used, as opposed to one that must
// not be, such as a newer version's.
func isUnusable(err error) bool {
	return errors.Is(err, sqlite.ErrDamaged) || errors.Is(err, record.ErrUnavailable)
}

// inspectFile returns the schema version of each role in a file. It refuses a
// version that this program doesn't know.
func inspectFile(ctx context.Context, path string) (map[string]int, error) {
	versions, err := sqlite.Inspect(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := checkVersions(path, versions); err != nil {
		return nil, err
	}
	return versions, nil
}

// openCache goes on without a cache whose file can't be used. It replaces a
// damaged one if it may.
func (o fileOpener) openCache(ctx context.Context, version int, inspectErr error) error {
	cache := o.store.cache
	err := inspectErr
	if err == nil || cache.discardIfDamaged(err) {
		err = o.openRole(ctx, roleCache, cache.path, version)
	}
	if isUnusable(err) {
		cache.disable(err)
		return nil
	}
	return err
}

// openRole is given the role's version as inspectFile found it.
func (o fileOpener) openRole(ctx context.Context, role, path string, version int) error {
	realPath, err := sqlite.Create(path)
	if err != nil {
		return err
	}
	file := o.files[realPath]
	if file == nil {
		file, err = openFile(ctx, realPath)
		if err != nil {
			return err
		}
		o.files[realPath] = file
	}
	// From here on, closing the store closes the file, also if the migration fails.
	o.store.dbs[role] = file.database
	if err := file.migrate(ctx, role, version); err != nil {
		return err
	}
	if role == roleWorkflow {
		return file.file.KeepSpace(ctx)
	}
	return nil
}

// fileDatabase is a database that is known to be an SQLite file.
type fileDatabase struct {
	*database
	file *sqlite.File
}

// openFile takes a path that sqlite.Create has returned.
func openFile(ctx context.Context, realPath string) (*fileDatabase, error) {
	file, err := sqlite.Open(ctx, realPath)
	if err != nil {
		return nil, err
	}
	db := newDatabase(sqliteBackend{File: file, Locks: sqlite.NewLocks(realPath), serverLocks: sqlite.NewServers(realPath)})
	return &fileDatabase{database: db, file: file}, nil
}

// migrate brings a role up to date in one transaction. It writes nothing if the
// version that was seen is the latest. An outdated workflow role is for upgradeFile.
func (f *fileDatabase) migrate(ctx context.Context, role string, seen int) error {
	scripts := migrations(kindSQLite, role)
	if seen == len(scripts) {
		return nil
	}
	return f.write(ctx, func(tx *tx) error {
		tx.dirty = true // Scripts go to the file directly.
		if err := f.file.Script(sqlite.Mark); err != nil {
			return err
		}
		// Another process may have migrated the file since it was inspected.
		var version int
		_, err := find(tx, `SELECT version FROM schema_versions WHERE role = $1`, args{role}, &version)
		if err != nil {
			return err
		}
		if err := checkVersion(f.file.Name(), role, version); err != nil {
			return err
		}
		if role == roleWorkflow && isOutdated(version) { // An older wf has just made the store.
			return fileInUseError(f.file.Name(), version)
		}
		for i, script := range scripts[version:] {
			if err := f.file.Script(script); err != nil {
				return fmt.Errorf("migrating the %s role to format %d: %w", role, version+i+1, err)
			}
		}
		return tx.exec(`INSERT INTO schema_versions (role, version) VALUES ($1, $2)
			ON CONFLICT (role) DO UPDATE SET version = excluded.version`, role, len(scripts))
	})
}
