package driver_test

import (
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/internal/tracing"
)

func (w *world) Samples(tracing.TraceID, tracing.Parent) bool { return true }

func (w *world) ExportSteps(_ tracing.Run, steps []tracing.StepSpan) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.spans = append(w.spans, steps...)
}

func (w *world) ExportRun(_ tracing.Run, run tracing.RunSpan) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.spans = append(w.spans, tracing.StepSpan{Span: run.Span})
}

func (w *world) notePassedOn(call capability.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passedOn = append(w.passedOn, tracing.ParseParent(call.TraceParent, "").Span)
}

// wantOneTreeOfSpans checks what all the engines of an ended run have exported together.
func (s *simulation) wantOneTreeOfSpans(w *world) {
	if s.t.Failed() {
		return
	}
	exported := map[tracing.SpanID]*tracing.StepSpan{}
	for _, span := range w.spans {
		if other := exported[span.ID]; other != nil {
			s.t.Fatalf("two spans have one id:\n%+v\n%+v", *other, span)
		}
		exported[span.ID] = &span
	}
	for _, id := range w.passedOn {
		if exported[id] == nil {
			s.t.Fatalf("a source was told of the span %x, which was not exported", id)
		}
	}
	if w.lostSpans {
		return
	}
	roots := 0
	for _, span := range w.spans {
		if span.Parent == (tracing.SpanID{}) {
			roots++
		} else if exported[span.Parent] == nil {
			s.t.Fatalf("the parent of %+v was not exported", span)
		}
	}
	if roots != 1 {
		s.t.Fatalf("the trace has %d roots", roots)
	}
}
