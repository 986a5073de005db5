// Package lookup finds a thing by the id or name that a caller gave. If there
// is none, its not_found error offers the nearest ids, and the operation that
// lists them all. Any other error of the store is returned as it is.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// candidates is the part of a list that is searched for near ids.
var candidates = record.Page{Limit: 1000}

// NotFound returns the error for an id that is not among the ids of a noun, such as "draft".
func NotFound(noun, id string, ids []string, listOperation string) error {
	return notFound(noun, id, diag.Hint(id, ids), listOperation)
}

func notFound(noun, id, hint, listOperation string) error {
	err := diag.Errorf(diag.NotFound, "there is no %s %q%s", noun, id, hint)
	return reply.Advise(err, listOperation, reply.Params{}, "see which there are")
}

// IDs returns the id of each item.
func IDs[T any](items []T, idOf func(T) string) []string {
	var ids []string
	for _, item := range items {
		ids = append(ids, idOf(item))
	}
	return ids
}

// Draft returns a stored draft.
func Draft(ctx context.Context, drafts record.Drafts, id string) (record.Draft, error) {
	draft, err := drafts.Get(ctx, id)
	if !errors.Is(err, record.ErrNotFound) {
		return draft, err
	}
	others, _ := drafts.List(ctx, candidates) // The error can do without its hint.
	ids := IDs(others, func(d record.Draft) string { return d.ID })
	return record.Draft{}, NotFound("draft", id, ids, "draft.list")
}

// Artifact returns a compiled artifact. It asks the store before the library's
// cache, so that version 0 is the latest and a deleted artifact is not found.
func Artifact(ctx context.Context, library *contracts.Library, ref record.ArtifactRef) (*contracts.Artifact, error) {
	stored, err := library.Artifacts.Get(ctx, ref)
	if errors.Is(err, record.ErrNotFound) {
		return nil, artifactNotFound(ctx, library.Artifacts, ref)
	}
	if err != nil {
		return nil, err
	}
	return library.Artifact(ctx, stored.ArtifactRef)
}

func artifactNotFound(ctx context.Context, artifacts record.Artifacts, ref record.ArtifactRef) error {
	versions, _ := artifacts.Versions(ctx, ref.ID) // The error can do without its hint.
	if len(versions) > 0 {
		latest := versions[len(versions)-1]
		return diag.Errorf(diag.NotFound, "the artifact %s has no version %d; its latest is %d",
			ref.ID, ref.Version, latest)
	}
	others, _ := artifacts.List(ctx, candidates)
	ids := IDs(others, func(a record.Artifact) string { return a.ID })
	return NotFound("artifact", ref.ID, ids, "artifact.list")
}

// Deployment returns a stored deployment.
func Deployment(ctx context.Context, deployments record.Deployments, id string) (record.Deployment, error) {
	deployment, err := deployments.Get(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return record.Deployment{}, DeploymentNotFound(ctx, deployments, id)
	}
	return deployment, err
}

// DeploymentNotFound returns the error for a deployment that the store doesn't have.
func DeploymentNotFound(ctx context.Context, deployments record.Deployments, id string) error {
	others, _ := deployments.List(ctx, candidates) // The error can do without its hint.
	ids := IDs(others, func(d record.Deployment) string { return d.ID })
	if meant := workflow.DefaultDeployment(id); slices.Contains(ids, meant) {
		return notFound("deployment", id, fmt.Sprintf("; did you mean %q?", meant), "deploy.list")
	}
	return NotFound("deployment", id, ids, "deploy.list")
}

// Run returns a stored run.
func Run(ctx context.Context, runs record.Runs, id string) (record.Run, error) {
	run, err := runs.Get(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return record.Run{}, RunNotFound(ctx, runs, id)
	}
	return run, err
}

// RunNotFound returns the error for a run that the store doesn't have. It names
// another run only if that one's id is near, since the ids of runs say nothing.
func RunNotFound(ctx context.Context, runs record.Runs, id string) error {
	others, _ := runs.List(ctx, record.RunFilter{}, candidates) // The error can do without its hint.
	ids := IDs(others, func(r record.Run) string { return r.ID })
	if len(diag.Nearest(id, ids)) == 0 {
		return notFound("run", id, "", "run.list")
	}
	return NotFound("run", id, ids, "run.list")
}

// Trigger returns a stored trigger.
func Trigger(ctx context.Context, triggers record.Triggers, id string) (record.Trigger, error) {
	trigger, err := triggers.Get(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return record.Trigger{}, TriggerNotFound(ctx, triggers, id)
	}
	return trigger, err
}

// TriggerNotFound returns the error for a trigger that the store doesn't have.
func TriggerNotFound(ctx context.Context, triggers record.Triggers, id string) error {
	others, _ := triggers.List(ctx, "", candidates) // The error can do without its hint.
	ids := IDs(others, func(t record.Trigger) string { return t.ID })
	return NotFound("trigger", id, ids, "trigger.list")
}

// Capability returns the contract of a capability, by the name that cap.list
// gives. The source may be empty unless two sources give that name.
func Capability(ctx context.Context, library *contracts.Library, name, source string) (*check.Contract, error) {
	finder, err := library.Finder(ctx)
	if err != nil {
		return nil, err
	}
	ref := workflow.Ref{Source: source, Name: name}
	if source != "" {
		ref.Name = strings.TrimPrefix(name, source+".")
	}
	item, miss := finder.Find(ref)
	if miss != nil {
		return nil, capabilityError(name, miss)
	}
	contract, miss := finder.Resolve(item)
	if miss != nil {
		return nil, capabilityError(name, miss)
	}
	return contract, nil
}

// capabilityError turns what would be a diagnostic in a workflow into an operation's error.
func capabilityError(name string, miss *check.Miss) error {
	if miss.Code == diag.UnknownCapability {
		err := diag.Errorf(diag.NotFound, "%s", miss.Message)
		return reply.Advise(err, "cap.list", reply.Params{"query": name}, "search for it")
	}
	code := diag.Unavailable
	if miss.Code == diag.AmbiguousCapability {
		code = diag.InvalidParams
	}
	err := diag.Errorf(code, "%s", miss.Message)
	err.Diagnostics = []diag.Diagnostic{diag.Problem(miss.Code, "/name", "%s", miss.Message)}
	return err
}
