package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/wf/wf/core/record"
)

// deployments implements record.Deployments. The state that a deployment keeps
// between runs is in its row too, and states.go writes it.
type deployments struct{ db *database }

const (
	// deploymentColumns goes with deploymentFields and deploymentValues.
	deploymentColumns = `id, artifact, version, tool, updated_at, updated_by, bindings, vars`
	deploymentByID    = `SELECT ` + deploymentColumns + ` FROM deployments WHERE id = $1`
)

func deploymentFields(d *record.Deployment) []any {
	return []any{
		&d.ID, &d.Artifact.ID, &d.Artifact.Version, &d.Tool,
		timeColumn{&d.UpdatedAt}, &d.UpdatedBy, jsonColumn{&d.Bindings}, &d.Vars,
	}
}

func deploymentValues(d record.Deployment) args {
	return args{
		d.ID, d.Artifact.ID, d.Artifact.Version, d.Tool,
		optionalTime(d.UpdatedAt), d.UpdatedBy, jsonColumn{d.Bindings}, optionalBytes(string(d.Vars)),
	}
}

func (s deployments) Put(ctx context.Context, d record.Deployment) error {
	return s.db.write(ctx, func(tx *tx) error { return putDeployment(tx, d) })
}

// putDeployment is the one way to write a deployment, so that its history misses no change.
func putDeployment(tx *tx, d record.Deployment) error {
	const statement = `INSERT INTO deployments (` + deploymentColumns + `) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE
		SET artifact = $2, version = $3, tool = $4, updated_at = $5, updated_by = $6, bindings = $7, vars = $8`
	if err := requireArtifact(tx, d.Artifact); err != nil {
		return err
	}
	if err := addToHistory(tx, d); err != nil {
		return err
	}
	delete(tx.deployments, d.ID)
	return tx.exec(statement, deploymentValues(d)...)
}

func (s deployments) Get(ctx context.Context, id string) (record.Deployment, error) {
	var d record.Deployment
	if err := get(s.db.read(ctx), deploymentByID, args{id}, deploymentFields(&d)...); err != nil {
		return record.Deployment{}, orNotFound(err, "deployment", id)
	}
	return d, nil
}

func (s deployments) List(ctx context.Context, page record.Page) ([]record.Deployment, error) {
	const query = `SELECT ` + deploymentColumns + ` FROM deployments WHERE id > $1 ORDER BY id LIMIT CAST($2 AS BIGINT)`
	return list(s.db.read(ctx), query, args{page.After, pageSize(page)}, deploymentFields)
}

func (s deployments) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error { return deleteDeployment(tx, id) })
}

func deleteDeployment(tx *tx, id string) error {
	if err := requireNoTriggers(tx, id); err != nil {
		return err
	}
	if err := releaseChainOfDeployment(tx, id); err != nil {
		return err
	}
	if err := releaseFiles(tx, stateHolder(id)); err != nil {
		return err
	}
	if err := deleteChildKeys(tx, id); err != nil {
		return err
	}
	if err := deleteHistory(tx, id); err != nil {
		return err
	}
	if err := deleteClaim(tx, "deployment", id); err != nil {
		return err
	}
	delete(tx.deployments, id)
	err := tx.execOne(`DELETE FROM deployments WHERE id = $1`, id)
	return orNotFound(err, "deployment", id)
}

// State returns nil for a deployment that has no state, or doesn't exist.
func (s deployments) State(ctx context.Context, id string) ([]byte, error) {
	var state []byte
	_, err := find(s.db.read(ctx), `SELECT state FROM deployments WHERE id = $1`, args{id}, &state)
	return state, err
}

// requireCurrent gives ErrStale unless the run's deployment still has the run's
// artifact, bindings and vars.
func requireCurrent(tx *tx, run *record.Run) error {
	d, err := tx.lookUpDeployment(run.Deployment)
	if err != nil {
		return err
	}
	if d.Artifact != run.Artifact || !slices.Equal(d.Bindings, run.Bindings) || !bytes.Equal(d.Vars, run.Vars) {
		return record.ErrStale
	}
	return nil
}

// lookUpDeployment returns an empty deployment for one that doesn't exist.
func (t *tx) lookUpDeployment(id string) (*record.Deployment, error) {
	if d, ok := t.deployments[id]; ok {
		return d, nil
	}
	d := new(record.Deployment)
	found, err := find(t, deploymentByID, args{id}, deploymentFields(d)...)
	if err != nil {
		return nil, err
	}
	if found {
		t.deployments[id] = d
	}
	return d, nil
}
