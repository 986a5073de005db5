package core

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

type starting struct {
	Input          json.RawMessage `json:"input,omitzero" wf:"loose"`
	IdempotencyKey string          `json:"idempotency_key,omitzero" jsonschema:"A repeat returns the first run"`
	waiting
}

type startRequest struct {
	Deployment string `json:"deployment" wf:"positional"`
	starting
}

// startRun first tries the deployment as this process last read it, which saves
// a read. The commit that creates the run finds out whether that still holds.
func (a *WorkflowApi) startRun(ctx context.Context, r startRequest) (runSummary, error) {
	if known, ok := a.deployments.Load(r.Deployment); ok && r.IdempotencyKey == "" {
		d := known.(record.Deployment)
		if ready, err := a.judge(ctx, d, Live); err == nil && ready.status() == runnable {
			if start, err := a.startFor(d, ready, r.Input); err == nil {
				run := newRun(ctx, d)
				run.IfCurrent = true
				if s, err := a.launch(ctx, run, ready, start, r.waiting); !errors.Is(err, record.ErrStale) {
					return s, err
				}
			}
		}
		a.deployments.Delete(r.Deployment)
	}
	d, err := a.deployment(ctx, r.Deployment)
	if err != nil {
		return runSummary{}, err
	}
	s, err := a.startOn(ctx, d, r.starting)
	if s.ID != "" {
		a.deployments.Store(d.ID, d)
	}
	return s, err
}

func newRun(ctx context.Context, d record.Deployment) record.Run {
	return record.Run{Deployment: d.ID, Artifact: d.Artifact, Bindings: d.Bindings, StartedBy: PrincipalOf(ctx).Name}
}

func (a *WorkflowApi) startOn(ctx context.Context, d record.Deployment, r starting) (runSummary, error) {
	run := newRun(ctx, d)
	if run.Key = r.IdempotencyKey; len(run.Key) > maxKeyBytes {
		return runSummary{}, diag.Errorf(diag.TooLarge, "an idempotency_key has at most %d bytes", maxKeyBytes)
	}
	if strings.ContainsRune(run.Key, 0) { // Reruns' keys have one.
		return runSummary{}, diag.Errorf(diag.InvalidParams, "an idempotency_key can't hold a NUL character")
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
	start, err := a.startFor(d, ready, r.Input)
	if err != nil {
		return runSummary{}, err
	}
	s, err := a.launch(ctx, run, ready, start, r.waiting)
	if errors.Is(err, record.ErrConflict) && run.Key != "" {
		return a.firstRun(ctx, run, r.waiting)
	}
	return s, err
}

func (a *WorkflowApi) startFor(d record.Deployment, ready readiness, given []byte) (engine.Start, error) {
	input, err := a.validInput(given, ready.artifact.Program.Input, true, d.Artifact.ID)
	if err != nil {
		return engine.Start{}, advise(translate(err), "run.start", with{"deployment": d.ID, "input": inputHint(ready.artifact)}, "start it with input that fits")
	}
	return ready.start(input), nil
}

func (r readiness) start(input any) engine.Start {
	return engine.Start{Input: value.Encode(input), State: r.state, Warnings: r.diagnostics}
}

func (a *WorkflowApi) launch(ctx context.Context, run record.Run, ready readiness, start engine.Start, w waiting) (runSummary, error) {
	started, err := a.engine.Start(ctx, run, ready.artifact.Program, start, w.wait())
	if err != nil {
		return runSummary{}, err
	}
	return summarize(started, "", w.Full)
}

// inputHash is the same for the same JSON, however it is written.
func inputHash(input []byte) string {
	decoded, err := value.Decode(params.Unquote(input))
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
