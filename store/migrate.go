package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/wf/wf/store/internal/sqlite"
)

// A role's schema version is the number of its migrations that have been
// applied. A migration that has been released is never edited.
//
//go:embed migrations
var migrationFiles embed.FS

func migrations(role string) []string {
	names, _ := fs.Glob(migrationFiles, "migrations/sqlite/"+role+"/*.sql") // no names for a role that is no pattern
	return names
}

// inspect returns the schema versions in a file, if this program knows them all.
func inspect(ctx context.Context, path string) (map[string]int, error) {
	versions, err := sqlite.Inspect(ctx, path)
	for role, version := range versions {
		if err := checkVersion(path, role, version); err != nil {
			return nil, err
		}
	}
	return versions, err
}

func checkVersion(path, role string, version int) error {
	if known := len(migrations(role)); version > known {
		return fmt.Errorf("%s was written by a newer version of wf (%s format %d; this version knows up to %d): upgrade wf", path, role, version, known)
	}
	return nil
}

// migrate brings a role up to date in one transaction. It reads the version
// again in there, since another process may have come first.
func migrate(ctx context.Context, db *database, role string, seen int) error {
	names := migrations(role)
	if seen == len(names) {
		return nil
	}
	return db.write(ctx, func(tx *tx) error {
		if err := tx.script(sqlite.Mark); err != nil {
			return err
		}
		var version int
		err := get(tx, `SELECT version FROM schema_versions WHERE role = $1`, args{role}, &version)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if err := checkVersion(db.file.Path(), role, version); err != nil {
			return err
		}
		for _, name := range names[version:] {
			script, err := migrationFiles.ReadFile(name)
			if err == nil {
				err = tx.script(string(script))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return tx.exec(`INSERT INTO schema_versions (role, version) VALUES ($1, $2)
			ON CONFLICT (role) DO UPDATE SET version = excluded.version`, role, len(names))
	})
}
