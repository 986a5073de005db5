package core_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/wf/wf/core/capability"
)

// BenchmarkForeachAppend reports what a whole run over 100,000 items costs, as a
// multiple of one over 10,000. The target for both time and memory is at most 12.
func BenchmarkForeachAppend(b *testing.B) {
	const few, many = 10_000, 100_000
	for _, concurrency := range []int{1, 8, many} {
		b.Run(fmt.Sprint("concurrency=", concurrency), func(b *testing.B) {
			h := newHost(b, map[string]capability.Source{})
			deployment := h.publish(fmt.Sprintf(`{"name": "w", "state_schema": {"properties": {"all": {"type": "array", "reducer": "append"}}},
				"steps": [{"id": "each", "foreach": "${input.items}", "concurrency": %d, "steps": [{"id": "double", "value": "${item * 2}", "set": {"all": "${steps.double}"}}]}],
				"output": ["${size(state.all)}", "${state.all[size(state.all) - 1]}"]}`, concurrency))
			var small, large stepsCost
			for b.Loop() {
				// The small runs stand on both sides of the large one, and take as long, so that they meet the same load.
				for i := range many / few {
					if small.add(h, deployment, few); i == many/few/2 {
						large.add(h, deployment, many)
					}
				}
			}
			b.ReportMetric(large.seconds/small.seconds*many/few, "time-ratio")
			b.ReportMetric(large.bytes/small.bytes*many/few, "alloc-ratio")
			b.ReportMetric(large.seconds*1e6/float64(b.N*many), "µs/item")
			b.ReportMetric(large.bytes/float64(b.N*many), "B/item")
			b.ReportMetric(0, "ns/op")
		})
	}
}

type stepsCost struct{ seconds, bytes float64 }

func (c *stepsCost) add(h *host, deployment string, count int) {
	items := make([]int, count)
	for i := range items {
		items[i] = i
	}
	params := encode(object{"deployment": deployment, "input": object{"items": items}, "wait_seconds": 600})
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	began := time.Now()
	run := h.do("run.start", params)
	c.seconds += time.Since(began).Seconds()
	runtime.ReadMemStats(&after)
	c.bytes += float64(after.TotalAlloc - before.TotalAlloc)
	run.is("/output", fmt.Sprintf("[%d, %d]", count, 2*(count-1)))
}
