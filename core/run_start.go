package core

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
)

// starting is the part of a request that describes a new run. run.start and publish share it.
type starting struct {
	Input          json.RawMessage `json:"input,omitzero" wf:"loose"`
	IdempotencyKey string          `json:"idempotency_key,omitzero" jsonschema:"A repeat returns the first run"`
	waiting
}

func (r starting) admitRequest(ctx context.Context, deployment string) admit.Request {
	return admit.Request{
		Deployment: deployment,
		Input:      admit.CallerInput(r.Input),
		Key:        admit.CallerKey(r.IdempotencyKey, r.Input),
		StartedBy:  PrincipalOf(ctx).Name,
		Wait:       r.wait(),
	}
}

type startRequest struct {
	Deployment string `json:"deployment" wf:"positional"`
	// Version, if given, must be the deployed one.
	Version int `json:"version,omitzero" wf:"min=1"`
	starting
}

func (a *WorkflowApi) startRun(ctx context.Context, r startRequest) (reply.RunSummary, error) {
	if err := admit.CheckCallerKey(r.IdempotencyKey); err != nil {
		return reply.RunSummary{}, err
	}
	run := r.admitRequest(ctx, r.Deployment)
	run.Version = r.Version
	return a.admitForCaller(ctx, run, r.view())
}

// admitForCaller starts a run, or finds the one that has its key, and shows it after the request's wait.
func (a *WorkflowApi) admitForCaller(ctx context.Context, run admit.Request, view reply.View) (reply.RunSummary, error) {
	result, err := a.admitter.Start(ctx, run)
	if refusal, ok := errors.AsType[*admit.Refusal](err); ok {
		switch refusal.Reason {
		case admit.NotRunnable:
			return unrunnableSummary(refusal.Readiness), nil
		case admit.Skipped:
			return a.awaitInsteadOfSkipped(ctx, refusal.FirstRun, run.Wait, view)
		case admit.NoDeployment:
			err = lookup.DeploymentNotFound(ctx, a.store.Deployments, run.Deployment)
		case admit.BadInput:
			err = reply.Advise(refusal, "run.start", startParams(refusal.Readiness), "start it with input that fits")
		case admit.OtherVersion:
			err = reply.Advise(refusal, "deploy.inspect", reply.Params{"id": run.Deployment}, "see what is deployed")
		case admit.KeyReused:
			err = keyReused(refusal)
		}
	}
	if err != nil {
		return reply.RunSummary{}, err
	}
	if result.Repeated {
		return a.awaitRun(ctx, result.Run.ID, run.Wait, view)
	}
	return a.summarize(ctx, result.Run, view)
}

// unrunnableSummary is the reply for a deployment that can't run. That is a
// verdict and no error, so it has the shape of a run's summary, without an id.
func unrunnableSummary(ready admit.Readiness) reply.RunSummary {
	summary := reply.RunSummary{
		RunItem: reply.RunItem{
			Status:      admit.Unrunnable,
			Deployment:  ready.Deployment.ID,
			ArtifactRef: ready.Deployment.Artifact,
		},
		Findings: reply.Found(ready.Diagnostics),
	}
	suggestDeploymentFix(&summary.Advice, ready)
	return summary
}

func keyReused(refusal *admit.Refusal) error {
	return reply.Advise(refusal, "run.inspect", reply.Params{"id": refusal.FirstRun}, "see that run")
}
