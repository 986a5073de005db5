package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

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
	// KeyFile is the old store's, if there were auth records. Keys are not copied.
	KeyFile string
	// Marker is the file that keeps the old store from being opened.
	Marker string
}

// movedSuffix names the file, beside the workflow role's, that says where a store was copied to.
const movedSuffix = "-copied"

func refuseMoved(db *database) error {
	if db.file == nil {
		return nil
	}
	marker := db.file.Name() + movedSuffix
	to, err := os.ReadFile(marker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, fmt.Errorf("this store has been copied to %s, so point server.store there. "+
		"To use this one all the same, whose open runs and triggers would then run a second time, delete %s", to, marker))
}

// Copy copies an SQLite store to the PostgreSQL database at url, whole or not at
// all. It refuses a store that is in use, and a database that holds anything.
// Afterwards the old store doesn't open, since its runs would be advanced twice.
func Copy(ctx context.Context, from Config, url string) (Copied, error) {
	paths, err := copyable(ctx, from)
	if err != nil {
		return Copied{}, err
	}
	seized := map[string]*sqlite.Seized{}
	for _, path := range paths {
		if seized[path] == nil {
			if seized[path], err = sqlite.Seize(ctx, path); err != nil {
				return Copied{}, err
			}
			defer seized[path].Close()
		}
	}
	target, err := Open(ctx, Config{Default: Location{Kind: kindPostgres, URL: url}})
	if err != nil {
		return Copied{}, err
	}
	defer target.Close()
	copied := Copied{Location: target.location, Rows: map[string]int{}, Marker: paths[roleWorkflow] + movedSuffix}
	marked := false
	err = target.dbs[roleWorkflow].write(ctx, func(tx *tx) error {
		for role, path := range paths {
			if err := importRole(ctx, tx, role, seized[path], copied.Rows); err != nil {
				return err
			}
		}
		if err := enqueueAll(tx); err != nil {
			return err
		}
		// Before the commit, so that no crash leaves two stores that open.
		err := os.WriteFile(copied.Marker, []byte(copied.Location), 0o600)
		marked = err == nil
		return err
	})
	if err != nil && marked {
		err = fmt.Errorf("%w. The copy may not have been committed, so run it again: if the database is then not empty, it was. "+
			"To give up instead, delete %s", err, copied.Marker)
	}
	if copied.Rows["auth_records"] > 0 {
		copied.KeyFile = keyFile(paths[roleAuth])
	}
	return unless(err, copied)
}

// copyable returns the files to copy, brought up to date. The cache is left to fill again.
func copyable(ctx context.Context, from Config) (map[string]string, error) {
	paths, err := from.paths()
	if err != nil {
		return nil, err
	}
	if delete(paths, roleCache); len(paths) < len(roles)-1 {
		return nil, errors.New("the store is on PostgreSQL already; to move it, take a backup and copy that")
	}
	if _, err := os.Stat(paths[roleWorkflow]); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the store %s: %w", paths[roleWorkflow], record.ErrNotFound)
	}
	opened, err := openAny(ctx, from)
	if err != nil {
		return nil, err
	}
	for role := range paths {
		paths[role] = opened.dbs[role].file.Name()
	}
	return paths, opened.Close()
}

func importRole(ctx context.Context, tx *tx, role string, from source, rows map[string]int) error {
	tables, err := tx.node.Tables(ctx, roleTables(role))
	if err != nil {
		return err
	}
	for _, table := range tables {
		if found, err := find(tx, `SELECT 1 FROM `+table.Name+` LIMIT 1`, nil, new(int)); err != nil {
			return err
		} else if found {
			return conflict("%s is not empty: its table %s has rows", tx.node.Name(), table.Name)
		}
	}
	err = copyTables(ctx, tx, from, tables, rows)
	for _, table := range tables {
		if table.Numbered && err == nil {
			err = tx.exec(`SELECT setval(pg_get_serial_sequence($1, 'n'), max(n)) FROM `+table.Name, table.Name)
		}
	}
	return err
}

// enqueueAll gives River the runs that wait for a place or a timer. Those that
// had an owner are orphans, which the first server finds.
func enqueueAll(tx *tx) error {
	waiting, err := list(tx, `SELECT id, epoch, status, updated_at, wake_at FROM runs WHERE owner IS NULL AND `+notEnded, nil,
		func(r *record.Run) []any {
			return []any{&r.ID, &r.Epoch, &r.Status, timeColumn{&r.UpdatedAt}, timeColumn{&r.WakeAt}}
		})
	for _, run := range waiting {
		tx.release(run.ID, run.Epoch, &run.RunState)
	}
	return err
}

// roleTables names the tables of a role, but for the counts, which each database keeps by itself.
func roleTables(role string) (names []string) {
	for _, found := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(strings.Join(migrations(kindPostgres, role), ""), -1) {
		if found[1] != "run_counts" {
			names = append(names, found[1])
		}
	}
	return names
}

// A copy waits for its target after so many rows or bytes, which bounds its memory.
const (
	copyRows  = 1000
	copyBytes = 8 << 20
)

func copyTables(ctx context.Context, tx *tx, from source, tables []postgres.Table, rows map[string]int) error {
	for _, table := range tables {
		marks := make([]string, len(table.Columns))
		for i := range marks {
			marks[i] = fmt.Sprintf("$%d", i+1)
		}
		columns := strings.Join(table.Columns, ", ")
		insert, bytes := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table.Name, columns, strings.Join(marks, ", ")), 0
		err := from.Read(ctx, "SELECT "+columns+" FROM "+table.Name, nil, func(r row) error {
			values := table.Places()
			if err := r.Scan(values...); err != nil {
				return err
			}
			for i, value := range values {
				if data, ok := value.(*[]byte); ok {
					values[i], bytes = *data, bytes+len(*data)
				}
			}
			if rows[table.Name]++; rows[table.Name]%copyRows != 0 && bytes < copyBytes {
				return tx.exec(insert, values...)
			}
			bytes = 0
			return tx.change(insert, values...)
		})
		if err != nil {
			return fmt.Errorf("copying %s: %w", table.Name, err)
		}
	}
	return nil
}
