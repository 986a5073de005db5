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
	return j.db.write(ctx, func(tx *tx) error { return applyCommit(tx, &c, owner) })
}

// applyCommit does all that may refuse a commit before it writes anything, so
// that a refusal needs no rollback.
func applyCommit(tx *tx, c *record.Commit, owner any) error {
	deployment, persisted, err := persist(tx, c)
	if err != nil {
		return err
	}
	entries, err := passGuard(tx, c, owner)
	if errors.Is(err, sql.ErrNoRows) {
		return conflict("run %q is not owned at epoch %d", c.Run, c.Epoch)
	} else if err != nil {
		return err
	}
	for _, e := range entries {
		err := tx.exec(`INSERT INTO journal (run, traced, seq, data) VALUES ((SELECT n FROM runs WHERE id = $1), $2, $3, $4)`,
			c.Run, e.Traced, e.Seq, e.Data)
		if err != nil {
			return err
		}
	}
	if err := settleRequests(tx, c); err != nil || deployment == "" {
		return err
	}
	return tx.exec(`UPDATE deployments SET state = $2 WHERE id = $1`, deployment, persisted)
}

const guard = `id = $1 AND epoch = $2 AND owner IS NOT NULL`

// passGuard makes a commit's first write, with the guard as its condition, and
// returns the entries that are left. A guard that fails is sql.ErrNoRows.
func passGuard(tx *tx, c *record.Commit, owner any) ([]record.Entry, error) {
	switch {
	case c.Create != nil:
		return c.Entries, createRun(tx, c.Create, owner)
	case c.State != nil:
		return c.Entries, tx.change(`UPDATE runs SET owner = $3, status = $4, updated_at = $5, wake_at = $6,
			ready_at = $7, ended_at = $8, detail = $9 WHERE `+guard, appendState(args{c.Run, c.Epoch}, c.State, owner)...)
	case len(c.Entries) > 0:
		e := c.Entries[0]
		return c.Entries[1:], tx.change(`INSERT INTO journal (run, traced, seq, data) SELECT n, $3, $4, $5 FROM runs WHERE `+guard,
			c.Run, c.Epoch, e.Traced, e.Seq, e.Data)
	}
	return nil, get(tx, `SELECT 1 FROM runs WHERE `+guard, args{c.Run, c.Epoch}, new(int))
}

func createRun(tx *tx, r *record.Run, owner any) error {
	created, err := tx.try(`INSERT INTO runs (id, deployment, artifact, version, started_at, started_by, rerun_of,
			input_hash, start_key, bindings, owner, status, updated_at, wake_at, ready_at, ended_at, detail, epoch)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, 1
		FROM artifacts WHERE id = $3 AND version = $4 ON CONFLICT DO NOTHING`,
		appendState(args{r.ID, r.Deployment, r.Artifact.ID, r.Artifact.Version, optionalTime(r.StartedAt), r.StartedBy,
			r.RerunOf, r.InputHash, optionalBytes(r.Key), jsonColumn{r.Bindings}}, &r.RunState, owner)...)
	if created || err != nil {
		return err
	}
	if err := requireArtifact(tx, r.Artifact); err != nil {
		return err
	}
	if r.Key != "" {
		return conflict("deployment %q has a run with key %q", r.Deployment, r.Key)
	}
	return conflict("run %q exists", r.ID)
}

// appendState adds owner, status, updated_at, wake_at, ready_at, ended_at and detail.
func appendState(values args, s *record.RunState, owner any) args {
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
	return append(values, owner, string(s.Status), optionalTime(s.UpdatedAt), wakeAt, readyAt, endedAt, s.Detail)
}

// persist returns a deployment and its new state, or "" if none is to be written.
func persist(tx *tx, c *record.Commit) (deployment string, state []byte, err error) {
	if c.Persist == nil {
		return "", nil, nil
	}
	query, values := `SELECT id, state FROM deployments WHERE id = (SELECT deployment FROM runs WHERE `+guard+`)`, args{c.Run, c.Epoch}
	if c.Create != nil {
		query, values = `SELECT id, state FROM deployments WHERE id = $1`, args{c.Create.Deployment}
	}
	if found, err := find(tx, query, values, &deployment, &state); !found || err != nil {
		return "", nil, err
	}
	state, err = c.Persist(state)
	return deployment, state, err
}
