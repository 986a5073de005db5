package store

import (
	"context"
	"slices"

	"github.com/wf/wf/core/record"
)

type deployments struct{ db *database }

const deploymentColumns = `id, artifact, version, tool, updated_at, updated_by, bindings`

func deploymentFields(d *record.Deployment) []any {
	return []any{&d.ID, &d.Artifact.ID, &d.Artifact.Version, &d.Tool, timeColumn{&d.UpdatedAt}, &d.UpdatedBy, jsonColumn{&d.Bindings}}
}

func (s deployments) Put(ctx context.Context, d record.Deployment) error {
	return s.db.write(ctx, func(tx *tx) error {
		if err := requireArtifact(tx, d.Artifact); err != nil {
			return err
		}
		delete(tx.deployed, d.ID)
		return tx.exec(`INSERT INTO deployments (`+deploymentColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (id) DO UPDATE SET artifact = $2, version = $3, tool = $4, updated_at = $5, updated_by = $6, bindings = $7`,
			d.ID, d.Artifact.ID, d.Artifact.Version, d.Tool, optionalTime(d.UpdatedAt), d.UpdatedBy, jsonColumn{d.Bindings})
	})
}

func (s deployments) Get(ctx context.Context, id string) (record.Deployment, error) {
	var d record.Deployment
	err := get(s.db.read(ctx), `SELECT `+deploymentColumns+` FROM deployments WHERE id = $1`, args{id}, deploymentFields(&d)...)
	return d, named(err, "deployment", id)
}

func (s deployments) List(ctx context.Context, page record.Page) ([]record.Deployment, error) {
	return list(s.db.read(ctx), `SELECT `+deploymentColumns+` FROM deployments
		WHERE id > $1 ORDER BY id LIMIT CAST($2 AS BIGINT)`, args{page.After, pageSize(page)}, deploymentFields)
}

func (s deployments) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error {
		if err := requireNoTriggers(tx, id); err != nil {
			return err
		}
		delete(tx.deployed, id)
		return named(tx.change(`DELETE FROM deployments WHERE id = $1`, id), "deployment", id)
	})
}

func (s deployments) State(ctx context.Context, id string) (state []byte, err error) {
	_, err = find(s.db.read(ctx), `SELECT state FROM deployments WHERE id = $1`, args{id}, &state)
	return state, err
}

// requireCurrent gives ErrStale unless the run is of its deployment as that is now.
func requireCurrent(tx *tx, run *record.Run) error {
	d := tx.deployed[run.Deployment]
	if d == nil {
		d = new(record.Deployment)
		found, err := find(tx, `SELECT `+deploymentColumns+` FROM deployments WHERE id = $1`, args{run.Deployment}, deploymentFields(d)...)
		if err != nil {
			return err
		} else if found {
			tx.deployed[run.Deployment] = d
		}
	}
	if d.Artifact != run.Artifact || !slices.Equal(d.Bindings, run.Bindings) {
		return record.ErrStale
	}
	return nil
}
