package store

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/wf/wf/core/record"
)

// artifacts implements record.Artifacts. A version never changes once it is
// saved, and can't be deleted while anything needs it.
type artifacts struct{ db *database }

// artifactColumns goes with artifactFields. It has only what a list shows.
const artifactColumns = `id, version, hash, created_at, created_by, sources, description`

func artifactFields(a *record.Artifact) []any {
	return []any{
		&a.ID, &a.Version, &a.Hash, timeColumn{&a.CreatedAt}, &a.CreatedBy,
		jsonColumn{&a.Sources}, bytesColumn{&a.Description},
	}
}

func (s artifacts) Save(ctx context.Context, a record.Artifact) (int, error) {
	var version int
	err := s.db.write(ctx, func(tx *tx) (err error) {
		version, err = saveArtifact(tx, a)
		return err
	})
	if err != nil {
		return 0, err
	}
	return version, nil
}

// saveArtifact returns the version that has a's content. That is the latest if
// its hash is the same, and otherwise a new one.
func saveArtifact(tx *tx, a record.Artifact) (int, error) {
	var latestVersion int
	var latestHash string
	found, err := find(tx, `SELECT version, hash FROM artifacts WHERE id = $1 ORDER BY version DESC LIMIT 1`,
		args{a.ID}, &latestVersion, &latestHash)
	if err != nil {
		return 0, err
	}
	if found && latestHash == a.Hash {
		return latestVersion, nil
	}
	for _, child := range a.Children {
		if err := requireArtifact(tx, child); err != nil {
			return 0, err
		}
	}
	a.Version, err = nextSerial(tx, "artifact", a.ID)
	if err != nil {
		return 0, err
	}
	if err := insertArtifact(tx, a); err != nil {
		return 0, err
	}
	return a.Version, nil
}

func insertArtifact(tx *tx, a record.Artifact) error {
	for _, child := range a.Children {
		err := tx.exec(`INSERT INTO artifact_parents (child, child_version, parent, parent_version)
			VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, child.ID, child.Version, a.ID, a.Version)
		if err != nil {
			return err
		}
	}
	if err := holdFiles(tx, artifactHolder(a.ArtifactRef), record.FileIDs(a.Workflow)); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO artifacts (`+artifactColumns+`, children, workflow, contracts)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		a.ID, a.Version, a.Hash, optionalTime(a.CreatedAt), a.CreatedBy, jsonColumn{a.Sources},
		optionalBytes(a.Description), jsonColumn{a.Children}, []byte(a.Workflow), a.Contracts)
}

func (s artifacts) Get(ctx context.Context, ref record.ArtifactRef) (record.Artifact, error) {
	const query = `SELECT ` + artifactColumns + `, children, workflow, contracts FROM artifacts
		WHERE id = $1 AND version BETWEEN $2 AND $3 ORDER BY version DESC LIMIT 1`
	var a record.Artifact
	fields := append(artifactFields(&a), jsonColumn{&a.Children}, (*[]byte)(&a.Workflow), &a.Contracts)
	found, err := find(s.db.read(ctx), query, versionRange(ref), fields...)
	if err != nil {
		return record.Artifact{}, err
	}
	if !found {
		return record.Artifact{}, artifactNotFound(ref)
	}
	return a, nil
}

func (s artifacts) List(ctx context.Context, page record.Page) ([]record.Artifact, error) {
	const query = `SELECT ` + artifactColumns + ` FROM artifacts a
		WHERE id > $1 AND version = (SELECT max(version) FROM artifacts WHERE id = a.id)
		ORDER BY id LIMIT CAST($2 AS BIGINT)`
	return list(s.db.read(ctx), query, args{page.After, pageSize(page)}, artifactFields)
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
		versions := versionRange(ref)
		err := tx.exec(`DELETE FROM artifact_parents WHERE parent = $1 AND parent_version BETWEEN $2 AND $3`,
			versions...)
		if err != nil {
			return err
		}
		if err := releaseFilesOf(tx, artifactHolders, versions...); err != nil {
			return err
		}
		clear(tx.knownArtifacts)
		return tx.exec(`DELETE FROM artifacts WHERE id = $1 AND version BETWEEN $2 AND $3`, versions...)
	})
}

// artifactUsers names up to $4 users of a versionRange: deployments, parents that
// are not deleted with it, and runs that have not ended.
const artifactUsers = `SELECT 'deployment ' || id FROM deployments WHERE artifact = $1 AND version BETWEEN $2 AND $3
	UNION ALL SELECT DISTINCT 'artifact ' || parent || ' version ' || parent_version FROM artifact_parents
		WHERE child = $1 AND child_version BETWEEN $2 AND $3 AND NOT (parent = $1 AND parent_version BETWEEN $2 AND $3)
	UNION ALL SELECT 'run ' || id FROM runs WHERE ` + notEnded + ` AND artifact = $1 AND version BETWEEN $2 AND $3
	LIMIT CAST($4 AS BIGINT)`

// checkDeletable gives ErrNotFound, or an *InUseError, if the versions can't be deleted.
func checkDeletable(q querier, ref record.ArtifactRef) error {
	found, err := exists(q, `SELECT 1 FROM artifacts WHERE id = $1 AND version BETWEEN $2 AND $3`, versionRange(ref)...)
	if err != nil {
		return err
	}
	if !found {
		return artifactNotFound(ref)
	}
	users, err := list(q, artifactUsers, append(versionRange(ref), maxUsers), column[string])
	if err != nil {
		return err
	}
	if len(users) > 0 {
		slices.Sort(users)
		return &record.InUseError{Users: users}
	}
	return nil
}

// versionRange returns three parameters: an id, and its first and last version.
// Version 0 stands for all versions.
func versionRange(ref record.ArtifactRef) args {
	if ref.Version == 0 {
		return args{ref.ID, 1, int64(math.MaxInt64)}
	}
	return args{ref.ID, ref.Version, ref.Version}
}

// requireArtifact gives ErrNotFound unless exactly that version exists.
func requireArtifact(tx *tx, ref record.ArtifactRef) error {
	if tx.knownArtifacts[ref] {
		return nil
	}
	found, err := exists(tx, `SELECT 1 FROM artifacts WHERE id = $1 AND version = $2`, ref.ID, ref.Version)
	if err != nil {
		return err
	}
	if !found {
		return artifactNotFound(ref)
	}
	tx.knownArtifacts[ref] = true
	return nil
}

func artifactNotFound(ref record.ArtifactRef) error {
	if ref.Version == 0 {
		return notFound("artifact", ref.ID)
	}
	return fmt.Errorf("artifact %q version %d: %w", ref.ID, ref.Version, record.ErrNotFound)
}

// UsingOlder implements record.Parents.
func (s artifacts) UsingOlder(ctx context.Context, ref record.ArtifactRef, limit int) ([]record.SubworkflowUse, error) {
	const query = `WITH RECURSIVE ancestors (id, version, parent, pinned) AS (
			SELECT parent, parent_version, parent, child_version FROM artifact_parents WHERE child = $1 AND child_version < $2
			UNION SELECT p.parent, p.parent_version, a.parent, a.pinned
				FROM ancestors a JOIN artifact_parents p ON p.child = a.id AND p.child_version = a.version)
		SELECT d.id, a.parent, a.pinned FROM ancestors a JOIN deployments d ON d.artifact = a.id AND d.version = a.version
		WHERE d.artifact <> $1 ORDER BY d.id, a.parent, a.pinned LIMIT CAST($3 AS BIGINT)`
	return list(s.db.read(ctx), query, args{ref.ID, ref.Version, limit}, func(use *record.SubworkflowUse) []any {
		return []any{&use.Deployment, &use.Parent, &use.Version}
	})
}
