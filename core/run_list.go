package core

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/search"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/duration"
	"github.com/wf/wf/internal/timetext"
)

const maxQueryBytes = 500

// runFilters is the part of a request that selects runs. A run must match every filter that is set.
type runFilters struct {
	Query      string `json:"query,omitzero" jsonschema:"Text in the title or input, or an id"`
	In         string `json:"in,omitzero" wf:"enum=title"`
	Deployment string `json:"deployment,omitzero"`
	Version    int    `json:"version,omitzero" wf:"min=1"`
	Status     string `json:"status,omitzero" wf:"enum=queued|running|waiting|interrupted|completed|failed|cancelled"`
	ErrorCode  string `json:"error_code,omitzero"`
	Asking     bool   `json:"asking,omitzero" jsonschema:"Only runs with an open interrupt"`
	Parent     string `json:"parent,omitzero" jsonschema:"The run that started them"`
	Since      string `json:"since,omitzero" jsonschema:"A time, or an age such as 2h"`
	Until      string `json:"until,omitzero"`
}

// resolve checks the filters, and counts ages back from now.
func (f runFilters) resolve() (search.Filter, error) {
	filter := search.Filter{
		RunFilter:  record.RunFilter{Deployment: f.Deployment, Status: record.Status(f.Status), Asking: f.Asking, Parent: f.Parent},
		Version:    f.Version,
		ErrorCode:  f.ErrorCode,
		Query:      strings.TrimSpace(f.Query),
		OnlyTitles: f.In == "title",
	}
	if f.Query != "" && filter.Query == "" {
		return filter, diag.Errorf(diag.InvalidParams, "the query has only spaces")
	}
	if f.In != "" && f.Query == "" {
		return filter, diag.Errorf(diag.InvalidParams, `"in" needs a query`)
	}
	if len(f.Query) > maxQueryBytes {
		return filter, diag.Errorf(diag.InvalidParams, "the query exceeds %d bytes", maxQueryBytes)
	}
	var err error
	filter.FromID, err = firstIDAt("since", f.Since)
	if err != nil {
		return filter, err
	}
	filter.BelowID, err = firstIDAt("until", f.Until)
	if err != nil {
		return filter, err
	}
	if filter.BelowID != "" && filter.FromID > filter.BelowID {
		return filter, diag.Errorf(diag.InvalidParams, "since (%s) is later than until (%s)", f.Since, f.Until)
	}
	return filter, nil
}

// firstIDAt returns the lowest id of a run that starts at the time, or "" for no time. Name is the parameter's.
func firstIDAt(name, when string) (string, error) {
	if when == "" {
		return "", nil
	}
	at, err := parseTimeOrAge(name, when, time.Now())
	if err != nil {
		return "", err
	}
	return driver.FirstIDAt(at), nil
}

// parseTimeOrAge reads the parameter of that name, and counts an age back from now.
func parseTimeOrAge(name, when string, now time.Time) (time.Time, error) {
	if age, err := duration.Parse(when); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	at, err := timetext.Parse(when, time.UTC)
	if err != nil {
		return time.Time{}, diag.Errorf(diag.InvalidParams,
			`%s must be a time such as "2027-03-28" or "2027-03-28T14:30:00+02:00", or an age such as "2h" or "7d", not %q`,
			name, reply.Shorten(when))
	}
	return at, nil
}

type listRunsRequest struct {
	runFilters
	reply.PageRequest
}

func (a *WorkflowApi) listRuns(ctx context.Context, r listRunsRequest) (reply.Page, error) {
	filter, err := r.resolve()
	if err != nil {
		return reply.Page{}, err
	}
	found, err := search.Find(ctx, a.store, filter, r.StorePage())
	if err != nil {
		return reply.Page{}, err
	}
	latestReruns := map[string]reply.Rerun{}
	page, err := reply.Fill(r.PageRequest, found.Hits, func(hit search.Hit) (any, string, error) {
		row := reply.RunRow{RunItem: reply.NewRunItem(hit.Run), Brief: replay.BriefOf(hit.Run)}
		// Other runs are seldom rerun, and a list of them is spared a query for each.
		leftWorkUndone := hit.Status.Ended() && (hit.Status != record.Completed || row.FailedItems > 0)
		var err error
		if leftWorkUndone {
			row.LatestRerun, err = a.latestRerun(ctx, hit.Run, latestReruns)
		}
		return row, hit.Cursor, err
	})
	if page.NextCursor == "" {
		page.NextCursor = found.Next
	}
	return page, err
}

// latestRerun returns the end of a run's chain of reruns, or the zero Rerun if it has not been rerun.
// Known holds earlier answers by run, so that a page of one long chain follows it only once.
func (a *WorkflowApi) latestRerun(ctx context.Context, of record.Run, known map[string]reply.Rerun) (reply.Rerun, error) {
	var latest reply.Rerun
	for run := of; run.Status.Ended(); {
		if end := known[run.ID]; end.ID != "" {
			latest = end
			break
		}
		next, err := a.admitter.NextRerun(ctx, run)
		if errors.Is(err, record.ErrNotFound) {
			break
		}
		if err != nil {
			return reply.Rerun{}, err
		}
		latest = reply.NewRerun(next, replay.BriefOf(next))
		run = next
	}
	known[of.ID] = latest
	return latest, nil
}

// matchingRuns yields every run that matches, once and without its Detail. It reads the store a page at a
// time, and holds nothing between pages, so the caller may change runs meanwhile. An error ends the sequence.
func (a *WorkflowApi) matchingRuns(ctx context.Context, filters runFilters) iter.Seq2[record.Run, error] {
	return func(yield func(record.Run, error) bool) {
		filter, err := filters.resolve()
		if err != nil {
			yield(record.Run{}, err)
			return
		}
		page := record.Page{Limit: reply.MaxPageItems}
		for {
			found, err := search.Find(ctx, a.store, filter, page)
			if err != nil {
				yield(record.Run{}, err)
				return
			}
			for _, hit := range found.Hits {
				if !yield(hit.Run, nil) {
					return
				}
			}
			if found.Next == "" {
				return
			}
			page.After = found.Next
		}
	}
}
