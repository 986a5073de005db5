package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// Programs gives the workflows that runs are pinned to.
type Programs interface {
	// Program compiles an artifact against the contracts that it pins.
	Program(ctx context.Context, ref record.ArtifactRef) (*check.Program, error)
}

// Reader reads the journals of one store. It is safe for concurrent use.
type Reader struct {
	Journal  record.Journal
	Programs Programs
	States   States
	// Snapshots is nil for a store that keeps none.
	Snapshots record.Snapshots
	// SnapshotInterval is the least number of trace items between two snapshots. Only tests set it.
	SnapshotInterval int
	// Pace, if set, is called before heavy work, with the bytes that the replay needs. It may block, and its error ends the replay.
	Pace func(bytes int) error
}

// Restore returns a machine that stands where the run's journal ends, and the sum of that journal.
func (r Reader) Restore(ctx context.Context, run record.Run) (*machine.Machine, *Progress, error) {
	program, err := r.programOf(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	return r.readToEnd(ctx, run, program)
}

// readToEnd starts at the run's snapshot. If anything goes wrong that way, it starts again at the
// first entry, so only the journal can make a run unreadable. Without a program it gives no machine.
func (r Reader) readToEnd(ctx context.Context, run record.Run, program *check.Program) (*machine.Machine, *Progress, error) {
	m, progress, err := r.readSnapshot(ctx, run, program)
	if err == nil {
		err = r.catchUp(ctx, run, m, progress)
	}
	if err == nil {
		return m, progress, nil
	}
	if errors.Is(err, errStoppedByPace) {
		return nil, nil, err
	}

	progress = &Progress{}
	if program != nil {
		m = NewMachine(program, run)
	}
	if err := r.catchUp(ctx, run, m, progress); err != nil {
		return nil, nil, err
	}
	return m, progress, nil
}

// catchUp gives the entries that follow to progress, and to the machine unless that is nil.
func (r Reader) catchUp(ctx context.Context, run record.Run, m *machine.Machine, progress *Progress) error {
	if m != nil {
		m.SetPace(func() error { return r.pace(m.Memory()) })
	}
	return r.readAfter(ctx, run, progress.Position, func(stored record.Entry, entry *journal.Entry) error {
		progress.Add(stored, entry)
		if m == nil {
			return nil
		}
		if err := r.LoadState(ctx, entry.Start); err != nil {
			return err
		}
		return m.Replay(entry)
	})
}

// StartOf returns what a run began with. For one that takes turns, the state is the one that it read at its turn.
func (r Reader) StartOf(ctx context.Context, run record.Run) (journal.Start, error) {
	var start journal.Start
	err := r.readAll(ctx, run, func(_ record.Entry, entry *journal.Entry) error {
		switch {
		case entry.Start == nil:
		case entry.Kind == journal.Admitted:
			start.TakeStateOf(entry.Start)
		default:
			start = *entry.Start
			if start.TakesTurns {
				return nil
			}
		}
		return errEnough
	})
	return start, err
}

// NewMachine returns a machine for the run that awaits its Started event.
func NewMachine(program *check.Program, run record.Run) *machine.Machine {
	bindings := make(map[string]string, len(run.Bindings))
	for _, binding := range run.Bindings {
		bindings[binding.Logical] = binding.Concrete
	}
	return machine.New(program, run.ID, bindings)
}

func (r Reader) newMachine(ctx context.Context, run record.Run) (*machine.Machine, error) {
	program, err := r.programOf(ctx, run)
	if err != nil {
		return nil, err
	}
	return NewMachine(program, run), nil
}

func (r Reader) programOf(ctx context.Context, run record.Run) (*check.Program, error) {
	if err := CheckNeeds(run.ID, run.Needs); err != nil {
		return nil, err
	}
	if IsSetAside(run) {
		return nil, setAsideError(run)
	}
	return r.Programs.Program(ctx, run.Artifact)
}

// visitor is given an entry as it is stored, and decoded. It returns errEnough to end the reading early.
type visitor func(stored record.Entry, entry *journal.Entry) error

var errEnough = errors.New("enough of the journal has been read")

// readAll visits a journal from its first entry.
func (r Reader) readAll(ctx context.Context, run record.Run, visit visitor) error {
	return r.readAfter(ctx, run, Position{}, visit)
}

// readAfter visits the entries after a position. It makes sure that the journal reaches there, and that none is missing.
func (r Reader) readAfter(ctx context.Context, run record.Run, after Position, visit visitor) error {
	next := after.Entries
	lastSeen := -1
	err := r.read(ctx, run, after.Traced, func(stored record.Entry, entry *journal.Entry) error {
		lastSeen = stored.Seq
		if stored.Seq < after.Entries {
			return nil // A store finds entries by their trace, and so also gives the last ones before the position.
		}
		if stored.Seq != next {
			return fmt.Errorf("%w: entry %d is missing", journal.ErrUnreadable, next)
		}
		next++
		return visit(stored, entry)
	})
	if endsTooEarly := lastSeen < max(after.Entries-1, 0); err == nil && endsTooEarly {
		return fmt.Errorf("the journal of %s: %w", run.ID, record.ErrNotFound)
	}
	return err
}

// read visits the entries by whose end the trace has at least minTraced items.
func (r Reader) read(ctx context.Context, run record.Run, minTraced int, visit visitor) error {
	if err := CheckNeeds(run.ID, run.Needs); err != nil {
		return err
	}
	var stop error
	err := r.Journal.Read(ctx, run.ID, minTraced, func(stored record.Entry) bool {
		stop = r.decodeAndVisit(run.ID, stored, visit)
		return stop == nil
	})
	if stop != nil && !errors.Is(stop, errEnough) {
		return stop
	}
	return err
}

func (r Reader) decodeAndVisit(run string, stored record.Entry, visit visitor) error {
	if err := r.paceDecoding(stored.Data); err != nil {
		return err
	}
	entry, err := DecodeEntry(run, stored.Data)
	if err != nil {
		return err
	}
	return visit(stored, entry)
}

// DecodeEntry reads an entry of the run, if this wf has the features that it needs.
func DecodeEntry(run string, data []byte) (*journal.Entry, error) {
	entry, err := journal.Decode(data)
	if err != nil {
		// What a newer wf wrote is not damaged, though it may not decode.
		if tooNew := CheckNeeds(run, journal.NeedsOf(data)); tooNew != nil {
			return nil, tooNew
		}
		return nil, err
	}
	if err := CheckNeeds(run, entry.Needs); err != nil {
		return nil, err
	}
	return entry, nil
}

// CheckNeeds returns an error of the code needs_newer_wf if this wf lacks a feature that the run needs.
func CheckNeeds(run string, needs []string) error {
	if len(needs) == 0 {
		return nil
	}
	return feature.Check("the run "+run, needs)
}
