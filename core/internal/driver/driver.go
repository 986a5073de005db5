package driver

import (
	"container/list"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/persisted"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/tracing"
)

// Sources is how a Driver reaches capabilities. Its methods are called concurrently.
type Sources interface {
	// Prepared returns a source's limits, and reports whether a call of the run would leave at once. It never blocks.
	Prepared(source, run string) (SourceLimits, bool)
	// Prepare starts the source and opens the run's session. It calls no capability.
	Prepare(ctx context.Context, source, run string) *journal.Failure
	// Contract returns a pinned capability as the concrete source has it now.
	Contract(ctx context.Context, source string, pinned *check.Contract) (*check.Contract, *journal.Failure)
	// Call sends one call, at most once.
	Call(ctx context.Context, source string, call capability.Call) capability.Result
	// Observe is shown each output that fits its contract, with the call's input as it was written.
	Observe(ctx context.Context, contract *check.Contract, input any, output []byte)
	// EndRun lets the sources release what they keep for a run that has ended.
	EndRun(id string)
}

// Limits bounds each run, and how many are active.
type Limits struct {
	// Run is recorded in each new run's start. A run keeps the limits that it started with.
	Run journal.Limits
	// RunBytes bounds a run's journal.
	RunBytes int
	// ActiveRuns is the number of slots. Further runs are queued.
	ActiveRuns int
	// Memory is the budget of all runs together, and RunMemory the most for one. Zero is no limit.
	Memory    int
	RunMemory int
}

// Config is what a Driver is made from.
type Config struct {
	Store    record.Store
	Programs replay.Programs
	Sources  Sources
	Limits   Limits
	Logger   *slog.Logger
	// States defaults to a Keeper of the driver's own.
	States *persisted.Keeper
	// Serve makes the driver take on every run that is due, and delete old ones.
	// Without it, the driver advances only the runs that its callers start, answer or wait for.
	Serve bool
	// Retention is how long an ended run is kept. Zero is for ever.
	Retention time.Duration
	// Version is wf's, which the other nodes are shown.
	Version string
	// Alert, if set, returns the alert to store with the commit that fails a run, opens interrupts or fails a "notify", or nil.
	// Question is the first that the commit has news of, and nil for the run's failure.
	Alert func(run record.Run, question *machine.Interrupt) *record.Alert
	// WebhookURL returns what an approval link begins with, or "" if that is not known. Only a "notify" needs it.
	WebhookURL func() string
	// OnUsage, if set, is told what each call of a model has consumed. It is called from many goroutines.
	OnUsage func(source string, usage journal.Usage)
	// Tracer, if set, is given the spans of runs.
	Tracer tracing.Tracer
	// SnapshotInterval is that of replay.Reader. Only tests set it.
	SnapshotInterval int
	// CheckAnswer turns an answer into the event that resumes the run, or refuses it. Only Driver.Answer needs it.
	// It is called on the run's goroutine, and must neither change nor keep the machine.
	CheckAnswer func(*machine.Machine, Answer) (journal.Event, *diag.Error)
	// Clock defaults to time.Now.
	Clock func() time.Time
}

// Driver advances the runs that this process owns. It is safe for concurrent use.
type Driver struct {
	config Config
	store  record.Store
	reader replay.Reader
	states *persisted.Keeper
	log    *slog.Logger

	// A stop has two stages. Draining is closed when nothing new may start.
	// Ctx ends, through halt, when nothing may go on.
	draining chan struct{}
	ctx      context.Context
	halt     context.CancelFunc
	workers  sync.WaitGroup

	// schedulerKick makes the scheduler look at the store at once.
	schedulerKick chan struct{}
	// recovered is closed once the runs that were in the store at the start have had their turn.
	recovered chan struct{}

	// currentLimits begins as config.Limits, and SetLimits replaces it.
	currentLimits atomic.Pointer[Limits]

	slots      slots
	processors processors
	// trial has one permit, which the suspect that is on trial holds.
	trial  permits
	parked parkedMachines
	ids    idSource
	// gates has a *gate for each source that has been called, by its id.
	gates sync.Map

	// mu guards the fields below.
	mu     sync.Mutex
	closed bool
	// Each run that this process owns is in one of these, by its id. A live one has a goroutine.
	live      map[string]*run
	suspended map[string]*suspendedRun
	// awaitingSlot has the suspended runs that have been woken, oldest first.
	awaitingSlot []*suspendedRun
	memory       budget
	// awaitingEvents has the ids of those that wait for an event, and of some that did.
	awaitingEvents map[string]bool
	// watchers has those who wait for a run, by its id.
	watchers map[string][]*watcher
}

// New returns a Driver, which works until Close.
func New(config Config) *Driver {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	if config.States == nil {
		config.States = persisted.NewKeeper(config.Store, config.Programs)
	}
	d := &Driver{
		config:         config,
		store:          config.Store,
		reader:         newReader(config),
		states:         config.States,
		log:            config.Logger,
		draining:       make(chan struct{}),
		schedulerKick:  make(chan struct{}, 1),
		recovered:      make(chan struct{}),
		slots:          slots{limit: config.Limits.ActiveRuns},
		trial:          make(permits, 1),
		processors:     newProcessors(config.Limits),
		memory:         budget{limit: config.Limits.memoryBudget(), held: map[string]int{}},
		parked:         parkedMachines{byID: map[string]*list.Element{}},
		live:           map[string]*run{},
		suspended:      map[string]*suspendedRun{},
		awaitingEvents: map[string]bool{},
		watchers:       map[string][]*watcher{},
	}
	d.currentLimits.Store(&config.Limits)
	d.parked.setRoom(d.memory.limit)
	d.ctx, d.halt = context.WithCancel(context.Background())
	if d.store.Features != nil {
		d.store.Features.Support(feature.Supported())
	}
	if d.servesInCluster() {
		leaveCluster := d.store.Cluster.Serve(config.Version, d.wakeScheduler, d.notifyMoved)
		d.workers.Go(func() {
			<-d.draining
			leaveCluster()
		})
	}
	d.workers.Go(d.runScheduler)
	return d
}

// Close starts nothing new, lets calls in flight finish, and releases every run.
// If ctx ends first, it returns ctx's error, and the calls in flight are cut.
// An idempotent one is sent again by the next owner, and any other is then in doubt.
func (d *Driver) Close(ctx context.Context) error {
	d.beginDraining()
	cancelHalt := context.AfterFunc(ctx, d.halt)
	d.releaseSuspended()
	d.workers.Wait()
	d.halt()
	if finishedInTime := cancelHalt(); !finishedInTime {
		return ctx.Err()
	}
	return nil
}

func (d *Driver) beginDraining() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed {
		d.closed = true
		close(d.draining)
	}
}

func (d *Driver) isDraining() bool {
	select {
	case <-d.draining:
		return true
	default:
		return false
	}
}

var errClosing = diag.Errorf(diag.Unavailable, "wf is shutting down")

// addWorker counts one more goroutine that Close must wait for. It returns errClosing once Close has been called.
func (d *Driver) addWorker() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errClosing
	}
	d.workers.Add(1)
	return nil
}

// liveRun returns a run that has a goroutine in this process, or nil.
func (d *Driver) liveRun(id string) *run {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.live[id]
}

func (d *Driver) ownsRuns() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.live)+len(d.suspended) > 0
}

func (d *Driver) servesInCluster() bool {
	return d.config.Serve && d.store.Cluster != nil
}

func (d *Driver) now() journal.Time {
	return journal.TimeOf(d.config.Clock())
}
