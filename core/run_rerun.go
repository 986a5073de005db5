package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

type rerunRequest struct {
	byID
	Input    json.RawMessage `json:"input,omitzero" wf:"loose" jsonschema:"A corrected input, whole"`
	FromStep string          `json:"from_step,omitzero" jsonschema:"Reuse nothing from this step or address on"`
	Latest   bool            `json:"latest,omitzero" jsonschema:"Use the deployment as it is now"`
	// IdempotencyKey is looked for among the reruns that have followed the run.
	IdempotencyKey string `json:"idempotency_key,omitzero" jsonschema:"A repeat returns the first rerun"`
	confirmed
	Warning string `json:"warning,omitzero" jsonschema:"From a refusal: confirm only what it warned of"`
	waiting
}

type rerunReply struct {
	reply.RunSummary
	// These count the calls so far by their capability: those copied from the earlier run, and the attempts really made.
	ReusedCalls map[string]int `json:"reused_calls,omitzero"`
	NewCalls    map[string]int `json:"new_calls,omitzero"`
}

// maxCountedItems is the longest trace that a rerun reads in order to count its calls.
const maxCountedItems = 10_000

func (a *WorkflowApi) rerunAndCount(ctx context.Context, r rerunRequest) (rerunReply, error) {
	summary, err := a.rerun(ctx, r)
	out := rerunReply{RunSummary: summary}
	if err == nil && summary.RerunOf != "" && summary.TraceCount <= maxCountedItems {
		out.ReusedCalls, out.NewCalls = a.countCalls(ctx, summary.ID)
	}
	return out, err
}

// countCalls returns nil if the store fails, since the rerun has started all the same.
func (a *WorkflowApi) countCalls(ctx context.Context, id string) (reused, made map[string]int) {
	run, err := lookup.Run(ctx, a.store.Runs, id)
	if err != nil {
		return nil, nil
	}
	reused = map[string]int{}
	made = map[string]int{}
	err = a.journals.Trace(ctx, run, 0, func(item replay.Traced) bool {
		isCall := item.Use != "" && !isRefused(item.Item)
		if isCall && item.Copied {
			reused[item.Use]++
		} else if isCall {
			made[item.Use]++
		}
		return true
	})
	if err != nil {
		return nil, nil
	}
	return reused, made
}

func (a *WorkflowApi) rerun(ctx context.Context, r rerunRequest) (reply.RunSummary, error) {
	summary, err := a.tryRerun(ctx, r)
	if r.Warning != "" && err != nil && reply.AsError(err).Code == diag.Conflict {
		// Another rerun may have come first. A second plan knows of it, and so gives the new warning.
		return a.tryRerun(ctx, r)
	}
	return summary, err
}

func (a *WorkflowApi) tryRerun(ctx context.Context, r rerunRequest) (reply.RunSummary, error) {
	if err := admit.CheckCallerKey(r.IdempotencyKey); err != nil {
		return reply.RunSummary{}, err
	}
	old, err := findSupportedRun(ctx, a.store.Runs, r.ID)
	if err != nil {
		return reply.RunSummary{}, err
	}
	request, planErr := a.planRerun(ctx, r, old)
	// The key is looked for after the plan is made. A rerun that starts later still then collides with the plan's Key.
	first, err := a.admitter.FindRepeatedRerun(ctx, old, r.IdempotencyKey)
	if first.Repeated {
		return a.awaitRun(ctx, first.Run.ID, r.wait(), r.view())
	}
	if err := cmp.Or(err, planErr); err != nil {
		return reply.RunSummary{}, err
	}
	if !request.Judged.CanRun() {
		return unrunnableSummary(*request.Judged), nil
	}
	run, err := a.startRerun(ctx, request)
	if underWay, isSkipped := admit.SkippedFor(err); isSkipped {
		return a.awaitInsteadOfSkipped(ctx, underWay, r.wait(), r.view())
	}
	if err != nil {
		return reply.RunSummary{}, err
	}
	return a.summarize(ctx, run, r.view())
}

func (a *WorkflowApi) startRerun(ctx context.Context, request admit.Request) (record.Run, error) {
	result, err := a.admitter.Start(ctx, request)
	refused, isRefused := errors.AsType[*admit.Refusal](err)
	hasOtherKey := isRefused && refused.Reason == admit.KeyReused
	isUnkeyedRepeat := result.Repeated && request.Rerun.CallerKey == ""
	if hasOtherKey || isUnkeyedRepeat || errors.Is(err, record.ErrConflict) {
		old := request.Rerun.Of
		refusal := diag.Errorf(diag.Conflict, "another rerun of %s has just started", old.ID)
		return record.Run{}, reply.Advise(refusal,
			"run.list", reply.Params{"deployment": old.Deployment}, "find that run")
	}
	return result.Run, err
}

// planRerun returns the request for the new run, with its deployment judged.
// For a deployment that can't run, the request has only that verdict.
func (a *WorkflowApi) planRerun(ctx context.Context, r rerunRequest, old record.Run) (admit.Request, error) {
	if !old.Status.Ended() {
		return admit.Request{}, notEnded(diag.Conflict, old, "rerun")
	}
	recalled, err := a.recall(ctx, old, r.FromStep)
	if err != nil {
		return admit.Request{}, err
	}
	d := record.Deployment{ID: old.Deployment, Artifact: old.Artifact, Bindings: old.Bindings, Vars: recalled.Vars}
	if r.Latest {
		d, err = lookup.Deployment(ctx, a.store.Deployments, old.Deployment)
		if err != nil {
			return admit.Request{}, err
		}
	}
	ready, err := a.admitter.Judge(ctx, d, a.admitter.Live)
	if err != nil {
		return admit.Request{}, err
	}
	if !ready.CanRun() {
		return admit.Request{Judged: &ready}, nil
	}
	if !r.Latest {
		ready.Diagnostics = slices.Concat(a.warnOfNewerVersion(ctx, old), ready.Diagnostics)
	}
	replay.DropUnfitOutputs(recalled.Past, ready.Artifact.Program)
	rerun, err := a.admitter.NewRerun(ctx, old, recalled)
	if err != nil {
		return admit.Request{}, err
	}
	program := ready.Artifact.Program
	if program.HasUndo() {
		rerun.PrepareUndos(program)
	}
	rerun.Confirmed = r.Confirm
	rerun.CallerKey = r.IdempotencyKey
	rerun.Approve = func(repeats replay.Repeats) error { return r.approve(rerun, risksOf(rerun, program, repeats)) }
	input := admit.StoredInput(recalled.Input)
	if r.Input != nil {
		input = admit.CallerInput(r.Input)
	}
	return admit.Request{
		Judged:    &ready,
		Input:     input,
		Key:       rerun.Key(),
		StartedBy: PrincipalOf(ctx).Name,
		Wait:      r.wait(),
		Rerun:     rerun,
	}, nil
}

// warnOfNewerVersion returns a warning if the run's deployment has a later version of its workflow.
func (a *WorkflowApi) warnOfNewerVersion(ctx context.Context, old record.Run) []diag.Diagnostic {
	current, err := a.store.Deployments.Get(ctx, old.Deployment)
	// A run outlives its deployment, and a rerun can do without the warning.
	if err != nil || current.Artifact.ID != old.Artifact.ID || current.Artifact.Version <= old.Artifact.Version {
		return nil
	}
	return []diag.Diagnostic{diag.Warning(diag.NewerVersion, "",
		"this rerun uses version %d, as the earlier run did, though version %d is deployed; rerun with latest to use that",
		old.Artifact.Version, current.Artifact.Version)}
}

// recall returns the old run's input, and those of its results that this caller may reuse.
func (a *WorkflowApi) recall(ctx context.Context, old record.Run, fromStep string) (journal.Start, error) {
	artifact, err := lookup.Artifact(ctx, a.library, old.Artifact)
	if err != nil {
		return journal.Start{}, err
	}
	recalled, beganStep, err := a.journals.Recall(ctx, old, fromStep)
	if err != nil {
		return journal.Start{}, err
	}
	steps := artifact.Program.ByID
	if step := steps[fromStep]; step != nil && !beganStep && step.UndoneStep() != nil {
		return journal.Start{}, diag.Errorf(diag.InvalidParams,
			"a rerun can't start from %q, since that belongs to an undo; to make the step itself again, give %q", fromStep, step.UndoneStep().ID)
	}
	isKnownStep := beganStep || steps[fromStep] != nil
	if fromStep != "" && !isKnownStep {
		hint := diag.Hint(fromStep, value.Keys(steps))
		if strings.ContainsAny(fromStep, ".[#") {
			hint = "; an address must be one that the run has reached, as its trace shows it"
		}
		return journal.Start{}, diag.Errorf(diag.InvalidParams, "the run has no step %q%s", fromStep, hint)
	}
	// An answer that the caller may not give is asked for again. Otherwise one approval would serve for ever.
	role := PrincipalOf(ctx).Role
	maps.DeleteFunc(recalled.Past, func(_ string, past journal.PastStep) bool { return RoleNamed(past.Role) > role })
	return recalled, nil
}

// params returns the parameters that ask for the same rerun.
func (r rerunRequest) params() reply.Params {
	params := reply.Params{"id": r.ID}
	if r.Input != nil {
		params["input"] = sameInput(r.Input)
	}
	if r.Latest {
		params["latest"] = true
	}
	if r.FromStep != "" {
		params["from_step"] = r.FromStep
	}
	if r.IdempotencyKey != "" {
		params["idempotency_key"] = r.IdempotencyKey
	}
	return params
}
