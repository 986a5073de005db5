package core

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

const (
	defaultWaitSeconds = 25
	maxWaitSeconds     = 3600
	maxKeyBytes        = 1024
)

func runOperations() []Operation {
	return []Operation{
		operation("run.start", Operator, writes, "Run a deployment, and wait a while for its output.", (*WorkflowApi).startRun),
		operation("run.inspect", Viewer, reads, "Show a run's status, output, error and open interrupts; it can wait for them.", (*WorkflowApi).inspectRun),
		operation("run.list", Viewer, reads, "List runs, newest first.", (*WorkflowApi).listRuns),
		operation("run.trace", Viewer, reads, "Show a run's steps, each with its input and output or error.", (*WorkflowApi).traceRun),
	}
}

type waiting struct {
	WaitSeconds *float64 `json:"wait_seconds,omitzero" wf:"min=0" jsonschema:"Default 25"`
	unbounded
}

func (w waiting) wait() time.Duration {
	if w.WaitSeconds == nil {
		return defaultWaitSeconds * time.Second
	}
	return seconds(*w.WaitSeconds)
}

func seconds(s float64) time.Duration {
	return time.Duration(min(s, maxWaitSeconds) * float64(time.Second))
}

func (a *WorkflowApi) runNotFound(ctx context.Context, err error, id string) error {
	list := func(ctx context.Context, page record.Page) ([]record.Run, error) {
		return a.store.Runs.List(ctx, record.RunFilter{}, page)
	}
	return notFound(ctx, err, "run", id, "run.list", list, func(r record.Run) string { return r.ID })
}

func (a *WorkflowApi) run(ctx context.Context, id string) (record.Run, error) {
	run, err := a.store.Runs.Get(ctx, id)
	return run, a.runNotFound(ctx, err, id)
}

func (a *WorkflowApi) awaitRun(ctx context.Context, id string, wait time.Duration, path string, full bool) (runSummary, error) {
	run, err := a.engine.Wait(ctx, id, wait)
	if err != nil {
		return runSummary{}, a.runNotFound(ctx, err, id)
	}
	return summarize(run, path, full)
}

type inspectRunRequest struct {
	byID
	WaitSeconds float64 `json:"wait_seconds,omitzero" wf:"min=0"`
	Path        string  `json:"path,omitzero" jsonschema:"A JSON Pointer into the output"`
	unbounded
}

func (a *WorkflowApi) inspectRun(ctx context.Context, r inspectRunRequest) (runSummary, error) {
	return a.awaitRun(ctx, r.ID, seconds(r.WaitSeconds), r.Path, r.Full)
}

type listRunsRequest struct {
	Deployment string `json:"deployment,omitzero"`
	Status     string `json:"status,omitzero" wf:"enum=queued|running|waiting|interrupted|completed|failed|cancelled"`
	Asking     bool   `json:"asking,omitzero" jsonschema:"Only runs with an open interrupt, also beside a busy branch"`
	paged
}

func (a *WorkflowApi) listRuns(ctx context.Context, r listRunsRequest) (page, error) {
	runs, err := a.store.Runs.List(ctx, record.RunFilter{Deployment: r.Deployment, Status: record.Status(r.Status), Asking: r.Asking}, r.stored())
	if err != nil {
		return page{}, err
	}
	return fill(r.paged, runs, func(run record.Run) (any, string) { return itemOfRun(run), run.ID })
}
