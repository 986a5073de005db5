package machine

import (
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
)

// A machine tells its driver what load it is: when an event takes much work, and how
// much memory it holds. It learns the latter by walking all that it holds (footprint.go). That
// is slow, so it keeps a rough sum of what it has made, and walks only when that sum is large.

const (
	// SmallBytes is the memory below which a machine may not have been measured.
	SmallBytes = 512 << 10
	// recordBytes is about what a frame takes, or a step with its result and what it waits for.
	recordBytes = 256
	// expansion is about how much more memory a list or an object takes than its JSON.
	expansion = 4
)

type memory struct {
	// held is what the latest walk has found.
	held int
	// growth is about what has been made since. Much of it may be shared, or gone again.
	growth int
}

// SetPace gives the machine a function to call, at most once for an event, before that event's work
// becomes heavy. It may block. If it returns an error, Apply or Replay returns that, and the machine is unusable.
func (m *Machine) SetPace(pace func() error) { m.pace = pace }

// Memory returns about how many bytes the machine holds. It is 0 for most small ones.
func (m *Machine) Memory() int { return m.memory.held }

// measure brings Memory up to date.
func (m *Machine) measure() {
	m.memory = memory{held: footprintOf(m)}
}

// FuelUsed sums the fuel that this machine has used. Only a difference between two readings means anything.
func (m *Machine) FuelUsed() int { return m.fuelUsed }

// measureIfGrown lets a large machine grow by a quarter between two walks, so that all walks together take linear time.
func (m *Machine) measureIfGrown() {
	if m.memory.growth > max(SmallBytes, m.memory.held/4) {
		m.measure()
	}
}

// beginMetering starts the count of an event's work. Any step may walk what the machine holds, so all of that is expected.
func (m *Machine) beginMetering(event *journal.Event) error {
	brought := len(event.Output)
	if event.Start != nil {
		brought = len(event.Start.Input) + max(len(event.Start.State), sizeOf(event.Start.Values))
	}
	m.memory.growth += expansion * brought
	m.meter = expr.NewMeter(m.pace)
	m.meter.Expect(brought + m.memory.held)
	return m.meter.Err()
}

// noteValue counts a value that an expression has given, by the size of its JSON.
func (m *Machine) noteValue(v any, bytes int) {
	if _, isText := v.(string); !isText {
		bytes *= expansion
	}
	m.memory.growth += bytes
}
