package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

func publishOperations() []Operation {
	return []Operation{operation("publish", Author, writes,
		"Check a workflow (or a draft), save it, deploy it and, given input, run it: all in one call. An invalid one is kept as a draft.",
		(*WorkflowApi).publish)}
}

type publishRequest struct {
	Workflow   json.RawMessage  `json:"workflow,omitzero" wf:"positional"`
	Draft      string           `json:"draft,omitzero" jsonschema:"In place of workflow"`
	Deployment string           `json:"deployment,omitzero" jsonschema:"Default: <name>.default"`
	Bindings   []record.Binding `json:"bindings,omitzero" jsonschema:"Default: as before, else each source to itself"`
	Tool       *bool            `json:"tool,omitzero" jsonschema:"Also offer it as the MCP tool flow_<deployment>"`
	DryRun     bool             `json:"dry_run,omitzero" jsonschema:"Only check; store and run nothing"`
	starting
}

type publishReply struct {
	Valid bool `json:"valid"`
	findings
	Draft      string           `json:"draft,omitzero"`
	Revision   int              `json:"revision,omitzero"`
	Artifact   string           `json:"artifact,omitzero"`
	Version    int              `json:"version,omitzero"`
	Deployment string           `json:"deployment,omitzero"`
	Status     string           `json:"status,omitzero"`
	ToolName   string           `json:"tool_name,omitzero"`
	Bindings   []record.Binding `json:"bindings,omitzero"`
	Run        *runSummary      `json:"run,omitzero"`
	advice
}

func (r publishRequest) check() error {
	switch {
	case (r.Workflow == nil) == (r.Draft == ""):
		return diag.Errorf(diag.InvalidParams, "give exactly one of workflow and draft")
	case r.Input == nil && (r.IdempotencyKey != "" || r.WaitSeconds != nil):
		return diag.Errorf(diag.InvalidParams, "idempotency_key and wait_seconds are for a run: give input ({} will do) to start one, or leave them out")
	}
	return r.checkKey()
}

func (a *WorkflowApi) publish(ctx context.Context, r publishRequest) (reply publishReply, err error) {
	if err := r.check(); err != nil {
		return reply, err
	}
	var draft record.Draft
	var checked *contracts.Draft
	if r.Workflow == nil {
		draft, checked, err = a.checkedDraft(ctx, r.Draft)
	} else {
		checked, err = a.check(ctx, r.Workflow)
	}
	switch {
	case err != nil:
		return reply, err
	case checked.Valid():
		return a.publishValid(ctx, r, checked)
	case r.DryRun:
		return publishReply{findings: found(checked.Diagnostics)}, nil
	case r.Workflow != nil:
		if draft, err = a.keepAsDraft(ctx, checked.Name, r.Workflow); err != nil {
			return reply, err
		}
	}
	reply = publishReply{findings: found(checked.Diagnostics), Draft: draft.ID, Revision: draft.Revision}
	reply.suggestRepair(draft, reply.Diagnostics)
	reply.NextActions = slices.Insert(reply.NextActions, 1, diag.NextAction{Operation: "publish", Params: r.again(draft.ID), Why: "then publish the draft"})
	return reply, nil
}

// again returns the parameters that repeat the request for a draft.
func (r publishRequest) again(draft string) with {
	params := with{"draft": draft}
	if r.Deployment != "" {
		params["deployment"] = r.Deployment
	}
	if r.Bindings != nil {
		params["bindings"] = r.Bindings
	}
	if r.Tool != nil {
		params["tool"] = *r.Tool
	}
	if r.IdempotencyKey != "" {
		params["idempotency_key"] = r.IdempotencyKey
	}
	if r.Input != nil {
		params["input"] = sameInput(r.Input)
	}
	return params
}

// keepAsDraft never overwrites the draft of the workflow's name, which may be somebody's work.
func (a *WorkflowApi) keepAsDraft(ctx context.Context, name string, document []byte) (record.Draft, error) {
	if !workflow.IsName(name + ".publish") {
		name = "untitled"
	}
	draft, err := a.putDraft(ctx, name, document, 0)
	if errors.Is(err, record.ErrConflict) {
		return a.putDraft(ctx, name+".publish", document, record.AnyRevision)
	}
	return draft, err
}

// publishValid makes every check that can refuse the call before it changes anything.
func (a *WorkflowApi) publishValid(ctx context.Context, r publishRequest, checked *contracts.Draft) (reply publishReply, err error) {
	d, err := a.plannedDeployment(ctx, r, checked)
	if err != nil {
		return reply, err
	}
	input, err := a.publishedInput(r, checked)
	if err != nil {
		return reply, err
	}
	first, err := a.firstWithKey(ctx, r.runOf(ctx, d))
	if err != nil {
		return reply, err
	}
	if err := a.checkStoredState(ctx, d.ID, checked); err != nil || r.DryRun {
		return publishReply{Valid: true, findings: found(checked.Diagnostics), Deployment: d.ID, Bindings: d.Bindings}, err
	}
	if d.Artifact, err = a.saveArtifact(ctx, checked); err != nil {
		return reply, err
	}
	if d, err = a.putDeployment(ctx, d); err != nil {
		return reply, err
	}
	deployed, ready, err := a.describeDeployment(ctx, d, Live)
	reply = publishReply{
		Valid: true, findings: found(slices.Concat(deployed.Diagnostics, checked.Diagnostics)), Artifact: d.Artifact.ID, Version: d.Artifact.Version,
		Deployment: d.ID, Status: deployed.Status, ToolName: deployed.ToolName, Bindings: d.Bindings, advice: deployed.advice,
	}
	if err != nil || r.Input == nil {
		return reply, err
	}
	var run runSummary
	switch {
	case first != "":
		run, err = a.awaitRun(ctx, first, r.wait(), "", r.Full)
	case ready.status() == unrunnable:
		run = refusedRun(d, ready)
	default:
		run, err = a.launch(ctx, r.runOf(ctx, d), ready, ready.start(input), r.waiting)
	}
	reply.Run, reply.advice, run.advice = &run, run.advice, advice{}
	return reply, err
}

// publishedInput returns the valid input of the run, if one is asked for.
func (a *WorkflowApi) publishedInput(r publishRequest, checked *contracts.Draft) (any, error) {
	if r.Input == nil {
		return nil, nil
	}
	input, err := a.validInput(r.Input, checked.Input, true, checked.Name)
	if err == nil {
		return input, nil
	}
	again := with{"workflow": "<the same workflow>"}
	if r.Draft != "" {
		again = with{"draft": r.Draft}
	}
	again["input"] = "<the input, mended>"
	return nil, advise(translate(err), "publish", again, "publish it with input that fits")
}

func (a *WorkflowApi) plannedDeployment(ctx context.Context, r publishRequest, checked *contracts.Draft) (record.Deployment, error) {
	id := cmp.Or(r.Deployment, checked.Name+".default")
	if err := a.checkDeployment(ctx, id, r.Bindings); err != nil {
		return record.Deployment{}, err
	}
	for _, b := range r.Bindings {
		if isUsed(checked.Program, b) {
			continue
		}
		// The source that was meant would be bound to itself, and the run would act on the wrong account.
		if _, err := a.sourceInfo(ctx, b.Logical); err != nil {
			return record.Deployment{}, diag.Errorf(diag.InvalidParams, "the workflow uses no source %q%s", b.Logical, diag.Hint(b.Logical, checked.Required))
		}
	}
	d, err := a.store.Deployments.Get(ctx, id)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return d, err
	}
	earlier := slices.DeleteFunc(d.Bindings, func(b record.Binding) bool { return !isUsed(checked.Program, b) })
	d.ID, d.Bindings = id, completeBindings(checked.Required, r.Bindings, earlier)
	if r.Tool != nil {
		d.Tool = *r.Tool
	}
	return d, a.checkTool(ctx, d)
}

// checkStoredState keeps a working deployment from being replaced by one that can't read its state.
func (a *WorkflowApi) checkStoredState(ctx context.Context, deployment string, checked *contracts.Draft) error {
	state, err := a.store.Deployments.State(ctx, deployment)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return err
	}
	problems := engine.CheckStored(checked.Program, state)
	if len(problems) == 0 {
		return nil
	}
	refusal := diag.Errorf(diag.Conflict, "%s is left as it is: %s", deployment, problems[0].Message)
	refusal.Diagnostics = problems
	return advise(refusal, "deploy.inspect", with{"id": deployment}, "see its stored state")
}
