package core

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/record"
)

func artifactOperations() []Operation {
	return []Operation{
		operation("artifact.list", Viewer, reads, "List the saved workflows, each at its latest version.", (*WorkflowApi).listArtifacts),
		operation("artifact.inspect", Viewer, reads, "Show a saved workflow and the sources that it needs.", (*WorkflowApi).inspectArtifact),
		operation("artifact.delete", Author, destroys, "Delete one version of an artifact, or all.", (*WorkflowApi).deleteArtifact),
	}
}

func (a *WorkflowApi) saveArtifact(ctx context.Context, checked *contracts.Draft) (record.ArtifactRef, error) {
	artifact, err := checked.Record()
	if err != nil {
		return record.ArtifactRef{}, err
	}
	artifact.CreatedAt, artifact.CreatedBy = time.Now(), PrincipalOf(ctx).Name
	artifact.Version, err = a.store.Artifacts.Save(ctx, artifact)
	return artifact.ArtifactRef, err
}

// artifact asks the store, so that version 0 is the latest and a deleted one is not found.
func (a *WorkflowApi) artifact(ctx context.Context, ref record.ArtifactRef) (*contracts.Artifact, error) {
	stored, err := a.store.Artifacts.Get(ctx, ref)
	if err == nil {
		return a.library.Artifact(ctx, stored.ArtifactRef)
	}
	if versions, _ := a.store.Artifacts.Versions(ctx, ref.ID); errors.Is(err, record.ErrNotFound) && len(versions) > 0 {
		return nil, diag.Errorf(diag.NotFound, "the artifact %s has no version %d; its latest is %d", ref.ID, ref.Version, versions[len(versions)-1])
	}
	return nil, notFound(ctx, err, "artifact", ref.ID, "artifact.list", a.store.Artifacts.List, func(r record.Artifact) string { return r.ID })
}

type artifactItem struct {
	ID              string   `json:"id"`
	Version         int      `json:"version"`
	Description     string   `json:"description,omitzero"`
	RequiredSources []string `json:"required_sources"`
	CreatedAt       string   `json:"created_at"`
	CreatedBy       string   `json:"created_by,omitzero"`
}

func itemOfArtifact(r record.Artifact) artifactItem {
	return artifactItem{r.ID, r.Version, r.Description, r.Sources, stamp(r.CreatedAt), r.CreatedBy}
}

func (a *WorkflowApi) listArtifacts(ctx context.Context, r paged) (page, error) {
	artifacts, err := a.store.Artifacts.List(ctx, r.stored())
	if err != nil {
		return page{}, err
	}
	return fill(r, artifacts, func(r record.Artifact) (any, string) { return itemOfArtifact(r), r.ID })
}

type inspectArtifactRequest struct {
	byID
	Version int `json:"version,omitzero" wf:"min=1" jsonschema:"Default: the latest"`
	unbounded
}

type artifactReply struct {
	artifactItem
	Versions     []int          `json:"versions"`
	Workflow     jsontext.Value `json:"workflow,omitzero"`
	OutputSchema jsontext.Value `json:"output_schema,omitzero"`
	bounds
}

func (a *WorkflowApi) inspectArtifact(ctx context.Context, r inspectArtifactRequest) (reply artifactReply, err error) {
	artifact, err := a.artifact(ctx, record.ArtifactRef{ID: r.ID, Version: r.Version})
	if err != nil {
		return reply, err
	}
	reply.artifactItem = itemOfArtifact(artifact.Artifact)
	reply.Workflow = reply.bound("/workflow", artifact.Workflow, r.Full)
	reply.OutputSchema = reply.bound("/output_schema", contracts.OutputSchema(artifact.Program).JSON(), r.Full)
	reply.Versions, err = a.store.Artifacts.Versions(ctx, r.ID)
	return reply, err
}

type deleteArtifactRequest struct {
	byID
	Version int `json:"version,omitzero" wf:"min=1" jsonschema:"Default: all"`
	confirmed
}

func (a *WorkflowApi) deleteArtifact(ctx context.Context, r deleteArtifactRequest) (deleted, error) {
	ref := record.ArtifactRef{ID: r.ID, Version: r.Version}
	if _, err := a.artifact(ctx, ref); err != nil {
		return deleted{}, err
	}
	what, again := "every version of the artifact "+r.ID, with{"id": r.ID}
	if r.Version != 0 {
		what, again["version"] = fmt.Sprintf("version %d of the artifact %s", r.Version, r.ID), r.Version
	}
	err := a.store.Artifacts.Delete(ctx, ref, !r.Confirm)
	if used, ok := errors.AsType[*record.InUseError](err); ok {
		return deleted{}, inUse("the artifact "+r.ID, used.Users)
	} else if err != nil {
		return deleted{}, err
	}
	return deleted{r.ID, true}, r.confirm("artifact.delete", again, "delete %s", what)
}
