package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// applicationID, "wfdb", marks a file's header as ours.
const applicationID = 0x77666462

// Mark makes a file a wf store. It runs in the transaction of each migration.
const Mark = `PRAGMA application_id = 0x77666462;
CREATE TABLE IF NOT EXISTS schema_versions (role TEXT NOT NULL PRIMARY KEY, version INTEGER NOT NULL)`

// minPageSize is the least that a database holds. SQLite would take a file of
// one byte for an empty one, and overwrite it.
const minPageSize = 512

// Inspect returns the schema version of each role in a file, and none for a
// missing or empty file. It refuses what is not a writable wf store, and
// changes nothing.
func Inspect(ctx context.Context, path string) (map[string]int, error) {
	createMu.Lock()
	info, err := os.Stat(path)
	createMu.Unlock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, unavailable(path, err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a wf store: it is not a regular file", path)
	case 0 < info.Size() && info.Size() < minPageSize:
		return nil, damaged(path, "too short for a database")
	}
	if err := checkWritable(ctx, path); err != nil {
		return nil, wrapError(path, err)
	}
	pool := newPool(path, modeThatChangesNothing(path))
	defer pool.Close()
	var versions map[string]int
	err = retryWhileBusy(func() (err error) {
		versions, err = readVersions(ctx, pool, path)
		return err
	})
	if err != nil {
		return nil, wrapError(path, err)
	}
	return versions, nil
}

// modeThatChangesNothing picks the mode in which to read a file without a trace.
// On closing, a connection that may write folds a crashed process's log into the
// file. One that may not write leaves behind the empty log that it made.
func modeThatChangesNothing(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil && exists(resolved+"-wal") {
		return "ro"
	}
	return "rw"
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// checkWritable comes before any read, which would make read-only side files
// that stay in the way after the file's mode is fixed.
func checkWritable(ctx context.Context, path string) error {
	pool := newPool(path, "rw")
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		readOnly, err := raw.(interface{ IsReadOnly(string) (bool, error) }).IsReadOnly("main")
		if err != nil {
			return err
		}
		if readOnly {
			return unavailable(path, errors.New("the file is read-only"))
		}
		return nil
	})
}

func readVersions(ctx context.Context, pool *sql.DB, path string) (map[string]int, error) {
	var id, objects int
	const header = "SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id"
	if err := pool.QueryRowContext(ctx, header).Scan(&id, &objects); err != nil {
		return nil, err
	}
	isEmpty := id == 0 && objects == 0
	if isEmpty {
		return nil, nil
	}
	if id != applicationID {
		return nil, fmt.Errorf("%s is not a wf store but another program's database: choose another location", path)
	}
	rows, err := pool.QueryContext(ctx, "SELECT role, version FROM schema_versions")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	versions := map[string]int{}
	for rows.Next() {
		var role string
		var version int
		if err := rows.Scan(&role, &version); err != nil {
			return nil, err
		}
		versions[role] = version
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return versions, nil
}
