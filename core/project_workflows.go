package core

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/projectapi"
)

// This file has the planner's phases for workflows and deployments.

func (p *planner) planWorkflows(ctx context.Context) error {
	outlines := make([]contracts.Outline, len(p.request.Workflows))
	inputs := map[record.ArtifactRef]*schema.Schema{}
	for i, w := range p.request.Workflows {
		outlines[i] = contracts.OutlineOf(w.Workflow)
		inputs[record.ArtifactRef{ID: outlines[i].Name, Version: w.Version}] = outlines[i].Input
		inputs[record.ArtifactRef{ID: outlines[i].Name}] = outlines[i].Input
	}
	// Workflows may start each other, so no order would deploy each before its start steps are checked.
	p.staged.library.PlannedInputs = map[string]*schema.Schema{}
	for _, d := range p.request.Deployments {
		p.staged.library.PlannedInputs[d.ID] = inputs[record.ArtifactRef{ID: d.Artifact, Version: d.Version}]
	}

	invalid := map[string]bool{}
	for i, outline := range outlines {
		at := value.Index("/workflows", i) + "/workflow"
		problemsBefore := len(p.problems)
		if runsAnyOf(outline, invalid) {
			invalid[outline.Name] = true
			continue
		}
		if err := p.refuse(at, p.planWorkflow(ctx, at, outline, p.request.Workflows[i].Version)); err != nil {
			return err
		}
		if len(p.problems) > problemsBefore && outline.Name != "" {
			invalid[outline.Name] = true
		}
	}
	p.release.Artifacts = p.stage.Saved
	return nil
}

func runsAnyOf(outline contracts.Outline, names map[string]bool) bool {
	for step := range outline.StepsAndParts() {
		if names[step.Workflow] {
			return true
		}
	}
	return false
}

// planWorkflow checks and saves a workflow to which the project gives a number, or 0.
func (p *planner) planWorkflow(ctx context.Context, at string, outline contracts.Outline, number int) error {
	document, err := outline.Renumber(p.versions)
	if err != nil {
		return err
	}
	checked, err := checkWorkflow(ctx, p.staged.library, document)
	if err != nil {
		return err
	}
	if !checked.Valid() {
		p.note(at, checked.Diagnostics...)
		return nil
	}
	earlier, err := p.live.store.Artifacts.Versions(ctx, checked.Name)
	if err != nil {
		return err
	}
	savedBefore := len(p.stage.Saved)
	version, err := p.save(ctx, checked, number, earlier)
	if err != nil {
		return err
	}
	p.versions[record.ArtifactRef{ID: checked.Name, Version: number}] = version
	p.versions[record.ArtifactRef{ID: checked.Name}] = version
	// Projects may share a workflow for as long as they agree on it. So only a new version claims it.
	if len(p.stage.Saved) == savedBefore {
		return nil
	}

	p.note(at, checked.Diagnostics...)
	change := projectChange{Action: actionCreate, projectItem: projectItem{kindWorkflow, checked.Name}}
	change.Details = []string{fmt.Sprintf("version: %d", version)}
	if len(earlier) > 0 {
		change.Action = actionUpdate
		change.Details, err = p.describeVersion(ctx, record.ArtifactRef{ID: checked.Name, Version: earlier[len(earlier)-1]})
	}
	p.record(at, change)
	return err
}

// save returns the version that holds a valid workflow. One with a number may be older than the
// latest, so any of the earlier versions will do for it. A new one gets that number if it is free.
func (p *planner) save(ctx context.Context, valid *contracts.Draft, number int, earlier []int) (int, error) {
	if number > 0 {
		wanted, err := valid.Record()
		if err != nil {
			return 0, err
		}
		if slices.Contains(earlier, number) {
			earlier = append(slices.Clone(earlier), number) // It is tried first.
		}
		for _, version := range slices.Backward(earlier) {
			stored, err := p.live.store.Artifacts.Get(ctx, record.ArtifactRef{ID: valid.Name, Version: version})
			if err != nil || stored.Hash == wanted.Hash {
				return version, err
			}
		}
		p.stage.SkipTo(record.ArtifactRef{ID: valid.Name, Version: number})
	}
	saved, err := saveArtifact(ctx, p.staged.store.Artifacts, valid)
	return saved.Version, err
}

// describeVersion says how the artifact that was saved last differs from an earlier version.
func (p *planner) describeVersion(ctx context.Context, earlier record.ArtifactRef) ([]string, error) {
	saved := p.stage.Saved[len(p.stage.Saved)-1]
	before, err := p.live.store.Artifacts.Get(ctx, earlier)
	details := []string{fmt.Sprintf("version: %d -> %d", earlier.Version, saved.Version)}
	return append(details, contracts.Differences(before, saved)...), err
}

func (p *planner) planDeployments(ctx context.Context) error {
	for i, wanted := range p.request.Deployments {
		at := value.Index("/deployments", i)
		if err := p.refuse(at, p.planDeployment(ctx, at, wanted)); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) planDeployment(ctx context.Context, at string, wanted projectapi.Deployment) error {
	version := p.versions[record.ArtifactRef{ID: wanted.Artifact, Version: wanted.Version}]
	if version == 0 {
		return diag.Errorf(diag.NotFound, "the project has no workflow %q, or not with that version", wanted.Artifact)
	}
	artifact, err := p.staged.library.Artifact(ctx, record.ArtifactRef{ID: wanted.Artifact, Version: version})
	if err != nil {
		return err
	}
	valid := &contracts.Draft{Program: artifact.Program, Required: artifact.Sources}
	asPublished := publishRequest{Deployment: wanted.ID, Bindings: wanted.Bindings, Vars: wanted.Vars, Tool: &wanted.Tool}
	if wanted.Vars == nil {
		asPublished.Vars = []byte("{}") // A var that is taken out of the project must go.
	}
	d, err := p.staged.planDeployment(ctx, asPublished, valid)
	if err != nil {
		return err
	}
	d.Artifact = artifact.ArtifactRef
	p.warnOfKeptBindings(at, d, wanted)

	before, err := p.live.store.Deployments.Get(ctx, d.ID)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return err
	}
	change := describeChange(projectItem{kindDeployment, d.ID}, deploymentFields(before), deploymentFields(d))
	p.record(at, change)
	if change.Action == "" {
		return nil
	}
	if err := checkStoredState(ctx, p.live.states, d.ID, valid); err != nil {
		return err
	}
	ready, err := p.staged.deploy(ctx, d)
	if err != nil {
		return err
	}
	p.release.Deployments = append(p.release.Deployments, ready.Deployment)
	return p.noteReadiness(ctx, at, ready)
}

// warnOfKeptBindings points out a binding that the project doesn't show, and that a new server wouldn't have.
func (p *planner) warnOfKeptBindings(at string, d record.Deployment, wanted projectapi.Deployment) {
	for _, b := range d.Bindings {
		if b.Logical != b.Concrete && !slices.Contains(wanted.Bindings, b) {
			p.note(at, diag.Warning(diag.InvalidValue, "/bindings",
				"%s stays bound to %s, which the project doesn't say; bind it to that source, or to itself", b.Logical, b.Concrete))
		}
	}
}

// noteReadiness refuses a deployment that can't run, unless that is only because a source is down.
func (p *planner) noteReadiness(ctx context.Context, at string, ready admit.Readiness) error {
	for _, b := range ready.Deployment.Bindings {
		if _, err := findSource(ctx, p.live.catalog, b.Concrete); err != nil {
			return p.refuse(value.Key(at+"/bindings", b.Logical), err)
		}
	}
	for _, d := range p.staged.newDeploymentReply(ready, nil).Diagnostics {
		if admit.IsSourceDown(d) {
			p.noteBreak(kindDeployment, ready.Deployment.ID, "it can't run until its source is back: %s", d.Message)
			continue
		}
		d.Path = "/bindings"
		p.note(at, d)
	}
	return nil
}

// deploymentFields returns what a plan compares, by the names that it shows. It returns nil for the zero Deployment.
func deploymentFields(d record.Deployment) map[string]any {
	if d.ID == "" {
		return nil
	}
	fields := map[string]any{"workflow": d.Artifact.ID, "version": int64(d.Artifact.Version)}
	for _, b := range d.Bindings {
		fields["bindings."+b.Logical] = b.Concrete
	}
	decoded, _ := value.Decode(d.Vars) // There may be none.
	vars, _ := decoded.(map[string]any)
	for name, v := range vars {
		fields["vars."+name] = v
	}
	if d.Tool {
		fields["tool"] = toolName(d)
	}
	return fields
}
