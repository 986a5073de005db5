// Package metrics measures a server for Prometheus, from outside core. Counters
// and histograms come from wrapping the journal and the calls to sources. Gauges
// are read at each scrape. docs/operations.md lists them all.
package metrics

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/record"
)

// Metrics counts what one process does. It is safe for concurrent use.
type Metrics struct {
	runsStarted    prometheus.Counter
	runs           *prometheus.CounterVec
	stepDuration   *prometheus.HistogramVec
	stepErrors     *prometheus.CounterVec
	tokens         *prometheus.CounterVec
	cost           *prometheus.CounterVec
	commitDuration prometheus.Histogram
	commitErrors   prometheus.Counter
	entriesRead    prometheus.Counter
	spansExported  prometheus.Counter
	spansDropped   prometheus.Counter
	// bySource maps a source's id to its sourceSeries.
	bySource sync.Map
}

// New returns metrics at zero.
func New() *Metrics {
	m := &Metrics{
		runsStarted: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "wf_runs_started_total",
			Help: "Runs that this process has created.",
		}),
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wf_runs_total",
			Help: "Runs that ended in this process, or stopped in it for an answer.",
		}, []string{"status"}),
		stepDuration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "wf_step_duration_seconds",
			Help:    "The time that a source took for one call.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120, 600},
		}, []string{"source"}),
		stepErrors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wf_step_errors_total",
			Help: "Calls that a source failed, or did not answer.",
		}, []string{"source"}),
		tokens: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wf_model_tokens_total",
			Help: "Tokens that calls of models have consumed.",
		}, []string{"source", "direction"}),
		cost: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wf_model_cost_total",
			Help: "What those tokens cost, by the source's price.",
		}, []string{"source"}),
		commitDuration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "wf_commit_duration_seconds",
			Help:    "The time until a write to a run's journal was on disk, or had failed.",
			Buckets: []float64{.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5},
		}),
		commitErrors: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "wf_commit_errors_total",
			Help: "Writes to a journal that the store failed.",
		}),
		entriesRead: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "wf_journal_entries_read_total",
			Help: "Journal entries that were read to wake runs, or to show them.",
		}),
		spansExported: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "wf_spans_exported_total",
			Help: "Spans that the OpenTelemetry collector has taken.",
		}),
		spansDropped: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "wf_spans_dropped_total",
			Help: "Spans that were lost, because the collector was down, was too slow or refused them.",
		}),
	}
	// Each series starts at zero, or else Prometheus's increase() would miss its first event.
	for _, status := range statuses {
		if isCounted(status) {
			m.runs.WithLabelValues(string(status))
		}
	}
	return m
}

var statuses = []record.Status{
	record.Queued, record.Running, record.Waiting, record.Interrupted,
	record.Completed, record.Failed, record.Cancelled,
}

// isCounted reports whether wf_runs_total counts a run that reaches a status.
func isCounted(status record.Status) bool { return status.Ended() || status == record.Interrupted }

// Call times a call to a source.
func (m *Metrics) Call(source string, call func() capability.Result) capability.Result {
	began := time.Now()
	result := call()
	series := m.seriesOf(source)
	series.duration.Observe(time.Since(began).Seconds())
	if result.Error != nil {
		series.errors.Inc()
	}
	return result
}

// sourceSeries has one source's series. Finding them by their label would cost more than counting a call.
type sourceSeries struct {
	duration prometheus.Observer
	errors   prometheus.Counter
}

// seriesOf starts both series at zero when it first meets a source.
func (m *Metrics) seriesOf(source string) sourceSeries {
	if known, ok := m.bySource.Load(source); ok {
		return known.(sourceSeries)
	}
	series := sourceSeries{duration: m.stepDuration.WithLabelValues(source), errors: m.stepErrors.WithLabelValues(source)}
	m.bySource.Store(source, series)
	return series
}

// AddUsage counts what a call of a model has consumed.
func (m *Metrics) AddUsage(source string, usage core.Usage) {
	m.tokens.WithLabelValues(source, "input").Add(float64(usage.InputTokens))
	m.tokens.WithLabelValues(source, "output").Add(float64(usage.OutputTokens))
	m.cost.WithLabelValues(source).Add(usage.Cost)
}

// AddSpans counts spans that have reached the collector, and spans that never will.
func (m *Metrics) AddSpans(exported, dropped int) {
	m.spansExported.Add(float64(exported))
	m.spansDropped.Add(float64(dropped))
}

// Journal wraps next to time its commits, and to count the runs that they start and end, and the entries read.
func (m *Metrics) Journal(next record.Journal) record.Journal {
	return journal{Journal: next, metrics: m}
}

type journal struct {
	record.Journal
	metrics *Metrics
}

func (j journal) Commit(ctx context.Context, c record.Commit) error {
	began := time.Now()
	err := j.Journal.Commit(ctx, c)
	j.metrics.commitDuration.Observe(time.Since(began).Seconds())
	if err != nil {
		if !isRefusedByGuard(err) {
			j.metrics.commitErrors.Inc()
		}
		return err
	}
	state := c.State
	if c.Create != nil {
		j.metrics.runsStarted.Inc()
		state = &c.Create.RunState
	}
	if state != nil && isCounted(state.Status) {
		j.metrics.runs.WithLabelValues(string(state.Status)).Inc()
	}
	return nil
}

func (j journal) Read(ctx context.Context, run string, from int, yield func(record.Entry) bool) error {
	return j.Journal.Read(ctx, run, from, func(entry record.Entry) bool {
		j.metrics.entriesRead.Inc()
		return yield(entry)
	})
}

// isRefusedByGuard reports whether a commit failed on one of its own conditions,
// such as a repeated idempotency key. The store is then working as it should.
func isRefusedByGuard(err error) bool {
	return errors.Is(err, record.ErrConflict) || errors.Is(err, record.ErrNotFound) || errors.Is(err, record.ErrStale)
}
