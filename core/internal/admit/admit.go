package admit

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/files"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/persisted"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Admitter starts runs. Set every exported field before its first use. It is
// safe for concurrent use, and must not be copied.
type Admitter struct {
	Store    record.Store
	Library  *contracts.Library
	Driver   *driver.Driver
	Journals replay.Reader
	States   *persisted.Keeper
	Decoder  inputs.Decoder
	// Live gives a source's listing, and connects if it must.
	Live contracts.Lister
	// Known reaches no source. It gives neither a listing nor an error for one that was never seen.
	Known contracts.Lister

	// cached maps an id to the record.Deployment that was last started under it.
	cached      sync.Map
	descendants descendantLimit
}

// errNotCached says that a request must be tried with the deployment from the store.
var errNotCached = errors.New("no cached deployment serves the request")

// Start creates the run that a request asks for, and returns it as it stands
// after the request's Wait. If the request is for a firing, an alert or a child that
// another process has dealt with, it returns record.ErrConflict.
func (a *Admitter) Start(ctx context.Context, request Request) (Result, error) {
	if request.Judged != nil {
		return a.startJudged(ctx, request)
	}
	// A key is best looked up before any work is done, and an unattended request has no caller who waits.
	suitsCache := request.Key == Key{} && !request.isUnattended()
	usesCache := suitsCache || request.Optimistic
	if usesCache {
		if result, err := a.startCached(ctx, request); !errors.Is(err, errNotCached) {
			return result, err
		}
	}
	deployment, err := a.resolve(ctx, request.Deployment)
	if err != nil {
		return Result{}, err
	}
	result, err := a.startStored(ctx, request, deployment)
	if err == nil && usesCache {
		a.cached.Store(deployment.ID, deployment)
	}
	return result, err
}

func (a *Admitter) resolve(ctx context.Context, id string) (record.Deployment, error) {
	deployment, err := a.Store.Deployments.Get(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		cause := diag.Errorf(diag.Unavailable, "there is no deployment %q", id)
		return record.Deployment{}, &Refusal{Reason: NoDeployment, Cause: cause}
	}
	return deployment, err
}

// startStored starts a run of a deployment that has just been read.
func (a *Admitter) startStored(ctx context.Context, request Request, deployment record.Deployment) (Result, error) {
	if first, err := a.FindRepeat(ctx, deployment.ID, request.Key); err != nil || first.Repeated {
		return first, err
	}
	if !request.acceptsVersionOf(deployment) {
		cause := diag.Errorf(diag.Conflict, "%s has %s version %d deployed, not version %d",
			deployment.ID, deployment.Artifact.ID, deployment.Artifact.Version, request.Version)
		return Result{}, &Refusal{Reason: OtherVersion, Cause: cause}
	}
	ready, err := a.judgeFor(ctx, request, deployment)
	if err != nil {
		return Result{}, err
	}
	// While this process stops, a source may seem to be down. That must not be recorded as a firing's outcome.
	if request.isUnattended() && ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	return a.create(ctx, request, ready, false)
}

// startJudged starts a run of the deployment that comes with the request.
func (a *Admitter) startJudged(ctx context.Context, request Request) (Result, error) {
	ready := *request.Judged
	if first, err := a.FindRepeat(ctx, ready.Deployment.ID, request.Key); err != nil || first.Repeated {
		return first, err
	}
	return a.create(ctx, request, ready, false)
}

// startCached is the fast path. It runs the deployment as this process last read
// it, and lets the commit that creates the run find out whether that still holds.
// It never refuses a request, because the stored deployment may accept it.
func (a *Admitter) startCached(ctx context.Context, request Request) (Result, error) {
	cached, ok := a.cached.Load(request.Deployment)
	if !ok || !request.acceptsVersionOf(cached.(record.Deployment)) {
		return Result{}, errNotCached
	}
	ready, err := a.judgeFirst(ctx, request, cached.(record.Deployment))
	if err != nil {
		a.cached.Delete(request.Deployment)
		return Result{}, errNotCached
	}
	result, err := a.create(ctx, request, ready, true)
	if _, refused := errors.AsType[*Refusal](err); refused || errors.Is(err, record.ErrStale) {
		a.cached.Delete(request.Deployment)
		return Result{}, errNotCached
	}
	return result, err
}

// create checks the input, and commits the run. With ifCurrent, the commit gives
// record.ErrStale unless the store still holds the deployment that was judged.
func (a *Admitter) create(ctx context.Context, request Request, ready Readiness, ifCurrent bool) (Result, error) {
	input, err := a.check(ctx, request.Input, ready)
	if err != nil {
		return Result{}, err
	}
	program := ready.Artifact.Program
	vars, err := inputs.VarsOfRun(ready.Deployment.Vars, program.Workflow)
	if err != nil {
		return Result{}, err
	}
	head := headScope{input: input, vars: vars}
	run := newRun(request, ready.Deployment)
	run.IfCurrent = ifCurrent
	start := newStart(request, ready, head)
	a.giveTitle(&run, &start, program.Title, head)
	ready.State.GiveTo(&run, &start)
	run.InputFiles = inputs.FileIDs(input, program.Input)
	if rerun := request.Rerun; rerun != nil {
		repeated := replay.RepeatedEffects(program, run, a.Driver.WithRules(start))
		if err := rerun.Approve(repeated); err != nil {
			return Result{}, err
		}
	}
	if err := a.makeTakeTurns(&run, &start, ready, head); err != nil {
		return Result{}, err
	}

	started, err := a.Driver.Start(ctx, run, program, start, request.Wait)
	if missing, ok := errors.AsType[*record.MissingFileError](err); ok {
		return Result{}, &Refusal{Reason: BadInput, Cause: files.NotFound(missing.ID), Readiness: ready}
	}
	if isStateGone := errors.Is(err, record.ErrStale) && !ifCurrent; isStateGone {
		// A later version has replaced the one that was read, and nothing kept that one's rows or files.
		ready.State, err = a.States.Current(ctx, run.Deployment)
		if err != nil {
			return Result{}, err
		}
		return a.create(ctx, request, ready, false)
	}
	if errors.Is(err, record.ErrConflict) {
		// Another request with the same key may have come first.
		if first, err := a.FindRepeat(ctx, run.Deployment, request.Key); err != nil || first.Repeated {
			return first, err
		}
	}
	if full, ok := errors.AsType[*record.FullError](err); ok {
		return Result{}, skipped(full)
	}
	if err != nil {
		return Result{}, err
	}
	return Result{Run: started}, nil
}

// check refuses a deployment that can't run and an input that doesn't fit. It returns the input with its defaults.
func (a *Admitter) check(ctx context.Context, in Input, ready Readiness) (any, error) {
	deployment := ready.Deployment
	if !ready.CanRun() {
		return nil, ready.Refusal()
	}
	wanted := ready.Artifact.Program.Input
	input, err := in.resolve(a.Decoder, wanted, deployment.Artifact.ID)
	if err == nil {
		err = a.Decoder.CheckFiles(ctx, input, wanted, "input")
	}
	if err == nil {
		return input, nil
	}
	cause := reply.AsError(err)
	if isStoreFault := cause.Code == diag.Unavailable || cause.Code == diag.Internal; isStoreFault {
		return nil, err
	}
	return nil, &Refusal{Reason: BadInput, Cause: cause, Readiness: ready}
}

// newRun returns the row to create. The driver gives it its id, times and state.
func newRun(request Request, deployment record.Deployment) record.Run {
	run := record.Run{
		Deployment: deployment.ID,
		Artifact:   deployment.Artifact,
		Bindings:   deployment.Bindings,
		Vars:       deployment.Vars,
		Key:        request.Key.name,
		InputHash:  request.Key.inputHash,
		StartedBy:  request.StartedBy,
		Alert:      request.Alert,
	}
	if request.Firing != nil {
		firing := *request.Firing
		firing.At = time.Now()
		run.Firing = &firing
	}
	if request.Rerun != nil {
		run.RerunOf = request.Rerun.Of.ID
	}
	if request.child != nil {
		run.Lineage = request.child.lineage
		run.ChildKey = &request.child.key
	}
	return run
}

// newStart returns what the first event of the run's journal holds.
func newStart(request Request, ready Readiness, head headScope) journal.Start {
	var start journal.Start
	if request.Rerun != nil {
		start = request.Rerun.recalled
		start.Confirmed = request.Rerun.Confirmed
	}
	isScheduled := request.Firing != nil && !request.Firing.DueAt.IsZero()
	if isScheduled {
		start.ScheduledAt = journal.TimeOf(request.Firing.DueAt)
	}
	start.Input = value.Encode(head.input)
	start.SetVars(head.vars)
	start.Warnings = ready.Diagnostics
	return start
}
