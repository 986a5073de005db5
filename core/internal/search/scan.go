package search

import (
	"context"

	"github.com/wf/wf/core/record"
)

// These bound the work of one scan, in rows. With small inputs, that is 1,000 of those.
const (
	maxScanCost = 5000
	// An input costs inputCost, and one more for each bytesPerCost.
	inputCost    = 4
	bytesPerCost = 4 << 10
	// batchRows is how many rows are read at once, if the first ones were not enough.
	batchRows = 250
)

// exhausted is the position of a scan that has nothing left. It sorts below every id.
const exhausted = "0"

// scan reads one list of runs, newest first, and keeps those that match.
type scan struct {
	list func(context.Context, record.Page) ([]record.Run, error)
	// hasQuery is asked only about a run that the other filters let through. It may add to cost.
	hasQuery func(context.Context, record.Run) (bool, error)

	// taken is where a later page must go on while some hits are left, and end is where the reading stopped.
	taken, end string
	// hits has the matches that have not been taken yet.
	hits []record.Run
	cost int
}

// read goes on after the position, until it has that many hits or has done its share of work.
func (s *scan) read(ctx context.Context, m *matcher, position string, wanted int) error {
	if m.BelowID != "" && (position == "" || position > m.BelowID) {
		position = m.BelowID
	}
	s.taken = position
	s.end = position
	size := wanted
	for s.end != exhausted {
		runs, err := s.list(ctx, record.Page{After: s.end, Limit: size})
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			s.end = exhausted
		}
		for _, run := range runs {
			if run.ID < m.FromID {
				s.end = exhausted
				return nil
			}
			if len(s.hits) == wanted || s.cost >= maxScanCost {
				return nil
			}
			if err := s.examine(ctx, m, run); err != nil {
				return err
			}
		}
		if len(s.hits) == wanted {
			return nil
		}
		size = batchRows
	}
	return nil
}

func (s *scan) examine(ctx context.Context, m *matcher, run record.Run) error {
	s.cost++
	s.end = run.ID
	matches, err := m.rowMatches(ctx, run)
	if matches && s.hasQuery != nil {
		matches, err = s.hasQuery(ctx, run)
	}
	if matches {
		s.hits = append(s.hits, run)
	}
	return err
}

// take removes the newest hit.
func (s *scan) take() record.Run {
	run := s.hits[0]
	s.hits = s.hits[1:]
	s.taken = run.ID
	return run
}

// position returns where a page must go on that follows the hits taken so far.
func (s *scan) position() string {
	if len(s.hits) == 0 {
		return s.end
	}
	return s.taken
}
