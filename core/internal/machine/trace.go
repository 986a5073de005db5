package machine

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

type traceMode int

const (
	// traceOff is for a replay that only wants the state.
	traceOff traceMode = iota
	// traceBounded leaves large values out, as the journal stores it.
	traceBounded
	traceWhole
)

// tracer gathers the trace items that follow from one event.
type tracer struct {
	mode  traceMode
	items []journal.Item
}

// drain returns the items so far, and forgets them.
func (r *tracer) drain() []journal.Item {
	items := r.items
	r.items = nil
	return items
}

// latest returns the item that was added last, or nil if tracing is off.
func (r *tracer) latest() *journal.Item {
	if len(r.items) == 0 {
		return nil
	}
	return &r.items[len(r.items)-1]
}

// encode returns a value for the item. For one that is too large it returns nil, and notes that in the item.
func (r *tracer) encode(item *journal.Item, path string, v any) jsontext.Value {
	data := value.Encode(v)
	if len(data) <= journal.MaxShown || r.mode == traceWhole {
		return data
	}
	omission := journal.Omission{Path: path, Bytes: len(data), Preview: value.Preview(data, journal.PreviewBytes)}
	item.Omitted = append(item.Omitted, omission)
	return nil
}

// trace adds the task's attempt to the trace. Cause is the event that ended the attempt, or nil.
func (t *task) trace(outcome string, output any, failure *journal.Failure, cause *journal.Event) {
	m := t.machine()
	if m.tracer.mode == traceOff {
		return
	}
	item := journal.Item{
		Step:    t.address,
		Attempt: t.attempt,
		Outcome: outcome,
		Error:   failure,
		Started: t.startedAt,
		Caused:  cause != nil,
	}
	if failure == nil {
		item.Jump = t.jump
	}
	if contract := t.frame.invocation.program.Contracts[t.step]; contract != nil {
		item.Use = m.concreteSource(contract.Source) + "." + contract.Name
	}
	if t.input != nil {
		item.Input = m.tracer.encode(&item, "/input", t.input)
	}
	if output != nil && !item.Caused {
		item.Output = m.tracer.encode(&item, "/output", output)
	}
	m.tracer.items = append(m.tracer.items, item)
}

// traceFailedSet turns the success that was just traced into a failure, because the step's "set" has failed.
func (t *task) traceFailedSet(failure *journal.Failure) {
	item := t.machine().tracer.latest()
	if item == nil {
		return
	}
	item.Outcome = workflow.Error
	item.Error = failure
	item.Jump = ""
}
