package postgres

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/wf/wf/core/record"
)

const (
	queueName        = "wf_runs"
	riverConnections = 4
	// maxOffers bounds the jobs that a node holds while it has no free slot for their runs.
	maxOffers = 32
	// offerTimeout is how long it holds one, before River gives it to the next node.
	offerTimeout = 30 * time.Second
	// restartDelay is the pause before a server starts River, or listens, again.
	restartDelay = 500 * time.Millisecond
)

// Job asks a node to claim a run, if nobody has done so since the epoch. A
// second job for the same epoch is therefore harmless.
type Job struct {
	Run   string `json:"run"`
	Epoch int64  `json:"epoch"`
}

// Kind is the job's name in River.
func (Job) Kind() string { return "wf_advance" }

// queue puts jobs into River. It offers those that come out to the engine, which
// takes as many as it has free slots for. A job ends when it is taken, so River
// never times out or repeats the work of a run.
type queue struct {
	// inserter is nil in a database that holds no runs.
	inserter *river.Client[pgx.Tx]
	// pending has the jobs of the open transaction. Only the writer uses it.
	pending []river.InsertManyParams
	// version is wf's. It is nil until Serve is called.
	version atomic.Pointer[string]

	mu sync.Mutex
	// offers is sorted by due.
	offers []*offer
}

// offer is a job that River has delivered to this node, and whose worker waits for taken.
type offer struct {
	job   Job
	due   time.Time
	taken chan struct{}
}

// newRiverClient adds wf's settings to config. A config without workers gives a
// client that only inserts jobs, and needs no pool.
func newRiverClient(pool *pgxpool.Pool, config *river.Config) (*river.Client[pgx.Tx], error) {
	config.FetchCooldown = time.Millisecond
	config.Logger = slog.New(slog.DiscardHandler)
	config.Hooks = []rivertype.Hook{river.HookInsertBeginFunc(makeAvailable)}
	return river.NewClient(riverpgxv5.New(pool), config)
}

// makeAvailable keeps a job out of the state "scheduled", in which it would wait
// up to five seconds more for River's scheduler. River fetches no job before its
// time in any case.
func makeAvailable(_ context.Context, job *rivertype.JobInsertParams) error {
	job.State = rivertype.JobStateAvailable
	return nil
}

// holdsRuns reports whether the database has the workflow role.
func (db *DB) holdsRuns() bool { return db.queue.inserter != nil }

// AnnounceRelease tells the other nodes, after the commit, that a run has no owner.
// If the run will need one, it also adds a job for that time to the transaction.
func (db *DB) AnnounceRelease(run string, epoch int64, state record.RunState) {
	db.notices.add(run)
	at, needed := ownerNeededAt(state)
	if !needed {
		return
	}
	db.queue.pending = append(db.queue.pending, river.InsertManyParams{
		Args:       Job{Run: run, Epoch: epoch},
		InsertOpts: &river.InsertOpts{Queue: queueName, ScheduledAt: at},
	})
}

// ownerNeededAt returns when a run in that state becomes due, if it ever does by itself.
func ownerNeededAt(state record.RunState) (at time.Time, needed bool) {
	if state.Status.Ended() || state.AwaitsTurn {
		return time.Time{}, false
	}
	hasWorkToDo := state.Status == record.Queued || state.Status == record.Running
	if !hasWorkToDo {
		return state.WakeAt, !state.WakeAt.IsZero()
	}
	// The run is due at once, even if the clock was set back. An earlier time keeps its place in the queue.
	at = cmp.Or(state.WakeAt, state.UpdatedAt)
	if now := time.Now(); now.Before(at) {
		return now, true
	}
	return at, true
}

func (q *queue) insertPending(tx pgx.Tx) error {
	if len(q.pending) == 0 {
		return nil
	}
	ctx, cancel := statementContext()
	defer cancel()
	_, err := q.inserter.InsertManyTx(ctx, tx, q.pending)
	q.pending = nil
	return err
}

// Serve makes this node a server until stop is called. It takes River's jobs and
// listens to the other nodes. See record.Cluster for due and moved.
func (db *DB) Serve(version string, due func(), moved func(run string)) (stop func()) {
	ctx, cancel := context.WithCancel(db.ctx)
	db.queue.version.Store(&version)
	// This lists the node as a server at once. If it fails, the next renewal does so.
	_ = db.heartbeat(ctx)

	var serving sync.WaitGroup
	serving.Go(func() {
		keepRunning(ctx, func() { db.listen(ctx, due, moved) })
	})
	serving.Go(func() {
		keepRunning(ctx, func() { db.runRiver(ctx, due) })
	})
	return func() {
		cancel()
		serving.Wait()
	}
}

// keepRunning calls task again whenever it returns, until ctx ends.
func keepRunning(ctx context.Context, task func()) {
	for ctx.Err() == nil {
		task()
		select {
		case <-time.After(restartDelay):
		case <-ctx.Done():
		}
	}
}

// Serves reports whether Serve has been called.
func (db *DB) Serves() bool { return db.queue.version.Load() != nil }

// runRiver returns when ctx ends, or if River can't start. Once it has started,
// River reconnects by itself.
func (db *DB) runRiver(ctx context.Context, due func()) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Job]) error {
		return db.queue.offerAndWait(ctx, job, due)
	}))
	pool := db.newPool(riverConnections, "")
	defer pool.Close()
	client, err := newRiverClient(pool, &river.Config{
		ID:                          db.id,
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{queueName: {MaxWorkers: maxOffers}},
		FetchPollInterval:           200 * time.Millisecond,
		JobTimeout:                  offerTimeout,
		RescueStuckJobsAfter:        2 * offerTimeout,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return
	}
	if err := client.Start(ctx); err != nil {
		return
	}
	<-client.Stopped()
}

// offerAndWait is River's worker. It gives the job back if nobody takes it before ctx ends.
func (q *queue) offerAndWait(ctx context.Context, job *river.Job[Job], due func()) error {
	o := &offer{job: job.Args, due: job.ScheduledAt, taken: make(chan struct{})}
	q.add(o)
	due()
	select {
	case <-o.taken:
		return nil
	case <-ctx.Done():
		q.remove([]*offer{o})
		return river.JobSnooze(0)
	}
}

func (q *queue) add(o *offer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.offers = append(q.offers, o)
	slices.SortStableFunc(q.offers, func(a, b *offer) int { return a.due.Compare(b.due) })
}

func (q *queue) remove(gone []*offer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.offers = slices.DeleteFunc(q.offers, func(o *offer) bool { return slices.Contains(gone, o) })
}

// HasOffers reports whether Offered would return a job.
func (db *DB) HasOffers() bool {
	db.queue.mu.Lock()
	defer db.queue.mu.Unlock()
	return len(db.queue.offers) > 0
}

// Offered returns up to limit of the jobs that River has delivered, longest due
// first. They stay on offer until complete is called, so callers must take turns
// from Offered to complete.
func (db *DB) Offered(limit int) (jobs []Job, complete func()) {
	q := &db.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	offers := slices.Clone(q.offers[:min(limit, len(q.offers))])
	for _, o := range offers {
		jobs = append(jobs, o.job)
	}
	return jobs, func() {
		q.remove(offers)
		for _, o := range offers {
			close(o.taken)
		}
	}
}
