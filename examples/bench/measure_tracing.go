package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// spansPerRun counts the run's own, and one for each step.
const spansPerRun = 11

// tracingCost compares runs that export every span with runs that are not traced.
// The collector is in this process, and only counts, as one on another machine would cost wf's machine nothing.
func tracingCost(b *bench) error {
	var spans atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		body.Grow(int(r.ContentLength) + bytes.MinRead)
		_, _ = io.Copy(&body, r.Body) // The spans of a request that breaks off are found missing.
		spans.Add(int64(bytes.Count(body.Bytes(), []byte("wf.run.id"))))
	}))
	defer collector.Close()

	traced, err := b.start(spec{Kind: kindWF, Name: "traced", env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}})
	if err != nil {
		return err
	}
	plain, err := b.start(spec{Kind: kindWF, Name: "untraced", env: []string{"OTEL_SDK_DISABLED=true"}})
	if err != nil {
		return err
	}
	var runs int64
	tracedRound := func() (outcome, error) {
		result, err := traced.apply(b.manyCallers())
		runs += int64(result.Calls)
		return result, err
	}
	results, err := alternate(b.rounds, tracedRound, plain.round(b.manyCallers()))
	if err != nil {
		return err
	}
	if err := traced.stop(); err != nil { // This sends the last spans.
		return err
	}
	if spans.Load() < runs*spansPerRun {
		return fmt.Errorf("the collector has %d spans of %d runs, and should have %d of each", spans.Load(), runs, spansPerRun)
	}
	with := sampleOf(results[0], outcome.rate)
	without := sampleOf(results[1], outcome.rate)
	b.report.ratio("runs/s with tracing, 64 callers", "", with, "without", without, atLeast(0.9))
	return nil
}
