package store

import (
	"database/sql"
	"fmt"

	"github.com/wf/wf/core/record"
)

// tx is the writer's transaction, as a change sees it. A writer has one tx for
// all its transactions, so that the caches last from one to the next.
type tx struct {
	session   session
	announcer announcer

	// dirty says that the current change has written, or has met a database error.
	// If a change fails while dirty is false, it was only refused, and the
	// transaction can go on. A change that writes by way of a query, or directly
	// to the backend, must set it.
	dirty bool

	// These three caches save the queries that guard a commit. A change that makes
	// an item wrong must delete it. They are emptied after a rollback, and when
	// another process may have made them wrong.
	ownedRuns      map[string]runGuard
	knownArtifacts map[record.ArtifactRef]bool
	deployments    map[string]*record.Deployment

	needs needsCache
	// pendingEntries has the column values of the journal entries that wait to be inserted.
	pendingEntries args
	// pendingFirings has, by trigger, the firings that wait to be added to its history.
	pendingFirings map[string][]record.Firing
}

func newTx(b backend) *tx {
	return &tx{
		session:        b,
		announcer:      b,
		ownedRuns:      map[string]runGuard{},
		knownArtifacts: map[record.ArtifactRef]bool{},
		deployments:    map[string]*record.Deployment{},
		pendingFirings: map[string][]record.Firing{},
	}
}

func (t *tx) begin(exclusive bool) error {
	definitionsChanged, runsTaken, err := t.session.Begin(exclusive)
	if err != nil {
		t.forgetAll()
		return err
	}
	if definitionsChanged {
		t.forgetDefinitions()
	}
	if runsTaken {
		clear(t.ownedRuns)
	}
	return nil
}

func (t *tx) forgetDefinitions() {
	clear(t.knownArtifacts)
	clear(t.deployments)
}

func (t *tx) forgetAll() {
	t.forgetDefinitions()
	clear(t.ownedRuns)
}

// apply runs a change. A panic in it, as of a caller's Persist function, becomes
// an error, because other callers wait for the same transaction.
func (t *tx) apply(change func(*tx) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a write to the store: %v", cause)
		}
	}()
	t.dirty = false
	return change(t)
}

// commit ends the transaction. After an error, rollback must follow.
func (t *tx) commit() error {
	if err := t.flushFirings(); err != nil {
		return err
	}
	if err := t.flushEntries(); err != nil {
		return err
	}
	return t.session.Commit()
}

func (t *tx) rollback() {
	t.forgetAll()
	t.pendingEntries = nil
	clear(t.pendingFirings)
	t.session.Rollback()
}

// each makes tx a querier. The query sees all that the transaction has written.
func (t *tx) each(query string, values args, visit func(row) error) error {
	if err := t.flushEntries(); err != nil {
		return err
	}
	err := ignoreStop(t.session.Query(query, values, visit))
	if err != nil {
		t.dirty = true
	}
	return err
}

// exec runs a statement whose result isn't needed. That can save a round trip,
// so its error may come from a later statement, or from the commit.
func (t *tx) exec(query string, values ...any) error {
	t.dirty = true
	return t.session.Defer(query, values)
}

// execChanged runs a statement at once, and reports whether it changed a row.
func (t *tx) execChanged(query string, values ...any) (bool, error) {
	changed, err := t.session.Exec(query, values)
	if err != nil || changed {
		t.dirty = true
	}
	return changed, err
}

// execOne runs a statement at once, and gives sql.ErrNoRows if it changed no row.
func (t *tx) execOne(query string, values ...any) error {
	changed, err := t.execChanged(query, values...)
	if err != nil {
		return err
	}
	if !changed {
		return sql.ErrNoRows
	}
	return nil
}

// insert adds one row and returns its column n. It gives sql.ErrNoRows if it added none.
func (t *tx) insert(query string, values ...any) (int64, error) {
	n, err := t.session.Insert(query, values)
	if err == nil && n == 0 {
		return 0, sql.ErrNoRows
	}
	t.dirty = true
	return n, err
}
