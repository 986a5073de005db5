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
}

// Position says how far a journal reaches.
type Position struct {
	Entries int
	Bytes   int
	// Traced counts the trace items.
	Traced int
}

// Restore returns a machine that stands where the run's journal ends.
func (r Reader) Restore(ctx context.Context, run record.Run) (*machine.Machine, Position, error) {
	var end Position
	m, err := r.newMachine(ctx, run)
	if err != nil {
		return nil, end, err
	}
	err = r.readAll(ctx, run, func(stored record.Entry, entry *journal.Entry) error {
		end.Entries++
		end.Bytes += len(stored.Data)
		end.Traced = stored.Traced
		return m.Replay(entry)
	})
	if err != nil {
		return nil, end, err
	}
	return m, end, nil
}

// StartOf returns what a run began with.
func (r Reader) StartOf(ctx context.Context, run record.Run) (journal.Start, error) {
	var start journal.Start
	err := r.readAll(ctx, run, func(_ record.Entry, entry *journal.Entry) error {
		if entry.Start != nil {
			start = *entry.Start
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
	if err := CheckNeeds(run.ID, run.Needs); err != nil {
		return nil, err
	}
	program, err := r.Programs.Program(ctx, run.Artifact)
	if err != nil {
		return nil, err
	}
	return NewMachine(program, run), nil
}

// visitor is given an entry as it is stored, and decoded. It returns errEnough to end the reading early.
type visitor func(stored record.Entry, entry *journal.Entry) error

var errEnough = errors.New("enough of the journal has been read")

// readAll visits a journal from its first entry, and makes sure that none is missing.
func (r Reader) readAll(ctx context.Context, run record.Run, visit visitor) error {
	count := 0
	err := r.read(ctx, run, 0, func(stored record.Entry, entry *journal.Entry) error {
		if stored.Seq != count {
			return fmt.Errorf("%w: entry %d is missing", journal.ErrUnreadable, count)
		}
		count++
		return visit(stored, entry)
	})
	if err == nil && count == 0 {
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
		var entry *journal.Entry
		entry, stop = DecodeEntry(run.ID, stored.Data)
		if stop == nil {
			stop = visit(stored, entry)
		}
		return stop == nil
	})
	if stop != nil && !errors.Is(stop, errEnough) {
		return stop
	}
	return err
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
