package otlp

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/wf/wf/internal/tracing"
)

const (
	// A batch is sent at once when it has batchSpans, which keeps a request well below what gRPC and proxies accept by default.
	batchSpans = 1024
	// maxBatches bounds the queue. The spans of whole runs may fill one more, since they say most.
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
	resource *resourcepb.Resource

	// hasSpans and hasFullBatch wake the goroutine that sends. Closing makes it send what is left, and halt makes it drop that.
	hasSpans     chan struct{}
	hasFullBatch chan struct{}
	closing      chan struct{}
	halt         context.CancelFunc
	done         chan struct{}

	// mu guards the fields below.
	mu sync.Mutex
	// queue is oldest first. New spans go into its last batch.
	queue    []*batch
	warnedAt time.Time
}

// batch is the spans of one request.
type batch struct {
	steps []queued[tracing.StepSpan]
	runs  []queued[tracing.RunSpan]
}

type queued[Span any] struct {
	run  tracing.Run
	span Span
}

func (b *batch) size() int    { return len(b.steps) + len(b.runs) }
func (b *batch) isFull() bool { return b.size() >= batchSpans }

// New returns an Exporter. It doesn't connect before it has a span.
func New(settings *Settings, opts Options) (*Exporter, error) {
	resource, err := describeProcess(context.Background(), opts.Version)
	if err != nil {
		return nil, err
	}
	if err := settings.client.Start(context.Background()); err != nil {
		return nil, err
	}
	ctx, halt := context.WithCancel(context.Background())
	e := &Exporter{
		opts:         opts,
		settings:     settings,
		resource:     resource,
		hasSpans:     make(chan struct{}, 1),
		hasFullBatch: make(chan struct{}, 1),
		closing:      make(chan struct{}),
		halt:         halt,
		done:         make(chan struct{}),
	}
	go e.sendUntilClosed(ctx)
	return e, nil
}

// Close sends the spans that are left, for at most closeTimeout. Call it once, after the last run has left the process.
func (e *Exporter) Close() {
	timer := time.AfterFunc(closeTimeout, e.halt)
	defer timer.Stop()
	close(e.closing)
	<-e.done
	e.halt()
	_ = e.settings.client.Stop(context.Background()) // No request is under way, so this only closes connections.
}

// Samples implements tracing.Tracer.
func (e *Exporter) Samples(trace tracing.TraceID, caller tracing.Parent) bool {
	return e.settings.sampler.samples(trace, caller)
}

// ExportSteps implements tracing.Tracer.
func (e *Exporter) ExportSteps(run tracing.Run, steps []tracing.StepSpan) {
	e.enqueue(len(steps), maxBatches, func(b *batch, i int) {
		if b.steps == nil {
			b.steps = make([]queued[tracing.StepSpan], 0, batchSpans)
		}
		b.steps = append(b.steps, queued[tracing.StepSpan]{run, steps[i]})
	})
}

// ExportRun implements tracing.Tracer.
func (e *Exporter) ExportRun(run tracing.Run, span tracing.RunSpan) {
	e.enqueue(1, maxBatches+1, func(b *batch, _ int) {
		b.runs = append(b.runs, queued[tracing.RunSpan]{run, span})
	})
}

var errQueueFull = errors.New("the queue is full, because the collector takes spans more slowly than runs make them")

// enqueue adds as many of count spans as a queue of that many batches can hold, and drops the rest.
func (e *Exporter) enqueue(count, batches int, add func(b *batch, i int)) {
	e.mu.Lock()
	added := 0
	for ; added < count; added++ {
		b := e.openBatch(batches)
		if b == nil {
			break
		}
		add(b, added)
		if b.isFull() {
			signal(e.hasFullBatch)
		}
	}
	e.mu.Unlock()
	if added < count {
		e.drop(count-added, errQueueFull)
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
	b := &batch{}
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
		e.opts.Logger.Warn("spans were dropped", "error", cause)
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
	if err := e.settings.client.UploadTraces(ctx, e.encode(b)); err != nil {
		e.drop(b.size(), err)
	} else {
		e.opts.Count(b.size(), 0)
	}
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

func (e *Exporter) encode(b *batch) []*tracepb.ResourceSpans {
	encoder := newEncoder(e.opts.ModelOf)
	spans := make([]*tracepb.Span, 0, b.size())
	for i := range b.steps {
		spans = append(spans, encoder.stepSpan(&b.steps[i].run, &b.steps[i].span))
	}
	for i := range b.runs {
		spans = append(spans, encoder.runSpan(&b.runs[i].run, &b.runs[i].span))
	}
	scope := &tracepb.ScopeSpans{Scope: &commonpb.InstrumentationScope{Name: "wf", Version: e.opts.Version}, Spans: spans}
	return []*tracepb.ResourceSpans{{Resource: e.resource, ScopeSpans: []*tracepb.ScopeSpans{scope}}}
}
