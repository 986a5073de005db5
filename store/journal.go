package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/wf/wf/core/record"
)

type journal struct {
	db       *database
	presence presence
}

func (j journal) Commit(ctx context.Context, c record.Commit) error {
	state := c.State
	if c.Create != nil {
		c.Run, state = c.Create.ID, &c.Create.RunState
	}
	var owner any
	if state != nil && state.Owned && !state.Status.Ended() {
		self, err := j.presence.Join()
		if err != nil {
			return err
		}
		owner = self
	}
	change := func(tx *tx) error { return applyCommit(tx, &c, owner) }
	if c.Persist != nil || c.Create != nil && (c.Create.Firing != nil || c.Create.Alert != "") {
		return j.db.write(ctx, change) // It changes a row that other runs share.
	}
	return j.db.writeBeside(ctx, change)
}

// applyCommit does all that may refuse a commit before it writes anything, so
// that a refusal needs no rollback.
func applyCommit(tx *tx, c *record.Commit, owner any) (err error) {
	var run heldRun
	if c.Create != nil {
		run.deployment = c.Create.Deployment
	} else if run, err = tx.guard(c.Run, c.Epoch); err != nil {
		return err
	}
	if err := checkCause(tx, c); err != nil {
		return err
	}
	persisted, deployed, err := persist(tx, run.deployment, c.Persist)
	if err != nil {
		return err
	}
	if run.n, err = writeRun(tx, c, run.n, owner); err != nil {
		return err
	}
	if err := writeCauseAndAlert(tx, c); err != nil {
		return err
	}
	for _, entry := range c.Entries {
		if err := tx.appendEntry(run.n, entry); err != nil {
			return err
		}
	}
	if err := settleRequests(tx, c); err != nil || !deployed {
		return err
	}
	return tx.exec(`UPDATE deployments SET state = $2 WHERE id = $1`, run.deployment, persisted)
}

// writeRun creates or updates the run's row if the commit says so, and returns its number.
func writeRun(tx *tx, c *record.Commit, n int64, owner any) (int64, error) {
	switch {
	case c.Create != nil:
		n, err := createRun(tx, c.Create, owner)
		if err == nil && owner == nil {
			tx.release(c.Run, 1, &c.Create.RunState)
		}
		return n, err
	case c.State != nil:
		if owner == nil {
			tx.release(c.Run, c.Epoch, c.State)
		}
		delete(tx.held, c.Run)
		return n, tx.exec(`UPDATE runs SET owner = $1, status = $2, updated_at = $3, wake_at = $4,
			ready_at = $5, ended_at = $6, asking = $7, detail = $8, needs = $9 WHERE n = $10`, append(tx.appendState(make(args, 0, 10), c.State, owner), n)...)
	}
	return n, nil
}

// createRun checks the artifact apart from the insert: with a SELECT in it, SQLite
// would make a temporary table each time, for the sake of the trigger.
func createRun(tx *tx, r *record.Run, owner any) (n int64, err error) {
	if r.IfCurrent {
		if err := requireCurrent(tx, r); err != nil {
			return 0, err
		}
	}
	if err := requireArtifact(tx, r.Artifact); err != nil {
		return 0, err
	}
	n, err = tx.insert(`INSERT INTO runs (id, deployment, artifact, version, started_at, started_by, rerun_of,
			input_hash, start_key, bindings, owner, status, updated_at, wake_at, ready_at, ended_at, asking, detail, needs, epoch)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, 1) ON CONFLICT DO NOTHING`,
		tx.appendState(args{r.ID, r.Deployment, r.Artifact.ID, r.Artifact.Version, optionalTime(r.StartedAt), r.StartedBy,
			r.RerunOf, r.InputHash, optionalBytes(r.Key), jsonColumn{r.Bindings}}, &r.RunState, owner)...)
	switch {
	case errors.Is(err, sql.ErrNoRows) && r.Key != "":
		return 0, conflict("deployment %q has a run with key %q", r.Deployment, r.Key)
	case errors.Is(err, sql.ErrNoRows):
		return 0, conflict("run %q exists", r.ID)
	case err == nil && owner != nil:
		tx.held[r.ID] = heldRun{n: n, epoch: 1, owned: true, deployment: r.Deployment}
	}
	return n, err
}

// appendState adds owner, status, updated_at, wake_at, ready_at, ended_at, asking, detail and needs.
func (t *tx) appendState(values args, s *record.RunState, owner any) args {
	wakeAt := optionalTime(s.WakeAt)
	var readyAt, endedAt any
	switch {
	case s.Status.Ended():
		wakeAt, endedAt = nil, nanos(s.UpdatedAt)
	case owner == nil && (s.Status == record.Queued || s.Status == record.Running):
		if readyAt = wakeAt; readyAt == nil {
			readyAt = nanos(s.UpdatedAt)
		}
	}
	return append(values, owner, string(s.Status), optionalTime(s.UpdatedAt), wakeAt, readyAt, endedAt, s.Asking, s.Detail, t.needs.valueOf(s.Needs))
}

// persist returns a deployment's new state, and whether there is one to write.
func persist(tx *tx, deployment string, change func([]byte) ([]byte, error)) (state []byte, found bool, err error) {
	if change != nil {
		found, err = find(tx, `SELECT state FROM deployments WHERE id = $1`, args{deployment}, &state)
	}
	if found && err == nil {
		state, err = change(state)
	}
	return state, found, err
}
