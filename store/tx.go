package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// tx is the writer's connection, as a change sees it.
type tx struct {
	file     *sqlite.File
	prepared map[string]*sql.Stmt
	// touched says that the current change has written, or met a database error.
	// If it fails untouched, it was only refused, and the transaction can go on.
	touched bool

	held map[string]heldRun
	// artifacts are those that are known to exist.
	artifacts map[record.ArtifactRef]bool
	// deployed holds the deployments that runs were started of.
	deployed map[string]*record.Deployment
	entries  args
}

// forget drops what is remembered of the database.
func (t *tx) forget() {
	clear(t.held)
	clear(t.artifacts)
	clear(t.deployed)
}

func (t *tx) begin() error {
	changedElsewhere, err := t.file.Begin()
	if changedElsewhere {
		t.forget()
	}
	return err
}

// finish commits, or rolls back after an error.
func (t *tx) finish(err error) error {
	if err == nil {
		err = t.flushEntries()
	}
	if err == nil {
		err = t.exec("COMMIT")
	}
	if err != nil {
		t.forget()
		t.entries = nil
		_ = t.exec("ROLLBACK") // fails where the database has rolled back by itself
	}
	t.file.Ended()
	return err
}

func (t *tx) prepare(query string) (*sql.Stmt, error) {
	if stmt, ok := t.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := t.file.Prepare(query)
	if err != nil {
		t.touched = true
		return nil, err
	}
	t.prepared[query] = stmt
	return stmt, nil
}

func (t *tx) each(query string, values args, visit func(*sql.Rows) error) error {
	if err := t.flushEntries(); err != nil {
		return err
	}
	stmt, err := t.prepare(query)
	if err == nil {
		err = visitRows(stmt, values, visit)
	}
	t.touched = t.touched || err != nil
	return err
}

// run runs a statement, and returns its result if it changed a row.
func (t *tx) run(query string, values args) (sql.Result, error) {
	stmt, err := t.prepare(query)
	if err != nil {
		return nil, err
	}
	var changed int64
	result, err := stmt.Exec(values...)
	if err == nil {
		changed, err = result.RowsAffected()
	}
	t.touched = t.touched || err != nil || changed > 0
	if changed == 0 {
		return nil, err
	}
	return result, err
}

// try runs a statement and reports whether it changed a row.
func (t *tx) try(query string, values ...any) (bool, error) {
	result, err := t.run(query, values)
	return result != nil, err
}

// insert adds one row and returns its n, or gives sql.ErrNoRows if it added none.
// It asks the driver, because SQLite's RETURNING costs a temporary table.
func (t *tx) insert(query string, values ...any) (int64, error) {
	result, err := t.run(query, values)
	if result == nil {
		return 0, cmp.Or(err, sql.ErrNoRows)
	}
	return result.LastInsertId()
}

func (t *tx) exec(query string, values ...any) error {
	_, err := t.try(query, values...)
	return err
}

// change runs a statement that must change a row, or gives sql.ErrNoRows.
func (t *tx) change(query string, values ...any) error {
	changed, err := t.try(query, values...)
	if err == nil && !changed {
		return sql.ErrNoRows
	}
	return err
}

// script runs statements that are needed once.
func (t *tx) script(statements string) error {
	t.touched = true
	_, err := t.file.Writer.ExecContext(context.Background(), statements)
	return err
}

// apply runs a change. A panic, as of a caller's function in it, becomes an
// error, because other callers wait for the same transaction.
func (t *tx) apply(change func(*tx) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a write to the store: %v", cause)
		}
	}()
	t.touched = false
	return change(t)
}
