package e2e_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// processorSeconds returns the time that a running process has used. The fields are described in proc_pid_stat(5).
func processorSeconds(b *testing.B, p *harness.Process) float64 {
	const ticksPerSecond = 100
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		b.Fatal(err)
	}
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[13])
	system, _ := strconv.Atoi(fields[14])
	return float64(user+system) / ticksPerSecond
}

// sumLedger works through a table on a new server. It returns the server's processor time, which other work
// on the machine changes little, and its peak memory.
func sumLedger(b *testing.B, name, content string, rows int) (seconds, mebibytes float64) {
	p := harness.New(b, `{"version": 1}`)
	server := p.Serve()
	defer server.Kill()
	p.Write(name, content)
	file := p.WF("file", "put", name).Reply(b, 0)
	server.Call("publish", sumInPages(10_000, "")).Want(b, "diagnostics", "[]")

	before := processorSeconds(b, server.Process)
	run := server.Call("run.start", harness.Params{"deployment": "sum.default", "input": harness.Params{"table": file}, "wait_seconds": 0})
	for run.At("status").String() == "running" {
		run = server.Call("run.inspect", harness.Params{"id": run.At("id").String(), "wait_seconds": 30})
	}
	seconds = processorSeconds(b, server.Process) - before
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
				b.ReportMetric(largeTime, "cpu-s")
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
