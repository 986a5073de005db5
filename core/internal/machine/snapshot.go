package machine

import (
	"strings"
	"time"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/snapshot"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// A snapshot has every field that a Machine can reach, but for the program, which it only refers to.
// So a new field needs nothing here, with these exceptions:
//
//   - What the machine hands to the driver once must be dropped in dropHandovers, as it must for a replay.
//   - A cache that is built again on demand is tagged `snapshot:"-"`.
//   - A pointer to another kind of part of the program is added to snapshotFormat and to programParts.

// snapshotVersion is raised when a field changes its meaning, and keeps its name and type.
// Any other change to the machine's types makes earlier snapshots unusable by itself.
const snapshotVersion = 1

var snapshotFormat = snapshot.NewFormat[Machine](snapshotVersion,
	(*check.Program)(nil),
	(*check.Contract)(nil),
	(*workflow.Block)(nil),
	(*workflow.Step)(nil),
	(*workflow.Var)(nil),
	(*time.Location)(nil), // The machine's times are in UTC, and so have none.
)

// Snapshot returns the machine's state between two events. It gives
// snapshot.ErrTooLarge, at a cost of no more than maxBytes, if that exceeds them.
func (m *Machine) Snapshot(maxBytes int) ([]byte, error) {
	m.root.state.forgetUnwritten() // Else a large persisted value that was only read would be copied.
	return snapshotFormat.Encode(m, snapshotContext(m.program), maxBytes)
}

// FromSnapshot returns the machine that a replay of the events before the snapshot would give.
// Its error wraps snapshot.ErrUnusable. If the machine's start only refers to its state, RestoreState must follow.
func FromSnapshot(program *check.Program, data []byte) (*Machine, error) {
	m, err := snapshotFormat.Decode(data, snapshotContext(program))
	if err != nil {
		return nil, err
	}
	m.dropHandovers()
	m.calls.offerUnsentAgain()
	if m.start.RefersToState() {
		return m, nil
	}
	values, err := journal.DecodeState(m.start.State)
	m.RestoreState(values)
	return m, err
}

// RestoreState gives a machine from a snapshot the persisted state that its run started from.
func (m *Machine) RestoreState(values map[string]any) {
	m.start.Values = values
	m.measure()
}

func snapshotContext(program *check.Program) snapshot.Context {
	parts := programParts{objects: []any{stopped}, seen: map[*check.Program]bool{}}
	parts.add(program)
	return snapshot.Context{Key: parts.names.String(), Objects: parts.objects}
}

// programParts lists all that a machine may point to in a program and its children, always in the same order.
type programParts struct {
	objects []any
	// names tells apart two lists whose places don't mean the same.
	names strings.Builder
	seen  map[*check.Program]bool
}

func (p *programParts) add(program *check.Program) {
	p.names.WriteString("\n" + program.Name)
	if p.seen[program] {
		return
	}
	p.seen[program] = true
	p.objects = append(p.objects, program, program.Body)
	for _, name := range value.Keys(program.State.Vars) {
		p.objects = append(p.objects, program.State.Vars[name])
	}
	for step := range program.StepsAndParts() {
		p.names.WriteString(" " + step.ID)
		p.objects = append(p.objects, step, step.Block, program.Contracts[step])
		if step.Kind == workflow.Code {
			p.objects = append(p.objects, check.CodeContract)
		}
		for _, block := range step.Blocks {
			p.objects = append(p.objects, block)
		}
		for _, c := range step.Cases {
			p.objects = append(p.objects, c.Body)
		}
		if child := program.Children[step]; child != nil {
			p.add(child)
		}
	}
}
