package replay

import (
	"context"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// OpenInterrupt returns the run's open interrupt with that id, or nil. It replays the run only if the row can't tell.
func (r Reader) OpenInterrupt(ctx context.Context, run record.Run, id string) (*machine.Interrupt, error) {
	detail, err := DetailOf(run)
	if err != nil {
		return nil, err
	}
	for _, listed := range detail.Interrupts {
		if listed.ID == id {
			return &listed, nil
		}
	}
	if !detail.MayOmit(id) {
		return nil, nil
	}
	m, _, err := r.Restore(ctx, run)
	if err != nil {
		return nil, err
	}
	return m.Interrupt(id), nil
}

// AnswerTo returns the event that answered an interrupt, or nil if there is none. It reads the journal up to there.
func (r Reader) AnswerTo(ctx context.Context, run record.Run, id string) (*journal.Event, error) {
	var answer *journal.Event
	err := r.readAll(ctx, run, func(_ record.Entry, entry *journal.Entry) error {
		if entry.Kind != journal.Resumed || entry.Step != id {
			return nil
		}
		answer = &entry.Event
		return errEnough
	})
	return answer, err
}
