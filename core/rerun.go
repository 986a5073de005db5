package core

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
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

// needs asks for a confirmation, unless the request has one.
func (r rerunRequest) needs(what string, args ...any) error {
	again := with{"id": r.ID}
	if r.Latest {
		again["latest"] = true
	}
	if r.FromStep != "" {
		again["from_step"] = r.FromStep
	}
	return r.confirm("run.rerun", again, what, args...)
}

func (a *WorkflowApi) rerun(ctx context.Context, r rerunRequest) (runSummary, error) {
	old, start, err := a.recall(ctx, r)
	if err != nil {
		return runSummary{}, err
	}
	d := record.Deployment{ID: old.Deployment, Artifact: old.Artifact, Bindings: old.Bindings}
	if r.Latest {
		if d, err = a.deployment(ctx, old.Deployment); err != nil {
			return runSummary{}, err
		}
	}
	ready, err := a.judge(ctx, d, Live)
	if err != nil || ready.status() == unrunnable {
		return refusedRun(d, ready), err
	}
	program := ready.artifact.Program
	input, err := a.validOldInput(start.Input, program.Input, d.Artifact.ID)
	if err != nil {
		return runSummary{}, err
	}
	start.Input, start.State, start.Warnings, start.Confirmed = value.Encode(input), ready.state, ready.diagnostics, r.Confirm
	last, err := a.lastRerun(ctx, old, &start)
	if err != nil {
		return runSummary{}, err
	}
	run := record.Run{Deployment: d.ID, Artifact: d.Artifact, Bindings: d.Bindings, Key: rerunKey(last.Run), RerunOf: old.ID, StartedBy: PrincipalOf(ctx).Name}
	if err := r.confirmRepeats(last, a.engine.Repeats(program, run, start), program.Persists && last.anyCompleted); err != nil {
		return runSummary{}, err
	}
	if run, err = a.engine.Start(ctx, run, program, start, r.wait()); errors.Is(err, record.ErrConflict) {
		refusal := diag.Errorf(diag.Conflict, "another rerun of %s has just started", old.ID)
		return runSummary{}, advise(refusal, "run.list", with{"deployment": d.ID}, "find that run")
	} else if err != nil {
		return runSummary{}, err
	}
	return summarize(run, "", r.Full)
}

// rerunKey is the key of the rerun that follows a run. So a run's reruns, and
// theirs, form one line, in which each knows the effects of all before it.
func rerunKey(after record.Run) string { return "\x00after " + after.ID }

// lineEnd is the latest run of a line.
type lineEnd struct {
	record.Run
	anyCompleted bool
}

// lastRerun returns the end of a run's line, which may be that run, and adds its effects to start.
func (a *WorkflowApi) lastRerun(ctx context.Context, old record.Run, start *engine.Start) (last lineEnd, err error) {
	for next := old; err == nil; next, err = a.store.Runs.ByKey(ctx, old.Deployment, rerunKey(last.Run)) {
		last = lineEnd{next, last.anyCompleted || next.Status == record.Completed}
	}
	if !errors.Is(err, record.ErrNotFound) {
		return last, err
	}
	if last.ID == old.ID {
		return last, nil
	}
	later, _, err := a.engine.Recall(ctx, last.Run, "")
	start.AddEffects(later)
	return last, err
}

func (r rerunRequest) confirmRepeats(last lineEnd, repeats []string, persisted bool) error {
	var err error
	if !last.Status.Ended() {
		err = r.needs("run beside the earlier rerun %s, which is %s and may make the same calls", last.ID, last.Status)
	} else if len(repeats) > 0 {
		steps := value.Preview([]byte(strings.Join(repeats, ", ")), 500)
		err = r.needs("send again calls that are not idempotent and had succeeded or were in doubt: %s", steps)
	} else if persisted {
		err = r.needs("write to the deployment's persisted state again, as a completed run has already")
	}
	if err != nil && last.ID != r.ID {
		return advise(translate(err), "run.inspect", with{"id": last.ID}, "see the latest rerun of this run; a rerun of that one reuses its results")
	}
	return err
}

func (a *WorkflowApi) recall(ctx context.Context, r rerunRequest) (old record.Run, start engine.Start, err error) {
	if old, err = a.run(ctx, r.ID); err != nil {
		return old, start, err
	}
	if !old.Status.Ended() {
		refusal := diag.Errorf(diag.Conflict, "the run %s is %s; only one that has ended can be rerun", old.ID, old.Status)
		return old, start, advise(refusal, "run.cancel", with{"id": old.ID}, "end it first")
	}
	artifact, err := a.artifact(ctx, old.Artifact)
	if err != nil {
		return old, start, err
	}
	start, begun, err := a.engine.Recall(ctx, old, r.FromStep)
	// An answer that the caller may not give is asked for again, else one approval would serve for ever.
	maps.DeleteFunc(start.Past, func(_ string, deed engine.Deed) bool { return RoleNamed(deed.Role) > PrincipalOf(ctx).Role })
	if steps := artifact.Program.ByID; err == nil && r.FromStep != "" && !begun && steps[r.FromStep] == nil {
		err = diag.Errorf(diag.InvalidParams, "the run has no step %q%s", r.FromStep, diag.Hint(r.FromStep, value.Keys(steps)))
	}
	return old, start, err
}
