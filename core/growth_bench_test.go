package core_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/capability"
)

// growthCases prepare an operation of size n, and return the part of it that is measured.
var growthCases = []struct {
	name    string
	usual   int
	prepare func(h *host, n int) func()
}{
	{"request", 5000, func(h *host, n int) func() {
		return growthRun(h, `[{"id": "a", "value": "${size(input.rows)}"}]`, object{"rows": growthRows(n)})
	}},
	{"value", 5000, func(h *host, n int) func() {
		return growthRun(h, `[{"id": "rows", "value": "${lists.range(input.n).map(i, {'id': i, 'name': 'row ' + string(i)})}"},
			{"id": "copy", "use": "wf.std.constant", "input": {"value": "${steps.rows}"}}]`, object{"n": n})
	}},
	{"workflow_steps", 1000, func(h *host, n int) func() {
		steps := []object{{"id": "s0", "value": 0}}
		for i := 1; i < n; i++ {
			steps = append(steps, object{"id": fmt.Sprint("s", i), "value": fmt.Sprintf("${steps.s%d + 1}", i-1)})
		}
		params := encode(object{"workflow": object{"name": "w", "steps": steps}, "input": object{}, "wait_seconds": 600})
		return func() { h.do("publish", params).is("/run/output", fmt.Sprint(n-1)) }
	}},
	{"run_steps", 10_000, func(h *host, n int) func() {
		return growthRun(h, `[{"id": "each", "foreach": "${lists.range(input.n)}", "steps": [{"id": "a", "value": "${item + 1}"}]}]`, object{"n": n})
	}},
	{"journal", 500, func(h *host, n int) func() {
		params := growthStart(h, `[{"id": "each", "foreach": "${lists.range(input.n)}", "output": 1,
			"steps": [{"id": "a", "use": "wf.std.constant", "input": {"value": "${input.text}"}}]}, {"id": "ask", "interrupt": {"message": "On?"}}]`,
			object{"n": n, "text": strings.Repeat("x", 2000)})
		return func() { // It is written, and then replayed.
			id := h.do("run.start", params).text("/id")
			h.restart()
			h.do("run.resume", object{"id": id, "wait_seconds": 600}).is("/status", `"completed"`)
		}
	}},
	{"queue_of_a_key", 500, func(h *host, n int) func() {
		h.publish(`{"name": "w", "concurrency": {}, "steps": [{"id": "ask", "if": "${input.first}", "interrupt": {"message": "On?"}}]}`)
		start := func(isFirst bool) string {
			return h.do("run.start", object{"deployment": "w.default", "input": object{"first": isFirst}, "wait_seconds": 0}).text("/id")
		}
		return func() { // It is filled, and then drained.
			first := start(true)
			var last string
			for range n {
				last = start(false)
			}
			h.do("run.cancel", object{"id": first})
			h.do("run.inspect", object{"id": last, "wait_seconds": 600}).is("/status", `"completed"`)
		}
	}},
	{"items_in_pages", 10_000, func(h *host, n int) func() { return growthPages(h, n, 100) }},
	{"pages", 1000, func(h *host, n int) func() { return growthPages(h, n, 1) }},
	{"patch", 1000, func(h *host, n int) func() {
		var steps, patch []object
		for i := range n {
			steps = append(steps, object{"id": fmt.Sprint("s", i), "value": 0})
		}
		for i := range 20 {
			patch = append(patch, object{"op": "replace", "path": fmt.Sprintf("/steps/@s%d/value", i*n/20), "value": 1})
		}
		h.do("draft.create", object{"id": "d", "workflow": object{"name": "w", "steps": steps}})
		return func() { h.do("draft.patch", object{"id": "d", "revision": 1, "patch": patch}).is("/valid", "true") }
	}},
}

func growthRows(n int) (rows []object) {
	for i := range n {
		rows = append(rows, object{"id": i, "name": fmt.Sprint("row ", i), "tags": []string{"a", "b"}})
	}
	return rows
}

// growthPages fetches n items, in pages of that size.
func growthPages(h *host, n, size int) func() {
	params := growthStart(h, `[{"id": "all", "use": "t.list", "input": "${input}",
		"pages": {"items": "${page.rows}", "while": "${has(page.next)}", "next": {"from": "${page.next}"}, "max": 10000}},
		{"id": "count", "value": "${size(steps.all)}"}]`, object{"count": n, "size": size})
	return func() { h.do("run.start", params).is("/output", fmt.Sprint(n)) }
}

func growthStart(h *host, steps string, input object) any {
	return encode(object{"deployment": h.publish(`{"name": "w", "steps": ` + steps + `}`), "input": input, "wait_seconds": 600})
}

func growthRun(h *host, steps string, input object) func() {
	params := growthStart(h, steps, input)
	return func() { h.do("run.start", params).is("/status", `"completed"`) }
}

// BenchmarkTenfold reports what ten times the usual size costs, as a multiple of
// the usual. It holds the allocation, which no load on the machine changes, to 13.
func BenchmarkTenfold(b *testing.B) {
	for _, c := range growthCases {
		b.Run(c.name, func(b *testing.B) {
			// The small ones are ten in a row, so that they meet as much of the machine's load.
			cost := func(n, times int) (seconds, bytes float64) {
				for range times {
					b.StopTimer()
					measured := c.prepare(newHost(b, map[string]capability.Source{"t": newSource(listTool)}), n)
					var before, after runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&before)
					b.StartTimer()
					began := time.Now()
					measured()
					seconds += time.Since(began).Seconds() / float64(times)
					runtime.ReadMemStats(&after)
					bytes += float64(after.TotalAlloc-before.TotalAlloc) / float64(times)
				}
				return seconds, bytes
			}
			small, large, allocRatio := math.Inf(1), math.Inf(1), 0.0
			for b.Loop() {
				smallSeconds, smallBytes := cost(c.usual, 10)
				largeSeconds, largeBytes := cost(10*c.usual, 1)
				small, large, allocRatio = min(small, smallSeconds), min(large, largeSeconds), largeBytes/smallBytes
			}
			b.ReportMetric(large/small, "time-ratio")
			b.ReportMetric(allocRatio, "alloc-ratio")
			b.ReportMetric(0, "ns/op")
			if allocRatio > 13 {
				b.Errorf("ten times the size allocates %.1f times as much", allocRatio)
			}
		})
	}
}
