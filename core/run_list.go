package core

import (
	"context"
	"iter"

	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// runFilters is the part of a request that selects runs. A run must match every filter that is set.
type runFilters struct {
	Deployment string `json:"deployment,omitzero"`
	Status     string `json:"status,omitzero" wf:"enum=queued|running|waiting|interrupted|completed|failed|cancelled"`
	Asking     bool   `json:"asking,omitzero" jsonschema:"Only runs with an open interrupt, also beside a busy branch"`
	Parent     string `json:"parent,omitzero" jsonschema:"Only runs that this run started"`
}

func (f runFilters) stored() record.RunFilter {
	return record.RunFilter{Deployment: f.Deployment, Status: record.Status(f.Status), Asking: f.Asking, Parent: f.Parent}
}

type listRunsRequest struct {
	runFilters
	reply.PageRequest
}

func (a *WorkflowApi) listRuns(ctx context.Context, r listRunsRequest) (reply.Page, error) {
	runs, err := a.store.Runs.List(ctx, r.stored(), r.StorePage())
	if err != nil {
		return reply.Page{}, err
	}
	return reply.Fill(r.PageRequest, runs, func(run record.Run) (any, string, error) {
		return reply.NewRunItem(run), run.ID, nil
	})
}

// matchingRuns yields every run that matches, once and without its Detail. It reads the store a page at a
// time, and holds nothing between pages, so the caller may change runs meanwhile. An error ends the sequence.
func (a *WorkflowApi) matchingRuns(ctx context.Context, filters runFilters) iter.Seq2[record.Run, error] {
	return func(yield func(record.Run, error) bool) {
		page := record.Page{Limit: reply.MaxPageItems}
		for {
			runs, err := a.store.Runs.List(ctx, filters.stored(), page)
			if err != nil {
				yield(record.Run{}, err)
				return
			}
			for _, run := range runs {
				if !yield(run, nil) {
					return
				}
				page.After = run.ID
			}
			if len(runs) < page.Limit {
				return
			}
		}
	}
}
