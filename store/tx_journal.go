package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/core/record"
)

// Most commits only append an entry. The writer runs no statement for such a
// commit alone: it checks the epoch from memory, and inserts many entries at once.

// runGuard is what a commit needs to know of its run. Whoever changes a run's
// owner or epoch must delete the run from tx.ownedRuns.
type runGuard struct {
	// n is the run's row number, by which the journal refers to it.
	n          int64
	epoch      int64
	owned      bool
	deployment string
}

// requireOwned gives ErrConflict unless the run is owned and at the epoch.
func (t *tx) requireOwned(id string, epoch int64) (runGuard, error) {
	run, err := t.lookUpRun(id)
	if err != nil {
		return runGuard{}, err
	}
	if !run.owned || run.epoch != epoch {
		return runGuard{}, conflict("run %q is not owned at epoch %d", id, epoch)
	}
	return run, nil
}

// lookUpRun treats a run that doesn't exist as one without an owner.
func (t *tx) lookUpRun(id string) (runGuard, error) {
	if run, ok := t.ownedRuns[id]; ok {
		return run, nil
	}
	var run runGuard
	_, err := find(t, `SELECT n, epoch, owner IS NOT NULL, deployment FROM runs WHERE id = $1`,
		args{id}, &run.n, &run.epoch, &run.owned, &run.deployment)
	if err != nil {
		return runGuard{}, err
	}
	if run.owned {
		t.ownedRuns[id] = run
	}
	return run, nil
}

const (
	columnsPerEntry = 4
	maxBatchEntries = 16
	// largeEntryBytes ends a batch early, since the driver copies all its values at once.
	largeEntryBytes = 64 << 10
)

// insertEntries returns the INSERT statement for each number of entries.
var insertEntries = sync.OnceValue(func() (byCount [maxBatchEntries + 1]string) {
	var rows []string
	for i := range maxBatchEntries {
		before := i * columnsPerEntry
		rows = append(rows, fmt.Sprintf("($%d, $%d, $%d, $%d)", before+1, before+2, before+3, before+4))
		byCount[len(rows)] = "INSERT INTO journal (run, traced, seq, data) VALUES " + strings.Join(rows, ", ")
	}
	return byCount
})

// appendEntry adds an entry to the journal of the run with that row number. It
// is inserted before the next query or the commit, at the latest.
func (t *tx) appendEntry(run int64, entry record.Entry) error {
	t.dirty = true
	t.pendingEntries = append(t.pendingEntries, run, int64(entry.Traced), int64(entry.Seq), entry.Data)
	batchIsFull := len(t.pendingEntries) == maxBatchEntries*columnsPerEntry
	if batchIsFull || len(entry.Data) >= largeEntryBytes {
		return t.flushEntries()
	}
	return nil
}

// flushEntries inserts the pending entries. They may be those of earlier changes,
// so it makes the current change dirty only if it fails.
func (t *tx) flushEntries() error {
	if len(t.pendingEntries) == 0 {
		return nil
	}
	count := len(t.pendingEntries) / columnsPerEntry
	err := t.session.Defer(insertEntries()[count], t.pendingEntries)
	if err != nil {
		t.dirty = true
	}
	// Delete keeps the capacity, and lets go of the entries' data.
	t.pendingEntries = slices.Delete(t.pendingEntries, 0, len(t.pendingEntries))
	return err
}
