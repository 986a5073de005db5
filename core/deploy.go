package core

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// maxUsersShown bounds the users that an in_use error names.
const maxUsersShown = 20

func deployOperations() []Operation {
	return []Operation{
		operation("deploy.save", Author, writes,
			"Deploy an artifact version, with a binding for each source. Omitted bindings and vars stay.", (*WorkflowApi).saveDeployment),
		operation("deploy.history", Viewer, reads,
			"List what a deployment has been, the latest first, with when and by whom.", (*WorkflowApi).deploymentHistory),
		operation("deploy.rollback", Author, writes,
			"Return a deployment to an earlier entry of its history, with its bindings and vars.", (*WorkflowApi).rollBack),
		operation("deploy.stats", Viewer, reads,
			"Count a deployment's runs over time, with their durations and model cost.", (*WorkflowApi).deploymentStats),
		operation("deploy.validate", Operator, reads,
			"Check a deployment's sources, and say whether it can run.", (*WorkflowApi).validateDeployment),
		operation("deploy.inspect", Viewer, reads,
			"Show a deployment's bindings, vars, status, input schema and stored state.", (*WorkflowApi).inspectDeployment),
		operation("deploy.state", Author, destroys,
			"Show the state that a deployment keeps between runs, or set or clear its properties.", (*WorkflowApi).deploymentState),
		operation("deploy.list", Viewer, reads,
			"List the deployments.", (*WorkflowApi).listDeployments),
		operation("deploy.delete", Author, destroys,
			"Delete a deployment and its stored state. Its runs stay.", (*WorkflowApi).deleteDeployment),
	}
}

type deploymentItem struct {
	ID string `json:"id"`
	// Deployment repeats ID under the name of run.start's parameter.
	Deployment string `json:"deployment"`
	record.ArtifactRef
	Bindings []record.Binding `json:"bindings"`
	Tool     bool             `json:"tool,omitzero"`
	ToolName string           `json:"tool_name,omitzero"`
	Status   string           `json:"status"`
	reply.Updated
}

func newDeploymentItem(ready admit.Readiness) deploymentItem {
	d := ready.Deployment
	return deploymentItem{
		ID:          d.ID,
		Deployment:  d.ID,
		ArtifactRef: d.Artifact,
		Bindings:    d.Bindings,
		Tool:        d.Tool,
		ToolName:    toolName(d),
		Status:      ready.Status(),
		Updated:     reply.UpdatedOn(d.UpdatedAt, d.UpdatedBy),
	}
}

type deploymentReply struct {
	deploymentItem
	reply.Findings
	Vars        jsontext.Value `json:"vars,omitzero"`
	VarsSchema  jsontext.Value `json:"vars_schema,omitzero"`
	InputSchema jsontext.Value `json:"input_schema,omitzero"`
	State       jsontext.Value `json:"state,omitzero"`
	reply.Bounds
	reply.Advice
}

// newDeploymentReply shows a verdict, followed by the warnings.
func (a *WorkflowApi) newDeploymentReply(ready admit.Readiness, warnings []diag.Diagnostic) deploymentReply {
	var own []diag.Diagnostic
	if ready.Artifact != nil {
		own = unusedBindings(ready.Artifact.Program, ready.Deployment.Bindings)
		own = append(own, a.linkWarnings(ready.Artifact.Program.Needs)...)
	}
	out := deploymentReply{
		deploymentItem: newDeploymentItem(ready),
		Findings:       reply.Found(slices.Concat(ready.Diagnostics, own, warnings)),
		Vars:           ready.Deployment.Vars,
	}
	if ready.CanRun() {
		out.Suggest("run.start", startParams(ready), "run it")
	}
	suggestDeploymentFix(&out.Advice, ready)
	return out
}

// judgeToShow judges a deployment for a reply that shows it. One whose artifact
// needs a newer wf is shown too: it is unrunnable, and its verdict has no Artifact.
func (a *WorkflowApi) judgeToShow(ctx context.Context, d record.Deployment, list contracts.Lister) (admit.Readiness, error) {
	ready, err := a.admitter.Judge(ctx, d, list)
	if feature.IsMissing(err) {
		problem := diag.Problem(diag.NeedsNewerWf, "/artifact", "%v", err)
		return admit.Readiness{Deployment: d, Diagnostics: []diag.Diagnostic{problem}}, nil
	}
	return ready, err
}

// startParams returns the parameters of run.start for a deployment.
func startParams(ready admit.Readiness) reply.Params {
	return reply.Params{"deployment": ready.Deployment.ID, "input": inputHint(ready.Artifact)}
}

// inputHint returns {} if that is a valid input, and else a placeholder with the input's type.
func inputHint(artifact *contracts.Artifact) any {
	wanted := artifact.Program.Input
	defaultsAlone := wanted.Type.WithDefaults(map[string]any{})
	if len(wanted.Validate(defaultsAlone)) > 0 {
		return "<" + wanted.Passed().String() + ">"
	}
	return reply.Params{}
}

// suggestDeploymentFix says what may make an unrunnable deployment run.
func suggestDeploymentFix(advice *reply.Advice, ready admit.Readiness) {
	d := ready.Deployment
	if ready.Has(diag.BindingMissing) {
		params := deployParams(d, ready.Artifact.Sources)
		advice.Suggest("deploy.save", params, "bind each missing source to itself, or to another")
	}
	if ready.Has(diag.SourceUnavailable, diag.AuthMissing) {
		advice.Suggest("source.list", reply.Params{}, "see the sources and why one is down")
		advice.Suggest("deploy.validate", reply.Params{"id": d.ID}, "try its sources again")
	}
	if ready.Has(diag.SourceDrift, diag.CapabilityMissing) {
		params := reply.Params{"id": d.Artifact.ID + ".repair", "artifact": d.Artifact.ID, "version": d.Artifact.Version}
		advice.Suggest("draft.create", params, "adapt the workflow to the source as it is now")
	}
}

// deployParams returns the parameters of deploy.save.
// deployParams returns the parameters with which deploy.save writes d. They bind each required source that has no binding to itself.
func deployParams(d record.Deployment, required []string) reply.Params {
	bindings := completeBindings(required, d.Bindings)
	params := reply.Params{"id": d.ID, "artifact": d.Artifact.ID, "version": d.Artifact.Version, "bindings": bindings}
	if d.Tool {
		params["tool"] = true
	}
	return params
}

type saveDeploymentRequest struct {
	byID
	Artifact string           `json:"artifact"`
	Version  int              `json:"version,omitzero" wf:"min=1" jsonschema:"Default: the latest"`
	Bindings []record.Binding `json:"bindings,omitzero"`
	Vars     json.RawMessage  `json:"vars,omitzero"`
	Tool     bool             `json:"tool,omitzero" jsonschema:"Also offer it as the MCP tool flow_<id>"`
}

func (a *WorkflowApi) saveDeployment(ctx context.Context, r saveDeploymentRequest) (deploymentReply, error) {
	if err := checkBindings(ctx, a.catalog, r.Bindings); err != nil {
		return deploymentReply{}, err
	}
	if err := checkID("deployment", r.ID); err != nil {
		return deploymentReply{}, err
	}
	d := record.Deployment{ID: r.ID, Bindings: r.Bindings, Tool: r.Tool}
	if err := checkToolName(ctx, a.store.Deployments, d); err != nil {
		return deploymentReply{}, err
	}
	artifact, err := lookup.Artifact(ctx, a.library, record.ArtifactRef{ID: r.Artifact, Version: r.Version})
	if err != nil {
		return deploymentReply{}, err
	}
	d.Artifact = artifact.ArtifactRef
	earlier, err := a.store.Deployments.Get(ctx, r.ID)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return deploymentReply{}, err
	}
	if r.Bindings == nil {
		d.Bindings = earlier.Bindings
	}
	d.Vars, err = a.planVars(ctx, r.Vars, earlier, artifact.Program.Workflow)
	if err != nil {
		return deploymentReply{}, err
	}
	ready, err := a.deploy(ctx, d)
	if err != nil {
		return deploymentReply{}, err
	}
	return a.newDeploymentReply(ready, triggerWarnings(ctx, a.triggers, d)), nil
}

// planVars returns the vars to store: those given, or for nil the earlier deployment's. They fit the workflow.
func (a *WorkflowApi) planVars(ctx context.Context, given []byte, earlier record.Deployment, w *workflow.Workflow) ([]byte, error) {
	vars, err := a.decoder.Vars(ctx, given, earlier.Vars, w)
	if vars != nil && a.store.History == nil {
		return nil, diag.Errorf(diag.Unavailable, "this store can't keep a deployment's vars")
	}
	return vars, err
}

// checkReplaceable refuses the work of a newer wf, since this one can't tell what it would undo by replacing it.
func (a *WorkflowApi) checkReplaceable(ctx context.Context, d record.Deployment) error {
	if _, err := a.library.Artifact(ctx, d.Artifact); feature.IsMissing(err) {
		return err
	}
	return nil
}

// deploy stores a deployment, whether or not it can run, and then judges it against its live sources.
func (a *WorkflowApi) deploy(ctx context.Context, d record.Deployment) (admit.Readiness, error) {
	d.UpdatedAt = time.Now()
	d.UpdatedBy = PrincipalOf(ctx).Name
	if err := a.store.Deployments.Put(ctx, d); err != nil {
		return admit.Readiness{}, err
	}
	return a.admitter.Judge(ctx, d, a.admitter.Live)
}

func (a *WorkflowApi) validateDeployment(ctx context.Context, r byID) (deploymentReply, error) {
	d, err := lookup.Deployment(ctx, a.store.Deployments, r.ID)
	if err != nil {
		return deploymentReply{}, err
	}
	checks := a.checkSourcesOf(ctx, d)
	ready, err := a.judgeToShow(ctx, d, checks.lister(a.catalog))
	if err != nil {
		return deploymentReply{}, err
	}
	out := a.newDeploymentReply(ready, triggerWarnings(ctx, a.triggers, d))
	// A source whose refresh fails may go on serving what it had, and then the verdict doesn't mention it.
	if ready.CanRun() {
		out.Diagnostics = append(out.Diagnostics, checks.failures...)
	}
	out.Diagnostics = append(out.Diagnostics, checks.edits...)
	return out, nil
}

func (a *WorkflowApi) inspectDeployment(ctx context.Context, r inspectRequest) (deploymentReply, error) {
	d, err := lookup.Deployment(ctx, a.store.Deployments, r.ID)
	if err != nil {
		return deploymentReply{}, err
	}
	ready, err := a.judgeToShow(ctx, d, lister(a.catalog, Cached))
	if err != nil {
		return deploymentReply{}, err
	}
	out := a.newDeploymentReply(ready, nil)
	if ready.Artifact != nil {
		out.InputSchema = out.Bound("/input_schema", ready.Artifact.Program.Input.JSON(), r.Full)
		out.State = out.Bound("/state", ready.State.JSON(), r.Full)
		if vars := ready.Artifact.Program.Vars; vars != nil {
			out.VarsSchema = out.Bound("/vars_schema", vars.JSON(), r.Full)
		}
	}
	return out, nil
}

type listDeploymentsRequest struct {
	Tools bool `json:"tools,omitzero" jsonschema:"Only those offered as tools, with their input schemas"`
	reply.PageRequest
}

func (a *WorkflowApi) listDeployments(ctx context.Context, r listDeploymentsRequest) (reply.Page, error) {
	if r.Tools {
		return listTools(ctx, a.store.Deployments, a.library, r.PageRequest)
	}
	deployments, err := a.store.Deployments.List(ctx, r.StorePage())
	if err != nil {
		return reply.Page{}, err
	}
	return reply.Fill(r.PageRequest, deployments, func(d record.Deployment) (any, string, error) {
		ready, err := a.judgeToShow(ctx, d, lister(a.catalog, Cached))
		if err != nil {
			return nil, "", err
		}
		return newDeploymentItem(ready), d.ID, nil
	})
}

// selectDeployments reads the store page by page, and returns, ordered by id, every deployment that matches.
func selectDeployments(
	ctx context.Context, deployments record.Deployments, matches func(record.Deployment) bool,
) ([]record.Deployment, error) {
	var selected []record.Deployment
	page := record.Page{Limit: 500}
	for {
		listed, err := deployments.List(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, d := range listed {
			if matches(d) {
				selected = append(selected, d)
			}
			page.After = d.ID
		}
		if len(listed) < page.Limit {
			return selected, nil
		}
	}
}

func (a *WorkflowApi) deleteDeployment(ctx context.Context, r deleteRequest) (deleteReply, error) {
	d, err := lookup.Deployment(ctx, a.store.Deployments, r.ID)
	if err != nil {
		return deleteReply{}, err
	}
	if err := a.checkReplaceable(ctx, d); err != nil {
		return deleteReply{}, err
	}
	triggers, err := a.store.Triggers.List(ctx, d.ID, record.Page{Limit: maxUsersShown})
	if err != nil {
		return deleteReply{}, err
	}
	if len(triggers) > 0 {
		users := lookup.IDs(triggers, func(t record.Trigger) string { return "trigger " + t.ID })
		return deleteReply{}, reply.Advise(reply.InUse("the deployment "+d.ID, users),
			"trigger.list", reply.Params{"deployment": d.ID}, "see its triggers, and delete them first")
	}
	err = r.require("deploy.delete", reply.Params{"id": r.ID},
		"delete the deployment %s (%s version %d) and the state that it keeps between runs",
		r.ID, d.Artifact.ID, d.Artifact.Version)
	if err != nil {
		return deleteReply{}, err
	}
	if err := a.store.Deployments.Delete(ctx, r.ID); err != nil {
		return deleteReply{}, err
	}
	return deleted(r.ID), nil
}
