package core

import (
	"cmp"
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

func (r starting) checkKey() error {
	switch {
	case len(r.IdempotencyKey) > maxKeyBytes:
		return diag.Errorf(diag.TooLarge, "an idempotency_key has at most %d bytes", maxKeyBytes)
	case strings.ContainsRune(r.IdempotencyKey, 0): // The keys that wf makes have one.
		return diag.Errorf(diag.InvalidParams, "an idempotency_key can't hold a NUL character")
	}
	return nil
}

// runOf returns the run that is asked for.
func (r starting) runOf(ctx context.Context, d record.Deployment) record.Run {
	run := newRun(ctx, d)
	if run.Key = r.IdempotencyKey; run.Key != "" {
		run.InputHash = inputHash(r.Input)
	}
	return run
}

type startRequest struct {
	Deployment string `json:"deployment" wf:"positional"`
	starting
}

// startRun first tries the deployment as this process last read it, which saves
// a read. The commit that creates the run finds out whether that still holds.
func (a *WorkflowApi) startRun(ctx context.Context, r startRequest) (runSummary, error) {
	if err := r.checkKey(); err != nil {
		return runSummary{}, err
	}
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
	run := r.runOf(ctx, d)
	if first, err := a.firstWithKey(ctx, run); err != nil {
		return runSummary{}, err
	} else if first != "" {
		return a.awaitRun(ctx, first, r.wait(), "", r.Full)
	}
	ready, err := a.judge(ctx, d, Live)
	if err != nil || ready.status() == unrunnable {
		return refusedRun(d, ready), err
	}
	start, err := a.startFor(d, ready, r.Input)
	if err != nil {
		return runSummary{}, err
	}
	return a.launch(ctx, run, ready, start, r.waiting)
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

// launch answers with the other's run if a request with the same key comes first.
func (a *WorkflowApi) launch(ctx context.Context, run record.Run, ready readiness, start engine.Start, w waiting) (runSummary, error) {
	started, err := a.engine.Start(ctx, run, ready.artifact.Program, start, w.wait())
	if errors.Is(err, record.ErrConflict) {
		first, refusal := a.firstWithKey(ctx, run)
		if err = cmp.Or(refusal, err); first != "" {
			return a.awaitRun(ctx, first, w.wait(), "", w.Full)
		}
	}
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

// firstWithKey returns the id of the run that has the key already, or "".
func (a *WorkflowApi) firstWithKey(ctx context.Context, repeat record.Run) (string, error) {
	if repeat.Key == "" {
		return "", nil
	}
	switch first, err := a.store.Runs.ByKey(ctx, repeat.Deployment, repeat.Key); {
	case errors.Is(err, record.ErrNotFound):
		return "", nil
	case err != nil:
		return "", err
	case first.InputHash != repeat.InputHash:
		refusal := diag.Errorf(diag.Conflict, "the idempotency_key %q started the run %s, with other input", repeat.Key, first.ID)
		return "", advise(refusal, "run.inspect", with{"id": first.ID}, "see that run")
	default:
		return first.ID, nil
	}
}

func refusedRun(d record.Deployment, ready readiness) runSummary {
	s := runSummary{runItem: runItem{Status: unrunnable, Deployment: d.ID, ArtifactRef: d.Artifact}, findings: found(ready.diagnostics)}
	s.suggestMending(d, ready)
	return s
}
