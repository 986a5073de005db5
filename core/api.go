// Package core is wf without its edges: WorkflowApi, and the table of the
// operations that it does. Stores and sources reach it through ports.
package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"runtime/debug"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// WorkflowApi does every operation. It is safe for concurrent use.
type WorkflowApi struct {
	store      record.Store
	catalog    Catalog
	limits     Limits
	log        *slog.Logger
	library    *contracts.Library
	engine     *engine.Engine
	operations map[string]Operation
	manual     fs.FS

	onAttention, webhookPath string

	// deployments holds each record.Deployment that was last started, by id.
	deployments sync.Map

	stopChores context.CancelFunc
	chores     sync.WaitGroup
	// underWay is held in part by each operation, and whole by Close.
	underWay *semaphore.Weighted
}

const allOperations = 1 << 30

// New returns a WorkflowApi, which runs until Close.
func New(opts Options) *WorkflowApi {
	a := &WorkflowApi{
		store: opts.Store, catalog: opts.Catalog, limits: opts.Limits.WithDefaults(),
		log: cmp.Or(opts.Logger, slog.Default()), operations: map[string]Operation{}, manual: opts.Manual,
		onAttention: opts.OnAttention, webhookPath: opts.WebhookPath, underWay: semaphore.NewWeighted(allOperations),
	}
	for _, o := range table() {
		a.operations[o.Name] = o
	}
	a.library = &contracts.Library{Sources: a.sourceIDs, Cached: a.lister(Cached), Artifacts: a.store.Artifacts, Shapes: a.store.Cache, MaxSteps: a.limits.MaxWorkflowSteps}
	a.engine = engine.New(engine.Config{
		Store: a.store, Host: host{a}, Serve: opts.Background, Retention: opts.Retention, Logger: a.log, Version: Version(), Alert: a.alertFor,
		Limits: engine.Bounds{
			Run:      engine.Limits{ValueBytes: a.limits.MaxValueBytes, Depth: a.limits.MaxDepth, Steps: a.limits.MaxRunSteps, Cost: a.limits.MaxExpressionCost},
			RunBytes: a.limits.MaxRunBytes, ActiveRuns: a.limits.MaxActiveRuns,
		},
	})
	var ctx context.Context
	if ctx, a.stopChores = context.WithCancel(context.Background()); opts.Background {
		a.chores.Go(func() { a.expireCalls(ctx) })
		a.chores.Go(func() { a.fireSchedules(ctx) })
		if a.onAttention != "" {
			a.chores.Go(func() { a.passAlertsOn(ctx) })
		}
	}
	return a
}

// Invoke checks the caller's role and the parameters, then does the operation.
// A handler's panic is returned as an internal error.
func (a *WorkflowApi) Invoke(ctx context.Context, operation string, params json.RawMessage) (reply json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.log.Error("an operation panicked", "operation", operation, "panic", cause, "stack", string(debug.Stack()))
			reply, err = nil, diag.Errorf(diag.Internal, "%s failed on a fault in wf: %v", operation, cause)
		}
	}()
	o, known := a.operations[operation]
	switch caller := PrincipalOf(ctx); {
	case !known:
		return nil, diag.Errorf(diag.NotFound, "there is no operation %q%s", operation, diag.Hint(operation, value.Keys(a.operations)))
	case caller.Role < o.Role:
		return nil, o.advised(forbidden(operation, o.Role, caller))
	case len(params) > a.limits.MaxRequestBytes:
		return nil, diag.Errorf(diag.TooLarge, "the parameters are past max_request_bytes (%d)", a.limits.MaxRequestBytes)
	}
	if err := a.underWay.Acquire(ctx, 1); err != nil {
		return nil, translate(err)
	}
	defer a.underWay.Release(1)
	result, err := o.handle(a, ctx, params)
	if err != nil {
		return nil, o.advised(translate(err))
	}
	if reply, err = marshal(result); err != nil {
		return nil, translate(err)
	}
	return reply, nil
}

// Close starts no new step, lets calls in flight finish until ctx ends, and
// releases this process's runs for another to go on with. A caller who waits for
// a run is answered once it is released. Close returns when no operation is under way.
func (a *WorkflowApi) Close(ctx context.Context) error {
	a.stopChores()
	a.chores.Wait()
	if err := a.engine.Close(ctx); err != nil {
		return err
	}
	if err := a.underWay.Acquire(ctx, allOperations); err != nil {
		return err
	}
	a.underWay.Release(allOperations)
	return nil
}

var replyOptions = jsonv2.JoinOptions(jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func marshal(v any) ([]byte, error) { return jsonv2.Marshal(v, replyOptions) }

func forbidden(what string, needed Role, caller Principal) *diag.Error {
	err := diag.Errorf(diag.Forbidden, "%s needs the role %s, and the caller's is %s", what, needed, caller.Role)
	if needed == Admin && caller.Name == "" { // A server with access tokens has no such file.
		err.Message += "; send the token from admin.token in the store's directory, as wf does when it has the server's config"
	}
	return err
}

// translate gives an error of a port its code.
func translate(err error) *diag.Error {
	if known, ok := errors.AsType[*diag.Error](err); ok {
		return known
	}
	code := diag.Internal
	switch _, inUse := errors.AsType[*record.InUseError](err); {
	case inUse:
		code = diag.InUse
	case errors.Is(err, record.ErrNotFound):
		code = diag.NotFound
	case errors.Is(err, record.ErrConflict):
		code = diag.Conflict
	case errors.Is(err, record.ErrUnavailable), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		code = diag.Unavailable
	}
	return diag.Errorf(code, "%v", err)
}
