package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

func controlOperations() []Operation {
	return []Operation{
		operation("run.resume", Operator, writes, "Answer a run's open interrupt, and wait a while for the run.", (*WorkflowApi).resumeRun),
		operation("run.cancel", Operator, writes, "Cancel a run, and its calls in flight.", (*WorkflowApi).cancelRun),
		operation("run.rerun", Operator, writes, "Run an ended run again, reusing the results of the steps that succeeded.", (*WorkflowApi).rerun),
		operation("run.delete", Author, destroys, "Delete an ended run and its trace.", (*WorkflowApi).deleteRun),
	}
}

type resumeRequest struct {
	byID
	Interrupt string          `json:"interrupt,omitzero" jsonschema:"Its id; needed when several are open"`
	Outcome   string          `json:"outcome,omitzero" jsonschema:"Needed when it has several"`
	Payload   json.RawMessage `json:"payload,omitzero" wf:"loose"`
	waiting
}

// resumeRun consumes the interrupt only once the answer and the sources have passed their checks.
func (a *WorkflowApi) resumeRun(ctx context.Context, r resumeRequest) (runSummary, error) {
	run, err := a.run(ctx, r.ID)
	if err != nil {
		return runSummary{}, err
	}
	event, err := a.answer(ctx, run, r)
	if err != nil {
		return runSummary{}, advise(translate(err), "run.inspect", with{"id": run.ID}, "see where the run stands")
	}
	artifact, err := a.library.Artifact(ctx, run.Artifact)
	if err != nil {
		return runSummary{}, err
	}
	if problems := a.library.Judge(ctx, artifact, run.Bindings, a.lister(Live)); diag.HasErrors(problems) {
		blocked := diag.Errorf(diag.ResumeBlocked, "the run can't go on, and its interrupt stays open: %s", problems[0].Message)
		blocked.Diagnostics = found(problems).Diagnostics
		return runSummary{}, advise(blocked, "source.list", with{}, "see the sources; resume again once they are as the run needs them")
	}
	if err := a.engine.Request(ctx, run.ID, event); err != nil {
		return runSummary{}, err
	}
	return a.awaitRun(ctx, run.ID, r.wait(), "", r.Full)
}

func (a *WorkflowApi) answer(ctx context.Context, run record.Run, r resumeRequest) (engine.Event, error) {
	interrupt, err := openInterrupt(run, r.Interrupt)
	if err != nil {
		return engine.Event{}, err
	}
	principal := PrincipalOf(ctx)
	if needed := Role(slices.Index(roleNames, interrupt.Role)); principal.Role < needed {
		return engine.Event{}, forbidden("answering "+interrupt.Step, needed, principal.Role)
	}
	payload, err := a.validInput(r.Payload, schema.Any, false, "")
	if err != nil {
		return engine.Event{}, err
	}
	outcome, payload, err := interrupt.CheckAnswer(r.Outcome, payload)
	return engine.Event{Kind: engine.Resumed, Step: interrupt.ID, Outcome: outcome, Output: value.Encode(payload), By: principal.Name}, err
}

func openInterrupt(run record.Run, id string) (*engine.Interrupt, error) {
	detail, err := engine.DetailOf(run)
	if err != nil {
		return nil, err
	}
	var open []string
	for i, interrupt := range detail.Interrupts {
		if interrupt.ID == id || id == "" && len(detail.Interrupts) == 1 {
			return &detail.Interrupts[i], nil
		}
		if i < 20 {
			open = append(open, interrupt.ID+" ("+interrupt.Step+")")
		}
	}
	switch {
	case open == nil:
		return nil, diag.Errorf(diag.Conflict, "the run %s is %s, and has no open interrupt", run.ID, run.Status)
	case id == "":
		return nil, diag.Errorf(diag.InvalidParams, "several interrupts are open, so name one: %s", strings.Join(open, ", "))
	}
	return nil, diag.Errorf(diag.Conflict, "the interrupt %q is not open; open now: %s", id, strings.Join(open, ", "))
}

// cancelRun answers a repeated cancel as it did the first.
func (a *WorkflowApi) cancelRun(ctx context.Context, r byID) (runSummary, error) {
	run, err := a.run(ctx, r.ID)
	if err != nil {
		return runSummary{}, err
	}
	if run.Status == record.Cancelled {
		return summarize(run, "", false)
	}
	refusal := a.engine.Request(ctx, run.ID, engine.Event{Kind: engine.Cancelled, By: PrincipalOf(ctx).Name})
	s, err := a.awaitRun(ctx, run.ID, 0, "", false)
	if s.Status == string(record.Cancelled) {
		return s, err
	}
	return s, cmp.Or(refusal, err)
}

type rerunRequest struct {
	byID
	FromStep string `json:"from_step,omitzero" jsonschema:"Reuse nothing from this step on"`
	Latest   bool   `json:"latest,omitzero" jsonschema:"Use the deployment as it is now"`
	confirmed
	waiting
}

// needs asks for a confirmation, unless the request has one.
func (r rerunRequest) needs(what string, args ...any) error {
	return r.confirm("run.rerun", with{"id": r.ID, "latest": r.Latest, "from_step": r.FromStep}, what, args...)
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
	input, err := a.validInput(start.Input, program.Input, true, d.Artifact.ID)
	if err != nil {
		return runSummary{}, err
	}
	start.Input, start.State, start.Warnings, start.Confirmed = value.Encode(input), ready.state, ready.diagnostics, r.Confirm
	last, err := a.lastRerun(ctx, old, &start)
	if err != nil {
		return runSummary{}, err
	}
	run := record.Run{Deployment: d.ID, Artifact: d.Artifact, Bindings: d.Bindings, Key: rerunKey(last), RerunOf: old.ID, StartedBy: PrincipalOf(ctx).Name}
	if err := r.confirmRepeats(last, a.engine.Repeats(program, run, start)); err != nil {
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

// lastRerun returns the end of a run's line, which may be that run, and adds its effects to start.
func (a *WorkflowApi) lastRerun(ctx context.Context, old record.Run, start *engine.Start) (last record.Run, err error) {
	for next := old; err == nil; next, err = a.store.Runs.ByKey(ctx, old.Deployment, rerunKey(last)) {
		last = next
	}
	if !errors.Is(err, record.ErrNotFound) {
		return last, err
	}
	if last.ID == old.ID {
		return last, nil
	}
	later, _, err := a.engine.Recall(ctx, last, "")
	start.AddEffects(later)
	return last, err
}

func (r rerunRequest) confirmRepeats(last record.Run, repeats []string) error {
	var err error
	if !last.Status.Ended() {
		err = r.needs("run beside the earlier rerun %s, which is %s and may make the same calls", last.ID, last.Status)
	} else if len(repeats) > 0 {
		steps := value.Preview([]byte(strings.Join(repeats, ", ")), 500)
		err = r.needs("send again calls that are not idempotent and had succeeded or were in doubt: %s", steps)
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
	if steps := artifact.Program.ByID; err == nil && r.FromStep != "" && !begun && steps[r.FromStep] == nil {
		err = diag.Errorf(diag.InvalidParams, "the run has no step %q%s", r.FromStep, diag.Hint(r.FromStep, value.Keys(steps)))
	}
	return old, start, err
}

func (a *WorkflowApi) deleteRun(ctx context.Context, r deleteRequest) (deleted, error) {
	run, err := a.run(ctx, r.ID)
	if err != nil {
		return deleted{}, err
	}
	if !run.Status.Ended() {
		refusal := diag.Errorf(diag.InUse, "the run %s is %s; only one that has ended can be deleted", run.ID, run.Status)
		return deleted{}, advise(refusal, "run.cancel", with{"id": run.ID}, "end it first")
	}
	if err := r.confirm("run.delete", with{"id": r.ID}, "delete the %s run %s, with its output and its %d trace items", run.Status, run.ID, run.TraceCount); err != nil {
		return deleted{}, err
	}
	if err := a.store.Sweeper.Delete(ctx, r.ID); errors.Is(err, record.ErrNotFound) {
		return deleted{}, a.runNotFound(ctx, err, r.ID)
	} else if err != nil {
		return deleted{}, err
	}
	return deleted{r.ID, true}, nil
}
