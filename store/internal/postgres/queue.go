package postgres

import (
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
)

const (
	queueName = "wf_runs"
	// maxOffers bounds the jobs that a node holds while it has no room for their runs.
	maxOffers = 32
	// offerFor is how long it holds one, before River gives it to the next node.
	offerFor = 30 * time.Second
)

// Job asks a node to claim a run, if nobody has done so since the epoch. A
// second job for the same epoch is therefore harmless.
type Job struct {
	Run   string `json:"run"`
	Epoch int64  `json:"epoch"`
}

// Kind is the job's name in River.
func (Job) Kind() string { return "wf_advance" }

// queue puts runs into River, and offers the jobs that come out to the engine,
// which takes as many as it has room for.
type queue struct {
	inserter *river.Client[pgx.Tx]
	// ready belongs to the writer's transaction.
	ready []river.InsertManyParams
	// version is wf's, and is set only while this node serves.
	version atomic.Pointer[string]

	mu     sync.Mutex
	offers []*offer
}

type offer struct {
	Job
	due   time.Time
	taken chan struct{}
}

// newClient returns a client that works jobs if it has a config, and else only inserts them.
func newClient(pool *pgxpool.Pool, config *river.Config) (*river.Client[pgx.Tx], error) {
	if config == nil {
		config = &river.Config{}
	}
	config.FetchCooldown, config.Logger = time.Millisecond, slog.New(slog.DiscardHandler)
	// River fetches no job before its time. Left "scheduled", one would also wait
	// up to five seconds for River's scheduler.
	config.Hooks = []rivertype.Hook{river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
		job.State = rivertype.JobStateAvailable
		return nil
	})}
	return river.NewClient(riverpgxv5.New(pool), config)
}

// Enqueue adds a job to the transaction, for a run that needs an owner from the time at.
func (db *DB) Enqueue(run string, epoch int64, at time.Time) {
	db.queue.ready = append(db.queue.ready, river.InsertManyParams{
		Args: Job{run, epoch}, InsertOpts: &river.InsertOpts{Queue: queueName, ScheduledAt: at},
	})
}

func (q *queue) insert(ctx context.Context, tx pgx.Tx) (err error) {
	if len(q.ready) > 0 {
		_, err = q.inserter.InsertManyTx(ctx, tx, q.ready)
	}
	q.ready = nil
	return err
}

// Serve makes this node a server until stop: it works River's jobs and hears the other nodes.
func (db *DB) Serve(version string, due func(), moved func(run string)) (stop func()) {
	ctx, cancel := context.WithCancel(db.ctx)
	db.queue.version.Store(&version)
	if db.renew(ctx) == nil { // Else the next beat does it.
		db.watchOthers(ctx, false)
	}
	var serving sync.WaitGroup
	serving.Go(func() { persist(ctx, func() { db.listen(ctx, due, moved) }) })
	serving.Go(func() { persist(ctx, func() { db.work(ctx, due) }) })
	return func() {
		cancel()
		serving.Wait()
	}
}

// persist calls do again whenever it ends, until ctx does.
func persist(ctx context.Context, do func()) {
	for ctx.Err() == nil {
		do()
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

// Serves reports whether Serve has been called.
func (db *DB) Serves() bool { return db.queue.version.Load() != nil }

// work runs River until ctx ends. Once it has started, River reconnects by itself.
func (db *DB) work(ctx context.Context, due func()) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Job]) error {
		return db.queue.offer(ctx, &offer{job.Args, job.ScheduledAt, make(chan struct{})}, due)
	}))
	pool := db.pool(4, "")
	defer pool.Close()
	client, err := newClient(pool, &river.Config{
		ID: db.id, Workers: workers, Queues: map[string]river.QueueConfig{queueName: {MaxWorkers: maxOffers}},
		FetchPollInterval: 200 * time.Millisecond, JobTimeout: offerFor, RescueStuckJobsAfter: 2 * offerFor,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err == nil && client.Start(ctx) == nil {
		<-client.Stopped()
	}
}

func (q *queue) offer(ctx context.Context, o *offer, due func()) error {
	q.mu.Lock()
	q.offers = append(q.offers, o)
	slices.SortStableFunc(q.offers, func(a, b *offer) int { return a.due.Compare(b.due) })
	q.mu.Unlock()
	due()
	select {
	case <-o.taken:
		return nil
	case <-ctx.Done():
		q.withdraw([]*offer{o})
		return river.JobSnooze(0)
	}
}

func (q *queue) withdraw(gone []*offer) {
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

// Offered returns up to limit of the jobs that River has brought, longest due
// first, and the function that completes them. Without it they stay on offer.
func (db *DB) Offered(limit int) (jobs []Job, complete func()) {
	q := &db.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	offers := slices.Clone(q.offers[:min(limit, len(q.offers))])
	for _, o := range offers {
		jobs = append(jobs, o.Job)
	}
	return jobs, func() {
		q.withdraw(offers)
		for _, o := range offers {
			close(o.taken)
		}
	}
}
