package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
)

const (
	// overdueAfter is how long a due run is left to its River job.
	overdueAfter = 500 * time.Millisecond
	// overdueEvery is how often a server looks for overdue runs.
	overdueEvery = 250 * time.Millisecond
	// overdueEveryWhileBusy applies while River keeps the server busy. Most overdue
	// runs are then on their way to some node.
	overdueEveryWhileBusy = 2 * time.Second
)

// nodeOwners is the Owners of a PostgreSQL store.
//
// River delivers a job for each due run to one of the servers. That job may get
// stuck on a node that is dead or full, for up to a minute, or be used up by a
// node that lacks one of the run's features. So a server with free slots also
// takes the runs that are overdue. A process that is no server gets no jobs, and polls.
type nodeOwners struct {
	*owners
	node *postgres.DB

	overdueQuery   string
	claimJobsQuery string

	// lastOverdueCheck is when it last looked for overdue runs, in nanoseconds since 1970.
	lastOverdueCheck atomic.Int64
	// claiming keeps two callers from taking the same offers.
	claiming sync.Mutex
}

func newNodeOwners(polling *owners, node *postgres.DB) *nodeOwners {
	supported := node.RunIsSupported()
	return &nodeOwners{
		owners: polling,
		node:   node,
		overdueQuery: `
			(SELECT id, epoch FROM runs WHERE ` + onTimer + ` AND wake_at <= $2 AND ` + supported + `
				ORDER BY wake_at LIMIT $3)
			UNION ALL
			(SELECT id, epoch FROM runs WHERE ready_at <= $2 AND ` + supported + ` ORDER BY ready_at LIMIT $3)
			LIMIT $3`,
		// LATERAL and ANY make each step an index look-up, whatever the statistics say.
		claimJobsQuery: `UPDATE runs SET owner = $2, epoch = epoch + 1, ready_at = NULL
			WHERE n = ANY (ARRAY(
				SELECT free.n FROM unnest($3::text[], $4::bigint[]) AS job (id, epoch), LATERAL (
					SELECT n FROM runs
					WHERE id = job.id AND epoch = job.epoch AND owner IS NULL AND ended_at IS NULL AND ` + supported + `
					FOR UPDATE SKIP LOCKED
				) AS free))
			RETURNING ` + runColumnsWithDetail,
	}
}

// NextDue tells a server when the next run will be overdue. If a job comes
// before that, the server is woken.
func (o *nodeOwners) NextDue(ctx context.Context) (time.Time, error) {
	if o.node.HasOffers() {
		return time.Unix(0, 0), nil
	}
	next, err := o.owners.NextDue(ctx)
	if err != nil {
		return time.Time{}, err
	}
	if next.IsZero() || !o.node.Serves() {
		return next, nil
	}
	overdueAt := nanos(next.Add(overdueAfter))
	nextCheck := o.lastOverdueCheck.Load() + int64(overdueEvery)
	return time.Unix(0, max(overdueAt, nextCheck)), nil
}

func (o *nodeOwners) ClaimDue(ctx context.Context, now time.Time, limit int) ([]record.Run, error) {
	if !o.node.Serves() || limit <= 0 {
		return o.owners.ClaimDue(ctx, now, limit)
	}
	o.claiming.Lock()
	defer o.claiming.Unlock()
	overdue, err := o.overdueJobs(ctx, now, limit)
	if err != nil {
		return nil, err
	}
	claimed, err := o.claimUpTo(ctx, limit, overdue)
	if len(overdue) > 0 && !o.node.HasOffers() {
		// River has nothing for this node, so more runs may be stuck. Look again at once.
		o.lastOverdueCheck.Store(0)
	}
	if len(claimed) > 0 {
		// This node owns them, so the caller must get them. An error will come again.
		return claimed, nil
	}
	return nil, err
}

// claimUpTo claims the overdue runs, and then those that River offers. It takes
// several rounds if some jobs claim nothing. With an error, it also returns the
// runs of the earlier rounds.
func (o *nodeOwners) claimUpTo(ctx context.Context, limit int, overdue []postgres.Job) ([]record.Run, error) {
	var claimed []record.Run
	jobs := overdue
	for len(claimed) < limit {
		offered, complete := o.node.Offered(limit - len(claimed) - len(jobs))
		jobs = append(jobs, offered...)
		if len(jobs) == 0 {
			break
		}
		more, err := o.claimJobs(ctx, jobs)
		if err != nil {
			return claimed, err
		}
		claimed = append(claimed, more...)
		complete()
		jobs = nil
	}
	return claimed, nil
}

// overdueJobs makes a job for each overdue run, unless it has looked for them recently.
func (o *nodeOwners) overdueJobs(ctx context.Context, now time.Time, limit int) ([]postgres.Job, error) {
	interval := overdueEvery
	if o.node.HasOffers() {
		interval = overdueEveryWhileBusy
	}
	// This is negative if the clock was set back.
	sinceLastCheck := time.Duration(nanos(now) - o.lastOverdueCheck.Load())
	if 0 <= sinceLastCheck && sinceLastCheck < interval {
		return nil, nil
	}
	o.lastOverdueCheck.Store(nanos(now))
	values := args{o.db.features.parameter(), nanos(now.Add(-overdueAfter)), limit}
	return list(o.db.read(ctx), o.overdueQuery, values, func(job *postgres.Job) []any {
		return []any{&job.Run, &job.Epoch}
	})
}

// claimJobs takes the runs of the jobs. It passes over one that another node has
// claimed since the job was made, or is claiming now, or that needs a newer wf.
func (o *nodeOwners) claimJobs(ctx context.Context, jobs []postgres.Job) ([]record.Run, error) {
	ids := make([]string, len(jobs))
	epochs := make([]int64, len(jobs))
	for i, job := range jobs {
		ids[i] = job.Run
		epochs[i] = job.Epoch
	}
	var claimed []record.Run
	err := o.db.writeShared(ctx, func(tx *tx) (err error) {
		tx.dirty = true // This query writes.
		values := args{o.db.features.parameter(), o.node.Self(), ids, epochs}
		claimed, err = list(tx, o.claimJobsQuery, values, runFieldsWithDetail)
		if err != nil {
			return err
		}
		for _, run := range claimed {
			delete(tx.ownedRuns, run.ID)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}
