package engine

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

const (
	// MaxShown is the size past which a reply leaves a value out. The journal
	// doesn't store such a value if a replay can work it out.
	MaxShown = 16 << 10
	// PreviewBytes is how much of a value that is left out is shown.
	PreviewBytes = 200
)

// Item is one attempt of a step.
type Item struct {
	Step    string         `json:"step"`
	Use     string         `json:"use,omitzero"`
	Attempt int            `json:"attempt"`
	Input   jsontext.Value `json:"input,omitzero"`
	Outcome string         `json:"outcome"`
	Output  jsontext.Value `json:"output,omitzero"`
	Error   *Failure       `json:"error,omitzero"`
	Started Time           `json:"started"`
	// Jump is the "next" of the case that a switch took.
	Jump string `json:"jump,omitzero"`
	// Caused says that the entry's event ended the attempt, and holds its output.
	Caused bool `json:"caused,omitzero"`
	// Copied says that a rerun took the result from the earlier run.
	Copied  bool       `json:"copied,omitzero"`
	Omitted []Omission `json:"omitted,omitzero"`
}

// Omission stands for an item's large input or output.
type Omission struct {
	Path    string `json:"path"`
	Bytes   int    `json:"bytes"`
	Preview string `json:"preview"`
}

// tracer gathers the items that follow from one event.
type tracer struct {
	on, whole bool
	items     []Item
}

func (r *tracer) take() []Item {
	items := r.items
	r.items = nil
	return items
}

func (r *tracer) keep(item *Item, path string, v any) jsontext.Value {
	data := value.Encode(v)
	if len(data) <= MaxShown || r.whole {
		return data
	}
	item.Omitted = append(item.Omitted, Omission{path, len(data), value.Preview(data, PreviewBytes)})
	return nil
}

func (t *task) record(outcome string, output any, err *Failure, cause *Event) {
	r := &t.f.m.trace
	if !r.on {
		return
	}
	item := Item{Step: t.address, Attempt: t.attempt, Outcome: outcome, Error: err, Started: t.started, Caused: cause != nil}
	if err == nil {
		item.Jump = t.jump
	}
	if contract := t.f.of.program.Contracts[t.step]; contract != nil {
		item.Use = t.f.m.concrete(contract.Source) + "." + contract.Name
	}
	if t.input != nil {
		item.Input = r.keep(&item, "/input", t.input)
	}
	if output != nil && cause == nil {
		item.Output = r.keep(&item, "/output", output)
	}
	r.items = append(r.items, item)
}

// amend turns the item just recorded into a failure: its step's "set" has failed.
func (t *task) amend(err *Failure) {
	if items := t.f.m.trace.items; len(items) > 0 {
		last := &items[len(items)-1]
		last.Outcome, last.Error, last.Jump = workflow.Error, err, ""
	}
}

// Traced is an item with its place in the trace, and the event that it followed from.
type Traced struct {
	Item
	Seq   int
	Event *Event
}

// Trace yields a run's items, starting with the one at from, until yield returns false.
func (e *Engine) Trace(ctx context.Context, run string, from int, yield func(Traced) bool) error {
	var failed error
	err := e.store.Journal.Read(ctx, run, from+1, func(stored record.Entry) bool {
		var entry *Entry
		if entry, failed = decodeEntry(stored.Data); failed != nil {
			return false
		}
		return yieldItems(entry, entry.Trace, stored.Traced, from, yield)
	})
	if failed != nil {
		return failed
	}
	return err
}

// WholeTrace is Trace with nothing omitted. It replays the run from its start.
func (e *Engine) WholeTrace(ctx context.Context, run record.Run, from int, yield func(Traced) bool) error {
	m, err := e.newMachine(ctx, run)
	if err != nil {
		return err
	}
	m.trace.whole = true
	return e.read(ctx, run.ID, func(stored record.Entry, entry *Entry) (bool, error) {
		m.trace.on = stored.Traced > from
		err := m.Replay(entry)
		return err == nil && yieldItems(entry, m.trace.take(), stored.Traced, from, yield), err
	})
}

func yieldItems(entry *Entry, items []Item, end, from int, yield func(Traced) bool) bool {
	for i, item := range items {
		if item.Caused {
			item.Output = entry.Output
		}
		if seq := end - len(items) + i; seq >= from && !yield(Traced{item, seq, &entry.Event}) {
			return false
		}
	}
	return true
}
