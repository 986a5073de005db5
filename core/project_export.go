package core

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/trigger"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/projectapi"
)

type exportReply struct {
	// Name is that of the project which has applied all of it, if there is one.
	Name string `json:"name,omitzero"`
	projectContent
	// Sources are those that the workflows name or are bound to.
	Sources []string `json:"sources"`
	// Supply says what a server needs beyond the project and those sources.
	Supply []projectNote `json:"supply"`
}

// exportProject gives each artifact's latest version, and the older ones that are deployed or run as subworkflows.
func (a *WorkflowApi) exportProject(ctx context.Context, _ struct{}) (exportReply, error) {
	e := &exporter{api: a, seen: map[record.ArtifactRef]bool{}}
	for _, add := range []func(context.Context) error{e.addLatest, e.addDeployments, e.addTriggers, e.addName} {
		if err := add(ctx); err != nil {
			return exportReply{}, err
		}
	}
	if err := e.writeWorkflows(); err != nil {
		return exportReply{}, err
	}
	slices.Sort(e.out.Sources)
	e.out.Sources = slices.Compact(e.out.Sources)
	return e.out, nil
}

type exporter struct {
	api *WorkflowApi
	out exportReply
	// artifacts has subworkflows before their parents.
	artifacts []record.Artifact
	seen      map[record.ArtifactRef]bool
	// entries has the deployments and the triggers.
	entries []projectItem
}

func (e *exporter) supply(kind, id, format string, args ...any) {
	e.out.Supply = append(e.out.Supply, projectNote{projectItem{kind, id}, fmt.Sprintf(format, args...)})
}

// noteFiles names the stored files that a definition mentions, which another server lacks.
func (e *exporter) noteFiles(kind, id string, definition []byte) {
	for _, file := range record.FileIDs(definition) {
		e.supply(kind, id, "it names the stored file %s; upload that, and put in its new id", file)
	}
}

func (e *exporter) addLatest(ctx context.Context) error {
	latest, err := e.api.store.Artifacts.List(ctx, record.Page{})
	if err != nil {
		return err
	}
	for _, artifact := range latest {
		if err := e.addArtifact(ctx, artifact.ArtifactRef); err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) addArtifact(ctx context.Context, ref record.ArtifactRef) error {
	if e.seen[ref] {
		return nil
	}
	e.seen[ref] = true
	artifact, err := e.api.library.Artifact(ctx, ref)
	if err != nil {
		return err
	}
	for _, child := range artifact.Children {
		if err := e.addArtifact(ctx, child); err != nil {
			return err
		}
	}
	e.artifacts = append(e.artifacts, artifact.Artifact)
	e.out.Sources = append(e.out.Sources, artifact.Sources...)
	e.noteFiles(kindWorkflow, ref.ID, artifact.Workflow)
	return nil
}

// writeWorkflows takes "version" out of the steps that run the latest, so that they follow an edit of its file.
func (e *exporter) writeWorkflows() error {
	// A child is older than its parent, so this keeps subworkflows first, and puts each artifact's versions in order.
	slices.SortStableFunc(e.artifacts, func(a, b record.Artifact) int { return a.CreatedAt.Compare(b.CreatedAt) })
	latest := map[string]int{}
	for _, artifact := range e.artifacts {
		latest[artifact.ID] = max(latest[artifact.ID], artifact.Version)
	}
	unpinned := map[record.ArtifactRef]int{}
	for id, version := range latest {
		unpinned[record.ArtifactRef{ID: id, Version: version}] = 0
	}
	for _, artifact := range e.artifacts {
		document, err := contracts.OutlineOf(artifact.Workflow).Renumber(unpinned)
		if err != nil {
			return err
		}
		e.out.Workflows = append(e.out.Workflows, projectapi.Workflow{Workflow: document, Version: artifact.Version})
	}
	return nil
}

func (e *exporter) addDeployments(ctx context.Context) error {
	deployments, err := e.api.store.Deployments.List(ctx, record.Page{})
	if err != nil {
		return err
	}
	for _, d := range deployments {
		if err := e.addArtifact(ctx, d.Artifact); err != nil {
			return err
		}
		artifact, err := e.api.library.Artifact(ctx, d.Artifact)
		if err != nil {
			return err
		}
		d.Bindings = slices.DeleteFunc(d.Bindings, func(b record.Binding) bool { return !mayNeed(artifact.Program, b) })
		e.out.Deployments = append(e.out.Deployments, projectapi.Deployment{
			ID: d.ID, Artifact: d.Artifact.ID, Version: d.Artifact.Version, Bindings: d.Bindings, Vars: d.Vars, Tool: d.Tool,
		})
		for _, b := range d.Bindings {
			e.out.Sources = append(e.out.Sources, b.Concrete)
		}
		e.entries = append(e.entries, projectItem{kindDeployment, d.ID})
		e.noteFiles(kindDeployment, d.ID, d.Vars)
		state, err := e.api.states.Current(ctx, d.ID)
		if err != nil {
			return err
		}
		if len(state.Values) > 0 {
			e.supply(kindDeployment, d.ID, "its stored state (%s) is not exported; copy that with deploy.state",
				strings.Join(value.Keys(state.Values), ", "))
		}
	}
	return nil
}

func (e *exporter) addTriggers(ctx context.Context) error {
	listed, err := e.api.store.Triggers.List(ctx, "", record.Page{})
	if err != nil {
		return err
	}
	for _, each := range listed {
		t, err := e.api.store.Triggers.Get(ctx, each.ID) // A list leaves the input out.
		if err != nil {
			return err
		}
		if err := trigger.CheckFeatures(t); err != nil {
			return err
		}
		encoded, err := json.Marshal(asProjectTrigger(t))
		if err != nil {
			return err
		}
		e.out.Triggers = append(e.out.Triggers, encoded)
		e.entries = append(e.entries, projectItem{kindTrigger, t.ID})
		e.noteFiles(kindTrigger, t.ID, t.Input)
		if missing := trigger.DescribeSecret(t); missing != "" {
			e.supply(kindTrigger, t.ID, "%s", missing)
		}
	}
	return nil
}

// addName finds the project that owns everything. A workflow may have no owner, since only a new version claims one.
func (e *exporter) addName(ctx context.Context) error {
	if e.api.store.Projects == nil {
		return nil
	}
	base, err := e.api.store.Projects.Base(ctx, "")
	if err != nil {
		return err
	}
	ownerOf := map[projectItem]string{}
	for _, claim := range base.Claims {
		ownerOf[projectItem{claim.Kind, claim.ID}] = claim.Project
	}
	var owners []string
	for _, item := range e.entries {
		owners = append(owners, ownerOf[item])
	}
	for _, artifact := range e.artifacts {
		if owner := ownerOf[projectItem{kindWorkflow, artifact.ID}]; owner != "" {
			owners = append(owners, owner)
		}
	}
	if len(slices.Compact(owners)) == 1 {
		e.out.Name = owners[0]
	}
	return nil
}
