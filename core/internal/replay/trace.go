package replay

import (
	"context"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/record"
)

// Traced is a trace item with its place in the trace, and the event that it followed from.
type Traced struct {
	journal.Item
	// Seq counts from 0.
	Seq   int
	Event *journal.Event
}

// Trace yields a run's items as they are stored, from the one whose Seq is from,
// until yield returns false. Its cost doesn't grow with from.
func (r Reader) Trace(ctx context.Context, run record.Run, from int, yield func(Traced) bool) error {
	return r.read(ctx, run, from+1, func(stored record.Entry, entry *journal.Entry) error {
		return yieldItems(stored, entry, from, yield)
	})
}

// WholeTrace is Trace with no value left out. It replays the run from its start to compute the large ones.
func (r Reader) WholeTrace(ctx context.Context, run record.Run, from int, yield func(Traced) bool) error {
	m, err := r.newMachine(ctx, run)
	if err != nil {
		return err
	}
	return r.readAll(ctx, run, func(stored record.Entry, entry *journal.Entry) error {
		if err := r.LoadState(ctx, entry.Start); err != nil {
			return err
		}
		if stored.Traced <= from {
			return m.Replay(entry)
		}
		items, err := m.ReplayTraced(entry)
		if err != nil {
			return err
		}
		entry.Trace = items
		return yieldItems(stored, entry, from, yield)
	})
}

// yieldItems yields those of an entry's items whose Seq is at least from. It returns errEnough if yield has had enough.
func yieldItems(stored record.Entry, entry *journal.Entry, from int, yield func(Traced) bool) error {
	first := stored.Traced - len(entry.Trace)
	for i, item := range entry.Trace {
		if first+i < from {
			continue
		}
		if item.Caused {
			item.Output = entry.Output
		}
		if !yield(Traced{Item: item, Seq: first + i, Event: &entry.Event}) {
			return errEnough
		}
	}
	return nil
}
