package store

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wf/wf/core/record"
)

// maxUsers bounds the users that a refusal names.
const maxUsers = 20

type artifacts struct{ db *database }

const artifactColumns = `id, version, hash, created_at, created_by, sources, description`

func artifactFields(a *record.Artifact) []any {
	return []any{&a.ID, &a.Version, &a.Hash, timeColumn{&a.CreatedAt}, &a.CreatedBy, jsonColumn{&a.Sources}, bytesColumn{&a.Description}}
}

func (s artifacts) Save(ctx context.Context, a record.Artifact) (int, error) {
	err := s.db.write(ctx, func(tx *tx) error {
		var hash string
		found, err := find(tx, `SELECT version, hash FROM artifacts WHERE id = $1 ORDER BY version DESC LIMIT 1`,
			args{a.ID}, &a.Version, &hash)
		if err != nil || found && hash == a.Hash {
			return err
		}
		for _, child := range a.Children {
			if err := requireArtifact(tx, child); err != nil {
				return err
			}
		}
		if a.Version, err = nextSerial(tx, "artifact", a.ID); err != nil {
			return err
		}
		return insertArtifact(tx, a)
	})
	return unless(err, a.Version)
}

func insertArtifact(tx *tx, a record.Artifact) error {
	for _, child := range a.Children {
		err := tx.exec(`INSERT INTO artifact_parents (child, child_version, parent, parent_version)
			VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, child.ID, child.Version, a.ID, a.Version)
		if err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO artifacts (`+artifactColumns+`, children, workflow, contracts)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		a.ID, a.Version, a.Hash, optionalTime(a.CreatedAt), a.CreatedBy, jsonColumn{a.Sources},
		optionalBytes(a.Description), jsonColumn{a.Children}, []byte(a.Workflow), a.Contracts)
}

func (s artifacts) Get(ctx context.Context, ref record.ArtifactRef) (record.Artifact, error) {
	var a record.Artifact
	found, err := find(s.db.read(ctx), `SELECT `+artifactColumns+`, children, workflow, contracts FROM artifacts
		WHERE id = $1 AND version BETWEEN $2 AND $3 ORDER BY version DESC LIMIT 1`, versionRange(ref),
		append(artifactFields(&a), jsonColumn{&a.Children}, (*[]byte)(&a.Workflow), &a.Contracts)...)
	if err == nil && !found {
		err = missingArtifact(ref)
	}
	return a, err
}

func (s artifacts) List(ctx context.Context, page record.Page) ([]record.Artifact, error) {
	return list(s.db.read(ctx), `SELECT `+artifactColumns+` FROM artifacts a
		WHERE id > $1 AND version = (SELECT max(version) FROM artifacts WHERE id = a.id)
		ORDER BY id LIMIT CAST($2 AS BIGINT)`, args{page.After, pageSize(page)}, artifactFields)
}

func (s artifacts) Versions(ctx context.Context, id string) ([]int, error) {
	return list(s.db.read(ctx), `SELECT version FROM artifacts WHERE id = $1 ORDER BY version`, args{id}, column[int])
}

func (s artifacts) Delete(ctx context.Context, ref record.ArtifactRef, dryRun bool) error {
	if dryRun {
		return checkDeletable(s.db.read(ctx), ref)
	}
	return s.db.write(ctx, func(tx *tx) error {
		if err := checkDeletable(tx, ref); err != nil {
			return err
		}
		err := tx.exec(`DELETE FROM artifact_parents WHERE parent = $1 AND parent_version BETWEEN $2 AND $3`, versionRange(ref)...)
		if err != nil {
			return err
		}
		clear(tx.artifacts)
		return tx.exec(`DELETE FROM artifacts WHERE id = $1 AND version BETWEEN $2 AND $3`, versionRange(ref)...)
	})
}

func checkDeletable(q querier, ref record.ArtifactRef) error {
	found, err := find(q, `SELECT 1 FROM artifacts WHERE id = $1 AND version BETWEEN $2 AND $3`, versionRange(ref), new(int))
	if err != nil {
		return err
	}
	if !found {
		return missingArtifact(ref)
	}
	users, err := list(q, `SELECT 'deployment ' || id FROM deployments WHERE artifact = $1 AND version BETWEEN $2 AND $3
		UNION ALL SELECT DISTINCT 'artifact ' || parent || ' version ' || parent_version FROM artifact_parents
			WHERE child = $1 AND child_version BETWEEN $2 AND $3 AND NOT (parent = $1 AND parent_version BETWEEN $2 AND $3)
		UNION ALL SELECT 'run ' || id FROM runs WHERE `+notEnded+` AND artifact = $1 AND version BETWEEN $2 AND $3
		LIMIT CAST($4 AS BIGINT)`, append(versionRange(ref), maxUsers), column[string])
	if slices.Sort(users); len(users) > 0 {
		return &record.InUseError{Users: users}
	}
	return err
}

// versionRange gives an id and its first and last version, taking 0 for all.
func versionRange(ref record.ArtifactRef) args {
	if ref.Version == 0 {
		return args{ref.ID, 1, int64(math.MaxInt64)}
	}
	return args{ref.ID, ref.Version, ref.Version}
}

func requireArtifact(tx *tx, ref record.ArtifactRef) error {
	if tx.artifacts[ref] {
		return nil
	}
	found, err := find(tx, `SELECT 1 FROM artifacts WHERE id = $1 AND version = $2`, args{ref.ID, ref.Version}, new(int))
	if err != nil {
		return err
	} else if !found {
		return missingArtifact(ref)
	}
	tx.artifacts[ref] = true
	return nil
}

func missingArtifact(ref record.ArtifactRef) error {
	if ref.Version == 0 {
		return notFound("artifact", ref.ID)
	}
	return fmt.Errorf("artifact %q version %d: %w", ref.ID, ref.Version, record.ErrNotFound)
}
