package core

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/projectapi"
)

// maxProjectItems bounds each of a project's lists, since planning takes more than linear time.
const maxProjectItems = 5000

// maxPlans bounds how often one apply plans again because something else has changed the store.
const maxPlans = 5

func projectOperations() []Operation {
	return []Operation{
		operation("project.apply", Author, destroys,
			"Plan the changes that make the server match a project. With confirm, make all of them or none.",
			(*WorkflowApi).applyProject),
		operation("project.export", Author, reads,
			"Show the workflows, deployments and triggers as a project, without secrets.", (*WorkflowApi).exportProject),
	}
}

// projectContent is what project.apply takes, and project.export gives.
type projectContent = projectapi.Content[json.RawMessage]

type applyRequest struct {
	Name        string `json:"name" wf:"positional"`
	Environment string `json:"environment,omitzero"`
	projectContent
	Prune    bool `json:"prune,omitzero" jsonschema:"Delete the deployments and triggers that the project has applied before and lacks"`
	TakeOver bool `json:"take_over,omitzero" jsonschema:"Also change what belongs to another project or environment"`
	Revision *int `json:"revision,omitzero" wf:"min=0" jsonschema:"That of a plan: refuse if the project has been applied since"`
	confirmed
}

type applyReply struct {
	Name        string `json:"name"`
	Environment string `json:"environment,omitzero"`
	Valid       bool   `json:"valid"`
	// Applied is false if there was nothing to change.
	Applied bool `json:"applied"`
	// Revision counts the applies that have changed something, with this one.
	Revision int             `json:"revision"`
	Changes  []projectChange `json:"changes"`
	// Breaks says what the changes do to things outside the project.
	Breaks []projectNote `json:"breaks"`
	// Prunable is what prune would delete.
	Prunable []projectItem `json:"prunable,omitzero"`
	// StillPaused has the project's triggers that stay as a person has paused them.
	StillPaused []projectItem `json:"still_paused,omitzero"`
	reply.Findings
}

// The kinds of thing that a project has. They are stored in its claims.
const (
	kindWorkflow   = "workflow"
	kindDeployment = "deployment"
	kindTrigger    = "trigger"
)

type projectItem struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

type projectChange struct {
	// Action is "create", "update", "delete", or "adopt" for what only becomes the project's.
	Action string `json:"action"`
	projectItem
	Details []string `json:"details"`
	// Secret is that of a new webhook, and URL its address or a form's. Only the apply that makes them gives them.
	Secret string `json:"secret,omitzero"`
	URL    string `json:"url,omitzero"`
}

type projectNote struct {
	projectItem
	Message string `json:"message"`
}

// applyProject plans on a stage, and then writes the result in one transaction, which fails if
// any definition has changed meanwhile. It then plans again, unless this project was applied.
func (a *WorkflowApi) applyProject(ctx context.Context, r applyRequest) (applyReply, error) {
	if err := checkID("project", r.Name); err != nil {
		problem := diag.Problem(diag.InvalidValue, "/name", "%v", err)
		return applyReply{Name: r.Name, Findings: reply.Found([]diag.Diagnostic{problem})}, nil
	}
	if max(len(r.Workflows), len(r.Deployments), len(r.Triggers)) > maxProjectItems {
		return applyReply{}, diag.Errorf(diag.TooLarge,
			"the project has more than %d workflows, deployments or triggers; split it into several projects", maxProjectItems)
	}
	if a.store.Projects == nil {
		return applyReply{}, diag.Errorf(diag.Unavailable, "this store can't apply a project")
	}
	for range maxPlans {
		base, err := a.store.Projects.Base(ctx, r.Name)
		if err != nil {
			return applyReply{}, err
		}
		if r.Revision != nil && *r.Revision != base.Revision {
			return applyReply{}, diag.Errorf(diag.Conflict,
				"another apply has taken the project %s to revision %d, and this one was planned at revision %d; "+
					"it has changed nothing, so look at the plan again", r.Name, base.Revision, *r.Revision)
		}
		r.Revision = &base.Revision

		p := newPlanner(a, r, base)
		if err := p.plan(ctx); err != nil {
			return applyReply{}, err
		}
		out := p.reply()
		if !r.Confirm || !out.Valid || len(out.Changes) == 0 {
			return out, nil
		}
		err = a.store.Projects.Apply(ctx, p.release)
		if errors.Is(err, record.ErrConflict) || errors.Is(err, record.ErrNotFound) {
			continue
		}
		out.Applied = true
		out.Revision++
		return out, err
	}
	return applyReply{}, diag.Errorf(diag.Conflict,
		"the server's workflows, deployments or triggers have changed during each of %d attempts; nothing is applied", maxPlans)
}
