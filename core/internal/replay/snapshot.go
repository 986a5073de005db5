package replay

import (
	"cmp"
	"context"
	"errors"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/snapshot"
	"github.com/wf/wf/core/record"
)

const (
	// defaultSnapshotInterval is the least number of trace items between two snapshots. A shorter run has none.
	defaultSnapshotInterval = 64
	// maxSnapshotGrowth bounds a snapshot's machine, as a multiple of the journal's bytes since the last one.
	maxSnapshotGrowth = 2
	// maxSnapshotBytes bounds it in any case, since it is held in memory and written in one commit.
	maxSnapshotBytes = 16 << 20
)

// runSnapshot is what the store keeps. Its machine is encoded apart, so
// that an ended run's tally outlasts a change to the machine's types.
type runSnapshot struct {
	position Position
	steps    stepTallies
	// machine is nil if the run has ended.
	machine []byte
}

// Raise the version when a tally counts something differently.
var snapshotFormat = snapshot.NewFormat[runSnapshot](1)

func (r Reader) snapshotInterval() int {
	return cmp.Or(r.SnapshotInterval, defaultSnapshotInterval)
}

// NextSnapshot returns the snapshot to commit with the entries that follow p, or nil if none is due.
// The entries are given as they will be stored, and decoded. The machine has taken them, and
// p is yet to count them. An error is a fault in wf, and does the run no harm.
//
// A snapshot is due once the journal has grown by the interval, and by the size of the
// last one. So a reader has little of the journal left to read, and all of a run's
// snapshots together cost no more than a constant times its journal.
func (r Reader) NextSnapshot(p *Progress, stored []record.Entry, entries []*journal.Entry, m *machine.Machine) ([]byte, error) {
	end := p.Position
	for _, entry := range stored {
		end.advance(entry)
	}
	grownBytes := end.Bytes - p.snapshotAt.Bytes
	isDue := end.Traced-p.snapshotAt.Traced >= r.snapshotInterval() && grownBytes >= p.snapshotCost
	if m.HasEnded() {
		isDue = end.Traced >= r.snapshotInterval() // The last one drops the machine.
	}
	if r.Snapshots == nil || !isDue {
		return nil, nil
	}

	next := Progress{Position: p.Position, steps: p.tallies().clone()}
	for i, entry := range entries {
		next.Add(stored[i], entry)
	}
	data, err := encodeSnapshot(next, m, min(maxSnapshotGrowth*grownBytes, maxSnapshotBytes))
	if err != nil {
		p.snapshotCost = 2 * grownBytes // This keeps the attempts that fail cheap too.
		return nil, ignoreTooLarge(err)
	}
	p.snapshotAt = end
	p.snapshotCost = len(data)
	return data, nil
}

func encodeSnapshot(p Progress, m *machine.Machine, maxMachineBytes int) ([]byte, error) {
	whole := runSnapshot{position: p.Position, steps: p.tallies()}
	if !m.HasEnded() {
		data, err := m.Snapshot(maxMachineBytes)
		if err != nil {
			return nil, err
		}
		whole.machine = data
	}
	return snapshotFormat.Encode(&whole, snapshot.Context{Key: m.ID()}, 2*maxSnapshotBytes)
}

func ignoreTooLarge(err error) error {
	if errors.Is(err, snapshot.ErrTooLarge) {
		return nil
	}
	return err
}

var errNoSnapshot = errors.New("the run has no snapshot")

// readSnapshot returns where the run stood at its snapshot. Without a program it leaves the machine out.
func (r Reader) readSnapshot(ctx context.Context, run record.Run, program *check.Program) (*machine.Machine, *Progress, error) {
	if r.Snapshots == nil || run.TraceCount < r.snapshotInterval() {
		return nil, nil, errNoSnapshot
	}
	data, err := r.Snapshots.Get(ctx, run.ID)
	if err != nil {
		return nil, nil, err
	}
	if err := r.paceDecoding(data); err != nil {
		return nil, nil, err
	}
	stored, err := snapshotFormat.Decode(data, snapshot.Context{Key: run.ID})
	if err != nil {
		return nil, nil, err
	}
	p := &Progress{Position: stored.position, steps: stored.steps, snapshotAt: stored.position, snapshotCost: len(data)}
	if program == nil {
		return nil, p, nil
	}
	m, err := machine.FromSnapshot(program, stored.machine)
	if err != nil {
		return nil, nil, err
	}
	if start := m.Start(); start.RefersToState() {
		values, err := r.States.Version(ctx, start.StateVersion)
		if err != nil {
			return nil, nil, err
		}
		m.RestoreState(values)
	}
	return m, p, nil
}
