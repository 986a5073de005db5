package otlp

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/wf/wf/internal/tracing"
)

const (
	// A batch is sent at once when it has batchBytes, which is well below what gRPC and proxies accept by default.
	batchBytes = 256 << 10
	// maxBatches bounds the queue, to 8 MiB or about 35,000 spans. The spans of whole runs may fill one more, since they say most.
	maxBatches = 32
	// closeTimeout is the longest that the collector can delay the end of the process.
	closeTimeout = 2 * time.Second
	// warningInterval is the least time between two warnings of dropped spans.
	warningInterval = time.Minute
)

// ModelLookup returns the API and the model of a source, or two empty texts.
type ModelLookup func(source string) (provider, model string)

// Options is what an Exporter needs beside its Settings.
type Options struct {
	// Version is wf's.
	Version string
	Logger  *slog.Logger
	ModelOf ModelLookup
	// Count is told of every span once, when the collector has taken it or it is given up.
	Count func(exported, dropped int)
}

// Exporter is a tracing.Tracer that works until Close.
type Exporter struct {
	opts     Options
	settings *Settings
	sender   *sender

	// hasSpans and hasFullBatch wake the goroutine that sends. Closing makes it send what is left, and halt makes it drop that.
	hasSpans     chan struct{}
	hasFullBatch chan struct{}
	closing      chan struct{}
	halt         context.CancelFunc
	done         chan struct{}

	// mu guards the fields below.
	mu sync.Mutex
	// queue is oldest first. New spans go into its last batch.
	queue []*batch
	// spare is the memory of a batch that has been sent.
	spare    []byte
	warnedAt time.Time
}

// batch is the encoded spans of one request.
type batch struct {
	message
	spans int
}

func (b *batch) isFull() bool { return len(b.data) >= batchBytes }

// New returns an Exporter. It doesn't connect before it has a span.
func New(settings *Settings, opts Options) *Exporter {
	ctx, halt := context.WithCancel(context.Background())
	e := &Exporter{
		opts:         opts,
		settings:     settings,
		sender:       newSender(settings, opts.Version),
		hasSpans:     make(chan struct{}, 1),
		hasFullBatch: make(chan struct{}, 1),
		closing:      make(chan struct{}),
		halt:         halt,
		done:         make(chan struct{}),
	}
	go e.sendUntilClosed(ctx)
	return e
}

// Close sends the spans that are left, for at most closeTimeout. Call it once, after the last run has left the process.
func (e *Exporter) Close() {
	timer := time.AfterFunc(closeTimeout, e.halt)
	defer timer.Stop()
	close(e.closing)
	<-e.done
	e.halt()
	e.sender.transport.CloseIdleConnections()
}

// Samples implements tracing.Tracer.
func (e *Exporter) Samples(trace tracing.TraceID, caller tracing.Parent) bool {
	return e.settings.sampler.samples(trace, caller)
}

// ExportSteps implements tracing.Tracer.
func (e *Exporter) ExportSteps(run tracing.Run, steps []tracing.StepSpan) {
	e.enqueue(len(steps), maxBatches, func(m *message, i int) { m.stepSpan(&run, &steps[i], e.opts.ModelOf) })
}

// ExportRun implements tracing.Tracer.
func (e *Exporter) ExportRun(run tracing.Run, span tracing.RunSpan) {
	e.enqueue(1, maxBatches+1, func(m *message, _ int) { m.runSpan(&run, &span) })
}

var errQueueFull = errors.New("the queue is full, because the collector takes spans more slowly than runs make them")

// enqueue encodes as many of count spans as a queue of that many batches can hold, and drops the rest.
func (e *Exporter) enqueue(count, batches int, encode func(m *message, i int)) {
	e.mu.Lock()
	queued := 0
	for ; queued < count; queued++ {
		b := e.openBatch(batches)
		if b == nil {
			break
		}
		encode(&b.message, queued)
		b.spans++
		if b.isFull() {
			signal(e.hasFullBatch)
		}
	}
	e.mu.Unlock()
	if queued < count {
		e.drop(count-queued, errQueueFull)
	}
}

// openBatch returns the batch that takes the next span, or nil if the queue is full. The caller holds mu.
func (e *Exporter) openBatch(batches int) *batch {
	if last := len(e.queue) - 1; last >= 0 && !e.queue[last].isFull() {
		return e.queue[last]
	}
	if len(e.queue) >= batches {
		return nil
	}
	b := &batch{message: message{data: e.spare}}
	e.spare = nil
	e.queue = append(e.queue, b)
	signal(e.hasSpans)
	return b
}

func signal(wakeup chan struct{}) {
	select {
	case wakeup <- struct{}{}:
	default:
	}
}

// drop counts spans that are lost, and now and then says why.
func (e *Exporter) drop(spans int, cause error) {
	e.opts.Count(0, spans)
	e.mu.Lock()
	isDue := time.Since(e.warnedAt) >= warningInterval
	if isDue {
		e.warnedAt = time.Now()
	}
	e.mu.Unlock()
	if isDue {
		e.opts.Logger.Warn("spans were dropped", "collector", e.settings.url.Host, "error", cause)
	}
}

// sendUntilClosed is the exporter's goroutine. It has no timer while there are no spans.
func (e *Exporter) sendUntilClosed(ctx context.Context) {
	defer close(e.done)
	for {
		select {
		case <-e.hasSpans:
		case <-e.closing:
			for e.sendOldest(ctx, false) {
			}
			return
		}
		select {
		case <-time.After(e.settings.delay):
			e.sendOldest(ctx, false)
		case <-e.hasFullBatch:
		case <-e.closing:
		}
		for e.sendOldest(ctx, true) {
		}
	}
}

// sendOldest sends the oldest batch, or drops it. It reports whether there was one.
func (e *Exporter) sendOldest(ctx context.Context, onlyIfFull bool) bool {
	b := e.takeOldest(onlyIfFull)
	if b == nil {
		return false
	}
	rejected, err := e.sender.sendWithRetries(ctx, b.data, e.closing)
	switch {
	case err != nil:
		e.drop(b.spans, err)
	case rejected > 0:
		dropped := int(min(rejected, uint64(b.spans)))
		e.opts.Count(b.spans-dropped, 0)
		e.drop(dropped, errors.New("the collector has rejected some spans of a request"))
	default:
		e.opts.Count(b.spans, 0)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.spare = b.data[:0]
	return true
}

func (e *Exporter) takeOldest(onlyIfFull bool) *batch {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.queue) == 0 {
		return nil
	}
	oldest := e.queue[0]
	if onlyIfFull && !oldest.isFull() {
		signal(e.hasSpans) // Its turn comes after the delay.
		return nil
	}
	e.queue = slices.Delete(e.queue, 0, 1)
	return oldest
}
