package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/record"
)

// readTimeout is below Prometheus's default scrape_timeout, so that a store that hangs shows as down.
const readTimeout = 5 * time.Second

// Handler serves the metrics, with gauges that it reads from runs and catalog at each scrape.
func (m *Metrics) Handler(runs record.Runs, catalog core.Catalog) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.started, m.runs, m.steps, m.stepErrors, m.commits, m.commitErrors, gauges{runs, catalog},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// gauges describes nothing, so that registering it reads no store.
type gauges struct {
	runs    record.Runs
	catalog core.Catalog
}

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	gauge("wf_build_info", "The version of wf.", 1, prometheus.Labels{"version": core.Version()})
	counts, err := g.runs.Count(ctx)
	gauge("wf_store_up", "Whether the store could be read for this scrape.", oneIf(err == nil), nil)
	if err == nil {
		gauge("wf_queue_depth", "Runs in the store that wait for a place.", counts[record.Queued], nil)
		for _, status := range statuses {
			gauge("wf_stored_runs", "Runs in the store.", counts[status], prometheus.Labels{"status": string(status)})
		}
	}
	sources, _ := g.catalog.Sources(ctx) // Its error is the store's.
	for _, source := range sources {
		if source.Status != core.SourceDisabled {
			gauge("wf_source_up", "0 for a source that is unavailable, 1 for one that is ready or idle.",
				oneIf(source.Status != core.SourceUnavailable), prometheus.Labels{"source": source.ID, "kind": source.Kind})
		}
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
