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
	// count is the number of attempts that have ended, also while tracing is off.
	count int
	// stored is the trace of the entry that is being replayed.
	stored []journal.Item
}

// end returns the items, and lets go of them.
func (r *tracer) end() []journal.Item {
	items := r.items
	*r = tracer{}
	return items
}

// restoreMessage gives the failure of the latest attempt the words that the journal has for it.
// A workflow can pass errors.<step>.message to a call, so a replay must see the same words. Computing
// them again might not give those: wf may have reworded them, and jsonschema-go names any one of several faults.
func (r *tracer) restoreMessage(address string, failure *journal.Failure) {
	if failure == nil || failure == stopped || r.count > len(r.stored) {
		return
	}
	item := r.stored[r.count-1]
	if item.Step == address && item.Error != nil && item.Error.Code == failure.Code {
		failure.Message = item.Error.Message
	}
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
	if r.mode == traceWhole {
		return value.Encode(v)
	}
	data, length := value.EncodeStart(v, journal.MaxShown)
	if length <= journal.MaxShown {
		return data
	}
	omission := journal.Omission{Path: path, Bytes: length, Preview: value.Preview(data, journal.PreviewBytes)}
	item.Omitted = append(item.Omitted, omission)
	return nil
}

// recordAttempt adds the task's attempt to the trace. Cause is the event that ended the attempt, or nil.
// In a replay it also restores the failure's message, so it is called even while tracing is off.
func (t *task) recordAttempt(outcome string, output any, failure *journal.Failure, cause *journal.Event) {
	m := t.machine()
	m.tracer.count++
	m.tracer.restoreMessage(t.address, failure)
	if u := t.frame.undo; u != nil {
		u.run.noteAttempt(t, outcome, output, failure)
	}
	if m.tracer.mode == traceOff {
		return
	}
	t.endSpan(outcome, failure, cause)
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
	if contract := t.frame.invocation.program.Contracts[t.step]; contract != nil && t.parts == nil {
		item.Use = m.concreteSource(contract.Source) + "." + contract.Name
	}
	input := t.input
	if t.shown != nil {
		input = *t.shown
	}
	if input != nil {
		item.Input = m.tracer.encode(&item, "/input", input)
	}
	if output != nil && !item.Caused {
		item.Output = m.tracer.encode(&item, "/output", output)
	}
	m.tracer.items = append(m.tracer.items, item)
}

// traceFailedSet turns the success that was just traced into a failure, because the step's "set" has failed.
func (t *task) traceFailedSet(failure *journal.Failure) {
	tracer := &t.machine().tracer
	tracer.restoreMessage(t.address, failure)
	item := tracer.latest()
	if item == nil {
		return
	}
	t.machine().failLatestSpan(failure)
	item.Outcome = workflow.Error
	item.Error = failure
	item.Jump = ""
}
