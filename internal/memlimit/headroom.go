package memlimit

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// maxHeadroom is how much garbage a busy process may gather between two collections.
	maxHeadroom = 24 << 20
	// Go's own setting lets the heap grow by defaultPercent of what is in use, and takes that to be at least minHeap.
	defaultPercent = 100
	minHeap        = 4 << 20
	// A process is busy once busyStreak collections in a row have each come within busyGap of
	// the one before. It stays so until there has been none for quietGap.
	busyStreak = 3
	busyGap    = 200 * time.Millisecond
	quietGap   = 1500 * time.Millisecond
)

// AllowHeadroom makes Go collect less often while the process is busy and its heap is small. A server's
// runs hold a few megabytes, so Go would collect dozens of times a second.
// A large heap is collected as before, and a process that falls quiet gives the memory back.
//
// It holds for the rest of the process's life, unless $GOGC or the program itself sets the percentage.
var AllowHeadroom = sync.OnceFunc(func() {
	if os.Getenv("GOGC") != "" {
		return
	}
	p := &pacer{headroom: min(maxHeadroom, Available()/32), percent: defaultPercent}
	p.awaitCollection()
})

// pacer sets the collector's percentage anew after each collection.
type pacer struct {
	headroom int

	mu sync.Mutex
	// percent is the latest that the pacer has set.
	percent        int
	lastCollection time.Time
	streak         int
	// quiet is the timer that ends a busy time. It is nil before the first.
	quiet *time.Timer
}

// awaitCollection leaves a piece of garbage, whose cleanup tells of the next collection.
func (p *pacer) awaitCollection() {
	runtime.AddCleanup(new(*byte), func(p *pacer) {
		p.adjust()
		p.awaitCollection()
	}, p)
}

// adjust follows a collection.
func (p *pacer) adjust() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.lastCollection) < busyGap {
		p.streak++
	} else {
		p.streak = 0
	}
	p.lastCollection = time.Now()
	if isBusy := p.streak >= busyStreak || p.percent != defaultPercent; !isBusy {
		return
	}
	inUse := readMetric("/gc/heap/live:bytes") + readMetric("/gc/scan/stack:bytes")
	p.setPercent(max(defaultPercent, p.headroom/max(inUse, minHeap)*100))
	if p.quiet == nil {
		p.quiet = time.AfterFunc(quietGap, p.giveBack)
	}
	p.quiet.Reset(quietGap)
}

// giveBack returns the headroom to the system, which Go would do only minutes later.
func (p *pacer) giveBack() {
	p.mu.Lock()
	hasChanged := p.setPercent(defaultPercent)
	p.mu.Unlock()
	if hasChanged {
		debug.FreeOSMemory()
	}
}

// setPercent leaves a percentage alone that the program has set.
func (p *pacer) setPercent(percent int) (hasChanged bool) {
	if percent == p.percent || readMetric("/gc/gogc:percent") != p.percent {
		return false
	}
	debug.SetGCPercent(percent)
	p.percent = percent
	return true
}

func readMetric(name string) int {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64())
}
