package core

import (
	"context"
	"errors"
	"maps"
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
	FromStep string `json:"from_step,omitzero" jsonschema:"Reuse nothing from this step on"`
	Latest   bool   `json:"latest,omitzero" jsonschema:"Use the deployment as it is now"`
	confirmed
	waiting
}

func (a *WorkflowApi) rerun(ctx context.Context, r rerunRequest) (reply.RunSummary, error) {
	old, err := findSupportedRun(ctx, a.store.Runs, r.ID)
	if err != nil {
		return reply.RunSummary{}, err
	}
	if !old.Status.Ended() {
		return reply.RunSummary{}, notEnded(diag.Conflict, old, "rerun")
	}
	request, err := a.planRerun(ctx, r, old)
	if err != nil {
		return reply.RunSummary{}, err
	}
	if !request.Judged.CanRun() {
		return unrunnableSummary(*request.Judged), nil
	}
	result, err := a.admitter.Start(ctx, request)
	if underWay, isSkipped := admit.SkippedFor(err); isSkipped {
		return a.awaitInsteadOfSkipped(ctx, underWay, r.wait(), r.view())
	}
	if result.Repeated || errors.Is(err, record.ErrConflict) {
		refusal := diag.Errorf(diag.Conflict, "another rerun of %s has just started", old.ID)
		return reply.RunSummary{}, reply.Advise(refusal,
			"run.list", reply.Params{"deployment": old.Deployment}, "find that run")
	}
	if err != nil {
		return reply.RunSummary{}, err
	}
	return a.summarize(ctx, result.Run, r.view())
}

// planRerun returns the request for the new run, with its deployment judged.
// For a deployment that can't run, the request has only that verdict.
func (a *WorkflowApi) planRerun(ctx context.Context, r rerunRequest, old record.Run) (admit.Request, error) {
	recalled, err := a.recall(ctx, old, r.FromStep)
	if err != nil {
		return admit.Request{}, err
	}
	d := record.Deployment{ID: old.Deployment, Artifact: old.Artifact, Bindings: old.Bindings}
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
	replay.DropUnfitOutputs(recalled.Past, ready.Artifact.Program)
	rerun, err := a.admitter.NewRerun(ctx, old, recalled)
	if err != nil {
		return admit.Request{}, err
	}
	persistsAgain := ready.Artifact.Program.Persists && rerun.AnyCompleted
	rerun.Confirmed = r.Confirm
	rerun.Approve = func(repeats []string) error { return r.approve(rerun.Last, repeats, persistsAgain) }
	return admit.Request{
		Judged:    &ready,
		Input:     admit.StoredInput(recalled.Input),
		Key:       rerun.Key(),
		StartedBy: PrincipalOf(ctx).Name,
		Wait:      r.wait(),
		Rerun:     rerun,
	}, nil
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
	isKnownStep := beganStep || steps[fromStep] != nil
	if fromStep != "" && !isKnownStep {
		hint := diag.Hint(fromStep, value.Keys(steps))
		return journal.Start{}, diag.Errorf(diag.InvalidParams, "the run has no step %q%s", fromStep, hint)
	}
	// An answer that the caller may not give is asked for again. Otherwise one approval would serve for ever.
	role := PrincipalOf(ctx).Role
	maps.DeleteFunc(recalled.Past, func(_ string, past journal.PastStep) bool { return RoleNamed(past.Role) > role })
	return recalled, nil
}

// approve asks for a confirmation if the rerun may do something a second time.
// The argument last is the latest rerun of the run, or else the run itself.
func (r rerunRequest) approve(last record.Run, repeats []string, persistsAgain bool) error {
	var err error
	switch {
	case !last.Status.Ended():
		err = r.require("run.rerun", r.params(),
			"run beside the earlier rerun %s, which is %s and may make the same calls", last.ID, last.Status)
	case len(repeats) > 0:
		err = r.require("run.rerun", r.params(),
			"send again calls that are not idempotent and had succeeded or were in doubt: %s",
			reply.Shorten(strings.Join(repeats, ", ")))
	case persistsAgain:
		err = r.require("run.rerun", r.params(),
			"write to the deployment's persisted state again, as a completed run has already")
	}
	if err == nil || last.ID == r.ID {
		return err
	}
	return reply.Advise(err, "run.inspect", reply.Params{"id": last.ID},
		"see the latest rerun of this run; a rerun of that one reuses its results")
}

// params returns the parameters that ask for the same rerun.
func (r rerunRequest) params() reply.Params {
	params := reply.Params{"id": r.ID}
	if r.Latest {
		params["latest"] = true
	}
	if r.FromStep != "" {
		params["from_step"] = r.FromStep
	}
	return params
}
