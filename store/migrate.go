package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/wf/wf/store/internal/postgres"
	"github.com/wf/wf/store/internal/sqlite"
)

// A role's schema version is the number of its migrations that have been
// applied. A migration that has been released is never edited.
//
//go:embed migrations
var migrationFiles embed.FS

// roleNodes holds what the nodes of a PostgreSQL database share, whatever its other roles.
const roleNodes = "nodes"

// migrations returns a role's scripts for a kind of database. Both kinds have the same number.
func migrations(kind, role string) (scripts []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/"+kind+"/"+role+"/*.sql") // no names for a role that is no pattern
	for _, name := range names {
		script, _ := migrationFiles.ReadFile(name) // It is embedded.
		scripts = append(scripts, string(script))
	}
	return scripts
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
	if known := len(migrations(kindPostgres, role)); version > known {
		return fmt.Errorf("%s was written by a newer version of wf (%s format %d; this version knows up to %d): upgrade wf", path, role, version, known)
	}
	return nil
}

// migrate brings a file's role up to date in one transaction. It reads the version
// again in there, since another process may have come first.
func migrate(ctx context.Context, db *database, role string, seen int) error {
	scripts := migrations(kindSQLite, role)
	if seen == len(scripts) {
		return nil
	}
	return db.write(ctx, func(tx *tx) error {
		tx.touched = true
		if err := db.file.Script(sqlite.Mark); err != nil {
			return err
		}
		var version int
		err := get(tx, `SELECT version FROM schema_versions WHERE role = $1`, args{role}, &version)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if err := checkVersion(db.file.Name(), role, version); err != nil {
			return err
		}
		for i, script := range scripts[version:] {
			if err := db.file.Script(script); err != nil {
				return fmt.Errorf("migrating the %s role to format %d: %w", role, version+i+1, err)
			}
		}
		return tx.exec(`INSERT INTO schema_versions (role, version) VALUES ($1, $2)
			ON CONFLICT (role) DO UPDATE SET version = excluded.version`, role, len(scripts))
	})
}

// migrateShared brings the roles of a PostgreSQL database up to date.
func migrateShared(m postgres.Migration, roles []string) error {
	for role, version := range m.Versions {
		if err := checkVersion(m.Name(), role, version); err != nil {
			return err
		}
	}
	for _, role := range slices.Concat(roles, []string{roleNodes}) {
		if scripts, version := migrations(kindPostgres, role), m.Versions[role]; version < len(scripts) {
			if err := m.Apply(role, len(scripts), scripts[version:]); err != nil {
				return err
			}
		}
	}
	if slices.Contains(roles, roleWorkflow) {
		return m.Queue()
	}
	return nil
}
