package driver

import (
	"context"
	"crypto/rand"
	"encoding/hex"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/tracing"
)

// Spans are exported only after the commit that stores their end. So a former owner
// exports nothing, a replay repeats nothing, and a trace never shows more than the journal.

// newTrace places a new run in its caller's trace, or begins one. It returns nil if this process traces nothing.
func (d *Driver) newTrace(ctx context.Context) *journal.Trace {
	if d.config.Tracer == nil {
		return nil
	}
	caller := tracing.ParentOf(ctx)
	trace := &journal.Trace{State: caller.State}
	id := caller.Trace
	if caller.Exists() {
		trace.Parent = hex.EncodeToString(caller.Span[:])
	} else {
		rand.Read(id[:])
	}
	trace.ID = hex.EncodeToString(id[:])
	trace.Unsampled = !d.config.Tracer.Samples(id, caller)
	return trace
}

// decodeID fills an id from its stored text. A damaged text spoils only the trace.
func decodeID(id []byte, text string) {
	if len(text) == 2*len(id) {
		_, _ = hex.Decode(id, []byte(text))
	}
}

func (r *run) tracedAs(trace *journal.Trace) tracing.Run {
	traced := tracing.Run{ID: r.row.ID, State: trace.State}
	decodeID(traced.Trace[:], trace.ID)
	return traced
}

// passTraceOn makes the call's span the parent of whatever its source does.
func (r *run) passTraceOn(call *checkedCall) {
	trace := r.machine.Start().Trace
	if r.driver.config.Tracer == nil || trace == nil {
		return
	}
	parent := tracing.Parent{Trace: r.tracedAs(trace).Trace, Span: call.SpanID(), Sampled: !trace.Unsampled}
	call.request.TraceParent = parent.String()
	call.request.TraceState = trace.State
}

// exportSpans follows each commit that the store has taken.
func (r *run) exportSpans(c *record.Commit) {
	tracer := r.driver.config.Tracer
	if tracer == nil {
		return
	}
	if r.machine != nil {
		if steps := r.machine.TakeSpans(); len(steps) > 0 {
			tracer.ExportSteps(r.tracedAs(r.machine.Start().Trace), steps)
		}
	}
	state := c.State
	if c.Create != nil {
		state = &c.Create.RunState
	}
	if state == nil || !state.Status.Ended() {
		return
	}
	if trace := r.storedTrace(); trace.ExportedID() != "" {
		tracer.ExportRun(r.tracedAs(trace), r.runSpan(trace, *state))
	}
}

// storedTrace also serves a run that ends without a machine, as one does that was set aside.
func (r *run) storedTrace() *journal.Trace {
	if r.machine != nil && r.machine.Start() != nil {
		return r.machine.Start().Trace
	}
	start, _ := r.driver.reader.StartOf(r.driver.ctx, r.row) // A journal that can't be read has no trace.
	return start.Trace
}

func (r *run) runSpan(trace *journal.Trace, end record.RunState) tracing.RunSpan {
	row := r.row
	row.RunState = end
	span := tracing.RunSpan{
		Span:       tracing.Span{ID: machine.RunSpanID(row.ID), Start: row.StartedAt.UnixMicro(), End: row.UpdatedAt.UnixMicro()},
		Deployment: row.Deployment,
		Workflow:   row.Artifact.ID,
		Version:    row.Artifact.Version,
		Status:     string(row.Status),
		ParentRun:  row.Lineage.Parent,
		RerunOf:    row.RerunOf,
	}
	decodeID(span.Parent[:], trace.Parent)
	if row.Status != record.Completed {
		if detail, _ := replay.DetailOf(row); detail.Error != nil { // This process has just encoded it.
			span.ErrorCode = detail.Error.Code
		}
	}
	return span
}
