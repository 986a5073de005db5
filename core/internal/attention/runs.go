package attention

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

func (s survey) runsAwaitingAnswer(ctx context.Context) ([]Item, error) {
	runs, err := s.Store.Runs.List(ctx, record.RunFilter{Asking: true}, record.Page{Limit: maxItems + 1})
	if err != nil {
		return nil, err
	}
	return s.itemsOfRuns(ctx, runs)
}

// itemsOfRuns reads each listed run whole. It leaves out one that has been
// rerun, or that has been deleted or has moved on since it was listed.
func (s survey) itemsOfRuns(ctx context.Context, runs []record.Run) ([]Item, error) {
	var items []Item
	for _, listed := range runs {
		if listed.Status.Ended() && s.hasBeenRerun(ctx, listed) {
			continue
		}
		run, err := s.Store.Runs.Get(ctx, listed.ID)
		if errors.Is(err, record.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		endedSince := run.Status.Ended() != listed.Status.Ended()
		if item := describeRun(run); item.Message != "" && !endedSince {
			items = append(items, item)
		}
	}
	return items, nil
}

// hasBeenRerun says no if the store can't tell, so that the failure is still listed.
func (s survey) hasBeenRerun(ctx context.Context, run record.Run) bool {
	_, err := s.Admitter.NextRerun(ctx, run)
	return err == nil
}

// describeRun says why a run has failed, or what it asks. For any other run the item's Message is empty.
func describeRun(run record.Run) Item {
	item := Item{ID: run.ID, Title: run.Title, Deployment: run.Deployment, At: reply.Timestamp(run.UpdatedAt)}
	detail, err := replay.DetailOf(run) // One damaged run must not hide the others, so err is not returned.
	switch {
	case feature.IsMissing(err):
		item.Message = err.Error()
	case detail.Error != nil:
		item.describeFailure(detail.Error)
	case detail.WaitsFor(machine.ForAnswer):
		// A question whose "notify" has failed goes before the oldest, since it may have reached nobody.
		i := slices.IndexFunc(detail.Interrupts, func(open machine.Interrupt) bool { return open.NotifyError != nil })
		item.describeQuestion(detail.Interrupts[max(i, 0)], detail)
	}
	return item
}

func (item *Item) describeFailure(failure *journal.Failure) {
	item.Step = failure.Step
	item.ErrorCode = failure.Code
	item.Reason = failure.Message
	item.Message = "failed"
	if item.Step != "" {
		item.Message += " at " + item.Step
	}
	item.Message += ": " + item.Reason
}

// describeQuestion names one of a run's open interrupts, and counts the others.
func (item *Item) describeQuestion(question machine.Interrupt, detail machine.Detail) {
	item.Step = question.Step
	item.Reason = question.Message
	item.InDoubt = question.Kind == machine.KindInDoubt
	item.MoreInterrupts = detail.OpenInterrupts() - 1
	item.Message = "awaits an answer"
	if item.Step != "" {
		item.Message += " at " + item.Step
	}
	if item.MoreInterrupts > 0 {
		item.Message += fmt.Sprintf(" and %d more", item.MoreInterrupts)
	}
	if failure := question.NotifyError; failure != nil {
		item.NotifyError = value.Preview([]byte(failure.Message), maxReasonBytes)
		item.Message += ", and its notify failed: " + failure.Message
	} else if item.Reason != "" {
		item.Message += ": " + item.Reason
	}
}
