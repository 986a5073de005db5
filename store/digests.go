package store

import (
	"cmp"
	"context"
	"strconv"

	"github.com/wf/wf/core/record"
)

// digests implements record.Digests.
type digests struct{ db *database }

func digestFields(d *record.Digest) []any {
	return []any{
		&d.ID, &d.Artifact.ID, &d.Artifact.Version, &d.Status,
		timeColumn{&d.StartedAt}, timeColumn{&d.UpdatedAt}, &d.Detail, &d.DetailBytes,
	}
}

// List reads no large detail, since both databases know a value's length without reading it.
func (s digests) List(ctx context.Context, deployment string, page record.Page) ([]record.Digest, error) {
	query := `SELECT id, artifact, version, status, started_at, updated_at,
		CASE WHEN length(detail) <= ` + strconv.Itoa(record.MaxDigestDetail) + ` THEN detail END, coalesce(length(detail), 0)
		FROM runs WHERE id IN (` + runIDsOfDeployment(s.db.backend) + `) ORDER BY id DESC`
	return list(s.db.read(ctx), query, args{cmp.Or(page.After, aboveAllIDs), pageSize(page), deployment}, digestFields)
}
