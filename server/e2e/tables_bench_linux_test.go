package e2e_test

import (
	"testing"
	"time"

	"github.com/wf/wf/internal/harness"
)

// sumLedger works through a table on a new server. It returns the run's time and the server's peak memory.
func sumLedger(b *testing.B, name, content string, rows int) (seconds, mebibytes float64) {
	p := harness.New(b, `{"version": 1}`)
	server := p.Serve()
	defer server.Kill()
	p.Write(name, content)
	file := p.WF("file", "put", name).Reply(b, 0)
	server.Call("publish", sumInPages(10_000, "")).Want(b, "diagnostics", "[]")

	start := time.Now()
	run := server.Call("run.start", harness.Params{"deployment": "sum.default", "input": harness.Params{"table": file}, "wait_seconds": 0})
	for run.At("status").String() == "running" {
		run = server.Call("run.inspect", harness.Params{"id": run.At("id").String(), "wait_seconds": 30})
	}
	seconds = time.Since(start).Seconds()
	run.Want(b, "status", "completed", "output", ledgerTotal(rows))
	return seconds, float64(peakMiB(b, server.Process))
}

// BenchmarkMillionRows compares a table of 1,000,000 rows with one of 100,000, each summed a page at a time.
func BenchmarkMillionRows(b *testing.B) {
	const rows, maxTimeRatio, maxMemoryRatio = 1_000_000, 13, 1.5
	for _, format := range ledgerFormats {
		b.Run(format.name, func(b *testing.B) {
			small := format.build(b, rows/10)
			large := format.build(b, rows)
			for b.Loop() {
				smallTime, smallPeak := sumLedger(b, format.name, small, rows/10)
				largeTime, largePeak := sumLedger(b, format.name, large, rows)
				b.ReportMetric(largeTime, "s")
				b.ReportMetric(largePeak, "MiB")
				b.ReportMetric(largeTime/smallTime, "time-ratio")
				b.ReportMetric(largePeak/smallPeak, "memory-ratio")
				if largeTime > maxTimeRatio*smallTime || largePeak > maxMemoryRatio*smallPeak {
					b.Errorf("ten times the rows take %.1f s after %.1f s, and %.0f MiB after %.0f MiB", largeTime, smallTime, largePeak, smallPeak)
				}
			}
		})
	}
}
