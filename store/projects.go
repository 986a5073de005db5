package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/wf/wf/core/record"
)

// projects implements record.Projects. It writes with the functions of the other ports, in one change.
type projects struct{ db *database }

func (s projects) Base(ctx context.Context, project string) (record.ProjectBase, error) {
	q := s.db.read(ctx)
	// The stamp comes first, so that it is out of date if a release comes between any of these reads.
	stamp, err := definitionsStamp(q)
	if err != nil {
		return record.ProjectBase{}, err
	}
	base := record.ProjectBase{Stamp: stamp, LastVersions: map[string]int{}}
	_, err = find(q, `SELECT latest FROM serials WHERE kind = 'project' AND id = $1`, args{project}, &base.Revision)
	if err != nil {
		return base, err
	}
	base.Claims, err = list(q, `SELECT kind, id, project, environment FROM project_claims ORDER BY kind, id`, nil,
		func(c *record.Claim) []any { return []any{&c.Kind, &c.ID, &c.Project, &c.Environment} })
	if err != nil {
		return base, err
	}
	latest, err := list(q, `SELECT id, latest FROM serials WHERE kind = 'artifact'`, nil,
		func(ref *record.ArtifactRef) []any { return []any{&ref.ID, &ref.Version} })
	for _, ref := range latest {
		base.LastVersions[ref.ID] = ref.Version
	}
	return base, err
}

// definitionsStamp is a hash of when each definition was last written. A firing doesn't change it.
func definitionsStamp(q querier) (string, error) {
	const query = `SELECT kind || ' ' || id || ' ' || latest FROM serials WHERE kind IN ('artifact', 'project')
		UNION ALL SELECT 'deployment ' || id || ' ' || coalesce(updated_at, 0) FROM deployments
		UNION ALL SELECT 'trigger ' || id || ' ' || coalesce(updated_at, 0) FROM triggers
		ORDER BY 1`
	lines, err := list(q, query, nil, column[string])
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n")))), err
}

func (s projects) Apply(ctx context.Context, r record.Release) error {
	return s.db.write(ctx, func(tx *tx) error {
		stamp, err := definitionsStamp(tx)
		if err != nil {
			return err
		}
		if stamp != r.Stamp {
			return conflict("the workflows, deployments or triggers have changed")
		}
		if _, err := nextSerial(tx, "project", r.Project); err != nil {
			return err
		}
		return writeRelease(tx, r)
	})
}

// writeRelease writes each thing before its users, and deletes it after them.
func writeRelease(tx *tx, r record.Release) error {
	if err := writeEach(tx, r.Artifacts, putArtifactVersion); err != nil {
		return err
	}
	if err := writeEach(tx, r.Deployments, putDeployment); err != nil {
		return err
	}
	if err := writeEach(tx, r.Triggers, putTrigger); err != nil {
		return err
	}
	if err := writeEach(tx, r.DeletedTriggers, deleteTrigger); err != nil {
		return err
	}
	if err := writeEach(tx, r.DeletedDeployments, deleteDeployment); err != nil {
		return err
	}
	return writeEach(tx, r.Claims, putClaim)
}

func writeEach[T any](tx *tx, items []T, write func(*tx, T) error) error {
	for _, item := range items {
		if err := write(tx, item); err != nil {
			return err
		}
	}
	return nil
}

// putArtifactVersion saves an artifact under the version that it has, which the stamp has kept free.
func putArtifactVersion(tx *tx, a record.Artifact) error {
	if err := writeEach(tx, a.Children, requireArtifact); err != nil {
		return err
	}
	err := tx.exec(`INSERT INTO serials (kind, id, latest) VALUES ('artifact', $1, $2)
		ON CONFLICT (kind, id) DO UPDATE SET latest = $2`, a.ID, a.Version)
	if err != nil {
		return err
	}
	return insertArtifact(tx, a)
}

func putClaim(tx *tx, c record.Claim) error {
	return tx.exec(`INSERT INTO project_claims (kind, id, project, environment) VALUES ($1, $2, $3, $4)
		ON CONFLICT (kind, id) DO UPDATE SET project = $3, environment = $4`, c.Kind, c.ID, c.Project, c.Environment)
}

// deleteClaim keeps a project from pruning what somebody later makes under the same id.
func deleteClaim(tx *tx, kind, id string) error {
	return tx.exec(`DELETE FROM project_claims WHERE kind = $1 AND id = $2`, kind, id)
}
