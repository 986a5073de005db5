package core

import (
	"context"
	"time"

	"github.com/wf/wf/core/internal/reply"
)

// awaitInsteadOfSkipped answers a request whose run "concurrency" has skipped, with the run that is under way.
func (a *WorkflowApi) awaitInsteadOfSkipped(
	ctx context.Context, underWay string, wait time.Duration, view reply.View,
) (reply.RunSummary, error) {
	summary, err := a.awaitRun(ctx, underWay, wait, view)
	if err != nil {
		return reply.RunSummary{}, err
	}
	summary.Skipped = true
	return summary, nil
}

// showRunAhead completes the summary of a run that waits for its turn. The row can't
// name the run that it waits for, since that changes while the row stays as it is.
func (a *WorkflowApi) showRunAhead(ctx context.Context, summary *reply.RunSummary) {
	turn, err := a.store.Places.Turn(ctx, summary.ID)
	if err != nil {
		return // The summary is true without it, and whoever has started the run must learn its id.
	}
	if turn.HasCome {
		summary.WaitingFor = nil
	}
	if len(turn.Behind) > 0 {
		summary.WaitingFor[0].Run = turn.Behind[0]
		summary.Suggest("run.inspect", reply.Params{"id": turn.Behind[0]}, "see the run that it waits for")
	}
}
