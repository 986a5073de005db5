package replay

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/record"
)

// Position says how far a journal reaches.
type Position struct {
	Entries int
	Bytes   int
	// Traced counts the trace items.
	Traced int
}

func (p *Position) advance(over record.Entry) {
	p.Entries++
	p.Bytes += len(over.Data)
	p.Traced = over.Traced
}

// Progress sums up a journal from its start, for a tally and for the next snapshot.
// The zero value is that of an empty journal.
type Progress struct {
	Position
	steps stepTallies

	// snapshotAt is where the latest snapshot was taken, or zero.
	snapshotAt Position
	// snapshotCost is how many bytes the journal must grow from there to pay for the next.
	snapshotCost int
}

// Add counts the journal's next entry.
func (p *Progress) Add(stored record.Entry, entry *journal.Entry) {
	p.advance(stored)
	if p.steps == nil {
		p.steps = stepTallies{}
	}
	_ = yieldItems(stored, entry, 0, p.steps.add) // A tally never has enough.
}
