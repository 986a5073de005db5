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
	registry.MustRegister(
		m.runsStarted, m.runs, m.stepDuration, m.stepErrors, m.tokens, m.cost, m.commitDuration, m.commitErrors, m.entriesRead,
		m.spansExported, m.spansDropped,
		gauges{runs: runs, catalog: catalog},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// gauges is a prometheus.Collector of what the store and the catalog hold now.
type gauges struct {
	runs    record.Runs
	catalog core.Catalog
}

// Describe names no metric, so that registering the gauges reads no store.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	out <- gauge("wf_build_info", "The version of wf.", 1, prometheus.Labels{"version": core.Version()})
	g.collectRuns(ctx, out)
	g.collectSources(ctx, out)
}

func (g gauges) collectRuns(ctx context.Context, out chan<- prometheus.Metric) {
	counts, err := g.runs.Count(ctx)
	out <- gauge("wf_store_up", "Whether the store could be read for this scrape.", oneIf(err == nil), nil)
	if err != nil {
		return
	}
	out <- gauge("wf_queue_depth", "Runs in the store that wait for a free slot, or for their turn.", counts[record.Queued], nil)
	for _, status := range statuses {
		labels := prometheus.Labels{"status": string(status)}
		out <- gauge("wf_stored_runs", "Runs in the store.", counts[status], labels)
	}
}

func (g gauges) collectSources(ctx context.Context, out chan<- prometheus.Metric) {
	sources, _ := g.catalog.Sources(ctx) // An error comes from the store, which wf_store_up reports.
	for _, source := range sources {
		if source.Status == core.SourceDisabled {
			continue
		}
		up := oneIf(source.Status != core.SourceUnavailable)
		labels := prometheus.Labels{"source": source.ID, "kind": source.Kind}
		out <- gauge("wf_source_up", "0 for a source that is unavailable, 1 for one that is ready or idle.", up, labels)
	}
}

func gauge(name, help string, value int, labels prometheus.Labels) prometheus.Metric {
	desc := prometheus.NewDesc(name, help, nil, labels)
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
