package store

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
)

// On PostgreSQL, River brings each due run to one of the servers. A job can be
// stranded, with a node that has died or has no room, and River would leave it
// there for up to a minute. So a server with room also takes runs that are overdue.
const (
	overdueAfter = 500 * time.Millisecond
	// It looks less often while River keeps it busy: most of those runs are then on their way to a node.
	overdueEvery, overdueEveryWhileBusy = 250 * time.Millisecond, 2 * time.Second
)

// release tells the other nodes that a run has no owner now, and River when it will need one.
func (t *tx) release(run string, epoch int64, s *record.RunState) {
	if t.node == nil {
		return
	}
	t.node.Moved(run)
	switch {
	case s.Status == record.Queued || s.Status == record.Running:
		t.node.Enqueue(run, epoch, earlier(cmp.Or(s.WakeAt, s.UpdatedAt), time.Now()))
	case !s.Status.Ended() && !s.WakeAt.IsZero():
		t.node.Enqueue(run, epoch, s.WakeAt)
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// nodeOwners is the Owners of a PostgreSQL store. Only a server is given jobs.
type nodeOwners struct {
	owners
	node *postgres.DB
	// looked is when it last looked for overdue runs, as it is stored.
	looked atomic.Int64
	// claiming keeps two callers from taking the same offers.
	claiming sync.Mutex
}

func (o *nodeOwners) NextDue(ctx context.Context) (time.Time, error) {
	if o.node.HasOffers() {
		return time.Unix(0, 0), nil
	}
	next, err := o.owners.NextDue(ctx)
	if next.IsZero() || !o.node.Serves() {
		return next, err
	}
	return time.Unix(0, max(nanos(next.Add(overdueAfter)), o.looked.Load()+int64(overdueEvery))), err
}

func (o *nodeOwners) ClaimDue(ctx context.Context, now time.Time, limit int) ([]record.Run, error) {
	if !o.node.Serves() || limit <= 0 {
		return o.owners.ClaimDue(ctx, now, limit)
	}
	o.claiming.Lock()
	defer o.claiming.Unlock()
	overdue, err := o.overdue(ctx, now, limit)
	var claimed []record.Run
	// A job claims nothing if another node has come first, so it may take several turns to fill the room.
	for jobs := overdue; err == nil && len(claimed) < limit; jobs = nil {
		offered, complete := o.node.Offered(limit - len(claimed) - len(jobs))
		if jobs = append(jobs, offered...); len(jobs) == 0 {
			break
		}
		var more []record.Run
		if more, err = o.claimJobs(ctx, jobs); err == nil {
			claimed = append(claimed, more...)
			complete()
		}
	}
	if len(overdue) > 0 && !o.node.HasOffers() {
		o.looked.Store(0) // River has nothing for this node, so more may be stranded.
	}
	if len(claimed) > 0 {
		return claimed, nil // They are this node's now. An error will come again.
	}
	return nil, err
}

func (o *nodeOwners) overdue(ctx context.Context, now time.Time, limit int) ([]postgres.Job, error) {
	every := overdueEvery
	if o.node.HasOffers() {
		every = overdueEveryWhileBusy
	}
	if since := time.Duration(nanos(now) - o.looked.Load()); 0 <= since && since < every {
		return nil, nil
	}
	o.looked.Store(nanos(now))
	supported := o.node.RunIsSupported()
	return list(o.db.read(ctx), `(SELECT id, epoch FROM runs WHERE `+onTimer+` AND wake_at <= $2 AND `+supported+` ORDER BY wake_at LIMIT $3)
		UNION ALL (SELECT id, epoch FROM runs WHERE ready_at <= $2 AND `+supported+` ORDER BY ready_at LIMIT $3) LIMIT $3`,
		args{o.db.features.parameter(), nanos(now.Add(-overdueAfter)), limit}, func(j *postgres.Job) []any { return []any{&j.Run, &j.Epoch} })
}

// claimJobs takes the runs that nobody has claimed since their jobs were made, or is claiming now.
func (o *nodeOwners) claimJobs(ctx context.Context, jobs []postgres.Job) (claimed []record.Run, err error) {
	ids, epochs := make([]string, len(jobs)), make([]int64, len(jobs))
	for i, job := range jobs {
		ids[i], epochs[i] = job.Run, job.Epoch
	}
	err = o.db.writeBeside(ctx, func(tx *tx) (err error) {
		tx.touched = true
		claimed, err = list(tx, `UPDATE runs SET owner = $2, epoch = epoch + 1, ready_at = NULL WHERE n = ANY (ARRAY(
				SELECT free.n FROM unnest($3::text[], $4::bigint[]) AS job (id, epoch), LATERAL (
					SELECT n FROM runs WHERE id = job.id AND epoch = job.epoch AND owner IS NULL AND ended_at IS NULL AND `+o.node.RunIsSupported()+` FOR UPDATE SKIP LOCKED
				) AS free)) RETURNING `+runColumns+`, detail`,
			args{o.db.features.parameter(), o.node.Self(), ids, epochs}, func(r *record.Run) []any { return append(runFields(r), &r.Detail) })
		for _, run := range claimed {
			delete(tx.held, run.ID)
		}
		return err
	})
	return unless(err, claimed)
}
