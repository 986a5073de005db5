package core

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

func artifactOperations() []Operation {
	return []Operation{
		operation("artifact.list", Viewer, reads,
			"List the saved workflows, each at its latest version.", (*WorkflowApi).listArtifacts),
		operation("artifact.inspect", Viewer, reads,
			"Show a saved workflow and the sources that it needs.", (*WorkflowApi).inspectArtifact),
		operation("artifact.delete", Author, destroys,
			"Delete one version of an artifact, or all.", (*WorkflowApi).deleteArtifact),
	}
}

type artifactItem struct {
	ID              string   `json:"id"`
	Version         int      `json:"version"`
	Description     string   `json:"description,omitzero"`
	RequiredSources []string `json:"required_sources"`
	CreatedAt       string   `json:"created_at"`
	CreatedBy       string   `json:"created_by,omitzero"`
}

func newArtifactItem(artifact record.Artifact) artifactItem {
	return artifactItem{
		ID:              artifact.ID,
		Version:         artifact.Version,
		Description:     artifact.Description,
		RequiredSources: artifact.Sources,
		CreatedAt:       reply.Timestamp(artifact.CreatedAt),
		CreatedBy:       artifact.CreatedBy,
	}
}

func (a *WorkflowApi) listArtifacts(ctx context.Context, r reply.PageRequest) (reply.Page, error) {
	artifacts, err := a.store.Artifacts.List(ctx, r.StorePage())
	if err != nil {
		return reply.Page{}, err
	}
	return reply.Fill(r, artifacts, func(artifact record.Artifact) (any, string, error) {
		return newArtifactItem(artifact), artifact.ID, nil
	})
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
	reply.Bounds
}

func (a *WorkflowApi) inspectArtifact(ctx context.Context, r inspectArtifactRequest) (artifactReply, error) {
	artifact, err := lookup.Artifact(ctx, a.library, record.ArtifactRef{ID: r.ID, Version: r.Version})
	if err != nil {
		return artifactReply{}, err
	}
	versions, err := a.store.Artifacts.Versions(ctx, r.ID)
	if err != nil {
		return artifactReply{}, err
	}
	out := artifactReply{artifactItem: newArtifactItem(artifact.Artifact), Versions: versions}
	out.Workflow = out.Bound("/workflow", artifact.Workflow, r.Full)
	out.OutputSchema = out.Bound("/output_schema", contracts.OutputSchema(artifact.Program).JSON(), r.Full)
	return out, nil
}

type deleteArtifactRequest struct {
	byID
	Version int `json:"version,omitzero" wf:"min=1" jsonschema:"Default: all"`
	confirmed
}

func (a *WorkflowApi) deleteArtifact(ctx context.Context, r deleteArtifactRequest) (deleteReply, error) {
	ref := record.ArtifactRef{ID: r.ID, Version: r.Version}
	if _, err := lookup.Artifact(ctx, a.library, ref); err != nil {
		return deleteReply{}, err
	}
	if r.Version == 0 {
		if err := a.checkEveryVersionIsKnown(ctx, r.ID); err != nil {
			return deleteReply{}, err
		}
	}
	// Without a confirmation the store only tries, so that nobody is asked to confirm what would be refused.
	dryRun := !r.Confirm
	err := a.store.Artifacts.Delete(ctx, ref, dryRun)
	if inUse, ok := errors.AsType[*record.InUseError](err); ok {
		return deleteReply{}, reply.InUse("the artifact "+r.ID, inUse.Users)
	}
	if err != nil {
		return deleteReply{}, err
	}

	what := "every version of the artifact " + r.ID
	again := reply.Params{"id": r.ID}
	if r.Version != 0 {
		what = fmt.Sprintf("version %d of the artifact %s", r.Version, r.ID)
		again["version"] = r.Version
	}
	if err := r.require("artifact.delete", again, "delete %s", what); err != nil {
		return deleteReply{}, err
	}
	return deleted(r.ID), nil
}

// checkEveryVersionIsKnown returns needs_newer_wf if one of an artifact's versions does.
func (a *WorkflowApi) checkEveryVersionIsKnown(ctx context.Context, id string) error {
	versions, err := a.store.Artifacts.Versions(ctx, id)
	if err != nil {
		return err
	}
	for _, version := range versions {
		if _, err := a.library.Artifact(ctx, record.ArtifactRef{ID: id, Version: version}); feature.IsMissing(err) {
			return err
		}
	}
	return nil
}

// saveArtifact stores a valid draft as its artifact's next version, unless the latest is the same.
func saveArtifact(ctx context.Context, artifacts record.Artifacts, valid *contracts.Draft) (record.ArtifactRef, error) {
	artifact, err := valid.Record()
	if err != nil {
		return record.ArtifactRef{}, err
	}
	artifact.CreatedAt = time.Now()
	artifact.CreatedBy = PrincipalOf(ctx).Name
	version, err := artifacts.Save(ctx, artifact)
	if err != nil {
		return record.ArtifactRef{}, err
	}
	return record.ArtifactRef{ID: artifact.ID, Version: version}, nil
}
