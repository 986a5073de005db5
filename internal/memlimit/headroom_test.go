package memlimit

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

// inBubble gives the test a pacer that hears only of the collections which the test tells it of.
func inBubble(t *testing.T, test func(t *testing.T, p *pacer)) {
	defer debug.SetGCPercent(debug.SetGCPercent(defaultPercent))
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		test(t, &pacer{headroom: maxHeadroom, percent: defaultPercent})
	})
}

func collectEvery(gap time.Duration, p *pacer) (percent int) {
	for range 2 * busyStreak {
		time.Sleep(gap)
		p.adjust()
	}
	return readMetric("/gc/gogc:percent")
}

func TestOnlyABusyProcessGetsHeadroom(t *testing.T) {
	inBubble(t, func(t *testing.T, p *pacer) {
		if percent := collectEvery(2*busyGap, p); percent != defaultPercent {
			t.Errorf("with rare collections, the percentage is %d", percent)
		}
		if percent := collectEvery(busyGap/2, p); percent <= defaultPercent {
			t.Errorf("with frequent collections, the percentage is %d", percent)
		}
		time.Sleep(quietGap)
		synctest.Wait()
		if percent := readMetric("/gc/gogc:percent"); percent != defaultPercent {
			t.Errorf("once the process is quiet, the percentage is %d", percent)
		}
	})
}

func TestALargeHeapGetsNoHeadroom(t *testing.T) {
	inBubble(t, func(t *testing.T, p *pacer) {
		collectEvery(busyGap/2, p)
		held := make([]byte, maxHeadroom)
		runtime.GC()
		p.adjust()
		if percent := readMetric("/gc/gogc:percent"); percent != defaultPercent {
			t.Errorf("the percentage is %d", percent)
		}
		runtime.KeepAlive(held)
	})
}

func TestAProgramsOwnPercentageStays(t *testing.T) {
	inBubble(t, func(t *testing.T, p *pacer) {
		debug.SetGCPercent(50)
		if percent := collectEvery(busyGap/2, p); percent != 50 {
			t.Errorf("the percentage is %d", percent)
		}
	})
}
