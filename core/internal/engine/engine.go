package engine

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/record"
)

// Host is what an Engine needs of the rest of wf.
type Host interface {
	// Program compiles an artifact against the contracts that it pins.
	Program(ctx context.Context, ref record.ArtifactRef) (*check.Program, error)
	// Contract returns a pinned capability as the concrete source has it now.
	Contract(ctx context.Context, source string, pinned *check.Contract) (*check.Contract, *Failure)
	Call(ctx context.Context, source string, call capability.Call) capability.Result
	EndRun(id string)
}

// Bounds limits each run, and how many are active.
type Bounds struct {
	Run        Limits
	RunBytes   int
	ActiveRuns int
}

// Config is what an Engine is made from. See core.Options for Serve and Retention.
type Config struct {
	Store     record.Store
	Host      Host
	Limits    Bounds
	Serve     bool
	Retention time.Duration
	Logger    *slog.Logger
	// Version is wf's, which the other nodes are shown.
	Version string
	// Alert, if set, gives what the commit that fails or interrupts a run raises,
	// or nil. Within a run, news is the same until another question is asked.
	Alert func(run record.Run, news string) *record.Alert
	// Clock defaults to time.Now.
	Clock func() time.Time
}

// Engine advances the runs that this process owns. It is safe for concurrent use.
type Engine struct {
	store     record.Store
	host      Host
	limits    Bounds
	serve     bool
	retention time.Duration
	log       *slog.Logger
	clock     func() time.Time
	alert     func(record.Run, string) *record.Alert

	// draining is closed when nothing new may start. Ctx ends when nothing may go on.
	draining chan struct{}
	ctx      context.Context
	halt     context.CancelFunc
	workers  sync.WaitGroup
	kick     chan struct{}
	// surveyed is closed once the runs that were in the store at the start have had their turn.
	surveyed chan struct{}
	places   places
	parked   parkedMachines
	ids      idSource

	mu       sync.Mutex
	closed   bool
	live     map[string]*run
	watchers map[string][]*watcher
}

// New returns an Engine, which runs until Close.
func New(c Config) *Engine {
	e := &Engine{
		store: c.Store, host: c.Host, limits: c.Limits, serve: c.Serve, retention: c.Retention, log: c.Logger, clock: c.Clock, alert: c.Alert,
		draining: make(chan struct{}), kick: make(chan struct{}, 1), surveyed: make(chan struct{}), places: places{limit: c.Limits.ActiveRuns},
		live: map[string]*run{}, watchers: map[string][]*watcher{},
	}
	if e.clock == nil {
		e.clock = time.Now
	}
	e.ctx, e.halt = context.WithCancel(context.Background())
	if cluster := e.store.Cluster; cluster != nil && e.serve {
		stop := cluster.Serve(c.Version, e.wakeScheduler, e.movedElsewhere)
		e.workers.Go(func() {
			<-e.draining
			stop()
		})
	}
	e.workers.Go(e.schedule)
	return e
}

func (e *Engine) now() Time { return TimeOf(e.clock()) }

// Close lets calls in flight finish, and releases every run. If ctx ends first,
// the runs that are left are as after a crash.
func (e *Engine) Close(ctx context.Context) error {
	e.mu.Lock()
	if !e.closed {
		e.closed = true
		close(e.draining)
	}
	e.mu.Unlock()
	stop := context.AfterFunc(ctx, e.halt)
	e.workers.Wait()
	e.halt()
	if !stop() {
		return ctx.Err()
	}
	return nil
}

func (e *Engine) isDraining() bool {
	select {
	case <-e.draining:
		return true
	default:
		return false
	}
}

var errClosing = diag.Errorf(diag.Unavailable, "wf is shutting down")

// enter counts the caller as a worker, unless the engine is closing.
func (e *Engine) enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.workers.Add(1)
	}
	return !e.closed
}

func (e *Engine) liveRun(id string) *run {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.live[id]
}

// Start creates a run, and returns where it stands after up to wait. It sets the
// run's id, times and state. The errors of Journal.Commit come back as they are.
func (e *Engine) Start(ctx context.Context, row record.Run, program *check.Program, start Start, wait time.Duration) (record.Run, error) {
	if !e.enter() {
		return row, errClosing
	}
	<-e.surveyed
	now := e.clock()
	row.ID, row.StartedAt, row.Epoch = e.ids.next(now), TimeOf(now).Time(), 1
	start.Limits = e.limits.Run
	r := e.newRun(row, e.places.admit())
	r.machine, r.isNew = NewMachine(program, row.ID, bindingMap(row.Bindings)), true
	w, unwatch := e.watch(row.ID)
	defer unwatch()

	created := make(chan error, 1)
	r.acks = append(r.acks, func(err error) {
		row = r.row
		created <- err
	})
	go r.own(func() error { return r.apply(Event{Kind: Started, At: TimeOf(now), Start: &start}) })
	if err := <-created; err != nil {
		return row, err
	}
	return e.await(ctx, row, w, wait)
}

// adopt goes on with a run that has been claimed. The caller has entered.
func (e *Engine) adopt(row record.Run, hasPlace bool, requests ...*request) {
	r := e.newRun(row, hasPlace)
	r.requests = requests
	go r.own(r.load)
}

// claim takes over a run that no live process owns, and hands it the requests.
func (e *Engine) claim(ctx context.Context, id string, requests ...*request) error {
	if !e.enter() {
		return errClosing
	}
	row, err := e.store.Owners.Claim(context.WithoutCancel(ctx), id)
	if err != nil {
		e.workers.Done()
		return err
	}
	e.adopt(row, e.places.take(1) == 1, requests...)
	return nil
}

func bindingMap(bindings []record.Binding) map[string]string {
	byLogical := make(map[string]string, len(bindings))
	for _, b := range bindings {
		byLogical[b.Logical] = b.Concrete
	}
	return byLogical
}
