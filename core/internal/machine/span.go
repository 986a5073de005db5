package machine

import (
	"encoding/binary"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/internal/tracing"
)

// A span's id is a hash of its parent's id, and of the address, number and start of its attempt. A replay
// gives those again, so the steps inside a block name the same parent on whichever node they end.

// spans gathers the spans of the attempts that new events have ended. A replay adds none.
type spans struct {
	isWanted bool
	ended    []tracing.StepSpan
}

// CollectSpans makes the machine keep spans for TakeSpans, if its run is part of a sampled trace.
func (m *Machine) CollectSpans() { m.spans.isWanted = true }

// TakeSpans returns, once, the spans of the attempts that have ended. They are valid until the next event.
func (m *Machine) TakeSpans() []tracing.StepSpan {
	ended := m.spans.ended
	m.spans.ended = nil
	if isSmall := cap(ended) <= 2; isSmall {
		m.spans.ended = ended[:0] // Most commits end one step, and so can share this memory.
	}
	return ended
}

func (m *Machine) collectsSpans() bool {
	return m.spans.isWanted && m.tracer.mode == traceBounded && m.start.Trace.ExportedID() != ""
}

// RunSpanID returns the id of the span of a whole run.
func RunSpanID(run string) tracing.SpanID {
	return hashSpanID(tracing.SpanID{}, run, 0, 0)
}

// SpanID returns the id that the call's span will have. It is final once the call is marked as sent.
func (c *Call) SpanID() tracing.SpanID { return c.task.spanID() }

func (t *task) spanID() tracing.SpanID { return t.spanIDUnder(t.parentSpanID()) }

func (t *task) spanIDUnder(parent tracing.SpanID) tracing.SpanID {
	attempt := t.attempt
	// A question about an attempt, such as one in doubt, comes after that attempt's own span.
	if t.interrupt != nil && t.interrupt.isAboutAttempt() {
		attempt = -attempt
	}
	return hashSpanID(parent, t.address, attempt, t.startedAt)
}

func (i *Interrupt) isAboutAttempt() bool {
	return i.Kind == KindInDoubt || i.Kind == KindUndoFailed
}

// hashSpanID is FNV-1a over each number as a whole, and over the bytes of the name.
// The spans of an unfinished run lose their parents if it changes.
func hashSpanID(parent tracing.SpanID, name string, attempt int, started journal.Time) tracing.SpanID {
	const prime = 1099511628211
	hash := uint64(14695981039346656037)
	for _, number := range [...]uint64{binary.BigEndian.Uint64(parent[:]), uint64(attempt), uint64(started)} {
		hash = (hash ^ number) * prime
	}
	for i := range len(name) {
		hash = (hash ^ uint64(name[i])) * prime
	}
	var id tracing.SpanID
	binary.BigEndian.PutUint64(id[:], max(hash, 1))
	return id
}

// parentSpanID returns the span of the step that the task is inside, or else that of the run.
func (t *task) parentSpanID() tracing.SpanID {
	if t.owner != nil {
		return t.owner.spanID()
	}
	f := t.frame
	for f.parent == nil && f.notice == nil && f.undo != nil {
		f = f.undo.run.outer // The step that is undone has ended, so its undo goes where the failure is caught.
	}
	switch {
	case f.parent != nil:
		return f.parent.spanID()
	case f.notice != nil:
		return f.notice.asker.spanID()
	}
	return RunSpanID(t.machine().id)
}

// endSpan notes the end of the task's attempt. Cause is the event that ended it, or nil.
func (t *task) endSpan(outcome string, failure *journal.Failure, cause *journal.Event) {
	m := t.machine()
	if isStillWaiting := outcome == PassedOver && t.eventWait != nil; isStillWaiting || !m.collectsSpans() {
		return
	}
	parent := t.parentSpanID()
	span := tracing.StepSpan{
		Span:    tracing.Span{ID: t.spanIDUnder(parent), Parent: parent, Start: int64(t.startedAt), End: int64(m.now)},
		Address: t.address,
		Name:    StepOf(t.address),
		Kind:    string(t.step.Kind),
		Attempt: t.attempt,
		Outcome: outcome,
		Copied:  t.isCopied && failure == nil,
		IsAgent: t.conversation != nil,
		Tool:    t.toolName(),
	}
	if failure != nil {
		span.ErrorCode = failure.Code
	}
	if call := t.call; call != nil && t.interrupt == nil {
		span.Source = call.Source
		span.Capability = call.Pinned.Name
		span.IsSent = call.sent
		span.IsModelCall = call.Pinned.ReportsUsage() && !span.Copied
	}
	if cause != nil && cause.Usage != nil {
		span.Usage = tracing.Usage(*cause.Usage)
	}
	m.spans.ended = append(m.spans.ended, span)
}

// failLatestSpan is for a success that the step's "set" has turned into a failure.
func (m *Machine) failLatestSpan(failure *journal.Failure) {
	if !m.collectsSpans() {
		return
	}
	span := &m.spans.ended[len(m.spans.ended)-1]
	span.Outcome = workflow.Error
	span.ErrorCode = failure.Code
}

// toolName returns the name by which an agent has called the task's step, or "".
func (t *task) toolName() string {
	if t.owner == nil || t.owner.conversation == nil {
		return ""
	}
	for _, tool := range t.owner.agent().Tools {
		if tool.Call == t.step {
			return tool.Name
		}
	}
	return ""
}
