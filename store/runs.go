package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/wf/wf/core/record"
)

// runs implements record.Runs.
type runs struct {
	db *database

	// These are List's queries, one for each kind of filter. In all of them $1 is
	// the id to list below, and $2 the limit. Each is written for one index.
	listAll           string
	listAsking        string
	listByStatus      string
	listByDeployment  string
	listByBoth        string
	listByBothRunning string
	listByParent      string
}

const (
	// runColumns goes with runFields.
	runColumns = `id, epoch, owner IS NOT NULL, status, updated_at, wake_at, asking, deployment, artifact, version,
		started_at, started_by, rerun_of, input_hash, start_key, bindings, needs, deaths, died_alone, trials,
		coalesce(parent, ''), coalesce(root, ''), depth, coalesce(title, ''), brief,
		coalesce((SELECT max(traced) FROM journal WHERE run = runs.n), 0)`
	runColumnsWithDetail = runColumns + `, detail`

	// notEnded names the statuses, so that the index by status applies.
	notEnded = `status IN ('queued', 'running', 'waiting', 'interrupted')`

	// On SQLite, runs_by_deployment applies only to a query that says notRunning.
	// The running runs are few, and are picked out of runs_by_status.
	notRunning          = `status <> 'running'`
	runningOfDeployment = `deployment = $3 AND status = 'running'`

	// aboveAllIDs sorts after every id.
	aboveAllIDs = "\U0010FFFF"
)

var statusesButRunning = []record.Status{
	record.Queued, record.Waiting, record.Interrupted,
	record.Completed, record.Failed, record.Cancelled,
}

func runFields(r *record.Run) []any {
	return []any{
		&r.ID, &r.Epoch, &r.Owned, &r.Status, timeColumn{&r.UpdatedAt}, timeColumn{&r.WakeAt}, &r.Asking,
		&r.Deployment, &r.Artifact.ID, &r.Artifact.Version, timeColumn{&r.StartedAt}, &r.StartedBy,
		&r.RerunOf, &r.InputHash, bytesColumn{&r.Key}, jsonColumn{&r.Bindings}, needsColumn{&r.Needs},
		&r.Deaths.Count, &r.Deaths.Alone, &r.Deaths.Trials,
		&r.Lineage.Parent, &r.Lineage.Root, &r.Lineage.Depth, &r.Title, &r.Brief, &r.TraceCount,
	}
}

func runFieldsWithDetail(r *record.Run) []any {
	return append(runFields(r), &r.Detail)
}

func newRuns(db *database) *runs {
	byStatus := db.backend.RunIDByStatus()
	byDeployment := db.backend.RunIDByDeployment()
	return &runs{
		db:      db,
		listAll: listRunsQuery(`id < $1`, `id`),
		// The deployment and the status are compared in a way that no index takes,
		// which leaves the small index of the runs that ask.
		listAsking: listRunsQuery(
			byStatus+` < $1 AND asking AND $3 IN ('', deployment) AND $4 IN ('', status)`, byStatus),
		listByStatus:      listRunsQuery(byStatus+` < $1 AND status = $3`, byStatus),
		listByDeployment:  listRunsQuery(`id IN (`+runIDsOfDeployment(db.backend)+`)`, `id`),
		listByBoth:        listRunsQuery(byDeployment+` < $1 AND deployment = $3 AND status = $4 AND `+notRunning, byDeployment),
		listByBothRunning: listRunsQuery(byDeployment+` < $1 AND `+runningOfDeployment, byDeployment),
		listByParent: listRunsQuery(byDeployment+` < $1 AND parent = $3
			AND $4 IN ('', deployment) AND $5 IN ('', status) AND (asking OR NOT $6)`, byDeployment),
	}
}

func listRunsQuery(condition, order string) string {
	return `SELECT ` + runColumns + ` FROM runs WHERE ` + condition +
		` ORDER BY ` + order + ` DESC LIMIT CAST($2 AS BIGINT)`
}

// runIDsOfDeployment selects one page of the ids of the deployment $3. It merges
// the runs of each status, since an index by deployment alone would cost every run
// one more write.
func runIDsOfDeployment(d dialect) string {
	arms := []string{d.NewestRunIDs(runningOfDeployment)}
	for _, status := range statusesButRunning {
		arms = append(arms, d.NewestRunIDs(`deployment = $3 AND status = '`+string(status)+`' AND `+notRunning))
	}
	return strings.Join(arms, ` UNION ALL `) + ` ORDER BY id DESC LIMIT CAST($2 AS BIGINT)`
}

func (s *runs) Get(ctx context.Context, id string) (record.Run, error) {
	return getRun(s.db.read(ctx), id)
}

func getRun(q querier, id string) (record.Run, error) {
	var run record.Run
	err := get(q, `SELECT `+runColumnsWithDetail+` FROM runs WHERE id = $1`, args{id}, runFieldsWithDetail(&run)...)
	if err != nil {
		return record.Run{}, orNotFound(err, "run", id)
	}
	return run, nil
}

func (s *runs) ByKey(ctx context.Context, deployment, key string) (record.Run, error) {
	const query = `SELECT ` + runColumnsWithDetail + ` FROM runs WHERE deployment = $1 AND start_key = $2`
	var run record.Run
	err := get(s.db.read(ctx), query, args{deployment, optionalBytes(key)}, runFieldsWithDetail(&run)...)
	if err != nil {
		return record.Run{}, orNotFound(err, "the run with key", key)
	}
	return run, nil
}

func (s *runs) List(ctx context.Context, filter record.RunFilter, page record.Page) ([]record.Run, error) {
	query, filterValues := s.listQuery(filter)
	values := append(args{cmp.Or(page.After, aboveAllIDs), pageSize(page)}, filterValues...)
	return list(s.db.read(ctx), query, values, runFields)
}

// listQuery returns the query for a filter, and its parameters from $3 on.
func (s *runs) listQuery(filter record.RunFilter) (string, args) {
	status := string(filter.Status)
	switch {
	case filter.Parent != "":
		return s.listByParent, args{filter.Parent, filter.Deployment, status, filter.Asking}
	case filter.Asking:
		return s.listAsking, args{filter.Deployment, status}
	case filter.Deployment != "" && filter.Status == record.Running:
		return s.listByBothRunning, args{filter.Deployment}
	case filter.Deployment != "" && status != "":
		return s.listByBoth, args{filter.Deployment, status}
	case filter.Deployment != "":
		return s.listByDeployment, args{filter.Deployment}
	case status != "":
		return s.listByStatus, args{status}
	default:
		return s.listAll, nil
	}
}

// Count leaves out the statuses that no run has.
func (s *runs) Count(ctx context.Context) (map[record.Status]int, error) {
	// SQL triggers keep run_counts, for every status but running. Those runs are few
	// and come and go fast, so it is cheaper to count them here.
	const query = `SELECT status, CAST(sum(total) AS BIGINT) FROM run_counts GROUP BY status
		UNION ALL SELECT 'running', count(*) FROM runs WHERE status = 'running'`
	counts := map[record.Status]int{}
	err := s.db.read(ctx).each(query, nil, func(r row) error {
		var status record.Status
		var total int
		if err := r.Scan(&status, &total); err != nil {
			return err
		}
		if total > 0 {
			counts[status] = total
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return counts, nil
}

func (s *runs) Using(ctx context.Context, source string) ([]string, error) {
	bindsSource := func(b record.Binding) bool { return b.Concrete == source }
	var ids []string
	err := s.db.read(ctx).each(`SELECT id, bindings FROM runs WHERE `+notEnded, nil, func(r row) error {
		var id string
		var bindings []record.Binding
		if err := r.Scan(&id, jsonColumn{&bindings}); err != nil {
			return err
		}
		if slices.ContainsFunc(bindings, bindsSource) {
			ids = append(ids, id)
		}
		if len(ids) == maxUsers {
			return errStop
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// runHasEnded gives ErrNotFound for a run that doesn't exist.
func runHasEnded(tx *tx, id string) (bool, error) {
	var ended bool
	if err := get(tx, `SELECT ended_at IS NOT NULL FROM runs WHERE id = $1`, args{id}, &ended); err != nil {
		return false, orNotFound(err, "run", id)
	}
	return ended, nil
}
