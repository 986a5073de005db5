package core

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/value"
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

type starting struct {
	Input          json.RawMessage `json:"input,omitzero" wf:"loose"`
	IdempotencyKey string          `json:"idempotency_key,omitzero" jsonschema:"A repeat returns the first run"`
	waiting
}

type startRequest struct {
	Deployment string `json:"deployment" wf:"positional"`
	starting
}

func (a *WorkflowApi) startRun(ctx context.Context, r startRequest) (runSummary, error) {
	d, err := a.deployment(ctx, r.Deployment)
	if err != nil {
		return runSummary{}, err
	}
	return a.startOn(ctx, d, r.starting)
}

func (a *WorkflowApi) startOn(ctx context.Context, d record.Deployment, r starting) (runSummary, error) {
	run := record.Run{Deployment: d.ID, Artifact: d.Artifact, Bindings: d.Bindings, Key: r.IdempotencyKey, StartedBy: PrincipalOf(ctx).Name}
	if len(run.Key) > maxKeyBytes {
		return runSummary{}, diag.Errorf(diag.TooLarge, "an idempotency_key has at most %d bytes", maxKeyBytes)
	}
	if run.Key != "" {
		run.InputHash = inputHash(r.Input)
		if s, err := a.firstRun(ctx, run, r.waiting); !errors.Is(err, record.ErrNotFound) {
			return s, err
		}
	}
	ready, err := a.judge(ctx, d, Live)
	if err != nil || ready.status() == unrunnable {
		return refusedRun(d, ready), err
	}
	input, err := a.validInput(r.Input, ready.artifact.Program.Input, true, d.Artifact.ID)
	if err != nil {
		return runSummary{}, advise(translate(err), "run.start", with{"deployment": d.ID, "input": inputHint(ready.artifact)}, "start it with input that fits")
	}
	start := engine.Start{Input: value.Encode(input), State: ready.state, Warnings: ready.diagnostics}
	started, err := a.engine.Start(ctx, run, ready.artifact.Program, start, r.wait())
	if errors.Is(err, record.ErrConflict) && run.Key != "" {
		return a.firstRun(ctx, run, r.waiting)
	} else if err != nil {
		return runSummary{}, err
	}
	return summarize(started, "", r.Full)
}

// inputHash is the same for the same JSON, however it is written.
func inputHash(input []byte) string {
	decoded, err := value.Decode(input)
	if err != nil { // It is absent, or will be refused.
		decoded = map[string]any{}
	}
	sum := sha256.Sum256(value.Encode(decoded))
	return hex.EncodeToString(sum[:])
}

// firstRun returns the run that has the key already.
func (a *WorkflowApi) firstRun(ctx context.Context, repeat record.Run, w waiting) (runSummary, error) {
	first, err := a.store.Runs.ByKey(ctx, repeat.Deployment, repeat.Key)
	if err != nil {
		return runSummary{}, err
	}
	if first.InputHash != repeat.InputHash {
		refusal := diag.Errorf(diag.Conflict, "the idempotency_key %q started the run %s, with other input", repeat.Key, first.ID)
		return runSummary{}, advise(refusal, "run.inspect", with{"id": first.ID}, "see that run")
	}
	return a.awaitRun(ctx, first.ID, w.wait(), "", w.Full)
}

func refusedRun(d record.Deployment, ready readiness) runSummary {
	s := runSummary{runItem: runItem{Status: unrunnable, Deployment: d.ID, ArtifactRef: d.Artifact}, findings: found(ready.diagnostics)}
	s.suggestMending(d, ready)
	return s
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
	paged
}

func (a *WorkflowApi) listRuns(ctx context.Context, r listRunsRequest) (page, error) {
	runs, err := a.store.Runs.List(ctx, record.RunFilter{Deployment: r.Deployment, Status: record.Status(r.Status)}, r.stored())
	if err != nil {
		return page{}, err
	}
	return fill(r.paged, runs, func(run record.Run) (any, string) { return itemOfRun(run), run.ID })
}
