package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/core/record"
)

// Most commits only append an entry. For them the writer runs no statement of
// their own: it remembers the guard, and inserts many entries at once.

// heldRun is what the writer remembers of an owned run. Whoever changes a run's
// owner or epoch deletes it from tx.held; a rollback, and any write by another
// process, clear them all.
type heldRun struct {
	n, epoch   int64
	owned      bool
	deployment string
}

// guard gives ErrConflict unless a run is owned and at the epoch.
func (t *tx) guard(id string, epoch int64) (heldRun, error) {
	run, err := t.lookUp(id)
	if err == nil && (!run.owned || run.epoch != epoch) {
		err = conflict("run %q is not owned at epoch %d", id, epoch)
	}
	return run, err
}

// lookUp takes a run that doesn't exist for one without an owner.
func (t *tx) lookUp(id string) (heldRun, error) {
	if run, ok := t.held[id]; ok {
		return run, nil
	}
	var run heldRun
	_, err := find(t, `SELECT n, epoch, owner IS NOT NULL, deployment FROM runs WHERE id = $1`,
		args{id}, &run.n, &run.epoch, &run.owned, &run.deployment)
	if err == nil && run.owned {
		t.held[id] = run
	}
	return run, err
}

const (
	entryColumns = 4
	maxBatchRows = 16
	// largeEntry ends a batch, since the driver copies all its values at once.
	largeEntry = 64 << 10
)

// insertEntries has the statement for each number of rows.
var insertEntries = sync.OnceValue(func() (statements [maxBatchRows + 1]string) {
	var rows []string
	for i := 0; len(rows) < maxBatchRows; i += entryColumns {
		rows = append(rows, fmt.Sprintf("($%d, $%d, $%d, $%d)", i+1, i+2, i+3, i+4))
		statements[len(rows)] = "INSERT INTO journal (run, traced, seq, data) VALUES " + strings.Join(rows, ", ")
	}
	return statements
})

// appendEntry adds an entry, which is inserted before the next query or the commit.
func (t *tx) appendEntry(run int64, e record.Entry) error {
	t.touched = true
	t.entries = append(t.entries, run, int64(e.Traced), int64(e.Seq), e.Data)
	if len(t.entries) == maxBatchRows*entryColumns || len(e.Data) >= largeEntry {
		return t.flushEntries()
	}
	return nil
}

// flushEntries doesn't count as a write of the current change unless it fails.
func (t *tx) flushEntries() error {
	if len(t.entries) == 0 {
		return nil
	}
	touched := t.touched
	err := t.exec(insertEntries()[len(t.entries)/entryColumns], t.entries...)
	t.touched = touched || err != nil
	t.entries = slices.Delete(t.entries, 0, len(t.entries))
	return err
}
