// Package metrics measures a server for Prometheus, by wrapping its ports.
package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/record"
)

// Metrics counts what one process does.
type Metrics struct {
	started, commitErrors prometheus.Counter
	runs, stepErrors      *prometheus.CounterVec
	steps                 *prometheus.HistogramVec
	commits               prometheus.Histogram
}

// New returns metrics at zero.
func New() *Metrics {
	m := &Metrics{
		started: prometheus.NewCounter(prometheus.CounterOpts{Name: "wf_runs_started_total", Help: "Runs that this process has created."}),
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wf_runs_total", Help: "Runs that ended in this process, or stopped in it for an answer.",
		}, []string{"status"}),
		steps: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "wf_step_duration_seconds", Help: "The time that a source took for one call.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120, 600},
		}, []string{"source"}),
		stepErrors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wf_step_errors_total", Help: "Calls that a source failed, or did not answer.",
		}, []string{"source"}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "wf_commit_duration_seconds", Help: "The time until a write to a run's journal was on disk, or had failed.",
			Buckets: []float64{.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5},
		}),
		commitErrors: prometheus.NewCounter(prometheus.CounterOpts{Name: "wf_commit_errors_total", Help: "Writes to a journal that the store failed."}),
	}
	for _, status := range statuses {
		if isCounted(status) {
			m.runs.WithLabelValues(string(status)) // increase() misses the first event of a series that was not there at zero.
		}
	}
	return m
}

var statuses = []record.Status{record.Queued, record.Running, record.Waiting, record.Interrupted, record.Completed, record.Failed, record.Cancelled}

func isCounted(status record.Status) bool { return status.Ended() || status == record.Interrupted }

// Call times a call to a source.
func (m *Metrics) Call(source string, call func() capability.Result) capability.Result {
	began := time.Now()
	result := call()
	m.steps.WithLabelValues(source).Observe(time.Since(began).Seconds())
	if failures := m.stepErrors.WithLabelValues(source); result.Error != nil {
		failures.Inc()
	}
	return result
}

// Journal returns next, measured.
func (m *Metrics) Journal(next record.Journal) record.Journal { return journal{next, m} }

type journal struct {
	record.Journal
	*Metrics
}

func (j journal) Commit(ctx context.Context, c record.Commit) error {
	began := time.Now()
	err := j.Journal.Commit(ctx, c)
	j.commits.Observe(time.Since(began).Seconds())
	if err != nil {
		// A guard that doesn't hold, such as a repeated idempotency key, is the store at work.
		if !errors.Is(err, record.ErrConflict) && !errors.Is(err, record.ErrNotFound) && !errors.Is(err, record.ErrStale) {
			j.commitErrors.Inc()
		}
		return err
	}
	state := c.State
	if c.Create != nil {
		j.started.Inc()
		state = &c.Create.RunState
	}
	if state != nil && isCounted(state.Status) {
		j.runs.WithLabelValues(string(state.Status)).Inc()
	}
	return nil
}
