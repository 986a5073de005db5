package store

import (
	"cmp"
	"database/sql"
	"fmt"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
)

// session is the writer's connection. After an error, only Rollback may follow.
type session interface {
	// Begin reports whether, since the last transaction, another process may have
	// changed artifacts or deployments, and may have taken runs from this one.
	Begin(alone bool) (redefined, deposed bool, err error)
	Query(query string, values args, visit func(row) error) error
	Exec(query string, values args) (changed bool, err error)
	// Defer may leave a statement, and its error, to the next call.
	Defer(query string, values args) error
	// Insert returns the n of the row that it added, or 0.
	Insert(query string, values args) (n int64, err error)
	Commit() error
	Rollback()
}

// tx is the writer's transaction, as a change sees it.
type tx struct {
	session session
	// node is the session, on PostgreSQL.
	node *postgres.DB
	// touched says that the current change has written, or met a database error.
	// If it fails untouched, it was only refused, and the transaction can go on.
	touched bool

	held map[string]heldRun
	// artifacts are those that are known to exist.
	artifacts map[record.ArtifactRef]bool
	// deployed holds the deployments that runs were started of.
	deployed map[string]*record.Deployment
	entries  args
	needs    needsCache
}

// forget drops what is remembered of the definitions, or of the runs.
func (t *tx) forget(definitions, runs bool) {
	if definitions {
		clear(t.artifacts)
		clear(t.deployed)
	}
	if runs {
		clear(t.held)
	}
}

func (t *tx) begin(alone bool) error {
	redefined, deposed, err := t.session.Begin(alone)
	t.forget(redefined || err != nil, deposed || err != nil)
	return err
}

// finish commits, or rolls back after an error.
func (t *tx) finish(err error) error {
	if err == nil {
		err = t.flushEntries()
	}
	if err == nil {
		err = t.session.Commit()
	}
	if err != nil {
		t.forget(true, true)
		t.entries = nil
		t.session.Rollback()
	}
	return err
}

func (t *tx) each(query string, values args, visit func(row) error) error {
	if err := t.flushEntries(); err != nil {
		return err
	}
	err := unlessEnough(t.session.Query(query, values, visit))
	t.touched = t.touched || err != nil
	return err
}

// try runs a statement and reports whether it changed a row.
func (t *tx) try(query string, values ...any) (bool, error) {
	changed, err := t.session.Exec(query, values)
	t.touched = t.touched || err != nil || changed
	return changed, err
}

// insert adds one row and returns its n, or gives sql.ErrNoRows if it added none.
func (t *tx) insert(query string, values ...any) (int64, error) {
	n, err := t.session.Insert(query, values)
	if t.touched = t.touched || err != nil || n != 0; n == 0 {
		return 0, cmp.Or(err, sql.ErrNoRows)
	}
	return n, err
}

// exec runs a statement whose result isn't needed, which saves a round trip.
func (t *tx) exec(query string, values ...any) error {
	t.touched = true
	return t.session.Defer(query, values)
}

// change runs a statement that must change a row, or gives sql.ErrNoRows.
func (t *tx) change(query string, values ...any) error {
	changed, err := t.try(query, values...)
	if err == nil && !changed {
		return sql.ErrNoRows
	}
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
