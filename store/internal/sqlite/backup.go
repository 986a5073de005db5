package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wf/wf/core/record"
)

// WriteDir makes the new directory dir with the files that fill writes. It
// appears whole and on disk, or not at all. It gives ErrConflict if dir exists.
// What fill writes into a subdirectory, it must sync itself.
func WriteDir(dir string, fill func(staging string) error) (err error) {
	errExists := fmt.Errorf("%w: %s already exists", record.ErrConflict, dir)
	if exists(dir) {
		return errExists
	}
	parent := filepath.Dir(dir)
	made, err := makeDirs(parent)
	defer func() {
		if err != nil {
			removeEmptyDirs(made)
		}
	}()
	if err != nil {
		return unavailable(dir, err)
	}
	staging, err := os.MkdirTemp(parent, ".wf-backup-")
	if err != nil {
		return unavailable(dir, err)
	}
	defer os.RemoveAll(staging)
	if err := fill(staging); err != nil {
		return err
	}
	err = syncAndRename(staging, dir)
	if errors.Is(err, fs.ErrExist) {
		return errExists
	}
	if err != nil {
		return unavailable(dir, err)
	}
	return nil
}

// removeEmptyDirs undoes makeDirs, as far as nothing else has been put there.
func removeEmptyDirs(made []string) {
	for _, dir := range slices.Backward(made) {
		_ = os.Remove(dir)
	}
}

// syncAndRename gives the directory staging its final name, once all of it is on disk.
func syncAndRename(staging, dir string) error {
	files, err := os.ReadDir(staging)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		if err := syncPath(filepath.Join(staging, file.Name()), os.O_RDWR); err != nil {
			return err
		}
	}
	if err := syncDir(staging); err != nil {
		return err
	}
	if err := os.Rename(staging, dir); err != nil {
		return err
	}
	if err := syncDir(filepath.Dir(dir)); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return nil
}

// CopyTo writes a snapshot to a new file, while writes go on.
func (f *File) CopyTo(ctx context.Context, target string) error {
	if err := CreateFile(target); err != nil {
		return unavailable(target, err)
	}
	pool := newPool(f.path, "rw") // A pool of its own keeps no reader waiting.
	defer pool.Close()
	_, err := pool.ExecContext(ctx, "VACUUM INTO $1", target)
	err = wrapError(f.path, err)
	if errors.Is(err, record.ErrUnavailable) { // The full disk may be the target's.
		return fmt.Errorf("writing %s: %w", target, err)
	}
	return err
}

// MoveRole moves a role from a snapshot to a new file. The names of its tables
// begin with the role's.
func MoveRole(ctx context.Context, role, snapshot, target string) error {
	if err := CreateFile(target); err != nil {
		return unavailable(target, err)
	}
	return wrapError(target, moveRole(ctx, role, snapshot, target))
}

// buildMoveScript returns one script for the role $1. It repeats the statement that
// created each table or index, and after a table's it moves the rows over.
const buildMoveScript = `SELECT group_concat(
		sql || ';' || iif(type = 'table',
			format('INSERT INTO main."%w" SELECT * FROM snapshot."%w"; DROP TABLE snapshot."%w";', name, name, name),
			''),
		'' ORDER BY rowid)
	FROM snapshot.sqlite_schema WHERE tbl_name GLOB $1 || '*' AND sql IS NOT NULL`

func moveRole(ctx context.Context, role, snapshot, target string) error {
	pool := newPool(target, "rw")
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "ATTACH $1 AS snapshot", snapshot); err != nil {
		return err
	}
	var script string
	if err := conn.QueryRowContext(ctx, buildMoveScript, role).Scan(&script); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "BEGIN;"+Mark+";"+script+`
		INSERT INTO main.schema_versions SELECT * FROM snapshot.schema_versions WHERE role = $1;
		DELETE FROM snapshot.schema_versions WHERE role = $1; COMMIT`, role)
	return err
}
