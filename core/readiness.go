package core

import (
	"context"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/record"
)

const (
	runnable   = "runnable"
	unrunnable = "unrunnable"
)

// readiness is what a deployment's check finds.
type readiness struct {
	artifact    *contracts.Artifact
	state       []byte
	diagnostics []diag.Diagnostic
}

func (r readiness) status() string {
	if diag.HasErrors(r.diagnostics) {
		return unrunnable
	}
	return runnable
}

func (a *WorkflowApi) judge(ctx context.Context, d record.Deployment, freshness Freshness) (readiness, error) {
	return a.judgeBy(ctx, d, a.lister(freshness))
}

func (a *WorkflowApi) judgeBy(ctx context.Context, d record.Deployment, list contracts.Lister) (r readiness, err error) {
	if r.artifact, err = a.library.Artifact(ctx, d.Artifact); err != nil {
		return r, err
	}
	r.diagnostics = a.library.Judge(ctx, r.artifact, d.Bindings, list)
	if r.artifact.Program.Persists {
		r.state, err = a.store.Deployments.State(ctx, d.ID)
		r.diagnostics = slices.Concat(engine.CheckStored(r.artifact.Program, r.state), r.diagnostics)
	}
	return r, err
}

// suggestMending says what may make an unrunnable deployment run.
func (a *advice) suggestMending(d record.Deployment, r readiness) {
	has := func(codes ...string) bool {
		return slices.ContainsFunc(r.diagnostics, func(d diag.Diagnostic) bool { return slices.Contains(codes, d.Code) })
	}
	if has(diag.BindingMissing) {
		bindings := completeBindings(r.artifact.Sources, d.Bindings)
		a.suggest("deploy.save", with{"id": d.ID, "artifact": d.Artifact.ID, "version": d.Artifact.Version, "bindings": bindings},
			"bind each missing source to itself, or to another")
	}
	if has(diag.SourceUnavailable, diag.AuthMissing) {
		a.suggest("source.list", with{}, "see the sources and why one is down")
		a.suggest("deploy.validate", with{"id": d.ID}, "try its sources again")
	}
	if has(diag.SourceDrift, diag.CapabilityMissing) {
		a.suggest("draft.create", with{"id": d.Artifact.ID + ".repair", "artifact": d.Artifact.ID, "version": d.Artifact.Version},
			"adapt the workflow to the source as it is now")
	}
}
