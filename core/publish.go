package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/persisted"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

func publishOperations() []Operation {
	return []Operation{
		operation("publish", Author, writes,
			"Check a workflow (or a draft), save it, deploy it and, given input, run it. "+
				"An invalid one is kept as a draft.",
			(*WorkflowApi).publish),
	}
}

type publishRequest struct {
	Workflow   json.RawMessage  `json:"workflow,omitzero" wf:"positional"`
	Draft      string           `json:"draft,omitzero" jsonschema:"In place of workflow"`
	Revision   int              `json:"revision,omitzero" wf:"min=1"`
	Deployment string           `json:"deployment,omitzero" jsonschema:"Default: <name>.default"`
	Bindings   []record.Binding `json:"bindings,omitzero" jsonschema:"Default: as before, else by name"`
	Vars       json.RawMessage  `json:"vars,omitzero" jsonschema:"Default: as before"`
	Tool       *bool            `json:"tool,omitzero" jsonschema:"Also offer it as the tool flow_<deployment>"`
	DryRun     bool             `json:"dry_run,omitzero" jsonschema:"Only check it"`
	starting
}

type publishReply struct {
	Valid bool `json:"valid"`
	reply.Findings
	Draft      string            `json:"draft,omitzero"`
	Revision   int               `json:"revision,omitzero"`
	Artifact   string            `json:"artifact,omitzero"`
	Version    int               `json:"version,omitzero"`
	Deployment string            `json:"deployment,omitzero"`
	Status     string            `json:"status,omitzero"`
	ToolName   string            `json:"tool_name,omitzero"`
	Bindings   []record.Binding  `json:"bindings,omitzero"`
	Vars       jsontext.Value    `json:"vars,omitzero"`
	Run        *reply.RunSummary `json:"run,omitzero"`
	// State is what the deployment has persisted once the run has ended, if that is small.
	State jsontext.Value `json:"state,omitzero"`
	reply.Advice
}

func (r publishRequest) wantsRun() bool {
	return r.Input != nil
}

func (r publishRequest) check() error {
	hasWorkflow := r.Workflow != nil
	hasDraft := r.Draft != ""
	if hasWorkflow == hasDraft {
		return diag.Errorf(diag.InvalidParams, "give exactly one of workflow and draft")
	}
	if r.Revision != 0 && !hasDraft {
		return diag.Errorf(diag.InvalidParams, "revision goes with draft")
	}
	hasRunOptions := r.IdempotencyKey != "" || r.WaitSeconds != nil
	if hasRunOptions && !r.wantsRun() {
		return diag.Errorf(diag.InvalidParams,
			"idempotency_key and wait_seconds are for a run: give input ({} will do) to start one, or leave them out")
	}
	return admit.CheckCallerKey(r.IdempotencyKey)
}

func (a *WorkflowApi) publish(ctx context.Context, r publishRequest) (publishReply, error) {
	if err := r.check(); err != nil {
		return publishReply{}, err
	}
	var draft record.Draft
	var checked *contracts.Draft
	var err error
	if r.Draft != "" {
		draft, checked, err = a.checkedDraft(ctx, r.Draft)
	} else {
		checked, err = checkWorkflow(ctx, a.library, r.Workflow)
	}
	if err != nil {
		return publishReply{}, err
	}
	if r.Revision != 0 && r.Revision != draft.Revision {
		return publishReply{}, staleRevision(draft, r.Revision)
	}
	if checked.Valid() {
		return a.publishValid(ctx, r, checked)
	}

	out := publishReply{Findings: reply.Found(checked.Diagnostics)}
	if r.DryRun {
		return out, nil
	}
	if r.Draft == "" {
		draft, err = keepAsDraft(ctx, a.store.Drafts, checked.Name, r.Workflow)
		if err != nil {
			return publishReply{}, err
		}
	}
	out.Draft = draft.ID
	out.Revision = draft.Revision
	suggestDraftFix(&out.Advice, draft, out.Diagnostics)
	// Publishing comes second: after the fix, and before any further reading.
	retry := diag.NextAction{Operation: "publish", Params: r.forDraft(draft.ID), Why: "then publish the draft"}
	out.NextActions = slices.Insert(out.NextActions, 1, retry)
	return out, nil
}

// forDraft returns the parameters that repeat the request for a draft.
func (r publishRequest) forDraft(draft string) reply.Params {
	params := reply.Params{"draft": draft}
	if r.Deployment != "" {
		params["deployment"] = r.Deployment
	}
	if r.Bindings != nil {
		params["bindings"] = r.Bindings
	}
	if r.Vars != nil {
		params["vars"] = sameInput(r.Vars)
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

// publishValid makes every check that can refuse the call before it changes anything.
func (a *WorkflowApi) publishValid(ctx context.Context, r publishRequest, valid *contracts.Draft) (publishReply, error) {
	d, err := a.planDeployment(ctx, r, valid)
	if err != nil {
		return publishReply{}, err
	}
	var run admit.Request
	if r.wantsRun() {
		run, err = a.planRun(ctx, r, valid, d.ID)
		if err != nil {
			return publishReply{}, err
		}
	}
	if err := checkStoredState(ctx, a.states, d.ID, valid); err != nil {
		return publishReply{}, err
	}
	out := publishReply{Valid: true, Findings: reply.Found(valid.Diagnostics), Deployment: d.ID, Bindings: d.Bindings, Vars: d.Vars}
	if r.DryRun {
		out.Findings = reply.Found(slices.Concat(a.linkWarnings(valid.Needs), valid.Diagnostics))
		return out, nil
	}

	d.Artifact, err = saveArtifact(ctx, a.store.Artifacts, valid)
	if err != nil {
		return publishReply{}, err
	}
	ready, err := a.deploy(ctx, d)
	if err != nil {
		return publishReply{}, err
	}
	removeLeftDrafts(ctx, a.store.Drafts, valid.Name, r.Draft)
	warnings := slices.Concat(triggerWarnings(ctx, a.triggers, d), parentWarnings(ctx, a.store.Parents, d.Artifact))
	deployed := a.newDeploymentReply(ready, warnings)
	out.Findings = reply.Found(slices.Concat(deployed.Diagnostics, valid.Diagnostics))
	out.Artifact = d.Artifact.ID
	out.Version = d.Artifact.Version
	out.Status = deployed.Status
	out.ToolName = deployed.ToolName
	out.Advice = deployed.Advice
	if !r.wantsRun() {
		if ready.CanRun() {
			out.NextActions = slices.Concat(a.rerunOfFailure(ctx, d.ID), out.NextActions)
		}
		return out, nil
	}

	run.Judged = &ready
	summary, err := a.admitForCaller(ctx, run, r.view())
	if err != nil {
		return publishReply{}, err
	}
	// The next actions are about the run, and stand at the top level as in every reply.
	out.Advice = summary.Advice
	summary.Advice = reply.Advice{}
	out.Run = &summary
	if summary.EndedAt != "" && len(machine.PersistedVariables(valid.Program)) > 0 {
		out.State = a.smallState(ctx, d.ID)
	}
	return out, nil
}

const maxShownStateBytes = 1000

// smallState returns a deployment's persisted state, or nil if it is large. The publish stands without it,
// so it ignores the store's errors.
func (a *WorkflowApi) smallState(ctx context.Context, deployment string) jsontext.Value {
	state, err := a.states.Current(ctx, deployment)
	if err != nil {
		return nil
	}
	if data := value.Encode(state.Values); len(data) <= maxShownStateBytes {
		return data
	}
	return nil
}

// recentRuns is how many of a deployment's latest runs a publish searches for a failure.
const recentRuns = 20

// rerunOfFailure returns the action that finishes the latest recent failure which has no rerun, or nil.
// The publish stands without it, so it ignores the store's errors.
func (a *WorkflowApi) rerunOfFailure(ctx context.Context, deployment string) []diag.NextAction {
	runs, _ := a.store.Runs.List(ctx, record.RunFilter{Deployment: deployment}, record.Page{Limit: recentRuns})
	for _, run := range runs {
		if run.Status != record.Failed {
			continue
		}
		if _, err := a.admitter.NextRerun(ctx, run); errors.Is(err, record.ErrNotFound) {
			return []diag.NextAction{{
				Operation: "run.rerun",
				Params:    reply.Params{"id": run.ID, "latest": true},
				Why:       "finish the run that has failed; starting it anew would repeat its effects",
			}}
		}
	}
	return nil
}

// planDeployment returns the deployment to store, but for its artifact. What the
// request doesn't say is kept from the deployment that it replaces.
func (a *WorkflowApi) planDeployment(
	ctx context.Context, r publishRequest, valid *contracts.Draft,
) (record.Deployment, error) {
	id := cmp.Or(r.Deployment, workflow.DefaultDeployment(valid.Name))
	if err := checkBindings(ctx, a.catalog, r.Bindings); err != nil {
		return record.Deployment{}, err
	}
	if err := checkID("deployment", id); err != nil {
		return record.Deployment{}, err
	}
	if err := checkLogicalSources(ctx, a.catalog, r.Bindings, valid); err != nil {
		return record.Deployment{}, err
	}
	earlier, err := a.store.Deployments.Get(ctx, id)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return record.Deployment{}, err
	}
	if err == nil {
		if err := a.checkReplaceable(ctx, earlier); err != nil {
			return record.Deployment{}, err
		}
	}
	vars, err := a.planVars(ctx, r.Vars, earlier, valid.Workflow)
	if err != nil {
		return record.Deployment{}, err
	}

	stillNeeded := slices.DeleteFunc(earlier.Bindings, func(b record.Binding) bool { return !mayNeed(valid.Program, b) })
	d := record.Deployment{
		ID:       id,
		Bindings: completeBindings(valid.Required, slices.Concat(r.Bindings, stillNeeded)),
		Vars:     vars,
		Tool:     earlier.Tool,
	}
	if r.Tool != nil {
		d.Tool = *r.Tool
	}
	if err := checkToolName(ctx, a.store.Deployments, d); err != nil {
		return record.Deployment{}, err
	}
	return d, nil
}

// parentWarnings names the deployments that go on running an older version of an artifact as a
// subworkflow. The publish stands without them, so it ignores the store's errors.
func parentWarnings(ctx context.Context, parents record.Parents, published record.ArtifactRef) []diag.Diagnostic {
	if parents == nil || published.Version == 1 {
		return nil
	}
	uses, _ := parents.UsingOlder(ctx, published, maxUsersShown)
	var warnings []diag.Diagnostic
	for _, use := range uses {
		warnings = append(warnings, diag.Warning(diag.NewerVersion, "",
			"%s still runs version %d of %s as a subworkflow; to use version %d, publish %s again, and then any workflow that runs it",
			use.Deployment, use.Version, published.ID, published.Version, use.Parent))
	}
	return warnings
}

// checkLogicalSources refuses a binding whose logical source looks misspelled. The
// source that was meant would be bound to itself, and the run would act on the wrong account.
func checkLogicalSources(ctx context.Context, catalog Catalog, bindings []record.Binding, valid *contracts.Draft) error {
	for _, b := range bindings {
		if mayNeed(valid.Program, b) {
			continue
		}
		if _, err := findSource(ctx, catalog, b.Logical); err != nil {
			hint := diag.Hint(b.Logical, valid.Required)
			return diag.Errorf(diag.InvalidParams, "the workflow uses no source %q%s", b.Logical, hint)
		}
	}
	return nil
}

// planRun checks the input and the key, and returns the request for the run. It lacks only the judged deployment.
func (a *WorkflowApi) planRun(
	ctx context.Context, r publishRequest, valid *contracts.Draft, deployment string,
) (admit.Request, error) {
	input, err := a.decoder.FromCaller(r.Input, valid.Input, valid.Name)
	if err == nil {
		err = a.decoder.CheckFiles(ctx, input, valid.Input, "input")
	}
	if err != nil {
		again := reply.Params{"workflow": sameWorkflow}
		if r.Draft != "" {
			again = reply.Params{"draft": r.Draft}
		}
		again["input"] = "<the input, fixed>"
		return admit.Request{}, reply.Advise(err, "publish", again, "publish it with input that fits")
	}
	run := r.admitRequest(ctx, deployment)
	run.Input = admit.CheckedInput(input)
	_, err = a.admitter.FindRepeat(ctx, deployment, run.Key)
	if refusal, ok := errors.AsType[*admit.Refusal](err); ok {
		return admit.Request{}, keyReused(refusal)
	}
	if err != nil {
		return admit.Request{}, err
	}
	return run, nil
}

// checkStoredState keeps a working deployment from being replaced by one that can't read its state.
func checkStoredState(ctx context.Context, states *persisted.Keeper, id string, valid *contracts.Draft) error {
	state, err := states.Current(ctx, id)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return err
	}
	problems := machine.CheckStored(valid.Program, state.Values)
	if len(problems) == 0 {
		return nil
	}
	refusal := diag.Errorf(diag.Conflict, "%s is left as it is: %s", id, problems[0].Message)
	refusal.Diagnostics = problems
	return reply.Advise(refusal, "deploy.inspect", reply.Params{"id": id}, "see its stored state")
}
