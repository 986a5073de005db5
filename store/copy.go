package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
	"github.com/wf/wf/store/internal/sqlite"
)

// Copied is what Copy has done.
type Copied struct {
	// Location is the database's URL, without user or password.
	Location string
	// Rows counts the rows of each table that had any.
	Rows map[string]int
	// KeyFile is the old store's, if that exists or there were auth records. Keys are not copied.
	KeyFile string
	// Marker is the file that keeps the old store from being opened.
	Marker string
}

// Copy copies an SQLite store to the PostgreSQL database at url, whole or not at
// all. It refuses a store that is in use, and a database that holds anything.
// Afterwards the old store doesn't open, since its runs would be advanced twice.
func Copy(ctx context.Context, from Config, url string) (Copied, error) {
	paths, err := filesToCopy(ctx, from)
	if err != nil {
		return Copied{}, err
	}
	fileDir := directoryBlobs(paths[roleFiles])
	delete(paths, roleFiles)
	locked := map[string]*sqlite.ExclusiveFile{}
	for _, path := range paths {
		if locked[path] != nil {
			continue
		}
		file, err := sqlite.LockExclusive(ctx, path)
		if err != nil {
			return Copied{}, err
		}
		defer file.Close()
		locked[path] = file
	}
	node, err := openPostgres(ctx, url, allRoles)
	if err != nil {
		return Copied{}, err
	}
	target := newDatabase(postgresBackend{node})
	defer target.close()

	copied := Copied{
		Location: node.Name(),
		Rows:     map[string]int{},
		Marker:   paths[roleWorkflow] + copiedSuffix,
	}
	markerWritten := false
	err = target.write(ctx, func(tx *tx) error {
		for role, path := range paths {
			if err := importRole(ctx, tx, node, role, locked[path], copied.Rows); err != nil {
				return err
			}
		}
		if err := importFiles(ctx, tx, locked[paths[roleWorkflow]], fileDir); err != nil {
			return err
		}
		if err := announceUnownedRuns(tx); err != nil {
			return err
		}
		// The marker comes before the commit, so that no crash leaves two stores that open.
		if err := os.WriteFile(copied.Marker, []byte(copied.Location), 0o600); err != nil {
			return err
		}
		markerWritten = true
		return nil
	})
	if err != nil && markerWritten {
		return Copied{}, fmt.Errorf("%w. The copy may not have been committed, so run it again: "+
			"if the database is then not empty, it was. To give up instead, delete %s", err, copied.Marker)
	}
	if err != nil {
		return Copied{}, err
	}
	// A key outlives the last auth record, and may have encrypted the secrets of webhooks.
	keyFile := keyFileBeside(paths[roleAuth])
	if _, err := os.Stat(keyFile); err == nil || copied.Rows["auth_records"] > 0 {
		copied.KeyFile = keyFile
	}
	return copied, nil
}

// filesToCopy upgrades the store to the latest format, and returns the real path
// of each role's file or directory. It leaves out the catalog cache, which fills again by itself.
func filesToCopy(ctx context.Context, from Config) (map[string]string, error) {
	paths, err := from.paths()
	if err != nil {
		return nil, err
	}
	delete(paths, roleCache)
	allAreFiles := len(paths) == len(allRoles)-1
	if !allAreFiles {
		return nil, errors.New("the store is on PostgreSQL already; to move it, take a backup and copy that")
	}
	// Opening would make a new, empty store.
	if _, err := os.Stat(paths[roleWorkflow]); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the store %s: %w", paths[roleWorkflow], record.ErrNotFound)
	}
	opened, err := openEvenIfCopied(ctx, from)
	if err != nil {
		return nil, err
	}
	for role, db := range opened.dbs {
		if role != roleCache {
			paths[role] = db.backend.Name()
		}
	}
	if err := opened.Close(); err != nil {
		return nil, err
	}
	return paths, nil
}

// importRole copies a role's tables in a transaction of node. It puts the count of
// each table that has rows into rows.
func importRole(
	ctx context.Context, tx *tx, node *postgres.DB, role string, from rowSource, rows map[string]int,
) error {
	tables, err := node.Tables(ctx, roleTables(role))
	if err != nil {
		return err
	}
	for _, table := range tables {
		hasRows, err := exists(tx, `SELECT 1 FROM `+table.Name+` LIMIT 1`)
		if err != nil {
			return err
		}
		if hasRows {
			return conflict("%s is not empty: its table %s has rows", node.Name(), table.Name)
		}
	}
	for _, table := range tables {
		count, err := copyTable(ctx, tx, from, table)
		if err != nil {
			return err
		}
		if count > 0 {
			rows[table.Name] = count
		}
		if !table.Numbered {
			continue
		}
		// The rows came with their numbers, so the sequence has to go on after them.
		err = tx.exec(`SELECT setval(pg_get_serial_sequence($1, 'n'), max(n)) FROM `+table.Name, table.Name)
		if err != nil {
			return err
		}
	}
	return nil
}

// announceUnownedRuns gives River a job for each run that is queued or on a timer.
// The runs that had an owner are orphans, which the first server finds.
func announceUnownedRuns(tx *tx) error {
	const query = `SELECT id, epoch, status, updated_at, wake_at FROM runs WHERE owner IS NULL AND ` + notEnded
	unowned, err := list(tx, query, nil, func(r *record.Run) []any {
		return []any{&r.ID, &r.Epoch, &r.Status, timeColumn{&r.UpdatedAt}, timeColumn{&r.WakeAt}}
	})
	if err != nil {
		return err
	}
	for _, run := range unowned {
		tx.announcer.AnnounceRelease(run.ID, run.Epoch, run.RunState)
	}
	return nil
}
