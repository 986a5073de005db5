package core

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/stats"
	"github.com/wf/wf/internal/duration"
)

const maxIntervals = 200

type statsRequest struct {
	byID
	Since string `json:"since,omitzero" jsonschema:"A time, or an age such as 2h. Default: 7d"`
	Until string `json:"until,omitzero" jsonschema:"Default: now"`
	Every string `json:"every,omitzero" jsonschema:"The length of an interval. Default: 1h for up to two days, else whole days"`
}

type statsReply struct {
	ID    string `json:"id"`
	Since string `json:"since"`
	Until string `json:"until"`
	// Partial says why some runs that started before CoveredSince are not counted. Both are empty if all are.
	Partial      string          `json:"partial,omitzero"`
	CoveredSince string          `json:"covered_since,omitzero"`
	Total        stats.Figures   `json:"total"`
	Items        []statsInterval `json:"items"`
	reply.Advice
}

type statsInterval struct {
	Since string `json:"since"`
	stats.Figures
}

// period checks the request, and counts ages back from now.
func (r statsRequest) period(now time.Time) (stats.Period, error) {
	since, err := parseTimeOrAge("since", cmp.Or(r.Since, "7d"), now)
	if err != nil {
		return stats.Period{}, err
	}
	until, err := parseTimeOrAge("until", cmp.Or(r.Until, "0s"), now)
	if err != nil {
		return stats.Period{}, err
	}
	if !since.Before(until) {
		return stats.Period{}, diag.Errorf(diag.InvalidParams,
			"since (%s) must be earlier than until (%s)", reply.Timestamp(since), reply.Timestamp(until))
	}
	if until.After(since.AddDate(100, 0, 0)) {
		return stats.Period{}, diag.Errorf(diag.InvalidParams, "the period exceeds 100 years")
	}
	period := stats.Period{Since: since, Until: until, Every: defaultInterval(until.Sub(since))}
	if r.Every == "" {
		return period, nil
	}
	period.Every, err = duration.Parse(r.Every)
	if err != nil || period.Every < time.Second {
		return stats.Period{}, diag.Errorf(diag.InvalidParams,
			`every must be a length of time from 1s, such as "1h" or "7d", not %q`, reply.Shorten(r.Every))
	}
	if count := period.Intervals(); count > maxIntervals {
		return stats.Period{}, diag.Errorf(diag.InvalidParams,
			"every %s gives %d intervals, and the limit is %d", r.Every, count, maxIntervals)
	}
	return period, nil
}

func defaultInterval(period time.Duration) time.Duration {
	const day = 24 * time.Hour
	if period <= 2*day {
		return time.Hour
	}
	days := (period-1)/(maxIntervals*day) + 1
	return days * day //nolint:durationcheck // The quotient of two durations is a number.
}

func (a *WorkflowApi) deploymentStats(ctx context.Context, r statsRequest) (statsReply, error) {
	now := time.Now()
	period, err := r.period(now)
	if err != nil {
		return statsReply{}, err
	}
	if a.store.Digests == nil {
		return statsReply{}, diag.Errorf(diag.Unavailable, "this store can't sum up runs")
	}
	if _, err := lookup.Deployment(ctx, a.store.Deployments, r.ID); err != nil {
		return statsReply{}, err
	}
	report, err := stats.Reader{Store: a.store, Library: a.library}.Read(ctx, r.ID, period)
	if err != nil {
		return statsReply{}, err
	}
	out := statsReply{ID: r.ID, Since: reply.Timestamp(period.Since), Until: reply.Timestamp(period.Until), Total: report.Total}
	for _, interval := range report.Intervals {
		out.Items = append(out.Items, statsInterval{Since: reply.Timestamp(interval.Since), Figures: interval.Figures})
	}
	out.noteCoverage(period, report, now, a.retention)
	return out, nil
}

// noteCoverage says if the reading has stopped early, or if retention may have deleted runs of the period.
func (out *statsReply) noteCoverage(period stats.Period, report stats.Report, now time.Time, retention time.Duration) {
	keptSince := now.Add(-retention)
	isCutByRetention := retention > 0 && keptSince.After(period.Since) && keptSince.After(report.StoppedAt)
	if isCutByRetention {
		out.Partial = "ended runs are deleted when the server's retention has passed"
		out.CoveredSince = reply.Timestamp(keptSince)
		return
	}
	if report.StoppedAt.IsZero() {
		return
	}
	counted := report.Total.Completed + report.Total.Failed + report.Total.Cancelled + report.Total.Unfinished
	out.Partial = fmt.Sprintf("one request reads a limited amount, which was used up after the newest %d runs", counted)
	out.CoveredSince = reply.Timestamp(report.StoppedAt)
	rest := reply.Params{
		"id":    out.ID,
		"since": period.Since.UTC().Format(time.RFC3339Nano),
		"until": report.StoppedAt.UTC().Format(time.RFC3339Nano),
		"every": period.Every.String(),
	}
	out.Suggest("deploy.stats", rest, "count the earlier runs")
}
