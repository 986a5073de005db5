package core

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// maxWaitSeconds is the longest that one operation waits for a run. A longer wait is cut to it.
const maxWaitSeconds = 3600

func runOperations() []Operation {
	return []Operation{
		operation("run.start", Operator, writes,
			"Run a deployment, and wait a while for it.", (*WorkflowApi).startRun),
		operation("run.inspect", Viewer, reads,
			"Show or wait for a run's status, output, error and interrupts. Without a wait, also input and answers.", (*WorkflowApi).inspectRun),
		operation("run.list", Viewer, reads,
			"List or search runs, newest first.", (*WorkflowApi).listRuns),
		operation("run.trace", Viewer, reads,
			"Show each step's input, and output or error. It is long without step or failed.", (*WorkflowApi).traceRun),
		operation("run.export", Author, reads,
			"Write a run as a test, with its results as mocks.", (*WorkflowApi).exportRun),
		operation("run.resume", Operator, writes,
			"Answer a run's open interrupt, and wait a while.", (*WorkflowApi).resumeRun),
		operation("run.cancel", Operator, writes,
			"Cancel a run, and its calls in flight.", (*WorkflowApi).cancelRun),
		operation("run.rerun", Operator, writes,
			"Run an ended run again, reusing what succeeded.", (*WorkflowApi).rerunAndCount),
		operation("run.rerun_many", Operator, writes,
			"Rerun the failed runs that match, or those of another status, except any that would repeat an effect.", (*WorkflowApi).rerunMany),
		operation("run.cancel_many", Operator, writes,
			"Cancel the unfinished runs that match.", (*WorkflowApi).cancelMany),
		operation("run.delete", Author, destroys,
			"Delete an ended run and its trace.", (*WorkflowApi).deleteRun),
	}
}

// waiting is part of each request that sets a run going and then waits for it.
type waiting struct {
	WaitSeconds *float64 `json:"wait_seconds,omitzero" wf:"min=0" jsonschema:"Default 25"`
	unbounded
}

func (w waiting) wait() time.Duration {
	if w.WaitSeconds == nil {
		return reply.DefaultWaitSeconds * time.Second
	}
	return waitDuration(*w.WaitSeconds)
}

func (w waiting) view() reply.View {
	return reply.View{Full: w.Full}
}

func waitDuration(seconds float64) time.Duration {
	return time.Duration(min(seconds, maxWaitSeconds) * float64(time.Second))
}

// awaitRun shows a run once it has ended or is interrupted, or else as it stands after the wait.
func (a *WorkflowApi) awaitRun(
	ctx context.Context, id string, wait time.Duration, view reply.View,
) (reply.RunSummary, error) {
	run, err := a.waitForRun(ctx, id, wait)
	if err != nil {
		return reply.RunSummary{}, err
	}
	return a.summarize(ctx, run, view)
}

func (a *WorkflowApi) waitForRun(ctx context.Context, id string, wait time.Duration) (record.Run, error) {
	run, err := a.driver.Wait(ctx, id, wait)
	if errors.Is(err, record.ErrNotFound) {
		return record.Run{}, lookup.RunNotFound(ctx, a.store.Runs, id)
	}
	return run, err
}

// summarize reads nothing but the row, unless the view is full and the row lists only the first open interrupts.
func (a *WorkflowApi) summarize(ctx context.Context, run record.Run, view reply.View) (reply.RunSummary, error) {
	var detail machine.Detail
	var err error
	if view.Full {
		detail, err = a.journals.WholeDetail(ctx, run)
	} else {
		detail, err = replay.DetailOf(run)
	}
	if err != nil {
		return reply.RunSummary{}, err
	}
	summary, err := reply.Summarize(run, detail, view)
	if err == nil && detail.WaitsFor(machine.ForTurn) {
		a.showRunAhead(ctx, &summary)
	}
	return summary, err
}

// findSupportedRun returns a run that an operation is to act on. It refuses one that needs a newer wf.
func findSupportedRun(ctx context.Context, runs record.Runs, id string) (record.Run, error) {
	run, err := lookup.Run(ctx, runs, id)
	if err != nil {
		return record.Run{}, err
	}
	if err := feature.Check("the run "+run.ID, run.Needs); err != nil {
		return record.Run{}, err
	}
	return run, nil
}

// notEnded refuses to have a run "deleted" or "rerun" before its end.
func notEnded(code string, run record.Run, participle string) error {
	err := diag.Errorf(code, "the run %s is %s; only one that has ended can be %s", run.ID, run.Status, participle)
	return reply.Advise(err, "run.cancel", reply.Params{"id": run.ID}, "end it first")
}

func (a *WorkflowApi) deleteRun(ctx context.Context, r deleteRequest) (deleteReply, error) {
	run, err := findSupportedRun(ctx, a.store.Runs, r.ID)
	if err != nil {
		return deleteReply{}, err
	}
	if !run.Status.Ended() {
		return deleteReply{}, notEnded(diag.InUse, run, "deleted")
	}
	filesNote := ""
	if slices.Contains(run.Needs, feature.Files) {
		filesNote = ", and the files that only this run refers to"
	}
	err = r.require("run.delete", reply.Params{"id": r.ID},
		"delete the %s run %s, with its output and its %d trace items%s", run.Status, run.ID, run.TraceCount, filesNote)
	if err != nil {
		return deleteReply{}, err
	}
	err = a.store.Sweeper.Delete(ctx, r.ID)
	if errors.Is(err, record.ErrNotFound) {
		return deleteReply{}, lookup.RunNotFound(ctx, a.store.Runs, r.ID)
	}
	if err != nil {
		return deleteReply{}, err
	}
	a.files.DeleteExpired(ctx)
	return deleted(r.ID), nil
}
