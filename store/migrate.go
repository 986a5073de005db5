package store

import (
	"embed"
	"fmt"
	"io/fs"
)

// migrationFiles has a directory of numbered scripts for each kind of database
// and role. A role's schema version, which users know as its format, is the
// number of its scripts that have been applied. A released script is never edited.
//
//go:embed migrations
var migrationFiles embed.FS

// migrations returns a role's scripts in order, and none for an unknown role.
// Both kinds of database have the same number of scripts for a role that both have.
func migrations(kind, role string) []string {
	// Glob fails only for a malformed pattern, which is then no role of ours.
	names, _ := fs.Glob(migrationFiles, "migrations/"+kind+"/"+role+"/*.sql")
	var scripts []string
	for _, name := range names {
		script, _ := migrationFiles.ReadFile(name) // An embedded file can always be read.
		scripts = append(scripts, string(script))
	}
	return scripts
}

// checkVersions refuses a database in which any role is newer than this program.
func checkVersions(databaseName string, versions map[string]int) error {
	for role, version := range versions {
		if err := checkVersion(databaseName, role, version); err != nil {
			return err
		}
	}
	return nil
}

func checkVersion(databaseName, role string, version int) error {
	// PostgreSQL has every role that SQLite has, and one more.
	known := len(migrations(kindPostgres, role))
	if version <= known {
		return nil
	}
	return fmt.Errorf("%s was written by a newer version of wf (%s format %d; this version knows up to %d): upgrade wf",
		databaseName, role, version, known)
}
