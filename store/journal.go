package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/wf/wf/core/record"
)

// journal implements record.Journal.
type journal struct{ db *database }

func (j journal) Commit(ctx context.Context, c record.Commit) error {
	state := c.State
	if c.Create != nil {
		c.Run = c.Create.ID
		state = &c.Create.RunState
	}
	// owner is the value of the run's owner column, if the commit writes a state.
	var owner any
	if state != nil && state.Owned && !state.Status.Ended() {
		self, err := j.db.backend.Join()
		if err != nil {
			return err
		}
		owner = self
	}
	fileIDs := filesIn(c.Entries) // Not in the change, where it would hold up the writer.
	change := func(tx *tx) error { return applyCommit(tx, &c, owner, fileIDs) }
	if changesSharedRows(&c) {
		return j.db.write(ctx, change)
	}
	return j.db.writeShared(ctx, change)
}

// changesSharedRows reports whether a commit changes a row that other runs may
// change too: that of a deployment, a schedule or an alert, those of a large state, or the places of its key.
// A webhook's row doesn't count, since appendFirings locks it.
func changesSharedRows(c *record.Commit) bool {
	if c.Persist != nil || c.LeavesPlace || takesPlace(c) {
		return true
	}
	run := c.Create
	if run == nil {
		return false
	}
	advancesSchedule := run.Firing != nil && run.Firing.Advance != nil
	return advancesSchedule || run.Alert != "" || run.StateChain != ""
}

// applyCommit does all that may refuse a commit before it writes anything, so
// that a refusal needs no rollback.
func applyCommit(tx *tx, c *record.Commit, owner any, fileIDs []string) error {
	run, err := checkCommit(tx, c)
	if err != nil {
		return err
	}
	if c.Create != nil && len(fileIDs) > 0 {
		if err := requireFiles(tx, c.Create); err != nil {
			return err
		}
	}
	persisted, err := nextDeploymentState(tx, run.deployment, c.Persist, c.StateRow)
	if err != nil {
		return err
	}

	switch {
	case c.Create != nil:
		run.n, err = createRun(tx, c.Create, owner)
	case c.State != nil:
		err = updateRun(tx, c, run.n, owner)
	}
	if err != nil {
		return err
	}
	if err := writePlace(tx, c, run.n); err != nil {
		return err
	}
	if err := writeDeaths(tx, run.n, c.Deaths); err != nil {
		return err
	}
	if err := writeCause(tx, c.Create); err != nil {
		return err
	}
	if err := raiseAlert(tx, c.Alert); err != nil {
		return err
	}
	for _, entry := range c.Entries {
		if err := tx.appendEntry(run.n, entry); err != nil {
			return err
		}
	}
	if len(fileIDs) > 0 {
		if err := holdFiles(tx, runHolder(c.Run), fileIDs); err != nil {
			return err
		}
	}
	if err := writeSnapshot(tx, run.n, c.Snapshot); err != nil {
		return err
	}
	if c.EventWaits != nil {
		if err := writeEventWaits(tx, c); err != nil {
			return err
		}
	}
	if err := answerRequests(tx, c); err != nil {
		return err
	}
	if persisted != nil {
		return persisted.write(tx)
	}
	return nil
}

// checkCommit gives ErrConflict if another process has come first. For a new run,
// the result has only the deployment.
func checkCommit(tx *tx, c *record.Commit) (runGuard, error) {
	if c.Create == nil {
		return tx.requireOwned(c.Run, c.Epoch)
	}
	if err := checkCause(tx, c.Create); err != nil {
		return runGuard{}, err
	}
	if err := requireChain(tx, c.Create.StateChain); err != nil {
		return runGuard{}, err
	}
	if takesPlace(c) {
		if err := requireFreePlace(tx, c.Create); err != nil {
			return runGuard{}, err
		}
	}
	return runGuard{deployment: c.Create.Deployment}, nil
}

// The parameters of these statements are in order and each stands once, which
// lets SQLite bind them faster. The columns from owner to needs are appendState's.
const (
	newRunColumns = `id, deployment, artifact, version, started_at, started_by, rerun_of, input_hash, start_key, bindings,
		owner, status, updated_at, wake_at, ready_at, ended_at, asking, detail, needs, epoch`
	newRunValues = `$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, 1`
	insertRunRow = `INSERT INTO runs (` + newRunColumns + `) VALUES (` + newRunValues + `) ON CONFLICT DO NOTHING`
	// insertTitledRunRow spares the runs without a title one parameter.
	insertTitledRunRow = `INSERT INTO runs (` + newRunColumns + `, title) VALUES (` + newRunValues + `, $20) ON CONFLICT DO NOTHING`
	// insertNumberedRunRow fails if the id is in use, and the backend's WrapError makes that an ErrConflict.
	insertNumberedRunRow = `INSERT INTO runs (` + newRunColumns + `, title, n) VALUES (` + newRunValues + `, nullif($20, ''), $21)`

	updateRunRow = `UPDATE runs SET owner = $1, status = $2, updated_at = $3, wake_at = $4, ready_at = $5,
		ended_at = $6, asking = $7, detail = $8, needs = $9 WHERE n = $10`

	insertRunParameters = 21
	updateRunParameters = 10
)

// createRun inserts a run at epoch 1, and returns its row number.
func createRun(tx *tx, run *record.Run, owner any) (int64, error) {
	if run.IfCurrent {
		if err := requireCurrent(tx, run); err != nil {
			return 0, err
		}
	}
	// This check is not part of the INSERT. With a SELECT in that, SQLite would
	// make a temporary table each time, for the sake of the table's SQL trigger.
	if err := requireArtifact(tx, run.Artifact); err != nil {
		return 0, err
	}
	values := make(args, 0, insertRunParameters)
	values = append(values,
		run.ID, run.Deployment, run.Artifact.ID, run.Artifact.Version, optionalTime(run.StartedAt),
		run.StartedBy, run.RerunOf, run.InputHash, optionalBytes(run.Key), jsonColumn{run.Bindings})
	values = tx.appendState(values, &run.RunState, owner)
	n, err := insertRun(tx, run, values)
	if err != nil {
		return 0, err
	}
	if err := writeBrief(tx, n, run.Brief); err != nil {
		return 0, err
	}
	if err := indexTitle(tx, run.ID, run.Title); err != nil {
		return 0, err
	}
	if err := writeLineage(tx, n, run.Lineage); err != nil {
		return 0, err
	}
	if owner == nil {
		tx.announcer.AnnounceRelease(run.ID, 1, run.RunState)
	} else {
		tx.ownedRuns[run.ID] = runGuard{n: n, epoch: 1, owned: true, deployment: run.Deployment}
	}
	return n, holdChain(tx, n, run.StateChain)
}

// insertRun is given the values of newRunColumns, and returns the row's number.
func insertRun(tx *tx, run *record.Run, values args) (int64, error) {
	// A key may well be in use, which must not cost the group a rollback. And the
	// runs that take turns do so by their numbers, which reserved ones would mix up.
	if run.Key == "" && run.Place == nil {
		n, err := tx.session.ReserveRunNumber()
		if err != nil {
			tx.dirty = true
			return 0, err
		}
		if n != 0 {
			return n, tx.exec(insertNumberedRunRow, append(values, run.Title, n)...)
		}
	}
	statement := insertRunRow
	if run.Title != "" {
		statement = insertTitledRunRow
		values = append(values, run.Title)
	}
	n, err := tx.insert(statement, values...)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, duplicateRun(run)
	}
	return n, err
}

func duplicateRun(run *record.Run) error {
	if run.Key != "" {
		return conflict("deployment %q has a run with key %q", run.Deployment, run.Key)
	}
	return conflict("run %q exists", run.ID)
}

// updateRun writes the commit's State to the row with the number n.
func updateRun(tx *tx, c *record.Commit, n int64, owner any) error {
	if owner == nil {
		tx.announcer.AnnounceRelease(c.Run, c.Epoch, *c.State)
	}
	delete(tx.ownedRuns, c.Run)
	if err := writeBrief(tx, n, c.State.Brief); err != nil {
		return err
	}
	values := make(args, 0, updateRunParameters)
	values = tx.appendState(values, c.State, owner)
	values = append(values, n)
	return tx.exec(updateRunRow, values...)
}

// writeBrief is a statement of its own, since most runs have no brief.
func writeBrief(tx *tx, n int64, brief []byte) error {
	if len(brief) == 0 {
		return nil
	}
	return tx.exec(`UPDATE runs SET brief = $1 WHERE n = $2`, brief, n)
}

// appendState appends the values of owner, status, updated_at, wake_at, ready_at,
// ended_at, asking, detail and needs.
func (t *tx) appendState(values args, state *record.RunState, owner any) args {
	wakeAt := optionalTime(state.WakeAt)
	var readyAt, endedAt any
	hasWorkToDo := state.Status == record.Queued || state.Status == record.Running
	switch {
	case state.Status.Ended():
		wakeAt = nil
		endedAt = nanos(state.UpdatedAt)
	case hasWorkToDo && owner == nil && !state.AwaitsTurn:
		// The run is due whatever the clock says. The time gives its place in the queue.
		readyAt = wakeAt
		if readyAt == nil {
			readyAt = nanos(state.UpdatedAt)
		}
	}
	return append(values, owner, string(state.Status), optionalTime(state.UpdatedAt), wakeAt, readyAt,
		endedAt, state.Asking, state.Detail, t.needs.valueOf(state.Needs))
}
