package core

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/attention"
	"github.com/wf/wf/core/internal/calllog"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/events"
	"github.com/wf/wf/core/internal/files"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/persisted"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/trigger"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// WorkflowApi does every operation. It is safe for concurrent use.
type WorkflowApi struct {
	store       record.Store
	catalog     Catalog
	reloader    Reloader
	log         *slog.Logger
	manual      fs.FS
	webhookPath string
	webhookURL  func() string
	retention   time.Duration
	operations  map[string]Operation

	// currentLimits has its defaults filled in. A reload of the config replaces it.
	currentLimits atomic.Pointer[Limits]

	decoder   inputs.Decoder
	library   *contracts.Library
	driver    *driver.Driver
	journals  replay.Reader
	states    *persisted.Keeper
	admitter  *admit.Admitter
	triggers  *trigger.Service
	attention *attention.Finder
	calls     calllog.Log
	files     files.Service
	events    events.Service

	stopChores context.CancelFunc
	chores     sync.WaitGroup
	// underWay lets Close wait for the operations: each holds one unit, and Close takes allOperations.
	underWay *semaphore.Weighted
	// deliveries does the same for webhooks, which must not queue behind a Close that waits for a slow operation.
	deliveries *semaphore.Weighted
}

const allOperations = 1 << 30

// New returns a WorkflowApi, which runs until Close.
func New(opts Options) *WorkflowApi {
	a := &WorkflowApi{
		store:       opts.Store,
		catalog:     opts.Catalog,
		log:         cmp.Or(opts.Logger, slog.Default()),
		manual:      opts.Manual,
		reloader:    opts.Reloader,
		webhookPath: opts.WebhookPath,
		webhookURL:  opts.webhookURL,
		retention:   opts.Retention,
		operations:  map[string]Operation{},
		underWay:    semaphore.NewWeighted(allOperations),
		deliveries:  semaphore.NewWeighted(allOperations),
	}
	a.currentLimits.Store(new(opts.Limits.WithDefaults()))
	for _, o := range table() {
		a.operations[o.Name] = o
	}
	alerts := &attention.Alerts{Store: a.store, Log: a.log, Deployment: opts.OnAttention}
	a.wire(opts, alerts)

	ctx, cancel := context.WithCancel(context.Background())
	a.stopChores = cancel
	if !opts.Background {
		return a
	}
	if servers := a.store.Servers; servers != nil {
		if err := servers.Join(); err != nil {
			a.log.Warn("other processes will report that no server is running", "error", err)
		}
	}
	a.chores.Go(func() { a.calls.Expire(ctx) })
	a.chores.Go(func() { a.files.Expire(ctx, a.store.Cluster) })
	a.chores.Go(func() { a.admitter.ExpireChildKeys(ctx, a.log) })
	a.chores.Go(func() { a.events.Expire(ctx, cmp.Or(opts.EventRetention, events.DefaultRetention), a.store.Cluster) })
	a.chores.Go(func() { a.triggers.FireSchedules(ctx) })
	a.chores.Go(func() { a.triggers.KeepUp(ctx) })
	if opts.OnAttention != "" {
		a.chores.Go(func() { alerts.Dispatch(ctx, a.admitter) })
	}
	return a
}

// wire builds the parts that the handlers use. Each needs only those before it.
func (a *WorkflowApi) wire(opts Options, alerts *attention.Alerts) {
	a.files = files.Service{
		Store:    a.store.Files,
		MaxBytes: func() int64 { return a.limits().MaxFileBytes },
		Serving:  opts.Background,
		Log:      a.log,
	}
	a.decoder = inputs.Decoder{
		MaxBytes: a.limits().MaxValueBytes,
		MaxDepth: func() int { return a.limits().MaxDepth },
		Files:    a.files,
	}
	a.calls = calllog.Log{Calls: a.store.Calls, Logger: a.log}
	a.library = a.newLibrary(opts.Background)
	h := &host{catalog: a.catalog, library: a.library, files: a.files, log: a.log}
	h.storeCalls = map[string]storeCall{check.StartSource: a.startChild, check.EventSource: a.sendEventFromStep}
	a.states = persisted.NewKeeper(a.store, h)
	a.journals = replay.Reader{Journal: a.store.Journal, Snapshots: a.store.Snapshots, Programs: h, States: a.states}
	a.driver = driver.New(driver.Config{
		Store:       a.store,
		Programs:    h,
		States:      a.states,
		Sources:     h,
		Limits:      a.limits().forDriver(),
		Serve:       opts.Background,
		Retention:   opts.Retention,
		Logger:      a.log,
		Version:     Version(),
		Alert:       alerts.ForRun,
		WebhookURL:  opts.webhookURL,
		OnUsage:     opts.reportUsage,
		Tracer:      opts.Tracer,
		CheckAnswer: a.checkUnlistedAnswer,
	})
	a.events = events.Service{Store: a.store.Events, Wake: a.driver.Poll, Log: a.log}
	a.admitter = a.newAdmitter()
	a.triggers = a.newTriggers(alerts)
	a.attention = &attention.Finder{
		Serving:         opts.Background,
		Store:           a.store,
		Admitter:        a.admitter,
		OnAttention:     opts.OnAttention,
		NewTriggerCheck: a.triggers.NewCheck,
	}
}

func (a *WorkflowApi) newLibrary(serving bool) *contracts.Library {
	return &contracts.Library{
		Sources:     func(ctx context.Context) ([]contracts.Source, error) { return sourceIDs(ctx, a.catalog) },
		Cached:      lister(a.catalog, Cached),
		Call:        a.catalog.Call,
		Artifacts:   a.store.Artifacts,
		Deployments: a.store.Deployments,
		Shapes:      a.store.Cache,
		MaxSteps:    func() int { return a.limits().MaxWorkflowSteps },
		Serving:     serving,
	}
}

func (a *WorkflowApi) newAdmitter() *admit.Admitter {
	return &admit.Admitter{
		Store:    a.store,
		Library:  a.library,
		Driver:   a.driver,
		Journals: a.journals,
		States:   a.states,
		Decoder:  a.decoder,
		Live:     lister(a.catalog, Live),
		Known:    lister(a.catalog, Known),
	}
}

func (a *WorkflowApi) newTriggers(alerts *attention.Alerts) *trigger.Service {
	return &trigger.Service{
		Store:    a.store,
		Library:  a.library,
		Admitter: a.admitter,
		Alerts:   alerts,
		Decoder:  a.decoder,
		Log:      a.log,
		LoadKey:  keyLoader(a.catalog),
		MakeKey:  keyMaker(a.catalog),
		Events:   a.events,

		MaxExpressionCost: func() int { return a.limits().MaxExpressionCost },
	}
}

// onStore returns an API that saves and judges definitions in another store, such as a stage. It can run nothing.
func (a *WorkflowApi) onStore(store record.Store) *WorkflowApi {
	other := &WorkflowApi{
		store:       store,
		catalog:     a.catalog,
		log:         a.log,
		webhookPath: a.webhookPath,
		webhookURL:  a.webhookURL,
		decoder:     a.decoder,
		driver:      a.driver,
		states:      a.states,
		attention:   a.attention,
	}
	other.currentLimits.Store(a.limits())
	other.library = other.newLibrary(a.library.Serving)
	other.admitter = other.newAdmitter()
	other.triggers = other.newTriggers(nil)
	return other
}

// Invoke checks the caller's role and the parameters, then does the operation.
// Its error is a *diag.Error. A handler's panic is returned as an internal error.
func (a *WorkflowApi) Invoke(
	ctx context.Context, operation string, params json.RawMessage,
) (encoded json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.log.Error("an operation panicked", "operation", operation, "panic", cause, "stack", string(debug.Stack()))
			err = diag.Errorf(diag.Internal, "%s failed on a fault in wf: %v", operation, cause)
		}
	}()
	o, known := a.operations[operation]
	if !known {
		hint := diag.Hint(operation, value.Keys(a.operations))
		return nil, diag.Errorf(diag.NotFound, "there is no operation %q%s", operation, hint)
	}
	if caller := PrincipalOf(ctx); caller.Role < o.Role {
		return nil, o.withAdvice(forbidden(operation, o.Role, caller))
	}
	if len(params) > a.limits().MaxRequestBytes {
		return nil, diag.Errorf(diag.TooLarge, "the parameters exceed max_request_bytes (%d)", a.limits().MaxRequestBytes)
	}

	if err := a.underWay.Acquire(ctx, 1); err != nil {
		return nil, reply.AsError(err)
	}
	defer a.underWay.Release(1)
	result, err := o.handle(a, ctx, params)
	if err != nil {
		return nil, o.withAdvice(reply.AsError(err))
	}
	encoded, err = reply.Marshal(result)
	if err != nil {
		return nil, reply.AsError(err)
	}
	return encoded, nil
}

// limits returns the limits in force, which nobody modifies.
func (a *WorkflowApi) limits() *Limits { return a.currentLimits.Load() }

// SetLimits replaces the limits, all but MaxValueBytes, for which the sources have been set up.
// A run keeps the limits on depth, steps and cost with which it started.
func (a *WorkflowApi) SetLimits(limits Limits) {
	limits = limits.WithDefaults()
	limits.MaxValueBytes = a.limits().MaxValueBytes
	a.currentLimits.Store(&limits)
	a.driver.SetLimits(limits.forDriver())
}

// Files returns the stored files, for a front to stream. It checks no role: that is left to the front.
func (a *WorkflowApi) Files() capability.Files { return a.files }

// Close starts no new step, lets calls in flight finish until ctx ends, and
// releases this process's runs for another to go on with. A caller who waits for
// a run is answered once it is released. Close returns when no operation is under way.
func (a *WorkflowApi) Close(ctx context.Context) error {
	a.stopChores()
	a.chores.Wait()
	if err := a.driver.Close(ctx); err != nil {
		return err
	}
	if err := awaitIdle(ctx, a.underWay); err != nil {
		return err
	}
	return awaitIdle(ctx, a.deliveries)
}

// awaitIdle returns once no unit is held. Whoever asks for one meanwhile waits until then.
func awaitIdle(ctx context.Context, units *semaphore.Weighted) error {
	if err := units.Acquire(ctx, allOperations); err != nil {
		return err
	}
	units.Release(allOperations)
	return nil
}
