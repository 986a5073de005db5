package core_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/wf/wf/core/capability"
)

// sharedListFlow starts a list with input.before items. Then input.n concurrent items each add one, and read its size.
const sharedListFlow = `{"name": "w", "state_schema": {"properties": {"list": {"type": "array", "reducer": %q}}}, "steps": [
	{"id": "fill", "set": {"list": "${lists.range(input.before)}"}},
	{"id": "each", "foreach": "${lists.range(input.n)}", "concurrency": %d, "steps": [
		{"id": "add", "set": {"list": "${-1 - item}"}},
		{"id": "read", "value": "${size(state.list)}"}]}],
	"output": ["${steps.each[input.n - 1]}", "${size(state.list)}"]}`

// costOfSharedList runs sharedListFlow once, and returns its seconds and the bytes that it allocates.
func costOfSharedList(b *testing.B, reducer string, before, n int) (seconds, bytes float64) {
	h := newHost(b, map[string]capability.Source{})
	defer h.stop()
	deployment := h.publish(fmt.Sprintf(sharedListFlow, reducer, n))
	params := object{"deployment": deployment, "input": object{"before": before, "n": n}, "wait_seconds": 600}
	var memoryBefore, memoryAfter runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memoryBefore)
	began := time.Now()
	h.do("run.start", params).is("/output", fmt.Sprintf("[%d, %d]", before+1, before+n))
	seconds = time.Since(began).Seconds()
	runtime.ReadMemStats(&memoryAfter)
	return seconds, float64(memoryAfter.TotalAlloc - memoryBefore.TotalAlloc)
}

// BenchmarkConcurrentItemsOnOneList reports what 20,000 items cost, as a multiple of what 2,000
// do. The list has as many entries before they begin. Like BenchmarkTenfold, it holds the allocation to 13.
func BenchmarkConcurrentItemsOnOneList(b *testing.B) {
	const few, many = 2000, 20_000
	for _, reducer := range []string{"append", "union"} {
		b.Run(reducer, func(b *testing.B) {
			small := math.Inf(1)
			large := math.Inf(1)
			var allocRatio float64
			for b.Loop() {
				smallSeconds, smallBytes := costOfSharedList(b, reducer, few, few)
				largeSeconds, largeBytes := costOfSharedList(b, reducer, many, many)
				small = min(small, smallSeconds)
				large = min(large, largeSeconds)
				allocRatio = largeBytes / smallBytes
			}
			b.ReportMetric(large/small, "time-ratio")
			b.ReportMetric(allocRatio, "alloc-ratio")
			b.ReportMetric(large*1e9, "ns/op")
			if allocRatio > 13 {
				b.Errorf("ten times the items allocate %.1f times as much", allocRatio)
			}
		})
	}
}

// medianBesideSeenRuns returns the median seconds of a one-step run, while runs of seenFlow with that many ids follow each other.
func medianBesideSeenRuns(b *testing.B, ids int) (plain, seen float64) {
	h := newSeenHost(b, ids)
	defer h.stop()
	params := object{"deployment": h.publish(`{"name": "plain", "steps": [{"id": "a", "value": 1}]}`)}
	var plainTimes, seenTimes []float64
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, id := range manyIDs("new", 100) {
			began := time.Now()
			if _, err := h.try("run.start", object{"deployment": "seen.default", "input": object{"id": id}}); err != nil {
				b.Error(err)
			}
			seenTimes = append(seenTimes, time.Since(began).Seconds())
		}
	}()
	for {
		began := time.Now()
		h.do("run.start", params)
		plainTimes = append(plainTimes, time.Since(began).Seconds())
		select {
		case <-done:
			slices.Sort(plainTimes)
			slices.Sort(seenTimes)
			return plainTimes[len(plainTimes)/2], seenTimes[len(seenTimes)/2]
		default:
		}
	}
}

// BenchmarkRunsBesideALargeState reports what a run takes beside runs that
// add an id to 100,000, as a multiple of what it takes beside runs that add one to 10.
func BenchmarkRunsBesideALargeState(b *testing.B) {
	ratio := math.Inf(1)
	for b.Loop() {
		besideSmall, _ := medianBesideSeenRuns(b, 10)
		besideLarge, large := medianBesideSeenRuns(b, 100_000)
		ratio = min(ratio, besideLarge/besideSmall)
		b.ReportMetric(large*1e9, "ns/op")
	}
	b.ReportMetric(ratio, "time-ratio")
	if ratio > 3 {
		b.Errorf("a large state slows other runs %.1f times", ratio)
	}
}
