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
		return engine.Event{}, forbidden("answering "+interrupt.Step, needed, principal)
	}
	wanted, _ := schema.Parse(interrupt.ResumeSchema)
	payload, err := a.decodeInput(r.Payload, wanted)
	if err != nil {
		return engine.Event{}, err
	}
	slips := wanted.Type.Slips(payload)
	outcome, payload, err := interrupt.CheckAnswer(r.Outcome, payload)
	// A call in doubt is answered with the call's own output, whose keys nobody chose.
	if err == nil && len(slips) > 0 && interrupt.Kind == engine.KindStep {
		err = schema.Refusal("the payload doesn't fit resume_schema", "/payload", slips)
	}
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
