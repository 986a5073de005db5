package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/record"
)

// manyRuns is the part of a request that selects the runs to act on. An empty
// filter is refused, or else a variable that is not set would select every run.
type manyRuns struct {
	runFilters `wf:"nonempty"`
	IDs        []string `json:"ids,omitzero" wf:"nonempty" jsonschema:"These runs, in place of filters"`
	Limit      int      `json:"limit,omitzero" wf:"min=1" jsonschema:"Stop once this many are done, and give the ids of the others as remaining"`
	confirmed
}

// excludeLaterRuns sets until to the present, unless it is given. The request that a refusal
// offers then takes no run that has started since the count, however often it is repeated.
func (r *manyRuns) excludeLaterRuns() {
	if !r.Confirm && r.IDs == nil && r.Until == "" {
		r.Until = time.Now().UTC().Format(time.RFC3339Nano)
	}
}

// selection has the runs that an operation on many runs takes.
type selection struct {
	// ids come oldest first.
	ids []string
	// due counts those that still need the operation.
	due int
}

// describe gives such as "3 failed runs" or "2 of 3 failed runs". The adjective may be empty, and the limit zero.
func (s selection) describe(adjective string, limit int) string {
	noun := "runs"
	if s.due == 1 {
		noun = "run"
	}
	all := fmt.Sprint(s.due, " ", strings.TrimSpace(adjective+" "+noun))
	if limit > 0 && limit < s.due {
		return fmt.Sprint(limit, " of ", all)
	}
	return all
}

// dueTest reports whether a run still needs an operation.
type dueTest func(record.Run) (bool, error)

// selectRuns returns the request's ids, or else the runs that match its filters and are due.
func (a *WorkflowApi) selectRuns(ctx context.Context, r manyRuns, isDue dueTest) (selection, error) {
	if r.IDs != nil {
		if r.runFilters != (runFilters{}) {
			return selection{}, diag.Errorf(diag.InvalidParams, "give ids or filters, not both")
		}
		return a.selectByID(ctx, r.IDs, isDue)
	}
	if err := a.checkFilterNames(ctx, r.runFilters); err != nil {
		return selection{}, err
	}
	var ids []string
	for run, err := range a.matchingRuns(ctx, r.runFilters) {
		if err != nil {
			return selection{}, err
		}
		due, err := isDue(run)
		if err != nil {
			return selection{}, err
		}
		if due {
			ids = append(ids, run.ID)
		}
	}
	slices.Reverse(ids)
	return selection{ids: ids, due: len(ids)}, nil
}

// selectByID keeps the runs that are not due too, so that the reply says why each is skipped.
func (a *WorkflowApi) selectByID(ctx context.Context, ids []string, isDue dueTest) (selection, error) {
	selected := selection{ids: slices.Compact(slices.Sorted(slices.Values(ids)))}
	for _, id := range selected.ids {
		run, err := a.store.Runs.Get(ctx, id)
		if errors.Is(err, record.ErrNotFound) {
			continue
		}
		if err != nil {
			return selection{}, err
		}
		due, err := isDue(run)
		if err != nil {
			return selection{}, err
		}
		if due {
			selected.due++
		}
	}
	return selected, nil
}

// checkFilterNames refuses a deployment or a parent that doesn't exist, unless it has left runs behind.
func (a *WorkflowApi) checkFilterNames(ctx context.Context, f runFilters) error {
	if f.Deployment != "" && !a.mayHaveRuns(ctx, record.RunFilter{Deployment: f.Deployment}) {
		if _, err := lookup.Deployment(ctx, a.store.Deployments, f.Deployment); err != nil {
			return err
		}
	}
	if f.Parent != "" && !a.mayHaveRuns(ctx, record.RunFilter{Parent: f.Parent}) {
		if _, err := lookup.Run(ctx, a.store.Runs, f.Parent); err != nil {
			return err
		}
	}
	return nil
}

// mayHaveRuns leaves an error of the store to the selection that follows.
func (a *WorkflowApi) mayHaveRuns(ctx context.Context, filter record.RunFilter) bool {
	runs, err := a.store.Runs.List(ctx, filter, record.Page{Limit: 1})
	return err != nil || len(runs) > 0
}
