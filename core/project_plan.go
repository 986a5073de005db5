package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/stage"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/projectapi"
)

// The actions of a projectChange.
const (
	actionCreate = "create"
	actionUpdate = "update"
	actionAdopt  = "adopt"
	actionDelete = "delete"
)

// planner works out one apply, and stores nothing. It does on a stage what publish and
// trigger.save would do, and notes each difference from the store in a release.
//
// Its methods return an error only for a failure of the server. The project's mistakes go into problems.
type planner struct {
	request applyRequest
	base    record.ProjectBase
	// live works on the store, and staged on the stage.
	live, staged *WorkflowApi
	stage        *stage.Stage

	// versions maps the project's number of each workflow to the server's. The number 0 stands for the current one.
	versions map[record.ArtifactRef]int
	// triggers are those of the request, decoded.
	triggers []projectTrigger

	release            record.Release
	changes            []projectChange
	breaks             []projectNote
	prunable           []projectItem
	stillPaused        []projectItem
	problems, warnings []diag.Diagnostic
}

func newPlanner(a *WorkflowApi, r applyRequest, base record.ProjectBase) *planner {
	s := stage.New(a.store, base.LastVersions)
	staged := a.onStore(s.Store)
	staged.library.KeepAll = true // Each phase goes through all of the project's artifacts.
	return &planner{
		request:  r,
		base:     base,
		live:     a,
		staged:   staged,
		stage:    s,
		versions: map[record.ArtifactRef]int{},
		release:  record.Release{Project: r.Name, Stamp: base.Stamp},
	}
}

// plan stops after a phase that finds a mistake, since the later ones would only repeat it.
func (p *planner) plan(ctx context.Context) error {
	phases := []func(context.Context) error{
		p.readRequest, p.prune, p.planWorkflows, p.planDeployments, p.planTriggers, p.findBreaks,
	}
	for _, phase := range phases {
		if err := phase(ctx); err != nil || len(p.problems) > 0 {
			return err
		}
	}
	return nil
}

func (p *planner) reply() applyReply {
	out := applyReply{
		Name:        p.request.Name,
		Environment: p.request.Environment,
		Valid:       len(p.problems) == 0,
		Revision:    p.base.Revision,
		Findings:    reply.Found(slices.Concat(p.problems, p.warnings)),
	}
	if out.Valid {
		out.Changes = p.changes
		out.Breaks = p.breaks
		out.Prunable = p.prunable
		out.StillPaused = p.stillPaused
	}
	return out
}

// readRequest decodes the triggers, and refuses an id that is given twice.
func (p *planner) readRequest(context.Context) error {
	seen := map[projectItem]bool{}
	checkUnique := func(item projectItem, at string) {
		if seen[item] {
			p.problems = append(p.problems, diag.Problem(diag.InvalidValue, at, "the %s %s is given twice", item.Kind, item.ID))
		}
		seen[item] = true
	}
	for i, d := range p.request.Deployments {
		checkUnique(projectItem{kindDeployment, d.ID}, value.Index("/deployments", i))
	}
	p.triggers = make([]projectTrigger, len(p.request.Triggers))
	for i, given := range p.request.Triggers {
		at := value.Index("/triggers", i)
		if err := projectTriggerParams().Decode(given, &p.triggers[i], p.live.limits().MaxDepth); err != nil {
			_ = p.refuse(at, err) // It is always the project's mistake.
			continue
		}
		checkUnique(projectItem{kindTrigger, p.triggers[i].ID}, at)
	}
	return nil
}

// has reports whether the request has a deployment or a trigger.
func (p *planner) has(item projectItem) bool {
	if item.Kind == kindTrigger {
		return slices.ContainsFunc(p.triggers, func(t projectTrigger) bool { return t.ID == item.ID })
	}
	return slices.ContainsFunc(p.request.Deployments, func(d projectapi.Deployment) bool { return d.ID == item.ID })
}

// note adds the diagnostics of a part of the request, with the part's pointer before their paths.
func (p *planner) note(at string, found ...diag.Diagnostic) {
	for _, d := range found {
		d.Path = at + d.Path
		d.Fix = nil // Its paths are those of a draft.
		if d.Severity == diag.SeverityError {
			p.problems = append(p.problems, d)
		} else {
			p.warnings = append(p.warnings, d)
		}
	}
}

// refuse turns the error of a handler into a problem of a part of the request.
// It returns an error that is not the project's fault, and nil for nil.
func (p *planner) refuse(at string, err error) error {
	refusal, isRefusal := errors.AsType[*diag.Error](err)
	if !isRefusal || refusal.Code == diag.Unavailable || refusal.Code == diag.Internal {
		return err
	}
	problem := diag.Problem(refusal.Code, "", "%s", refusal.Message)
	if len(refusal.Diagnostics) > 0 {
		problem.Path = refusal.Diagnostics[0].Path
	}
	p.note(at, problem)
	return nil
}

// record adds a change to the plan, and makes its subject the project's. For a subject that
// is as the project wants it, the action is "", and only a new owner makes a change of it.
func (p *planner) record(at string, change projectChange) {
	ours := record.Claim{Kind: change.Kind, ID: change.ID, Project: p.request.Name, Environment: p.request.Environment}
	earlier := p.claimOn(change.projectItem)
	// Two environments may share something for as long as they agree on it.
	isShared := change.Action == "" && p.isOfOtherEnvironment(earlier) && !p.request.TakeOver
	if earlier != ours && !isShared && !slices.Contains(p.release.Claims, ours) {
		p.release.Claims = append(p.release.Claims, ours)
		if change.Action != actionCreate {
			p.checkOwner(at, earlier)
			change.Action = cmp.Or(change.Action, actionAdopt)
			change.Details = append(change.Details, describeOwner(earlier))
		}
	}
	if change.Action != "" {
		p.changes = append(p.changes, change)
	}
}

// claimOn returns the zero Claim for what belongs to no project.
func (p *planner) claimOn(item projectItem) record.Claim {
	for _, claim := range p.base.Claims {
		if claim.Kind == item.Kind && claim.ID == item.ID {
			return claim
		}
	}
	return record.Claim{}
}

// isOfOtherEnvironment is false for what was applied with no environment, which any may adopt.
func (p *planner) isOfOtherEnvironment(claim record.Claim) bool {
	return claim.Project == p.request.Name && claim.Environment != "" && claim.Environment != p.request.Environment
}

func (p *planner) checkOwner(at string, claim record.Claim) {
	if p.request.TakeOver {
		return
	}
	// A workflow's new version changes nothing that the other environment runs.
	if p.isOfOtherEnvironment(claim) && claim.Kind != kindWorkflow {
		p.note(at, diag.Problem(diag.Conflict, "",
			"the %s %s was applied here with the environment %s; check the server and --env, or change it with --take-over",
			claim.Kind, claim.ID, claim.Environment))
	}
	if claim.Project != "" && claim.Project != p.request.Name {
		p.note(at, diag.Problem(diag.Conflict, "", "the %s %s belongs to the project %s; rename it, or take it over with --take-over",
			claim.Kind, claim.ID, claim.Project))
	}
}

func describeOwner(claim record.Claim) string {
	switch {
	case claim.Project == "":
		return "it belonged to no project"
	case claim.Environment == "":
		return fmt.Sprintf("it belonged to the project %s, applied with no environment", claim.Project)
	}
	return fmt.Sprintf("it belonged to the project %s, applied with the environment %s", claim.Project, claim.Environment)
}

// describeChange returns the action and the details for a subject with these fields. Before is nil for a new subject.
func describeChange(item projectItem, before, after map[string]any) projectChange {
	change := projectChange{projectItem: item}
	both := maps.Clone(after)
	maps.Copy(both, before)
	for _, name := range value.Keys(both) {
		old, had := before[name]
		current, has := after[name]
		switch {
		case before == nil:
			change.Details = append(change.Details, name+": "+describeField(after, name))
		case had != has || !value.Equal(old, current):
			change.Details = append(change.Details, name+": "+describeField(before, name)+" -> "+describeField(after, name))
		}
	}
	if before == nil {
		change.Action = actionCreate
	} else if len(change.Details) > 0 {
		change.Action = actionUpdate
	}
	return change
}

func describeField(fields map[string]any, name string) string {
	const maxShown = 200
	v, exists := fields[name]
	if !exists {
		return "none"
	}
	return value.Preview(value.Encode(v), maxShown)
}
