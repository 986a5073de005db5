package core

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/record"
)

func deployOperations() []Operation {
	return []Operation{
		operation("deploy.save", Author, writes, "Deploy an artifact version, with a binding for each source that it needs.", (*WorkflowApi).saveDeployment),
		operation("deploy.validate", Operator, reads, "Refresh a deployment's sources, and say whether it can run.", (*WorkflowApi).validateDeployment),
		operation("deploy.inspect", Viewer, reads, "Show a deployment's bindings, status, input schema and stored state.", (*WorkflowApi).inspectDeployment),
		operation("deploy.list", Viewer, reads, "List the deployments.", (*WorkflowApi).listDeployments),
		operation("deploy.delete", Author, destroys, "Delete a deployment and its stored state. Its runs stay.", (*WorkflowApi).deleteDeployment),
	}
}

type deploymentItem struct {
	ID         string `json:"id"`
	Deployment string `json:"deployment"`
	record.ArtifactRef
	Bindings []record.Binding `json:"bindings"`
	Tool     bool             `json:"tool,omitzero"`
	ToolName string           `json:"tool_name,omitzero"`
	Status   string           `json:"status"`
	updated
}

type deploymentReply struct {
	deploymentItem
	findings
	InputSchema jsontext.Value `json:"input_schema,omitzero"`
	State       jsontext.Value `json:"state,omitzero"`
	bounds
	advice
}

func (a *WorkflowApi) describeDeployment(ctx context.Context, d record.Deployment, freshness Freshness) (deploymentReply, readiness, error) {
	r, err := a.judge(ctx, d, freshness)
	if err != nil {
		return deploymentReply{}, r, err
	}
	warnings := unusedBindings(r.artifact.Program, d.Bindings)
	if freshness == Live {
		warnings = append(warnings, a.triggerWarnings(ctx, d)...)
	}
	reply := deploymentReply{
		deploymentItem: deploymentItem{d.ID, d.ID, d.Artifact, d.Bindings, d.Tool, toolName(d), r.status(), updated{stamp(d.UpdatedAt), d.UpdatedBy}},
		findings:       found(slices.Concat(r.diagnostics, warnings)),
	}
	if reply.Status == runnable {
		reply.suggest("run.start", with{"deployment": d.ID, "input": inputHint(r.artifact)}, "run it")
	}
	reply.suggestMending(d, r)
	return reply, r, nil
}

func inputHint(artifact *contracts.Artifact) any {
	if wanted := artifact.Program.Input; len(wanted.Validate(wanted.Type.WithDefaults(map[string]any{}))) > 0 {
		return "<" + wanted.Passed().String() + ">"
	}
	return with{}
}

func (a *advice) suggestDeploy(ref record.ArtifactRef, required []string) {
	a.suggest("deploy.save", with{"id": ref.ID + ".default", "artifact": ref.ID, "version": ref.Version, "bindings": completeBindings(required)},
		"deploy it, with each source bound to itself")
}

func (a *WorkflowApi) deployment(ctx context.Context, id string) (record.Deployment, error) {
	d, err := a.store.Deployments.Get(ctx, id)
	return d, notFound(ctx, err, "deployment", id, "deploy.list", a.store.Deployments.List, func(d record.Deployment) string { return d.ID })
}

func (a *WorkflowApi) eachDeployment(ctx context.Context, visit func(record.Deployment)) error {
	for page := (record.Page{Limit: 500}); ; {
		deployments, err := a.store.Deployments.List(ctx, page)
		for _, d := range deployments {
			visit(d)
			page.After = d.ID
		}
		if len(deployments) < page.Limit {
			return err
		}
	}
}

type saveDeploymentRequest struct {
	byID
	Artifact string           `json:"artifact"`
	Version  int              `json:"version,omitzero" wf:"min=1" jsonschema:"Default: the latest"`
	Bindings []record.Binding `json:"bindings,omitzero"`
	Tool     bool             `json:"tool,omitzero" jsonschema:"Also offer it as the MCP tool flow_<id>"`
}

func (a *WorkflowApi) saveDeployment(ctx context.Context, r saveDeploymentRequest) (deploymentReply, error) {
	if err := a.checkDeployment(ctx, r.ID, r.Bindings); err != nil {
		return deploymentReply{}, err
	}
	if err := a.checkTool(ctx, record.Deployment{ID: r.ID, Tool: r.Tool}); err != nil {
		return deploymentReply{}, err
	}
	artifact, err := a.artifact(ctx, record.ArtifactRef{ID: r.Artifact, Version: r.Version})
	if err != nil {
		return deploymentReply{}, err
	}
	d, err := a.putDeployment(ctx, record.Deployment{ID: r.ID, Artifact: artifact.ArtifactRef, Bindings: r.Bindings, Tool: r.Tool})
	if err != nil {
		return deploymentReply{}, err
	}
	reply, _, err := a.describeDeployment(ctx, d, Live)
	return reply, err
}

func (a *WorkflowApi) putDeployment(ctx context.Context, d record.Deployment) (record.Deployment, error) {
	d.UpdatedAt, d.UpdatedBy = time.Now(), PrincipalOf(ctx).Name
	return d, a.store.Deployments.Put(ctx, d)
}

func (a *WorkflowApi) validateDeployment(ctx context.Context, r byID) (deploymentReply, error) {
	d, err := a.deployment(ctx, r.ID)
	if err != nil {
		return deploymentReply{}, err
	}
	// A source whose refresh fails may go on serving what it had, and so would a run.
	var warnings []diag.Diagnostic
	for _, b := range d.Bindings {
		if _, err := a.catalog.Listing(ctx, b.Concrete, Refreshed); err != nil {
			warnings = append(warnings, diag.Warning(diag.SourceUnavailable, "/bindings", "the refresh failed: %v", err))
		}
	}
	reply, _, err := a.describeDeployment(ctx, d, Live)
	if reply.Status == runnable {
		reply.Diagnostics = append(reply.Diagnostics, warnings...)
	}
	return reply, err
}

func (a *WorkflowApi) inspectDeployment(ctx context.Context, r inspectRequest) (deploymentReply, error) {
	d, err := a.deployment(ctx, r.ID)
	if err != nil {
		return deploymentReply{}, err
	}
	reply, ready, err := a.describeDeployment(ctx, d, Cached)
	if err == nil {
		reply.InputSchema = reply.bound("/input_schema", ready.artifact.Program.Input.JSON(), r.Full)
		reply.State = reply.bound("/state", ready.state, r.Full)
	}
	return reply, err
}

type listDeploymentsRequest struct {
	Tools bool `json:"tools,omitzero" jsonschema:"Only those offered as tools, with their input schemas"`
	paged
}

func (a *WorkflowApi) listDeployments(ctx context.Context, request listDeploymentsRequest) (page, error) {
	r := request.paged
	if request.Tools {
		return a.listTools(ctx, r)
	}
	deployments, err := a.store.Deployments.List(ctx, r.stored())
	if err != nil {
		return page{}, err
	}
	var failed error
	p, err := fill(r, deployments, func(d record.Deployment) (any, string) {
		reply, _, err := a.describeDeployment(ctx, d, Cached)
		if err != nil {
			failed = err
		}
		return reply.deploymentItem, d.ID
	})
	if failed != nil {
		return p, failed
	}
	return p, err
}

func (a *WorkflowApi) deleteDeployment(ctx context.Context, r deleteRequest) (deleted, error) {
	d, err := a.deployment(ctx, r.ID)
	if err == nil {
		err = a.refuseIfTriggered(ctx, d.ID)
	}
	if err == nil {
		err = r.confirm("deploy.delete", with{"id": r.ID}, "delete the deployment %s (%s version %d) and the state that it keeps between runs", r.ID, d.Artifact.ID, d.Artifact.Version)
	}
	if err == nil {
		err = a.store.Deployments.Delete(ctx, r.ID)
	}
	return deleted{r.ID, true}, err
}
