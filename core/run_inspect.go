package core

import (
	"context"
	"errors"

	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// maxRerunsListed bounds the reruns that run.inspect lists. Inspecting the last of them gives the next ones.
const maxRerunsListed = 20

type inspectRunRequest struct {
	byID
	WaitSeconds float64 `json:"wait_seconds,omitzero" wf:"min=0"`
	Path        string  `json:"path,omitzero" jsonschema:"A JSON Pointer into the output"`
	unbounded
}

func (a *WorkflowApi) inspectRun(ctx context.Context, r inspectRunRequest) (reply.RunSummary, error) {
	run, err := a.waitForRun(ctx, r.ID, waitDuration(r.WaitSeconds))
	if err != nil {
		return reply.RunSummary{}, err
	}
	view := reply.View{Full: r.Full, Path: r.Path}
	// A call that waits goes on from where run.start left off, and so has the same reply.
	if r.WaitSeconds == 0 && r.Path == "" {
		view.History, err = a.historyOf(ctx, run)
		if err != nil {
			return reply.RunSummary{}, err
		}
	}
	return a.summarize(ctx, run, view)
}

func (a *WorkflowApi) historyOf(ctx context.Context, run record.Run) (*reply.History, error) {
	// A run whose journal is damaged can still be inspected, without its input.
	start, _ := a.journals.StartOf(ctx, run)
	history := &reply.History{Input: start.Input, Vars: start.Vars, TraceID: start.Trace.ExportedID()}
	for run.Status.Ended() && len(history.Reruns) < maxRerunsListed {
		var err error
		run, err = a.admitter.NextRerun(ctx, run)
		if errors.Is(err, record.ErrNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		history.Reruns = append(history.Reruns, reply.NewRerun(run, replay.BriefOf(run)))
	}
	return history, nil
}
