package core

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

type resumeRequest struct {
	byID
	Interrupt string          `json:"interrupt,omitzero" jsonschema:"Its id; needed when several are open"`
	Outcome   string          `json:"outcome,omitzero" jsonschema:"Needed when it has several"`
	Payload   json.RawMessage `json:"payload,omitzero" wf:"loose"`
	waiting
}

func (r resumeRequest) answerBy(caller Principal) driver.Answer {
	return driver.Answer{Interrupt: r.Interrupt, Outcome: r.Outcome, Payload: r.Payload, By: caller.Name, Role: caller.Role.String()}
}

func (a *WorkflowApi) resumeRun(ctx context.Context, r resumeRequest) (reply.RunSummary, error) {
	run, err := lookup.Run(ctx, a.store.Runs, r.ID)
	if err != nil {
		return reply.RunSummary{}, err
	}
	if err := a.answerRun(ctx, run, r.answerBy(PrincipalOf(ctx))); err != nil {
		return reply.RunSummary{}, a.nameEarlierAnswer(ctx, err, r)
	}
	return a.awaitRun(ctx, run.ID, r.wait(), r.view())
}

// answerRun consumes the interrupt only once the answer and the sources have passed their checks.
func (a *WorkflowApi) answerRun(ctx context.Context, run record.Run, answer driver.Answer) error {
	event, err := a.checkListedAnswer(ctx, run, answer)
	if err != nil {
		return refuseAnswer(err, run.ID)
	}
	artifact, err := a.library.Artifact(ctx, run.Artifact)
	if err != nil {
		return err
	}
	if problems := a.library.Judge(ctx, artifact, run.Bindings, lister(a.catalog, Live)); diag.HasErrors(problems) {
		return resumeBlocked(problems)
	}
	if event == nil {
		return a.driver.Answer(ctx, run, answer)
	}
	return a.driver.Request(ctx, run, *event)
}

func resumeBlocked(problems []diag.Diagnostic) error {
	err := diag.Errorf(diag.ResumeBlocked, "the run can't go on, and its interrupt stays open: %s", problems[0].Message)
	err.Diagnostics = reply.Found(problems).Diagnostics
	return reply.Advise(err, "source.list", reply.Params{},
		"see the sources; resume again once they are as the run needs them")
}

type cancelRequest struct {
	byID
	Undo bool `json:"undo,omitzero" jsonschema:"First undo its steps"`
}

// cancelRun answers a repeated cancel as it did the first. It waits a while for the undos.
func (a *WorkflowApi) cancelRun(ctx context.Context, r cancelRequest) (reply.RunSummary, error) {
	run, err := lookup.Run(ctx, a.store.Runs, r.ID)
	if err != nil {
		return reply.RunSummary{}, err
	}
	if run.Status == record.Cancelled {
		return a.summarize(ctx, run, reply.View{})
	}
	refusal := a.driver.Cancel(ctx, run, PrincipalOf(ctx).Name, r.Undo)
	var wait time.Duration
	if r.Undo && refusal == nil {
		wait = reply.DefaultWaitSeconds * time.Second
	}
	summary, err := a.awaitRun(ctx, run.ID, wait, reply.View{})
	// The request is refused if another cancel came first, but the caller has what they asked for.
	if err == nil && summary.Status == string(record.Cancelled) {
		return summary, nil
	}
	if err := cmp.Or(refusal, err); err != nil {
		return reply.RunSummary{}, err
	}
	return summary, nil
}
