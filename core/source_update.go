package core

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// maxProblemsShown bounds the diagnostics of each deployment that a change breaks.
const maxProblemsShown = 3

type updateSourceRequest struct {
	Source json.RawMessage `json:"source" jsonschema:"As in the config file: {kind, id, ...}. It replaces every setting"`
	DryRun bool            `json:"dry_run,omitzero" jsonschema:"Only report what it would break"`
}

type updateSourceReply struct {
	// Updated is false for a dry run.
	Updated bool `json:"updated"`
	sourceReply
	Breaks []brokenDeployment `json:"breaks"`
}

// brokenDeployment is one that can't run, with the first few reasons.
type brokenDeployment struct {
	Deployment  string            `json:"deployment"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
}

func (a *WorkflowApi) updateSource(ctx context.Context, r updateSourceRequest) (updateSourceReply, error) {
	var spec SourceSpec
	if err := json.Unmarshal(r.Source, &spec); err != nil {
		return updateSourceReply{}, diag.Errorf(diag.InvalidParams, "%v", err)
	}
	catalog, ok := a.catalog.(UpdatingCatalog)
	if !ok {
		return updateSourceReply{}, diag.Errorf(diag.Unavailable, "this server's sources can't be changed")
	}
	deployments, err := deploymentsBoundTo(ctx, a.store.Deployments, spec.ID)
	if err != nil {
		return updateSourceReply{}, err
	}
	before := map[string][]diag.Diagnostic{}
	for _, d := range deployments {
		before[d.ID] = a.admitter.KnownProblems(ctx, d)
	}

	earlier, _ := catalog.SourceSettings(ctx, spec.ID) // The update reports a source that is missing.

	var out updateSourceReply
	var trial SourceTrial
	if r.DryRun {
		trial, err = catalog.TrySource(ctx, spec)
		out.sourceReply = sourceReply{SourceInfo: trial.Info, Checked: trial.Info.Checked}
	} else {
		out.Updated = true
		out.sourceReply, err = a.replaceSource(ctx, catalog, spec)
		trial.Listing, trial.Err = a.catalog.Listing(ctx, spec.ID, Known)
	}
	if err != nil {
		return updateSourceReply{}, err
	}
	if hasAuth(earlier) && !hasAuth(spec.Settings) {
		warning := diag.Warning(diag.SettingRemoved, "/source/auth",
			`the update leaves out "auth", so the source loses its credential; an update replaces every setting`)
		out.Diagnostics = append(slices.Clone(out.Diagnostics), warning)
	}
	out.Breaks = findBroken(deployments, func(d record.Deployment) []diag.Diagnostic {
		return withoutKnown(a.problemsWith(ctx, d, spec.ID, trial), before[d.ID])
	})
	return out, nil
}

func hasAuth(settings json.RawMessage) bool {
	var source struct{ Auth any }
	_ = json.Unmarshal(settings, &source) // Settings that are missing have none.
	return source.Auth != nil
}

// replaceSource updates a source, and then tries it.
func (a *WorkflowApi) replaceSource(ctx context.Context, catalog UpdatingCatalog, spec SourceSpec) (sourceReply, error) {
	if err := catalog.UpdateSource(ctx, spec); err != nil {
		return sourceReply{}, err
	}
	_ = a.reachSource(ctx, spec.ID) // The source's status has the outcome.
	return a.describeChecked(ctx, spec.ID, Known)
}

// problemsWith returns the errors that a deployment would have if one of its sources were as in the trial.
// It leaves out that another source is down.
func (a *WorkflowApi) problemsWith(ctx context.Context, d record.Deployment, source string, trial SourceTrial) []diag.Diagnostic {
	if trial.Err != nil {
		return []diag.Diagnostic{contracts.Unreachable(trial.Err, "/bindings")}
	}
	artifact, err := a.library.Artifact(ctx, d.Artifact)
	if err != nil {
		return []diag.Diagnostic{diag.Problem(reply.AsError(err).Code, "", "%v", err)}
	}
	list := func(ctx context.Context, id string) (*capability.Listing, error) {
		if id == source && trial.Listing != nil {
			return trial.Listing, nil
		}
		return a.catalog.Listing(ctx, id, Cached)
	}
	// A library keeps the offers that it is shown, and the server's must not keep a trial's.
	found := new(contracts.Library).Judge(ctx, artifact, d.Bindings, list)
	return slices.DeleteFunc(slices.Clone(found), func(problem diag.Diagnostic) bool {
		return problem.Severity != diag.SeverityError || admit.IsSourceDown(problem)
	})
}

// withoutKnown returns the problems that are not among the known ones.
func withoutKnown(problems, known []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(problems, func(problem diag.Diagnostic) bool {
		return slices.ContainsFunc(known, func(old diag.Diagnostic) bool {
			return old.Code == problem.Code && old.Path == problem.Path && old.Message == problem.Message
		})
	})
}

// findBroken returns the deployments for which problemsOf finds any.
func findBroken(deployments []record.Deployment, problemsOf func(record.Deployment) []diag.Diagnostic) []brokenDeployment {
	var broken []brokenDeployment
	for _, d := range deployments {
		if problems := problemsOf(d); len(problems) > 0 {
			shown := problems[:min(len(problems), maxProblemsShown)]
			broken = append(broken, brokenDeployment{Deployment: d.ID, Diagnostics: shown})
		}
	}
	return broken
}

// deploymentsBoundTo returns, ordered by id, the deployments that are bound to any of the sources.
func deploymentsBoundTo(ctx context.Context, deployments record.Deployments, sources ...string) ([]record.Deployment, error) {
	return selectDeployments(ctx, deployments, func(d record.Deployment) bool { return isBoundTo(d, sources...) })
}

func isBoundTo(d record.Deployment, sources ...string) bool {
	return slices.ContainsFunc(d.Bindings, func(b record.Binding) bool { return slices.Contains(sources, b.Concrete) })
}
