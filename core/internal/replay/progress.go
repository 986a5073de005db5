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

// maxUncounted bounds the trace items that a Progress keeps apart from its tally.
const maxUncounted = 64

// Progress sums up a journal from its start, for a tally and for the next snapshot.
// The zero value is that of an empty journal.
type Progress struct {
	Position
	// steps lacks the uncounted items. Most runs end before they need a tally, and so are spared its cost.
	steps     stepTallies
	uncounted []mark

	// snapshotAt is where the latest snapshot was taken, or zero.
	snapshotAt Position
	// snapshotCost is how many bytes the journal must grow from there to pay for the next.
	snapshotCost int
}

// Add counts the journal's next entry.
func (p *Progress) Add(stored record.Entry, entry *journal.Entry) {
	p.advance(stored)
	if p.uncounted == nil {
		p.uncounted = make([]mark, 0, maxUncounted/4)
	}
	first := stored.Traced - len(entry.Trace)
	for i := range entry.Trace {
		p.uncounted = append(p.uncounted, markOf(first+i, &entry.Trace[i], &entry.Event))
		if len(p.uncounted) == maxUncounted {
			p.tallies()
		}
	}
}

// tallies brings the tally up to date, and returns it.
func (p *Progress) tallies() stepTallies {
	if p.steps == nil {
		p.steps = stepTallies{}
	}
	for _, m := range p.uncounted {
		p.steps.add(m)
	}
	p.uncounted = p.uncounted[:0]
	return p.steps
}
