package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/wf/wf/core/record"
)

type runs struct{ db *database }

const (
	runColumns = `id, epoch, owner IS NOT NULL, status, updated_at, wake_at, asking, deployment, artifact, version,
		started_at, started_by, rerun_of, input_hash, start_key, bindings, needs,
		coalesce((SELECT max(traced) FROM journal WHERE run = runs.n), 0)`

	notEnded = `status IN ('queued', 'running', 'waiting', 'interrupted')`

	// afterAll sorts after every id.
	afterAll = "\U0010FFFF"
)

func runFields(r *record.Run) []any {
	return []any{&r.ID, &r.Epoch, &r.Owned, &r.Status, timeColumn{&r.UpdatedAt}, timeColumn{&r.WakeAt}, &r.Asking,
		&r.Deployment, &r.Artifact.ID, &r.Artifact.Version, timeColumn{&r.StartedAt}, &r.StartedBy,
		&r.RerunOf, &r.InputHash, bytesColumn{&r.Key}, jsonColumn{&r.Bindings}, needsColumn{&r.Needs}, &r.TraceCount}
}

func getRun(q querier, id string) (record.Run, error) {
	var r record.Run
	err := get(q, `SELECT `+runColumns+`, detail FROM runs WHERE id = $1`, args{id}, append(runFields(&r), &r.Detail)...)
	return r, named(err, "run", id)
}

func (s runs) Get(ctx context.Context, id string) (record.Run, error) {
	return getRun(s.db.read(ctx), id)
}

func (s runs) ByKey(ctx context.Context, deployment, key string) (record.Run, error) {
	var r record.Run
	err := get(s.db.read(ctx), `SELECT `+runColumns+`, detail FROM runs WHERE deployment = $1 AND start_key = $2`,
		args{deployment, optionalBytes(key)}, append(runFields(&r), &r.Detail)...)
	return r, named(err, "the run with key", key)
}

// ofDeployment merges a deployment's runs of each status, which spares every
// run a place in one more index.
const ofDeployment = `id IN (
	          SELECT id FROM runs WHERE id < $1 AND deployment = $3 AND status = 'queued'
	UNION ALL SELECT id FROM runs WHERE id < $1 AND deployment = $3 AND status = 'running'
	UNION ALL SELECT id FROM runs WHERE id < $1 AND deployment = $3 AND status = 'waiting'
	UNION ALL SELECT id FROM runs WHERE id < $1 AND deployment = $3 AND status = 'interrupted'
	UNION ALL SELECT id FROM runs WHERE id < $1 AND deployment = $3 AND status = 'completed'
	UNION ALL SELECT id FROM runs WHERE id < $1 AND deployment = $3 AND status = 'failed'
	UNION ALL SELECT id FROM runs WHERE id < $1 AND deployment = $3 AND status = 'cancelled'
	ORDER BY id DESC LIMIT CAST($2 AS BIGINT))`

// ofDeploymentCut is for PostgreSQL, which before version 17 would sort all the
// runs of each status, where SQLite merges them as they come.
var ofDeploymentCut = strings.NewReplacer("SELECT id", "(SELECT id", "id < $1", "id COLLATE ucs_basic < $1",
	"'\n", "' ORDER BY id COLLATE ucs_basic DESC LIMIT $2)\n").Replace(ofDeployment)

func (s runs) List(ctx context.Context, filter record.RunFilter, page record.Page) ([]record.Run, error) {
	merged, byStatus, byBoth := ofDeployment, `id`, `id`
	if s.db.node != nil {
		// Each collation is that of one index. Left to choose, PostgreSQL would walk all runs by id.
		merged, byStatus, byBoth = ofDeploymentCut, `id COLLATE "POSIX"`, `id COLLATE ucs_basic`
	}
	where, values := `id < $1 ORDER BY id`, args{cmp.Or(page.After, afterAll), pageSize(page)}
	switch {
	case filter.Asking: // The other conditions are written so that no index takes them.
		where = byStatus + ` < $1 AND asking AND $3 IN ('', deployment) AND $4 IN ('', status) ORDER BY ` + byStatus
		values = append(values, filter.Deployment, string(filter.Status))
	case filter.Deployment != "" && filter.Status != "":
		where, values = byBoth+` < $1 AND deployment = $3 AND status = $4 ORDER BY `+byBoth, append(values, filter.Deployment, string(filter.Status))
	case filter.Deployment != "":
		where, values = merged+` ORDER BY id`, append(values, filter.Deployment)
	case filter.Status != "":
		where, values = byStatus+` < $1 AND status = $3 ORDER BY `+byStatus, append(values, string(filter.Status))
	}
	return list(s.db.read(ctx), `SELECT `+runColumns+` FROM runs WHERE `+where+` DESC LIMIT CAST($2 AS BIGINT)`, values, runFields)
}

// Count leaves out the statuses that no run has.
func (s runs) Count(ctx context.Context) (map[record.Status]int, error) {
	counts := map[record.Status]int{}
	err := s.db.read(ctx).each(`SELECT status, CAST(sum(total) AS BIGINT) FROM run_counts GROUP BY status
		UNION ALL SELECT 'running', count(*) FROM runs WHERE status = 'running'`, nil, func(rows row) error {
		var status record.Status
		var total int
		err := rows.Scan(&status, &total)
		if total > 0 {
			counts[status] = total
		}
		return err
	})
	return unless(err, counts)
}

func (s runs) Using(ctx context.Context, source string) ([]string, error) {
	var ids []string
	err := s.db.read(ctx).each(`SELECT id, bindings FROM runs WHERE `+notEnded, nil, func(rows row) error {
		var id string
		var bindings []record.Binding
		if err := rows.Scan(&id, jsonColumn{&bindings}); err != nil {
			return err
		}
		if slices.ContainsFunc(bindings, func(b record.Binding) bool { return b.Concrete == source }) {
			ids = append(ids, id)
		}
		if len(ids) == maxUsers {
			return errEnough
		}
		return nil
	})
	return unless(err, ids)
}

// runEnded gives ErrNotFound for a run that doesn't exist.
func runEnded(tx *tx, id string) (ended bool, err error) {
	err = get(tx, `SELECT ended_at IS NOT NULL FROM runs WHERE id = $1`, args{id}, &ended)
	return ended, named(err, "run", id)
}
