package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// findBreaks names what the release does to things that the project doesn't have.
func (p *planner) findBreaks(ctx context.Context) error {
	stored, err := p.live.store.Deployments.List(ctx, record.Page{})
	if err != nil {
		return err
	}
	for _, d := range stored {
		switch {
		case p.replaces(d.ID):
			err = p.findLosses(ctx, d)
		case !p.has(projectItem{kindDeployment, d.ID}) && len(p.changes) > 0:
			err = p.findBrokenSteps(ctx, d.ID, d.Artifact, map[record.ArtifactRef]bool{})
		}
		if err != nil && !feature.IsMissing(err) {
			return err
		}
	}
	return nil
}

func (p *planner) noteBreak(kind, id, format string, args ...any) {
	p.breaks = append(p.breaks, projectNote{projectItem{kind, id}, fmt.Sprintf(format, args...)})
}

// replaces reports whether the release changes or deletes a deployment.
func (p *planner) replaces(id string) bool {
	return slices.Contains(p.release.DeletedDeployments, id) ||
		slices.ContainsFunc(p.release.Deployments, func(d record.Deployment) bool { return d.ID == id })
}

// findLosses looks at the tool, the state and the triggers of a deployment that is changed or deleted.
func (p *planner) findLosses(ctx context.Context, before record.Deployment) error {
	after, err := p.staged.store.Deployments.Get(ctx, before.ID)
	isDeleted := err != nil // The stage answers for what the release replaces, so this is no failure of the store.
	if before.Tool && !after.Tool {
		p.noteBreak(kindDeployment, before.ID, "its tool %s goes away", toolName(before))
	}
	state, err := p.live.states.Current(ctx, before.ID)
	if err != nil {
		return err
	}
	triggers, err := p.staged.store.Triggers.List(ctx, before.ID, record.Page{})
	if err != nil {
		return err
	}
	if !isDeleted {
		return errors.Join(p.findUnreadState(ctx, before, after, state.Values), p.findUnfitTriggers(ctx, after, triggers))
	}
	if len(state.Values) > 0 {
		p.noteBreak(kindDeployment, before.ID, "its stored state is deleted: %s", strings.Join(value.Keys(state.Values), ", "))
	}
	for _, t := range triggers {
		p.note("", diag.Problem(diag.InUse, "",
			"the deployment %s can't be pruned, since the trigger %s runs it and is not this project's; delete that first", before.ID, t.ID))
	}
	return nil
}

// findUnreadState names the stored values that the workflow has persisted so far, and won't read again.
func (p *planner) findUnreadState(ctx context.Context, before, after record.Deployment, stored map[string]any) error {
	old, err := p.live.library.Artifact(ctx, before.Artifact)
	if err != nil {
		return err
	}
	current, err := p.staged.library.Artifact(ctx, after.Artifact)
	if err != nil {
		return err
	}
	had := machine.PersistedVariables(old.Program)
	has := machine.PersistedVariables(current.Program)
	for _, key := range value.Keys(stored) {
		if had[key] != nil && has[key] == nil {
			p.noteBreak(kindDeployment, after.ID, "its stored %s is left unused, since the new version doesn't persist it", key)
		}
	}
	return nil
}

func (p *planner) findUnfitTriggers(ctx context.Context, d record.Deployment, listed []record.Trigger) error {
	for _, each := range listed {
		t, err := p.staged.store.Triggers.Get(ctx, each.ID) // A list leaves the input out.
		if err != nil {
			return err
		}
		if problems := misfits(ctx, p.staged.triggers, t, d); len(problems) > 0 {
			p.noteBreak(kindTrigger, t.ID, "it stops fitting %s: %s", d.ID, problems[0].Message)
		}
	}
	return nil
}

// findBrokenSteps looks at the subworkflows and the start steps of a deployment outside the project, at any depth.
func (p *planner) findBrokenSteps(ctx context.Context, id string, ref record.ArtifactRef, seen map[record.ArtifactRef]bool) error {
	seen[ref] = true
	artifact, err := p.live.library.Artifact(ctx, ref)
	if err != nil {
		return err
	}
	if err := p.findBrokenStarts(ctx, id, artifact); err != nil {
		return err
	}
	for _, child := range artifact.Children {
		if seen[child] {
			continue
		}
		if slices.ContainsFunc(p.release.Artifacts, func(a record.Artifact) bool { return a.ID == child.ID }) {
			p.noteBreak(kindDeployment, id, "it goes on running version %d of %s as a subworkflow, until %s is published again",
				child.Version, child.ID, ref.ID)
		}
		if err := p.findBrokenSteps(ctx, id, child, seen); err != nil {
			return err
		}
	}
	return nil
}

// findBrokenStarts checks an artifact as a draft, since only that check looks at the deployments.
func (p *planner) findBrokenStarts(ctx context.Context, id string, artifact *contracts.Artifact) error {
	startsReplaced := func(step *workflow.Step) bool { return step != nil && p.replaces(step.Child().Deployment) }
	if !slices.ContainsFunc(artifact.Program.Steps, startsReplaced) {
		return nil
	}
	checked, err := p.staged.library.Check(ctx, artifact.Workflow)
	if err != nil {
		return err
	}
	for _, d := range checked.Diagnostics {
		if step := checked.ByID[d.Step]; d.Severity == diag.SeverityError && startsReplaced(step) {
			p.noteBreak(kindDeployment, id, "the step %s of %s can't start %s: %s", step.ID, artifact.ID, step.Child().Deployment, d.Message)
		}
	}
	return nil
}
